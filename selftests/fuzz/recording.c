// SPDX-License-Identifier: GPL-2.0-only
#include "../../libextmem/tools/recording.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = fmemopen((void *)data, size, "r");
	struct recording recording = {};
	g_autofree char *fault = recording_read(file, &recording);
	g_autoptr(GString) out = g_string_new(NULL);
	struct scale scale;

	if (!fault) {
		scale_init(&scale, &recording, 1);
		chart_draw(out, &recording, &scale);
		flame_draw(out, &recording, &scale);
		require(g_utf8_validate(out->str, out->len, NULL) && !strstr(out->str, "<script"));
		json_decref(scale.types);
	}
	recording_clear(&recording);
	fclose(file);
	return 0;
}
