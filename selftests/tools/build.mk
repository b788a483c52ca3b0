# SPDX-License-Identifier: GPL-2.0-only

ifdef EXTMEMCTL
HOST_TESTS += selftests/tools/ledger.sh
endif
