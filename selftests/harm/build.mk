# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += libseccomp-dev python3-tk

HARM := selftests/harm

ifneq ($(SUBJECT_LIBRARIES),)

HARM_PROGRAMS := $(call program,$(O)/$(HARM)/deny,$(HARM)/deny.c,,$(call pkg_libs,libseccomp)) \
	$(call program,$(O)/$(HARM)/linked.so,$(HARM)/linked.c,-fPIC -Wno-unused-parameter,\
		-shared $(LIBEXTMEM_SO)) \
	$(call program,$(O)/$(HARM)/watcher,$(HARM)/guest/watcher.c,-Wno-unused-parameter,$(LIBEXTMEM_SO))
TEST_DEPS += $(HARM_PROGRAMS)
HOST_TESTS += $(HARM)/test.sh
GUEST_TESTS += $(HARM)/guest/test.sh

endif

BENCH += bench-harm
bench-harm: all
	$(Q). $(O)/env.sh && PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$$PYTHONPATH:selftests/bench:selftests/conformance \
		/usr/bin/python3 $(HARM)/bench/harm.py

BENCH += bench-tools
bench-tools: all
	$(Q). $(O)/env.sh && PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=selftests/bench:selftests/conformance \
		/usr/bin/python3 $(HARM)/bench/tools.py $(TOOLS)
