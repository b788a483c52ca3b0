# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

PACKAGES += python3-dev
$(call known_driver,Python,python.so)

PYTHON ?= python3
PYTHON_DIR := libextmem/runtimes/python
PYTHON_INCLUDE ?= $(shell $(PYTHON) -c 'import sys, sysconfig; \
	print(sysconfig.get_path("include") if sys.version_info >= (3, 11) else "")' 2>/dev/null)
PYTHON_INCLUDE := $(PYTHON_INCLUDE)
# Debian's Python looks in /usr/local, and others under the prefix that they were given.
PYTHONDIR ?= $(shell $(PYTHON) -c 'import sys, sysconfig; prefix = sys.argv[1]; \
	own = sysconfig.get_path("platlib"); \
	print(own if own.startswith(prefix + "/lib") else \
	      sysconfig.get_path("platlib", "posix_prefix", {"platbase": prefix}))' "$(PREFIX)")

ifeq ($(wildcard $(PYTHON_INCLUDE)/Python.h),)
$(call leave_out,the Python adapter: it needs python3-dev of version 3.11 or later)
else

PYTHON_CFLAGS := -fPIC -fvisibility=hidden -Wno-unused-parameter -Wno-missing-field-initializers \
	-I$(PYTHON_DIR)/include -isystem $(PYTHON_INCLUDE)

PYTHON_OUT := $(O)/python/extmem
PYTHON_ADAPTER := $(call copies,$(PYTHON_DIR)/extmem,$(PYTHON_OUT),*.py *.pyi py.typed _child/*.py) \
	$(call copies,$(PYTHON_DIR),$(PYTHON_OUT),include/extmem/*.h) \
	$(call copies,libextmem,$(PYTHON_OUT),include/*.h include/extmem/*.h) \
	$(call program,$(PYTHON_OUT)/_native.abi3.so,$(wildcard $(PYTHON_DIR)/src/*.c),\
		$(PYTHON_CFLAGS),-shared $(ADAPTER_LIBS)) \
	$(call library_beside,$(PYTHON_OUT))
ALL += $(PYTHON_ADAPTER)
$(call driver,python.so,$(PYTHON_OUT)/_native.abi3.so)

INSTALLERS += install-python
UNINSTALLERS += uninstall-python

install-python: $(PYTHON_ADAPTER)
	$(Q)to="$(DESTDIR)$(PYTHONDIR)" && for f in $(PYTHON_ADAPTER:$(O)/python/%=%); do \
		install -D -m 644 $(O)/python/$$f "$$to/$$f" || exit; \
	done
	$(Q)install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/extmem" $(PYTHON_DIR)/include/extmem/python.h

uninstall-python:
	$(Q)rm -rf "$(DESTDIR)$(PYTHONDIR)/extmem" "$(DESTDIR)$(INCLUDEDIR)/extmem/python.h"

endif
