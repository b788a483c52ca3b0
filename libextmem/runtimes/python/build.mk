# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

PACKAGES += python3-dev
$(call known_driver,Python,python.so)

PYTHON ?= python3
PYTHON_DIR := libextmem/runtimes/python
PYTHON_INCLUDE ?= $(shell $(PYTHON) -c 'import sys, sysconfig; \
	print(sysconfig.get_path("include") if sys.version_info >= (3, 11) else "")' 2>/dev/null)
PYTHON_INCLUDE := $(PYTHON_INCLUDE)
# Each of these gets a build of its own, beside the one for the stable ABI.
FREE_THREADED_PYTHONS ?=
# Debian's Python looks in /usr/local, and others under the prefix that they were given.
PYTHONDIR ?= $(shell $(PYTHON) -c 'import sys, sysconfig; prefix = sys.argv[1]; \
	own = sysconfig.get_path("platlib"); \
	print(own if own.startswith(prefix + "/lib") else \
	      sysconfig.get_path("platlib", "posix_prefix", {"platbase": prefix}))' "$(PREFIX)")

ifeq ($(wildcard $(PYTHON_INCLUDE)/Python.h),)
$(call leave_out,the Python adapter: it needs python3-dev of version 3.11 or later)
else

PYTHON_ANY_CFLAGS := -fPIC -fvisibility=hidden -Wno-unused-parameter -Wno-missing-field-initializers \
	-I$(PYTHON_DIR)/include
PYTHON_CFLAGS := $(PYTHON_ANY_CFLAGS) -isystem $(PYTHON_INCLUDE)
PYTHON_SOURCES := $(wildcard $(PYTHON_DIR)/src/*.c)
PYTHON_OUT := $(O)/python/extmem

# An ABI is three words joined by colons: 3.14t, an extension's suffix, and the folder of headers.
free_threaded_abi = $(shell $(1) -c 'import sys, sysconfig; value = sysconfig.get_config_var; \
	"t" in sys.abiflags and print(value("VERSION") + "t", value("EXT_SUFFIX"), \
				      sysconfig.get_path("include"), sep=":")')
abi_part = $(word $(1),$(subst :, ,$(2)))
PYTHON_OWN_ABI := $(call free_threaded_abi,$(PYTHON))
FREE_THREADED_ABIS := $(sort $(PYTHON_OWN_ABI) $(foreach p,$(FREE_THREADED_PYTHONS),\
	$(or $(call free_threaded_abi,$(p)),$(error $(p) is not a free-threaded Python))))

define free_threaded_rule
$(O)/python-$(call abi_part,1,$(1))/%.o: %.c
	$$(call quiet,CC)$$(COMPILE) $(PYTHON_ANY_CFLAGS) -isystem $(call abi_part,3,$(1))
endef
$(foreach abi,$(FREE_THREADED_ABIS),$(eval $(call free_threaded_rule,$(abi))))

# $(call python_extension,PATH,SOURCES[,LIBS]) is "program" for each ABI. PATH has no suffix.
python_extension = $(if $(PYTHON_OWN_ABI),,$(call program,$(1).abi3.so,$(2),$(PYTHON_CFLAGS),-shared $(3))) \
	$(foreach abi,$(FREE_THREADED_ABIS),$(eval $(call program_rules,$(1)$(call abi_part,2,$(abi)),\
		$(2:%.c=$(O)/python-$(call abi_part,1,$(abi))/%.o),,-shared $(3)))$(1)$(call abi_part,2,$(abi)))

PYTHON_ADAPTER := $(call copies,$(PYTHON_DIR)/extmem,$(PYTHON_OUT),*.py *.pyi py.typed _child/*.py) \
	$(call copies,$(PYTHON_DIR),$(PYTHON_OUT),include/extmem/*.h) \
	$(call copies,libextmem,$(PYTHON_OUT),include/*.h include/extmem/*.h) \
	$(call python_extension,$(PYTHON_OUT)/_native,$(PYTHON_SOURCES),$(ADAPTER_LIBS)) \
	$(call library_beside,$(PYTHON_OUT))
ALL += $(PYTHON_ADAPTER)
$(if $(PYTHON_OWN_ABI),,$(call driver,python.so,$(PYTHON_OUT)/_native.abi3.so))
$(foreach abi,$(FREE_THREADED_ABIS),\
	$(call driver,python$(call abi_part,1,$(abi)).so,$(PYTHON_OUT)/_native$(call abi_part,2,$(abi))))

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
