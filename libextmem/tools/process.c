// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "cli.h"
#include "process.h"

char *process_read(const char *pid, const char *name)
{
	g_autofree char *path = g_build_filename("/proc", pid, name, NULL);
	char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* What follows @key, up to the end of its line. */
static json_t *text_after(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? new_text(found + strlen(key), strcspn(found + strlen(key), "\n")) : NULL;
}

uint64_t number_after(const char *text, const char *key)
{
	const char *found = strstr(text, key);

	return found ? g_ascii_strtoull(found + strlen(key), NULL, 10) : 0;
}

json_t *process_comm(const char *pid)
{
	g_autofree char *comm = process_read(pid, "comm");

	return new_text(comm, MAX(strlen(comm), 1) - 1);
}

void process_describe(const char *pid, json_t *row)
{
	g_autofree char *status = process_read(pid, "status");
	g_autofree char *cgroups = process_read(pid, "cgroup");

	set_number(row, "pid", g_ascii_strtoull(pid, NULL, 10));
	set_number(row, "uid", number_after(status, "\nUid:"));
	set_number(row, "rss", number_after(status, "\nVmRSS:") * 1024);
	json_object_set_new(row, "comm", process_comm(pid));
	json_object_set_new(row, "cgroup",
			    text_after(cgroups, ":memory:") ?: text_after(cgroups, "0::"));
}

uint64_t process_peak_rss(const char *pid)
{
	g_autofree char *status = process_read(pid, "status");

	return number_after(status, "\nVmHWM:") * 1024;
}

GStrv process_list(void)
{
	g_autoptr(GStrvBuilder) pids = g_strv_builder_new();
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	const char *name;

	if (!proc)
		die("cannot read /proc");
	while ((name = g_dir_read_name(proc)))
		if (g_ascii_isdigit(*name))
			g_strv_builder_add(pids, name);
	return g_strv_builder_end(pids);
}
