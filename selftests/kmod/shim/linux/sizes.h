/* SPDX-License-Identifier: GPL-2.0-only */
#define SZ_16K	(1 << 14)
#define SZ_1M	(1 << 20)
#define SZ_16M	(1 << 24)
#define SZ_1G	(1 << 30)
