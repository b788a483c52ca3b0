# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# The package is installed as source, so only the tests need Go.

PACKAGES += golang-go
FIELD_PACKAGES += golang-github-valyala-gozstd-dev golang-github-gotk3-gotk3-dev
$(call known_driver,Go,go.so)

$(call driver,go.so,$(call program,$(O)/go/go.so,libextmem/runtimes/go/driver.c,\
	-fPIC -fvisibility=hidden -Wno-unused-parameter,-shared $(ADAPTER_LIBS)))

GO_PACKAGE := $(call copies,libextmem/runtimes/go/extmem,$(O)/gocode/src/extmem,*.go go.mod)
ALL += $(GO_PACKAGE)

# For a program with no module of its own.
GO_ENV = GO111MODULE=off GOFLAGS=-buildvcs=false GOPATH=$(abspath $(O))/gocode:/usr/share/gocode

INSTALLERS += install-go
UNINSTALLERS += uninstall-go

install-go: $(GO_PACKAGE)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(DATADIR)/gocode/src/extmem" $(GO_PACKAGE)

uninstall-go:
	$(Q)rm -rf "$(DESTDIR)$(DATADIR)/gocode/src/extmem"
