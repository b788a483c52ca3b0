# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += git man-db luarocks python3-pip
PACKAGE_TEST_PACKAGES := $(DEB_PACKAGES) lintian gcc-aarch64-linux-gnu libc6-dev-arm64-cross

HOST_TESTS += selftests/packages/install.sh selftests/packages/adapters.sh
PACKAGE_TESTS += selftests/packages/arm64.sh selftests/packages/deb.sh
$(call test_timeout,selftests/packages/install.sh selftests/packages/adapters.sh,900)
$(call test_timeout,selftests/packages/arm64.sh,900)
$(call test_timeout,selftests/packages/deb.sh,3600)
