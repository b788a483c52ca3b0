# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# "make dist": each adapter as its package manager wants it, with the library's source inside.
# Each package builds libextmem.so.0 from that, and keeps it beside its adapter.

PACKAGES += python3-setuptools python3-wheel python3-build

DIST := $(O)/dist
SHARED_WITH_KMOD := $(addprefix kmod/,policy.c policy.h portable.h decode.h counters.h)

# $(call stage,RUNTIME,FILES,HEADERS_FOLDER) copies them to $(DIST)/RUNTIME, and goes there.
stage = to=$(DIST)/$(1) && rm -rf $$to && mkdir -p $$to/libextmem $$to/$(3) && \
	(cd libextmem/runtimes/$(1) && cp -r --parents $(2) $(abspath $(DIST))/$(1)) && \
	cp -r libextmem/include libextmem/runtimes/$(1)/include $$to/$(3) && \
	cp -r libextmem/src libextmem/include libextmem/libextmem.map $$to/libextmem && \
	cp -r --parents kmod/uapi $(SHARED_WITH_KMOD) $$to/libextmem && \
	cp libextmem/runtimes/bundle.mk $$to/libextmem/Makefile && \
	cp LICENSES/LGPL-2.1-only.txt LICENSES/BSD-2-Clause.txt $$to/libextmem && cd $$to

.PHONY: dist dist-lua dist-node dist-python

dist: dist-lua dist-node dist-python

dist-lua:
	$(call quiet,DIST,$(DIST)/extmem-lua-$(VERSION).tar.gz)$(call stage,lua,*.[ch],.) && \
	sed 's/@VERSION@/$(VERSION)/' $(abspath libextmem/runtimes/lua/extmem.rockspec.in) \
		>extmem-$(VERSION)-1.rockspec && \
	tar -czf ../extmem-lua-$(VERSION).tar.gz --transform 's|^|extmem-lua-$(VERSION)/|' *

dist-node:
	$(call quiet,DIST,$(DIST)/extmem-$(VERSION).tgz)$(call stage,node,$(NODE_FILES) Makefile src,.) && \
	npm pack --silent --pack-destination .. >/dev/null

# With the system's setuptools, so that it needs no network.
dist-python:
	$(call quiet,DIST,$(DIST)/extmem-$(VERSION).tar.gz and a wheel)\
	$(call stage,python,extmem/*.py* extmem/py.typed extmem/_child/*.py \
		src setup.py pyproject.toml MANIFEST.in,extmem) && \
	/usr/bin/python3 -m build --no-isolation --outdir .. >build.log 2>&1 || { cat build.log; false; }
