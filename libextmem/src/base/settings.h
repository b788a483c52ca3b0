/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_SETTINGS_H
#define EXTMEM_SETTINGS_H

#include <extmem.h>

struct extmem_settings {
	enum extmem_mode mode;	/* the most that is allowed */
	bool require_module;
	bool track;
	bool verify;
	bool seeded;
	uint64_t seed;
	uint64_t budget;	/* 0 for none */
	const char *pressure_watch;	/* NULL for none */
	const char *pressure_write;
};

/* Valid once a heap exists. */
extern struct extmem_settings extmem_settings;

void extmem_settings_load(void);

static inline bool extmem_only_counting(void)
{
	return extmem_settings.mode >= EXTMEM_MODE_OBSERVE;
}

#endif /* EXTMEM_SETTINGS_H */
