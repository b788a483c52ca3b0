# SPDX-License-Identifier: GPL-2.0-only

MATRIX_PACKAGES += g++-aarch64-linux-gnu qemu-system-arm musl-tools dpkg-dev bison flex

MATRIX_TESTS += selftests/ports/musl.sh selftests/ports/arm64.sh
$(call test_timeout,selftests/ports/packages.sh,900)
$(call test_timeout,selftests/ports/musl.sh,3600)
$(call test_timeout,selftests/ports/arm64.sh,7200)
