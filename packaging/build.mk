# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# "make dist": packages that need only the C library, for the platform that $(CC) builds for.
# They are made of what "make" builds. Those for npm, pip and LuaRocks also have the source.

PACKAGES += python3-setuptools python3-wheel python3-build

DIST := $(O)/dist
# Each package is put together in a folder of its own here.
STAGE := $(O)/stage

DIST_CPU = $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
DIST_LIBC = $(if $(filter __GLIBC__,$(shell $(CC) -dM -E -include limits.h - </dev/null)),glibc,musl)
DIST_PYTHON := /usr/bin/python3

.PHONY: dist dist-tarball dist-lua dist-node dist-python dist-sdist dist-wheel
.PHONY: stage-node stage-python prepare-npm

dist: dist-tarball dist-lua dist-node dist-python
	@for part in $(LEFT_OUT) $(LEFT_OUT_OPTIONAL); do echo "Left out $$part"; done

# --- The library, with libnl inside

# A shared libnl would not do, even under another name. The loader would bind its symbols and
# those of the program's own libnl to whichever came first. The version script hides these.
BUNDLED_SO := $(O)/bundled/$(SONAME)

$(O)/packaging/streams.o: private CFLAGS += -fPIC
$(BUNDLED_SO): $(O)/packaging/streams.o $(LIBEXTMEM_OBJECTS) libextmem/libextmem.map
	$(call quiet,LD)$(CC) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) \
		-Wl,-soname,$(SONAME),--version-script=libextmem/libextmem.map \
		-Wl,-z,nodelete,-z,defs,-z,text,-Bsymbolic-functions,--wrap=stdout,--wrap=stderr \
		$(patsubst -lnl%,-l:libnl%.a,$(LIBEXTMEM_LIBS))

# $(call ship,FILES,FOLDER) copies them there, without the debugging information of ELF files.
ship = CC='$(CC)' packaging/ship $(2) $(1)

# $(call licences,FOLDER), under the names that npm and setuptools look for.
licences = cp packaging/LICENSE $(1) && cp LICENSES/BSD-2-Clause.txt $(1)/LICENSE.BSD-2-Clause && \
	cp LICENSES/LGPL-2.1-only.txt $(1)/LICENSE.LGPL-2.1-only

# --- The tarball, which has the layout of "make install"

TARBALL = $(DIST)/extmem-$(VERSION)-linux-$(DIST_CPU)-$(DIST_LIBC).tar.gz
TREE := $(STAGE)/tarball/extmem

# The tool is linked again, to look in a folder of its own. Unlike a DT_RUNPATH, a DT_RPATH serves
# its libraries too, and comes before LD_LIBRARY_PATH. The linker lists what it has read.
TOOL_LIBDIR := lib/extmem/tool
BUNDLED_TOOL := $(if $(EXTMEMCTL),$(call program,$(O)/bundled/extmemctl,$(CTL_SOURCES),,$(CTL_LIBS)))
$(BUNDLED_TOOL): private LDFLAGS += -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../$(TOOL_LIBDIR)' \
	-Wl,--dependency-file=$@.inputs

dist-tarball: $(BUNDLED_SO) $(PRELOAD_SO) $(addprefix $(DRIVERS_DIR)/,$(DRIVERS)) $(BUNDLED_TOOL) \
		$(LUA_ADAPTERS) $(GO_PACKAGE)
	$(call quiet,DIST,$(TARBALL))rm -rf $(TREE) && \
	$(call ship,$(BUNDLED_SO) $(PRELOAD_SO),$(TREE)/lib) && \
	$(foreach f,$(DRIVERS),$(call ship,$(DRIVERS_DIR)/$(f),$(TREE)/lib/extmem/$(dir $(f))) &&) \
	$(foreach v,$(LUA_VERSIONS),$(call ship,$(O)/lua/$(v)/extmem.so,$(TREE)/lib/lua/$(v)) &&) \
	find $(TREE)/lib -mindepth 2 \( -name '*.so' -o -name '*.node' \) -printf '%h\n' | sort -u | \
		xargs -I{} ln -sr $(TREE)/lib/$(SONAME) {}
	$(Q)mkdir -p $(TREE)/share/licenses $(DIST) && $(call licences,$(TREE)/share/licenses)
	$(Q)mkdir -p $(TREE)/share/gocode/src/extmem && cp $(GO_PACKAGE) $(TREE)/share/gocode/src/extmem
ifneq ($(BUNDLED_TOOL),)
	$(Q)CC='$(CC)' packaging/bundle-tool $(BUNDLED_TOOL) $(TREE) $(TOOL_LIBDIR)
	$(Q)install -D -t $(TREE)/share/man/man1 -m 644 libextmem/tools/extmemctl.1
endif
	$(Q)tar -czf $(TARBALL) --owner=0 --group=0 --numeric-owner --sort=name --mode=u+w,go=rX \
		-C $(dir $(TREE)) extmem

# --- The adapters

SHARED_WITH_KMOD := $(addprefix kmod/,policy.c policy.h portable.h decode.h counters.h)

# $(call stage,RUNTIME,FILES,HEADERS_FOLDER) copies them and the library's source to $(STAGE)/RUNTIME.
stage = to=$(STAGE)/$(1) && rm -rf $$to && mkdir -p $$to/libextmem $$to/$(3) && \
	(cd libextmem/runtimes/$(1) && cp -r --parents $(2) $(abspath $(STAGE))/$(1)) && \
	cp -r libextmem/include libextmem/runtimes/$(1)/include $$to/$(3) && \
	cp -r libextmem/src libextmem/include libextmem/libextmem.map packaging/streams.c $$to/libextmem && \
	cp -r --parents kmod/uapi $(SHARED_WITH_KMOD) $$to/libextmem && \
	cp libextmem/runtimes/bundle.mk $$to/libextmem/Makefile && $(call licences,$$to)

dist-lua:
	$(call quiet,DIST,$(DIST)/extmem-lua-$(VERSION).tar.gz)$(call stage,lua,*.[ch],.) && \
	sed 's/@VERSION@/$(VERSION)/' libextmem/runtimes/lua/extmem.rockspec.in \
		>$$to/extmem-$(VERSION)-1.rockspec && mkdir -p $(DIST) && cd $$to && \
	tar -czf $(abspath $(DIST))/extmem-lua-$(VERSION).tar.gz --transform 's|^|extmem-lua-$(VERSION)/|' *

stage-node:
	$(Q)$(call stage,node,*.js *.d.ts package.json lib/*.js Makefile src,.) && \
	sed -i '/^  "version":/s/"[0-9][^"]*"/"$(VERSION)"/' $$to/package.json

# The package gets every folder here, so builds for several platforms can share one DIST.
PREBUILDS = $(DIST)/prebuilds/$(VERSION)
NODE_PLATFORM = linux-$(patsubst x86_64,x64,$(DIST_CPU:aarch64=arm64))-$(DIST_LIBC)

ifeq ($(NODE_ADAPTER),)
dist-node:
	@echo "Left out the npm package: it needs the Node adapter"
else
dist-node: stage-node $(NODE_OUT)/extmem.node $(BUNDLED_SO)
	$(call quiet,DIST,$(DIST)/extmem-$(VERSION).tgz)\
	$(call ship,$(NODE_OUT)/extmem.node $(BUNDLED_SO),$(PREBUILDS)/$(NODE_PLATFORM)) && \
	cp -r $(PREBUILDS) $(STAGE)/node/prebuilds && cd $(STAGE)/node && \
	npm pack --loglevel=error --no-update-notifier --pack-destination $(abspath $(DIST)) >/dev/null
endif

# What npm runs in its clone of a git URL. The package.json at the top can have no "exports":
# with them, Node would resolve require('extmem') to that package in every script of this tree.
# A file without an extension is found by "import" as well.
prepare-npm: stage-node
	+$(Q)$(MAKE) -C $(STAGE)/node
	$(Q)for entry in watch headers; do \
		echo "module.exports = require('./$(STAGE)/node/$$entry.js');" >$$entry; \
	done

stage-python:
	$(Q)$(call stage,python,extmem/*.py* extmem/py.typed extmem/_child/*.py \
		src setup.py pyproject.toml MANIFEST.in,extmem) && \
	sed -i 's/^version = .*/version = "$(VERSION)"/' $$to/pyproject.toml

# $(call python_build,--sdist or --wheel), with the system's setuptools, so that it needs no network.
python_build = cd $(STAGE)/python && \
	{ $(DIST_PYTHON) -m build --no-isolation $(1) --outdir $(abspath $(DIST)) >../python.log 2>&1 || \
	  { cat ../python.log; false; }; }

WHEEL_FILES := $(if $(PYTHON_ADAPTER),$(PYTHON_OUT)/_native.abi3.so $(BUNDLED_SO))
FREE_THREADED_FILES := $(filter $(PYTHON_OUT)/_native.cpython-%,$(PYTHON_ADAPTER))

dist-sdist: stage-python
	$(call quiet,DIST,$(DIST)/extmem-$(VERSION).tar.gz)$(call python_build,--sdist)

# setup.py compiles nothing if it finds the folder "prebuilt".
dist-wheel: dist-sdist $(WHEEL_FILES) $(FREE_THREADED_FILES)
ifeq ($(WHEEL_FILES),)
	@echo "Left out the wheel: it needs the Python adapter"
else
	$(call quiet,DIST,$(DIST)/extmem-$(VERSION)-*.whl)$(call ship,$(WHEEL_FILES),$(STAGE)/python/prebuilt)
	$(Q)tag=$$(packaging/wheel-tag $(DIST_CPU) $(DIST_LIBC) $(WHEEL_FILES)) && \
	($(call python_build,--wheel --config-setting=--build-option=--plat-name=$$tag)) \
	$(foreach f,$(FREE_THREADED_FILES),\
		&& CC='$(CC)' packaging/free-threaded-wheel $(DIST)/extmem-$(VERSION)-cp311-abi3-$$tag.whl $(f))
endif

HAVE_PYTHON_BUILD := $(if $(filter dist dist-python,$(MAKECMDGOALS)),$(shell \
	$(DIST_PYTHON) -Ic 'import build, setuptools, wheel' 2>/dev/null && echo y))

dist-python: $(if $(HAVE_PYTHON_BUILD),dist-wheel)
	@$(if $(HAVE_PYTHON_BUILD),:,echo "Left out the sdist and the wheel: they need python3-build and python3-wheel")
