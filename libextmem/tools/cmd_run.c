// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include <extmem.h>

#include "cli.h"
#include "executable.h"
#include "text.h"

#define PRELOAD		"libextmem-preload.so"
/* The loader splits LD_PRELOAD at these, and expands $LIB and the like. Nothing quotes them. */
#define SEPARATORS	" :"
#define UNQUOTABLE	SEPARATORS "$"
#define ASAN_OPTION	"verify_asan_link_order=0"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };
enum { OPTION_BUDGET = 256, OPTION_OBSERVE };

static void set_budget(struct argp_state *state, const char *text)
{
	char number[24];
	uint64_t bytes;

	if (extmem_parse_size(text, &bytes))
		argp_error(state, "--budget takes a size such as 256M, up to 64T, not '%s'",
			   text_printable(text));
	snprintf(number, sizeof(number), "%" PRIu64, bytes);
	g_setenv("EXTMEM_BUDGET", number, TRUE);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	char ***command = state->input;

	switch (key) {
	case OPTION_BUDGET:
		set_budget(state, arg);
		return 0;
	case OPTION_OBSERVE:
		g_setenv("EXTMEM_MODE", "observe", TRUE);
		return 0;
	case ARGP_KEY_ARG:
		*command = state->argv + state->next - 1;
		state->next = state->argc;
		return 0;
	case ARGP_KEY_NO_ARGS:
		argp_error(state, "which command?");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		{ "budget", OPTION_BUDGET, "SIZE", 0,
		  "Collect when a process holds this much native memory" },
		{ "observe", OPTION_OBSERVE, NULL, 0, "Count and be seen, but never collect" },
		{}
	},
	.parser = parse_option,
	.args_doc = "[--] COMMAND...",
	.doc = "Run a command so that its runtimes collect their native garbage in time, "
	       "in it and in all its descendants."
	       "\vThe command takes this process's place, so the exit status is its own. It is 127 "
	       "if the command was not found, and 126 if it could not be run.",
};

/* An installation has it at BIN_TO_LIB from this program, and the build at ../lib. */
static char *find_beside_program(void)
{
	static const char *const folders[] = { BIN_TO_LIB, "../lib" };
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *bin = program ? g_path_get_dirname(program) : NULL;

	for (size_t i = 0; bin && i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_build_filename(bin, folders[i], PRELOAD, NULL);

		if (!access(path, R_OK))
			return realpath(path, NULL);
	}
	return NULL;
}

static char *find_installed(void)
{
	void *handle = dlopen(PRELOAD, RTLD_LAZY | RTLD_LOCAL);
	struct link_map *map;

	if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map))
		return NULL;
	return realpath(map->l_name, NULL);
}

/* Returns a link to the preload in a folder of the user's own, or NULL. */
static char *link_in(const char *base, const char *preload)
{
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, preload, -1);
	g_autofree char *folder = g_strdup_printf("%s/extmem/preload-%.16s", base ?: "", hash);
	g_autofree char *link = g_build_filename(folder, PRELOAD, NULL), *target = NULL;

	if (!base || *base != '/' || strpbrk(base, UNQUOTABLE))
		return NULL;
	if (g_mkdir_with_parents(folder, 0755) || (symlink(preload, link) && errno != EEXIST))
		return NULL;
	target = g_file_read_link(link, NULL);
	return g_strcmp0(target, preload) ? NULL : g_steal_pointer(&link);
}

static char *find_preload(void)
{
	g_autofree char *preload = find_beside_program() ?: find_installed();
	char *link;

	if (!preload)
		die("cannot find " PRELOAD ", either in " BIN_TO_LIB " from this program's folder "
		    "or where the loader looks");
	if (!strpbrk(preload, UNQUOTABLE))
		return g_steal_pointer(&preload);

	link = link_in(g_get_user_cache_dir(), preload) ?:
	       link_in(g_getenv("XDG_RUNTIME_DIR"), preload);
	if (!link)
		die("LD_PRELOAD cannot hold a blank, a colon or a $, as in %s. For a link to it, "
		    "set XDG_CACHE_HOME to a writable folder without them", preload);
	return link;
}

/* It goes first, so that it sees the calls to an allocator that the user preloads. */
static void add_preload(const char *preload)
{
	g_auto(GStrv) theirs = g_strsplit_set(g_getenv("LD_PRELOAD") ?: "", SEPARATORS, -1);
	g_autoptr(GString) list = g_string_new(preload);

	for (char **entry = theirs; *entry; entry++)
		if (**entry && strcmp(*entry, PRELOAD) && !g_str_has_suffix(*entry, "/" PRELOAD))
			g_string_append_printf(list, ":%s", *entry);
	g_setenv("LD_PRELOAD", list->str, TRUE);
}

/* The preload gives ASan this default too, but a program's own defaults would hide that. */
static void let_asan_start(void)
{
	const char *theirs = g_getenv("ASAN_OPTIONS");
	g_autofree char *options = g_strjoin(":", ASAN_OPTION, theirs, NULL);

	if (!theirs || !strstr(theirs, ASAN_OPTION))
		g_setenv("ASAN_OPTIONS", options, TRUE);
}

static int explain_failure(const char *command, int error)
{
	g_autofree char *path = g_find_program_in_path(command);

	if (error != ENOENT)
		complain("cannot run %s: %s", command, strerror(error));
	else if (path)
		complain("cannot run %s: its interpreter or loader was not found", command);
	else
		complain("%s: command not found", command);
	return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int cmd_run(int argc, char **argv)
{
	g_autofree char *preload = NULL, *obstacle = NULL;
	char **command = NULL;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &command);
	preload = find_preload();
	add_preload(preload);
	let_asan_start();

	obstacle = executable_obstacle(command[0]);
	if (obstacle)
		complain("%s runs without extmem: %s, so it takes no preload", *command, obstacle);
	execvp(command[0], command);
	return explain_failure(command[0], errno);
}
