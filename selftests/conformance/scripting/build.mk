# SPDX-License-Identifier: GPL-2.0-only
# The subjects of gjs and R, whose packages are too large for "make test".

MATRIX_PACKAGES += gjs gobject-introspection libgirepository1.0-dev r-base-core libjs-highlight.js

ifneq ($(SUBJECT_LIBRARIES),)

GJS_SUBJECT := $(call program,$(SUBJECTS_OUT)/native-gjs.so,$(SUBJECTS)/gjs.c,\
	-fPIC $(call pkg_cflags,gobject-2.0),-shared $(abspath $(SUBJECTS_OUT)/native.so))
R_SUBJECT := $(call program,$(SUBJECTS_OUT)/native-r.so,$(SUBJECTS)/r.c,-fPIC,\
	-shared $(abspath $(SUBJECTS_OUT)/native.so))
$(GJS_SUBJECT) $(R_SUBJECT): $(SUBJECTS_OUT)/native.so
TEST_DEPS += $(GJS_SUBJECT) $(R_SUBJECT)

$(SUBJECTS_OUT)/Subject-1.0.typelib: $(SUBJECTS)/Subject-1.0.gir $(GJS_SUBJECT)
	$(call quiet,GIR)g-ir-compiler --shared-library $(abspath $(GJS_SUBJECT)) -o $@ $<
ifneq ($(and $(shell command -v g-ir-compiler),$(wildcard /usr/share/gir-1.0/GObject-2.0.gir)),)
TEST_DEPS += $(SUBJECTS_OUT)/Subject-1.0.typelib
endif

endif
