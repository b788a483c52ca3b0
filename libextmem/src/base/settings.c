// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The environment, read once. A bad value is named, and leaves the default. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "error.h"
#include "settings.h"
#include "util.h"

struct extmem_settings extmem_settings = { .track = true };

struct variable {
	const char *name;
	char value[64];
};

/* Trimmed, since an env file may have CRLF, and fit to print. False if unset or blank. */
static bool get(struct variable *variable, const char *name)
{
	const char *text = secure_getenv(name) ?: "";
	size_t len;

	while (isspace((unsigned char)*text))
		text++;
	for (len = strlen(text); len && isspace((unsigned char)text[len - 1]);)
		len--;
	*variable = (struct variable){ .name = name };
	for (size_t i = 0; i < len && i < sizeof(variable->value) - 1; i++)
		variable->value[i] = text[i] == '\t' ? ' ' : text[i] >= ' ' && text[i] < 127 ?
				     text[i] : '?';
	if (len >= sizeof(variable->value))
		variable->value[sizeof(variable->value) - 2] = '?';
	return len;
}

static void refuse(const struct variable *variable, const char *expected)
{
	extmem_log("%s=%s is ignored: it must be %s", variable->name, variable->value, expected);
}

static int find_word(const char *word, const char *const *words)
{
	for (int i = 0; words[i]; i++)
		if (!strcasecmp(word, words[i]))
			return i;
	return -1;
}

static void load_flag(const char *name, bool *flag)
{
	static const char *const words[] = { "0", "1", "no", "yes", "false", "true", "off", "on",
					     NULL };
	struct variable variable;
	int i;

	if (!get(&variable, name))
		return;
	i = find_word(variable.value, words);
	if (i < 0)
		refuse(&variable, "0 or 1");
	else
		*flag = i % 2;
}

static void load_mode(void)
{
	static const char *const words[] = { "on", "alone", "observe", "off", NULL };
	struct variable variable;
	int i;

	if (!get(&variable, "EXTMEM_MODE"))
		return;
	i = find_word(variable.value, words);
	if (i < 0)
		refuse(&variable, "on, alone, observe or off");
	else
		extmem_settings.mode = i;
}

static void load_seed(void)
{
	struct variable variable;
	char *end;

	if (!get(&variable, "EXTMEM_SEED"))
		return;
	errno = 0;
	extmem_settings.seed = strtoull(variable.value, &end, 10);
	extmem_settings.seeded = !errno && !*end && isdigit((unsigned char)*variable.value);
	if (!extmem_settings.seeded)
		refuse(&variable, "a whole number");
}

/* Copied, since the source may have to be opened again after the program has changed these. */
static void load_pressure(void)
{
	const char *path = secure_getenv("MEMORY_PRESSURE_WATCH");

	if (!path || !*path || !strcmp(path, "/dev/null"))
		return;
	extmem_settings.pressure_write = strdup(secure_getenv("MEMORY_PRESSURE_WRITE") ?: "");
	if (extmem_settings.pressure_write)
		extmem_settings.pressure_watch = strdup(path);
}

static void load(void)
{
	struct variable variable;

	load_mode();
	load_seed();
	load_pressure();
	load_flag("EXTMEM_REQUIRE_MODULE", &extmem_settings.require_module);
	load_flag("EXTMEM_TRACK", &extmem_settings.track);
	load_flag("EXTMEM_VERIFY", &extmem_settings.verify);
	if (get(&variable, "EXTMEM_BUDGET") &&
	    extmem_parse_size(variable.value, &extmem_settings.budget))
		refuse(&variable, "a size such as 256M, up to 64T");
}

void extmem_settings_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
}
