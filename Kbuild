# SPDX-License-Identifier: GPL-2.0-only

obj-m := extmem.o

# An object needs only those that come before it.
extmem-y := $(addprefix kmod/,policy.o share.o trace.o page.o room.o ticket.o ballast.o anchor.o \
	net.o hold.o user.o group.o call.o process.o row.o ended.o heap.o family.o ask.o sample.o \
	episode.o sampler.o reader.o table.o query.o netlink.o proc.o main.o)

ccflags-y := -I$(src)/kmod -I$(src)/kmod/uapi -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
