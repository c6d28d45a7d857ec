// SPDX-License-Identifier: GPL-2.0
/*
 * pmu_bench: what the helpers and the probes cost.
 *
 * Prints a line "UNIT NAME VALUE" for each figure that this kernel and machine
 * can give, so one binary serves to compare two kernels.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define MAX_PARTS	16

#define RAW(code)	{ .type = PERF_TYPE_RAW, .config = (code), .pinned = 1 }
#define GENERIC(name)	{ .config = PERF_COUNT_HW_##name, .pinned = 1 }

static const struct meter real_meters[] = {
	{ "instructions", GENERIC(INSTRUCTIONS) },
	{ "cycles", GENERIC(CPU_CYCLES) },
	{ }
};

/* These are the emulator's own, and count while the PMU is disabled. */
static const struct meter emulated_meters[] = {
	{ "instructions", RAW(0x01ff) },
	{ "msr_accesses", RAW(0x02ff) },
	{ "taken_branches", RAW(0x03ff) },
	{ }
};

const struct meter *meters = real_meters;

static struct {
	const char *name;
	void (*run)(void);
} parts[MAX_PARTS];
static int nr_parts;

void add_part(const char *name, void (*run)(void))
{
	if (nr_parts == MAX_PARTS)
		errx(1, "too many parts");
	parts[nr_parts].name = name;
	parts[nr_parts++].run = run;
}

static int by_value(const void *a, const void *b)
{
	return (*(long *)a > *(long *)b) - (*(long *)a < *(long *)b);
}

long median(long *values)
{
	qsort(values, HITS, sizeof(*values), by_value);
	return values[HITS / 2];
}

void report(const char *unit, const char *name, long value)
{
	printf("%s %s %ld\n", unit, name, value);
	fflush(stdout);
}

void leave_out(const char *what, const char *why)
{
	warnx("no figures for %s: %s", what, why);
}

/* Some virtual machines have a PMU that opens, and counts nothing. */
static void check_meters(void)
{
	for (const struct meter *meter = meters; meter->unit; meter++) {
		int fd = open_own(meter->attr);

		if (fd < 0)
			errx(1, "cannot count %s: %s\nRun this as root, on a machine with a PMU.",
			     meter->unit, strerror(-fd));
		usleep(1000);
		if (!read_event(fd).counter)
			errx(1, "the PMU counts no %s\nUse a machine with a working one.",
			     meter->unit);
		close(fd);
	}
}

/* In a process of its own, which takes its events and programs with it. */
static bool run_part(int i)
{
	pid_t child = fork();
	int status;

	if (!child) {
		move_to_cpu(nth_cpu(0));
		parts[i].run();
		exit(0);
	}
	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

/* A bit for each part of this name. */
static unsigned int parts_named(const char *name)
{
	unsigned int found = 0;

	for (int i = 0; i < nr_parts; i++)
		found |= !strcmp(parts[i].name, name) << i;
	return found;
}

static unsigned int find_parts(const char *name)
{
	bool help = !strcmp(name, "-h") || !strcmp(name, "--help");
	FILE *out = help ? stdout : stderr;

	if (parts_named(name))
		return parts_named(name);

	if (!help)
		warnx("there is no part '%s'", name);
	fprintf(out, "Usage: pmu_bench [--emulated] [PART...]\n"
		"--emulated: also use events that only QEMU's emulated PMU has.\nParts:");
	for (int i = 0; i < nr_parts; i++) {
		if (parts_named(parts[i].name) >> i == 1)
			fprintf(out, " %s", parts[i].name);
	}
	fprintf(out, "\n");
	exit(help ? 0 : 2);
}

int main(int argc, char **argv)
{
	unsigned int wanted = 0;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--emulated"))
			meters = emulated_meters;
		else
			wanted |= find_parts(argv[i]);
	}

	check_meters();
	for (int i = 0; i < nr_parts; i++) {
		if ((!wanted || (wanted & 1U << i)) && !run_part(i))
			errx(1, "the part '%s' failed", parts[i].name);
	}
	return 0;
}
