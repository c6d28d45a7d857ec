// SPDX-License-Identifier: GPL-2.0
/* The report of a selftest.  See report.h. */
#include <string.h>
#include <sys/utsname.h>

#include "cli/options.h"
#include "lib/files.h"
#include "lib/origin.h"
#include "lib/pmus.h"
#include "selftest/report.h"

enum result { PASSED, FAILED, ABSENT, FIGURE, NR_RESULTS };

static const char * const result_names[NR_RESULTS] = { "ok", "FAILED", "absent", "figure" };

struct row {
	const char *name;
	enum result result;
	const char *why;	/* it has no value, if this is set */
	__s64 value, least, most;
};

static int totals[NR_RESULTS];
static const char *pmu_name, *cpu_id;

static void print_fact(const char *name, const char *text)
{
	out("%-8s", name);
	out_text(text ?: "unknown", 0);
	out("\n");
}

/* In JSON each row has these. */
void report_machine(void)
{
	struct utsname names;

	if (options.format == FORMAT_JSON)
		return;

	uname(&names);
	print_fact("bpfpmu", BPFPMU_VERSION);
	print_fact("kernel", format_string("%s %s", names.release, names.machine));
	print_fact("CPU", cpu_model());
}

void report_cpu(int cpu)
{
	int count;
	const struct pmu *pmu = core_pmus(&count) + kind_of_cpu(cpu);
	const char *driver = count ? read_line("%s/caps/pmu_name", pmu->path) : NULL;

	pmu_name = count ? pmu->name : NULL;
	cpu_id = read_vendor_table(cpu).cpu_id;
	if (options.format == FORMAT_JSON)
		return;

	out("\n");
	print_fact("PMU", format_string("%s%s%s, of %s", pmu_name ?: "none", driver ? " as " : "",
					driver ?: "", cpu_id ?: "an unknown CPU"));
}

static bool is_judged(const struct row *row)
{
	return !row->why && row->result != FIGURE;
}

static void print_json(const struct row *row)
{
	json_open(NULL, '{');
	json_text("check", row->name);
	json_text("result", result_names[row->result]);
	json_value("value", row->why ? "null" : "%lld", row->value);
	json_value("least", is_judged(row) ? "%lld" : "null", row->least);
	json_value("most", is_judged(row) ? "%lld" : "null", row->most);
	json_text("why", row->why);
	json_text("pmu", pmu_name);
	json_text("cpu_id", cpu_id);
	json_origin();
	json_close('}');
}

static void print_line(const struct row *row)
{
	out("%-8s%s", result_names[row->result], row->name);
	if (!row->why)
		out(": %lld", row->value);
	if (is_judged(row))
		out(" (%lld to %lld)", row->least, row->most);
	out("\n");
	for (char *rest = row->why ? format_string("%s", row->why) : NULL; rest;) {
		out("%10s", "");
		out_text(strsep(&rest, "\n"), 0);
		out("\n");
	}
}

/* At once, so that a check that kills the machine can be told from the report. */
static void add_row(struct row row)
{
	totals[row.result]++;
	if (options.format == FORMAT_JSON)
		print_json(&row);
	else
		print_line(&row);
	or_die(output_flush());
}

void report_range(const char *name, __s64 value, __s64 least, __s64 most)
{
	add_row((struct row){
		.name = name, .result = value >= least && value <= most ? PASSED : FAILED,
		.value = value, .least = least, .most = most,
	});
}

void report_figure(const char *name, __s64 value)
{
	add_row((struct row){ .name = name, .result = FIGURE, .value = value });
}

bool report_failure(const char *name, const struct error *err)
{
	if (err)
		add_row((struct row){ .name = name, .result = FAILED, .why = err->text });
	return err;
}

void report_absent(const char *name, const char *why)
{
	add_row((struct row){ .name = name, .result = ABSENT, .why = why });
}

bool report_end(void)
{
	notice("%d checks passed, %d failed, and %d are of features that are absent",
	       totals[PASSED], totals[FAILED], totals[ABSENT]);
	return !totals[FAILED];
}
