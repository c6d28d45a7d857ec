// SPDX-License-Identifier: GPL-2.0
/* Where a result has come from.  See origin.h. */
#include <stdio.h>
#include <sys/utsname.h>

#include "lib/origin.h"
#include "lib/output.h"

/* arm64 has only a number for it. */
const char *cpu_model(void)
{
	static char model[128];
	char line[256];
	FILE *file = *model ? NULL : fopen("/proc/cpuinfo", "re");

	while (file && fgets(line, sizeof(line), file) &&
	       sscanf(line, "model name : %127[^\n]", model) != 1 &&
	       sscanf(line, "CPU part : %127[^\n]", model) != 1)
		;
	if (file)
		fclose(file);
	return *model ? model : NULL;
}

void json_origin(void)
{
	static struct utsname names;

	if (!*names.release)
		uname(&names);
	json_value("format_version", "%d", JSON_FORMAT_VERSION);
	json_text("tool_version", BPFPMU_VERSION);
	json_text("kernel", names.release);
	json_text("cpu_model", cpu_model());
}

void json_row_number(int index, int count)
{
	json_value("row", "%d", index + 1);
	json_value("rows", "%d", count);
}
