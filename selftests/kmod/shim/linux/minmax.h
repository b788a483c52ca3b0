/* SPDX-License-Identifier: GPL-2.0-only */
#include <sys/param.h>

#define min(a, b)		MIN(a, b)
#define max(a, b)		MAX(a, b)
