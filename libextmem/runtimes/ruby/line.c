// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The line of script for the preload's samples, by the calls that Ruby has for profilers. */
#include <string.h>

#include "api.h"
#include "line.h"

/* How far out to look for a line of the program's own. */
#define MAX_FRAMES	16

static bool is_installed(const char *file)
{
	return *file == '<' || strstr(file, "/gems/") || strstr(file, "/lib/ruby/");
}

/* The innermost line that is not in a gem, or else the innermost of all. */
bool ruby_locate(struct extmem_line *line)
{
	VALUE frames[MAX_FRAMES];
	int count, numbers[MAX_FRAMES];

	/* A collection, on this thread or on another, may be moving what would be read. */
	if (!ruby_thread_has_gvl_p() || rb_during_gc())
		return false;
	/* A thread that has finished passes that test, and early Ruby 3.2 crashes on its frames. */
	if (!rb_sourcefile())
		return false;
	count = rb_profile_frames(0, MAX_FRAMES, frames, numbers);
	for (int i = 0; i < count && (!line->file || is_installed(line->file)); i++) {
		VALUE path = numbers[i] > 0 ? rb_profile_frame_path(frames[i]) : 0;
		const char *file = path > LAST_CONSTANT ? rb_string_value_ptr(&path) : NULL;

		if (file && (!line->file || !is_installed(file)))
			*line = (struct extmem_line){ file, numbers[i] };
	}
	return false;
}
