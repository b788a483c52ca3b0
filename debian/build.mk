# SPDX-License-Identifier: GPL-2.0-only
# The module's source for DKMS, which is of use on any distribution, and "make deb".

.PHONY: install-dkms uninstall-dkms deb

# DKMS looks nowhere else, whatever PREFIX is.
DKMS_DIR = $(DESTDIR)/usr/src/extmem-$(VERSION)

install-dkms:
	$(Q)for f in $(KMOD_SOURCES); do install -D -m 644 $$f "$(DKMS_DIR)/$$f" || exit; done
	$(Q)sed 's/@VERSION@/$(VERSION)/' kmod/dkms.conf.in | install -m 644 /dev/stdin "$(DKMS_DIR)/dkms.conf"

uninstall-dkms:
	$(Q)rm -rf "$(DKMS_DIR)"

DEB_PACKAGES := build-essential debhelper dh-dkms dh-python \
	$(shell sed -nE '/^Build-Depends:/,/^[A-Z]/ { /^ (dh-|debhelper)/d; s/^ ([^ ,]+).*/\1/p }' debian/control)

# In a copy, since dpkg-buildpackage cleans the tree and writes beside it. The
# packages are for Debian's own Python, whichever comes first on the user's PATH.
deb:
	$(Q)selftests/setup $(DEB_PACKAGES)
	$(call quiet,DEB,$(O)/deb)work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT && \
	mkdir $$work/extmem && \
	tar -c --exclude-vcs --exclude=./build --exclude=./$(O) . | tar -xC $$work/extmem && \
	(cd $$work/extmem && env -i PATH=/usr/bin:/bin LC_ALL=C.UTF-8 \
		DEB_BUILD_OPTIONS="$$DEB_BUILD_OPTIONS" dpkg-buildpackage --build=binary --no-sign) && \
	rm -rf $$work/extmem $(O)/deb && mkdir -p $(O)/deb && mv $$work/* $(O)/deb && ls $(O)/deb/*.deb
