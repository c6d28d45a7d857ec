// SPDX-License-Identifier: GPL-2.0
/* The command line.  See options.h. */
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/libbpf.h>

#include "options.h"

#define MIN_MS	10

struct options options;

enum {
	OPT_ATTR_MAP = UCHAR_MAX + 1,
	OPT_BRANCHES,
	OPT_ERRNO,
	OPT_HIST,
	OPT_PER_CPU,
	OPT_PER_PROCESS,
	OPT_PER_THREAD,
	OPT_PROMETHEUS,
	OPT_RAW,
	OPT_TIMEOUT,
	OPT_VMLINUX,
};

static const struct {
	int code;
	const char *name, *value;
	unsigned int set;
	const char *help;
} table[] = {
	{ 'e', "event", "EVENTS", TAKES_EVENTS, "what to count (cycles,instructions)" },
	{ OPT_HIST, "hist", NULL, TAKES_FUNC, "show a histogram of the calls" },
	{ OPT_RAW, "raw", NULL, TAKES_FUNC, "leave the probes' own cost in" },
	{ OPT_ERRNO, "errno", "NAME", TAKES_WHY, "only this error" },
	{ OPT_BRANCHES, "branches", "KINDS", TAKES_WHY, "as for perf record -j (any)" },
	{ OPT_PER_PROCESS, "per-process", NULL, TAKES_STAT, "a row for each process" },
	{ OPT_PER_THREAD, "per-thread", NULL, TAKES_STAT, "a row for each thread" },
	{ OPT_PER_CPU, "per-cpu", NULL, TAKES_STAT, "a row for each CPU" },
	{ 'G', "cgroup", "CGROUPS", TAKES_STAT, "a row for each of these cgroups" },
	{ OPT_PROMETHEUS, "prometheus", "FILE", TAKES_STAT, "keep the totals in a file too" },
	{ OPT_ATTR_MAP, "attr-map", "PATH", TAKES_STAT, "where sessions find each other" },
	{ OPT_VMLINUX, "vmlinux", "FILE", TAKES_VMLINUX, "the kernel's debug file" },
	{ 'p', "pid", "PIDS", TAKES_SESSION, "these processes and their new children" },
	{ 'a', "all-cpus", NULL, TAKES_SESSION, "all tasks, even with a command" },
	{ 'C', "cpu", "CPUS", TAKES_SESSION, "only on these CPUs" },
	{ 'I', "interval-print", "MS", TAKES_SESSION, "print and start afresh this often" },
	{ OPT_TIMEOUT, "timeout", "MS", TAKES_SESSION, "stop after this long" },
	{ 'x', "field-separator", "SEP", TAKES_SESSION, "print rows of fields" },
	{ 'j', "json", NULL, 0, "print one JSON object a line" },
	{ 'o', "output", "FILE", 0, "print to a file" },
	{ 'v', "verbose", NULL, 0, "show events' attributes, and libbpf's messages" },
	{ 'h', "help", NULL, 0, "show this" },
};

static bool is_taken(int i, unsigned int takes)
{
	return !table[i].set || (table[i].set & takes);
}

static noreturn void print_help(unsigned int takes, const char *usage)
{
	printf("%s\n", usage);
	for (int i = 0; i < COUNT_OF(table); i++) {
		const char *letter = "   ";

		if (!is_taken(i, takes))
			continue;
		if (table[i].code <= UCHAR_MAX)
			letter = format_string("-%c,", table[i].code);
		printf("  %s --%-21s%s\n", letter,
		       format_string("%s %s", table[i].name, table[i].value ?: ""), table[i].help);
	}
	exit(0);
}

static int parse_ms(const char *option, const char *text)
{
	__u64 value;

	if (!parse_number(text, &value) || value < MIN_MS || value > INT_MAX)
		die_usage("%s takes milliseconds, from %d to %d, not '%s'", option, MIN_MS,
			  INT_MAX, text);
	return value;
}

static void add_pids(char *list)
{
	while (list) {
		const char *text = strsep(&list, ",");
		__u64 pid;

		if (!parse_number(text, &pid) || !pid || pid > INT_MAX)
			die_usage("-p takes process ids between commas, not '%s'", text);
		options.pids = grow(options.pids, options.nr_pids, sizeof(*options.pids));
		options.pids[options.nr_pids++] = pid;
	}
}

static void set_cpus(const char *list)
{
	int last = libbpf_num_possible_cpus() - 1;
	bool valid = *list && strspn(list, "0123456789,-") == strlen(list);

	/* libperf would take hours to spell out a range such as 0-2000000000. */
	for (const char *c = list; valid && *c; c++)
		valid = !isdigit(*c) || strtol(c, NULL, 10) <= last;
	if (valid)
		options.cpus = perf_cpu_map__new(list);
	if (!options.cpus || perf_cpu_map__max(options.cpus).cpu > last)
		die_usage("-C takes a list such as 0,2-3 of the CPUs up to %d, not '%s'", last,
			  list);
}

static void set_format(enum format format)
{
	if (options.format && options.format != format)
		die_usage("-x and --json do not go together");
	options.format = format;
}

static void set_split(enum stat_split split)
{
	if (options.split && options.split != split)
		die_usage("--per-process and --per-thread do not go together");
	options.split = split;
}

static void append(char **list, char *more)
{
	*list = *list ? format_string("%s,%s", *list, more) : more;
}

static void apply(int code, char *value)
{
	switch (code) {
	case 'a':
		options.all_tasks = true;
		break;
	case 'C':
		set_cpus(value);
		break;
	case 'e':
		append(&options.events, value);
		break;
	case 'G':
		append(&options.cgroups, value);
		break;
	case 'I':
		options.interval_ms = parse_ms("-I", value);
		break;
	case 'j':
		set_format(FORMAT_JSON);
		break;
	case 'o':
		options.output = value;
		break;
	case 'p':
		add_pids(value);
		break;
	case 'v':
		options.verbose = true;
		break;
	case 'x':
		if (!*value)
			die_usage("-x needs a separator, as in -x,");
		set_format(FORMAT_CSV);
		options.separator = strcmp(value, "\\t") ? value : "\t";
		break;
	case OPT_ATTR_MAP:
		options.attr_map = value;
		break;
	case OPT_BRANCHES:
		options.branches = value;
		break;
	case OPT_ERRNO:
		options.errno_name = value;
		break;
	case OPT_HIST:
		options.hist = true;
		break;
	case OPT_PER_CPU:
		options.per_cpu = true;
		break;
	case OPT_PER_PROCESS:
		set_split(SPLIT_PROCESS);
		break;
	case OPT_PER_THREAD:
		set_split(SPLIT_THREAD);
		break;
	case OPT_PROMETHEUS:
		options.prometheus = value;
		break;
	case OPT_RAW:
		options.raw = true;
		break;
	case OPT_TIMEOUT:
		options.timeout_ms = parse_ms("--timeout", value);
		break;
	case OPT_VMLINUX:
		options.vmlinux = value;
		break;
	}
}

/* Returns the number of arguments before the "--". */
static int split_off_command(int argc, char **argv, unsigned int takes)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--"))
			continue;
		if (!(takes & TAKES_SESSION))
			die_usage("%s runs no command", argv[0]);
		if (!argv[i + 1])
			die_usage("there is no command after the --");
		options.command = &argv[i + 1];
		return i;
	}
	return argc;
}

void parse_options(int argc, char **argv, unsigned int takes, const char *usage)
{
	struct option longs[COUNT_OF(table) + 1] = {}, *next = longs;
	const char *shorts = ":";
	int code;

	for (int i = 0; i < COUNT_OF(table); i++) {
		if (!is_taken(i, takes))
			continue;
		*next++ = (struct option){ table[i].name, !!table[i].value, NULL, table[i].code };
		if (table[i].code <= UCHAR_MAX)
			shorts = format_string("%s%c%s", shorts, table[i].code,
					       table[i].value ? ":" : "");
	}

	argc = split_off_command(argc, argv, takes);
	while ((code = getopt_long(argc, argv, shorts, longs, NULL)) != -1) {
		if (code == 'h')
			print_help(takes, usage);
		if (code == ':')
			die_usage("%s needs a value", argv[optind - 1]);
		if (code == '?')
			die_usage("%s has no option %s\nSee \"bpfpmu %s --help\".  %s", argv[0],
				  optopt && optopt <= UCHAR_MAX ? format_string("-%c", optopt) :
								  argv[optind - 1], argv[0],
				  takes & TAKES_SESSION ? "A command goes after --." : "");
		apply(code, optarg);
	}
	options.words = &argv[optind];
	options.nr_words = argc - optind;

	if (options.nr_pids && options.all_tasks)
		die_usage("-p and -a do not go together");
	if (!options.nr_pids && (options.cpus || options.cgroups || !options.command))
		options.all_tasks = true;
	if (!options.verbose)
		libbpf_set_print(NULL);
}

bool cpu_is_wanted(int cpu)
{
	return !options.cpus || perf_cpu_map__has(options.cpus, (struct perf_cpu){ cpu });
}
