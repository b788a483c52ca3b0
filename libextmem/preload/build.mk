# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

PRELOAD_SO := $(O)/lib/libextmem-preload.so

# A child that uses musl loads it too, so it needs none of glibc's checked functions. With
# -z now no call inside malloc() enters the loader. Sanitizers follow the frame pointers.
PRELOAD_CFLAGS := -fPIC -fvisibility=hidden -fno-builtin -fexceptions -fno-omit-frame-pointer \
	-fno-stack-protector -Wp,-U_FORTIFY_SOURCE -Wno-unused-parameter
# stack.c has the reasons.
PRELOAD_UNWINDER := -static-libgcc -Wl,--wrap=_dl_find_object
ALL += $(call program,$(PRELOAD_SO),$(wildcard libextmem/preload/*.c),$(PRELOAD_CFLAGS),\
	-shared -z now -z nodelete -z defs $(PRELOAD_UNWINDER))

INSTALLERS += install-preload
UNINSTALLERS += uninstall-preload

install-preload: $(PRELOAD_SO)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(PRELOAD_SO)

uninstall-preload:
	$(Q)rm -f "$(DESTDIR)$(LIBDIR)/$(notdir $(PRELOAD_SO))"

# "extmemctl run" finds the preload from its own folder, so an installation can be moved, and
# only a new layout compiles it again.
BIN_TO_LIB := $(shell realpath -m --relative-to="$(BINDIR)" "$(LIBDIR)")
$(O)/libextmem/tools/cmd_run.o: private CPPFLAGS += -DBIN_TO_LIB='"$(BIN_TO_LIB)"'
$(O)/libextmem/tools/cmd_run.o: $(O)/bin-to-lib
$(O)/bin-to-lib: FORCE
	$(Q)mkdir -p $(@D) && { grep -qsxF "$(BIN_TO_LIB)" $@ || echo "$(BIN_TO_LIB)" >$@; }
