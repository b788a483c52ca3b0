# SPDX-License-Identifier: GPL-2.0-only

PACKAGES += git man-db luarocks python3-pip
PACKAGE_TEST_PACKAGES := $(DEB_PACKAGES) lintian bubblewrap mmdebstrap podman python3-yaml systemd \
	gcc-aarch64-linux-gnu libc6-dev-arm64-cross

HOST_TESTS += selftests/packages/install.sh selftests/packages/adapters.sh
PACKAGE_TESTS += selftests/packages/arm64.sh selftests/packages/deb.sh
$(call test_timeout,selftests/packages/install.sh selftests/packages/adapters.sh,900)
$(call test_timeout,selftests/packages/arm64.sh,900)
$(call test_timeout,selftests/packages/deb.sh,3600)

DIST_TESTS := $(addprefix selftests/packages/,prebuilt.sh compiled.sh neighbours.sh deploy.sh)
# The newest npm and setuptools come from conda-forge, which not every machine can reach.
ifneq ($(shell command -v micromamba),)
DIST_TESTS += selftests/packages/newest.sh
else ifneq ($(filter test-packages,$(MAKECMDGOALS)),)
$(info Left out the tests with the newest npm and setuptools: they need micromamba)
endif
PACKAGE_TESTS += $(DIST_TESTS)
$(call test_timeout,$(DIST_TESTS),1800)
selftests/packages/neighbours.sh: | $(RELEASED)/built
