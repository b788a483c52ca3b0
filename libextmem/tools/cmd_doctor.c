// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <dlfcn.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <extmem.h>
#include <extmem/preload.h>

#include "cli.h"
#include "snapshot.h"
#include "text.h"

#define SELF		"/proc/self/exe"
#define NAME_PRELOAD	"name-preload"

enum { OPTION_NAME_PRELOAD = 256 };

/* Prints the file of the preload that this process has, for check_preload(). */
static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	void *symbol = dlsym(RTLD_DEFAULT, EXTMEM_PRELOAD_SYMBOL);
	g_autofree char *path = NULL;
	Dl_info info;

	if (key != OPTION_NAME_PRELOAD)
		return ARGP_ERR_UNKNOWN;
	path = symbol && dladdr(symbol, &info) ? realpath(info.dli_fname, NULL) : NULL;
	fputs(path ?: "", stdout);
	exit(STATUS_OK);
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		{ NAME_PRELOAD, OPTION_NAME_PRELOAD, NULL, OPTION_HIDDEN },
		{}
	},
	.parser = parse_option,
	.doc = "Check the module, the preload, what the system allows, the limit in force and "
	       "each heap, and say what to do about each problem.",
};

enum verdict {
	FINE,
	NOTE,		/* an optional part is absent */
	PROBLEM,
};

static int problems;

G_GNUC_PRINTF(3, 4) static void say(enum verdict verdict, const char *advice, const char *format,
				    ...)
{
	static const char *const words[] = {
		[FINE] = "ok", [NOTE] = "note", [PROBLEM] = "PROBLEM",
	};
	g_autofree char *printable = NULL;
	va_list args;

	va_start(args, format);
	printable = text_vformat(format, args);
	va_end(args);
	printf("%-8s %s\n", words[verdict], printable);
	if (advice)
		printf("%-8s %s\n", "", advice);
	problems += verdict == PROBLEM;
}

static bool check_module(void)
{
	struct utsname system;

	uname(&system);
	say(FINE, NULL, "extmemctl %s, on Linux %s", VERSION, system.release);
	if (!kernel_connect()) {
		say(NOTE,
		    "Run \"modprobe extmem\" on the host to hold allocators and see hidden limits.",
		    "the kernel module is not loaded, and extmem works without it");
		return false;
	}
	if (kernel_version() == EXTMEM_FAMILY_VERSION)
		say(FINE, NULL, "the kernel module is loaded, with netlink version %u",
		    kernel_version());
	else
		say(PROBLEM, "Install both from the same release.",
		    "the module has netlink version %u, and extmemctl %u", kernel_version(),
		    EXTMEM_FAMILY_VERSION);
	return true;
}

static void check_drivers(const char *preload)
{
	static const struct {
		const char *runtime, *file;
	} drivers[] = {
#include "known-drivers.h"
	};
	g_autofree char *folder = g_path_get_dirname(preload);

	for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
		g_autofree char *path = g_build_filename(folder, "extmem", drivers[i].file, NULL);

		if (!access(path, R_OK))
			say(FINE, NULL, "the driver for %s is %s", drivers[i].runtime, path);
		else
			say(NOTE, "Install it if you want \"extmemctl run\" to help that runtime.",
			    "there is no driver for %s at %s", drivers[i].runtime, path);
	}
}

/* By running ourselves under "run", which also shows that the loader takes the preload. */
static void check_preload(void)
{
	char *command[] = { SELF, "run", "--", SELF, "doctor", ("--" NAME_PRELOAD), NULL };
	g_autofree char *preload = NULL, *errors = NULL;
	g_autoptr(GError) error = NULL;
	int status;

	if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_DEFAULT, NULL, NULL, &preload, &errors,
			  &status, &error)) {
		say(PROBLEM, "Mount /proc, and allow this user another process.",
		    "the preload cannot be tried: %s", error->message);
	} else if (*preload) {
		say(FINE, NULL, "the preload is %s", preload);
		check_drivers(preload);
	} else {
		/* "run" gives this status when there is none to load. */
		bool absent = WIFEXITED(status) && WEXITSTATUS(status) == STATUS_ERROR;

		say(absent ? NOTE : PROBLEM, "Install it from the same release as extmemctl.",
		    "\"extmemctl run\" has no working preload: %s", g_strstrip(errors));
	}
}

static enum extmem_answer decline(void *ctx, const struct extmem_request *request)
{
	return EXTMEM_DECLINED;
}

static void complain_of_setting(const char *message)
{
	say(PROBLEM, "Correct it, or unset it.", "%s", message);
}

/* After the reason for the mode, @why has a clause for each thing that was denied. */
static void report_denials(const char *why)
{
	g_auto(GStrv) clauses = g_strsplit(why, ";", -1);

	for (unsigned int i = 1; i < g_strv_length(clauses); i++)
		say(PROBLEM, "Programs still run. Allow it in the sandbox to get all of extmem.",
		    "extmem does less here: %s", g_strstrip(clauses[i]));
}

/* Makes a heap, to find what a program started from this shell would. */
static void check_own_heap(bool module)
{
	const struct extmem_heap_opts opts = { sizeof(opts), "doctor", .collect = decline };
	struct extmem_stats stats = { .size = sizeof(stats) };
	struct extmem_room room = { .size = sizeof(room) };
	g_autoptr(json_t) heaps = NULL;
	struct extmem_heap *heap;
	uint64_t limit;

	extmem_set_log(complain_of_setting);
	if (extmem_heap_create(&opts, &heap)) {
		say(PROBLEM, "Load the module, or unset the variable.", "%s", extmem_last_error());
		return;
	}
	extmem_stats(heap, &stats);
	if (stats.mode != (module ? EXTMEM_MODE_MODULE : EXTMEM_MODE_ALONE))
		say(PROBLEM, "Unset EXTMEM_MODE, or raise the module's max_user_heaps.",
		    "a new heap's mode is \"%s\": %s", extmem_mode_name(stats.mode), stats.why);
	else
		say(FINE, NULL, "a new heap's mode is \"%s\"", extmem_mode_name(stats.mode));
	report_denials(stats.why);
	heaps = module ? kernel_dump(EXTMEM_CMD_HEAP_GET, getpid()) : NULL;
	limit = get_number(json_array_get(heaps, 0), "limit");
	extmem_heap_destroy(heap);

	if (extmem_room(&room))
		say(PROBLEM, "Mount /proc and /sys/fs/cgroup.", "no limit can be read from files");
	else if (room.cgroup_version)
		say(FINE, NULL, "a cgroup (v%" PRIu64 ") limits this shell to %s, with %s of room",
		    room.cgroup_version, text_size(room.limit).s, text_size(room.room).s);
	else
		say(FINE, NULL,
		    "no visible cgroup limit is tighter than the host's %s, with %s of room",
		    text_size(room.limit).s, text_size(room.room).s);
	if (limit && limit < room.limit)
		say(FINE, NULL, "the limit in force is %s, which only the module can see",
		    text_size(limit).s);
}

static void check_heap(const json_t *heap, bool module)
{
	g_autofree char *who = g_strdup_printf("pid %" PRIu64 " (%s)", get_number(heap, "pid"),
					       get_text(heap, "comm"));
	uint64_t futile = get_number(heap, "futile_collections");

	if (module && json_is_false(json_object_get(heap, "registered")))
		say(PROBLEM,
		    "It attaches at its next collection or dispatch, unless EXTMEM_MODE forbids.",
		    "%s has a heap that is not registered with the module", who);
	if (get_flag(heap, "stalled"))
		say(PROBLEM,
		    "Let its event loop turn, or have it call extmem_poll() or extmem_dispatch().",
		    "%s has a heap that does not answer", who);
	if (get_flag(heap, "awaits_turn"))
		say(PROBLEM, "Let its long loops yield, with setImmediate() in Node.",
		    "%s has finalizers that wait for the event loop to turn", who);
	if (get_flag(heap, "declined"))
		say(NOTE, "Its collector may be switched off. It will be asked again.",
		    "%s declined the last request to collect", who);
	if (get_flag(heap, "limited"))
		say(PROBLEM, "Run doctor in its sandbox, or read \"why\" in its stats.",
		    "%s was denied something by the system, so extmem does less", who);
	if (get_number(heap, "violations") || get_number(heap, "valve_firings"))
		say(PROBLEM, "Run it with EXTMEM_VERIFY=1, and poll in its long loops.",
		    "%s has polled where it must not, or too seldom", who);
	if (futile > 10 && futile > get_number(heap, "full_collections") / 2)
		say(PROBLEM, "Its charged objects stay alive: holders() tells what keeps them.",
		    "%s has run %" PRIu64 " futile collections", who, futile);
}

int cmd_doctor(int argc, char **argv)
{
	g_autoptr(json_t) registered = NULL, pages = NULL;
	json_t *heap;
	bool module;

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	module = check_module();
	check_preload();
	registered = module ? kernel_dump(EXTMEM_CMD_HEAP_GET, 0) : NULL;
	pages = pages_scan(0);
	check_own_heap(module);

	for_each_row(heap, registered)
		check_heap(heap, module);
	for_each_row(heap, pages)
		if (!get_flag(heap, "registered"))
			check_heap(heap, module);
	say(FINE, NULL, "heaps that you may see: %zu",
	    MAX(json_array_size(registered), json_array_size(pages)));
	return problems ? STATUS_FINDING : STATUS_OK;
}
