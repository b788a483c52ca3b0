# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += python3-numpy python3-pil gunicorn python3-flask lua-lgi gir1.2-gdkpixbuf-2.0 crun
FIELD_PACKAGES += python3-pandas python3-matplotlib python3-cairo python3-shapely \
	python3-scipy lua-sql-sqlite3

HOST_TESTS += selftests/field/test-host.sh
GUEST_TESTS += selftests/field/test-guest.sh
SLOW_GUEST_TESTS += selftests/field/test-shared.sh
$(call test_timeout,selftests/field/test-shared.sh,600)
VM_TESTS += selftests/field/test-container.sh

.PHONY: field
field: setup
	$(Q)selftests/setup $(FIELD_PACKAGES)
	+$(Q)$(REMAKE) -s all
	$(Q). $(O)/env.sh && /usr/bin/python3 -B selftests/field/field.py --programs $(PROGRAMS) \
		--variants $(VARIANTS) $(if $(filter-out 0,$(WATCH)),--watch) $(ROUNDS:%=--rounds %)
