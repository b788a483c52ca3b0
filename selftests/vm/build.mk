# SPDX-License-Identifier: GPL-2.0-only

DEMO_PACKAGES += qemu-system-x86 qemu-system-common busybox-static xz-utils libelf1 kmod
# Only for these does virtiofsd run in a user namespace.
DEMO_PACKAGES += $(if $(filter 0,$(shell id -u)),,uidmap)
DEBUG_PACKAGES := bc bison flex libelf-dev

GUEST_KERNELS := 6.1 6.12
# Only "make test-kernels" needs the last, which is a large download.
ALL_KERNELS := $(GUEST_KERNELS) latest

# The guest's kernel image, by its real path. It is rewritten only when it changes.
.PRECIOUS: $(O)/kmod/%/kernel
$(O)/kmod/%/kernel: FORCE
	$(Q)mkdir -p $(@D) && dir=$$(selftests/vm/cache $*) && image=$$(realpath "$$dir/vmlinuz") && \
		ln -sfn "$$dir/build" $(@D)/kdir && { grep -qsxF "$$image" $@ || echo "$$image" >$@; }

# BTF would need pahole. The copy under kmod-src keeps its debugging information.
GUEST_KBUILD := CONFIG_DEBUG_INFO_BTF_MODULES=
CROSS = $(if $(filter %-arm64,$*),aarch64-linux-gnu-)
$(O)/kmod/%/extmem.ko: $(KMOD_SOURCES) $(O)/kmod/%/kernel
	$(call quiet,KBUILD)$(call kbuild,$*,$$(realpath $(@D)/kdir),$(GUEST_KBUILD) $(CROSS:%=CROSS_COMPILE=%))
	$(Q)$(CROSS)strip --strip-debug -o $@ $(O)/kmod-src/$*/extmem.ko

$(O)/kmod/%/faults.ko: selftests/vm/faults/Kbuild selftests/vm/faults/faults.c $(O)/kmod/%/kernel
	$(call quiet,KBUILD)$(call kbuild,faults-$*,$$(realpath $(@D)/kdir),$(GUEST_KBUILD),selftests/vm/faults)
	$(Q)cp $(O)/kmod-src/faults-$*/faults.ko $@

GUEST_TESTS += selftests/vm/test-guest.sh
DEBUG_TESTS += selftests/vm/test-guest.sh
VM_TESTS += selftests/vm/test-run.sh
DEBUG_VM_TESTS := selftests/vm/test-debug.sh

selftests/vm/test-run.sh: | $(O)/kmod/6.1/faults.ko
selftests/vm/test-debug.sh: | $(O)/kmod/debug/faults.ko
