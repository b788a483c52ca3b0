# SPDX-License-Identifier: GPL-2.0-only

obj-m := extmem.o
extmem-y := $(addprefix kmod/,main.o heap.o process.o user.o group.o page.o room.o \
	policy.o share.o sampler.o ask.o reader.o row.o table.o ended.o netlink.o query.o proc.o)

ccflags-y := -I$(src)/kmod -I$(src)/kmod/uapi -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'
