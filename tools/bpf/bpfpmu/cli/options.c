// SPDX-License-Identifier: GPL-2.0
/* The command line.  See options.h. */
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "lib/text.h"

#define MIN_MS		10

/* getopt's code for an option without a letter is its index, from here. */
#define FIRST_LONG	(UCHAR_MAX + 1)

struct options options;
static struct scope * const scope = &options.scope;

static int parse_ms(const char *option, const char *text)
{
	__u64 value;

	if (!parse_number(text, &value) || value < MIN_MS || value > INT_MAX)
		die_usage("%s takes milliseconds, from %d to %d, not '%s'", option, MIN_MS,
			  INT_MAX, text);
	return value;
}

int parse_count(const char *option, const char *text, int least, int most)
{
	__u64 value;

	if (!parse_number(text, &value) || value < (__u64)least || value > (__u64)most)
		die_usage("%s takes a number from %d to %d, not '%s'", option, least, most, text);
	return value;
}

double parse_percent(const char *option, const char *text)
{
	const char *after = text + strspn(text, "0123456789.");
	char *end;
	double value = strtod(text, &end);

	if (end == text || end != after || (*end && strcmp(end + strspn(end, " "), "%")))
		die_usage("%s takes a percentage such as 2 or 0.5%%, not '%s'", option, text);
	return value;
}

static void add_pids(char *list)
{
	while (list) {
		const char *text = strsep(&list, ",");
		__u64 pid;

		if (!parse_number(text, &pid) || !pid || pid > INT_MAX)
			die_usage("-p takes process ids between commas, not '%s'", text);
		scope->pids = grow(scope->pids, scope->nr_pids, sizeof(*scope->pids));
		scope->pids[scope->nr_pids++] = pid;
	}
}

/* Numbers and ranges of them, between commas.  libperf lets other things pass. */
static bool is_cpu_list(const char *text, int last)
{
	for (bool in_range = false;; text++) {
		char *end;

		/* It would also take hours to spell out a range such as 0-2000000000. */
		if (!isdigit((unsigned char)*text) || strtol(text, &end, 10) > last)
			return false;
		/* And it reads 010 as 8. */
		if (*text == '0' && end > text + 1)
			return false;

		text = end;
		if (*text != ',' && (*text != '-' || in_range))
			return !*text;
		in_range = *text == '-';
	}
}

static void set_cpus(char *list)
{
	int last = libbpf_num_possible_cpus() - 1;

	scope->cpus = is_cpu_list(list, last) ? perf_cpu_map__new(list) : NULL;
	if (!scope->cpus)
		die_usage("-C takes a list such as 0,2-3 of the CPUs up to %d, not '%s'", last,
			  list);
}

static void set_format(enum format format)
{
	if (options.format && options.format != format)
		die_usage("-x and --json do not go together");
	options.format = format;
}

void append_to_list(const char **list, const char *more)
{
	*list = *list ? format_string("%s,%s", *list, more) : more;
}

static void add_events(char *list)
{
	append_to_list(&options.events, list);
}

static void set_interval(char *text)
{
	scope->interval_ms = parse_ms("-I", text);
}

static void set_timeout(char *text)
{
	scope->timeout_ms = parse_ms("--timeout", text);
}

static void set_separator(char *text)
{
	if (!*text)
		die_usage("-x needs a separator, as in -x,");
	set_format(FORMAT_CSV);
	options.separator = strcmp(text, "\\t") ? text : "\t";
}

static void set_json(char *unused __maybe_unused)
{
	set_format(FORMAT_JSON);
}

void set_top(char *text)
{
	options.top = parse_count("--top", text, 1, INT_MAX);
}

static const struct option_spec order_options[] = {
	{ 0, "sort", "KEY", "what the rows are in the order of", .text = &options.sort },
	{ 0, "top", "N", "only the first N", .parse = set_top },
	{ }
};

static const struct option_spec event_options[] = {
	{ 'e', "event", "EVENTS", "what to count (cycles,instructions)", .parse = add_events },
	{ }
};

static const struct option_spec vmlinux_options[] = {
	{ 0, "vmlinux", "FILE", "the kernel's debug file", .text = &options.vmlinux },
	{ }
};

static const struct option_spec session_options[] = {
	{ 'p', "pid", "PIDS", "these processes and their new children", .parse = add_pids },
	{ 'a', "all-cpus", NULL, "all tasks, even with a command",
	  .flag = &options.scope.all_tasks },
	{ 'C', "cpu", "CPUS", "only on these CPUs", .parse = set_cpus },
	{ 'I', "interval-print", "MS", "print and start afresh this often", .parse = set_interval },
	{ 0, "timeout", "MS", "stop after this long", .parse = set_timeout },
	{ 'x', "field-separator", "SEP", "print rows of fields", .parse = set_separator },
	{ }
};

static const struct option_spec common_options[] = {
	{ 'j', "json", NULL, "print one JSON object a line", .parse = set_json },
	{ 'o', "output", "FILE", "print to a file", .text = &options.output },
	{ 'v', "verbose", NULL, "show events' attributes, whole lists, and libbpf's log",
	  .flag = &options.verbose },
	{ 'h', "help", .help = "show this" },
	{ }
};

/* One command's options, for us and for getopt. */
struct parser {
	struct option_spec *specs;
	struct option *longs;
	const char *shorts;
	int count;
};

static void add_options(struct parser *parser, const struct option_spec *spec)
{
	for (; spec && spec->name; spec++) {
		int i = parser->count++;

		parser->specs = grow(parser->specs, i, sizeof(*spec));
		parser->specs[i] = *spec;
		parser->longs = grow(parser->longs, i + 1, sizeof(*parser->longs));
		parser->longs[i] = (struct option){
			spec->name, !!spec->value, NULL, spec->letter ?: FIRST_LONG + i,
		};
		if (spec->letter)
			parser->shorts = format_string("%s%c%s", parser->shorts, spec->letter,
						       spec->value ? ":" : "");
	}
	if (spec)
		add_options(parser, spec->more);
}

static __noreturn void print_help(const struct parser *parser, const char *usage)
{
	printf("%s\n", usage);
	for (int i = 0; i < parser->count; i++) {
		const struct option_spec *spec = &parser->specs[i];
		const char *letter = spec->letter ? format_string("-%c,", spec->letter) : "   ";

		printf("  %s --%-21s%s\n", letter,
		       format_string("%s %s", spec->name, spec->value ?: ""), spec->help);
	}
	exit(0);
}

static void apply(const struct parser *parser, int code, char *value)
{
	const struct option_spec *spec = parser->specs;

	for (int i = 0; parser->longs[i].val != code; i++)
		spec++;

	if (spec->text && !*value)
		die_usage("--%s needs a value, and was given an empty one", spec->name);

	if (spec->flag)
		*spec->flag = true;
	else if (spec->text)
		*spec->text = value;
	else
		spec->parse(value);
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
		scope->command = &argv[i + 1];
		return i;
	}
	return argc;
}

/* Not with libsubcmd, whose parser exits with 129 and prints arguments unescaped. */
void parse_options(int argc, char **argv, unsigned int takes, const struct option_spec *own,
		   const char *usage)
{
	struct parser parser = { .longs = xalloc(1, sizeof(*parser.longs)), .shorts = ":" };
	int code;

	add_options(&parser, takes & TAKES_EVENTS ? event_options : NULL);
	add_options(&parser, own);
	add_options(&parser, takes & TAKES_ORDER ? order_options : NULL);
	add_options(&parser, takes & TAKES_VMLINUX ? vmlinux_options : NULL);
	add_options(&parser, takes & TAKES_SESSION ? session_options : NULL);
	add_options(&parser, common_options);
	options.vmlinux = getenv("BPFPMU_VMLINUX");

	argc = split_off_command(argc, argv, takes);
	while ((code = getopt_long(argc, argv, parser.shorts, parser.longs, NULL)) != -1) {
		if (code == 'h')
			print_help(&parser, usage);
		if (code == ':')
			die_usage("%s needs a value", argv[optind - 1]);
		if (code == '?')
			die_usage("%s has no option %s\nSee \"bpfpmu %s --help\".  %s", argv[0],
				  optopt && optopt < FIRST_LONG ? format_string("-%c", optopt) :
								  argv[optind - 1], argv[0],
				  takes & TAKES_SESSION ? "A command goes after --." : "");
		apply(&parser, code, optarg);
	}
	options.words = &argv[optind];
	options.nr_words = argc - optind;

	if (scope->nr_pids && scope->all_tasks)
		die_usage("-p and -a do not go together");
	if (!scope->nr_pids && (scope->cpus || !scope->command))
		scope->all_tasks = true;
	if (options.output)
		or_die(output_check(options.output));
	if (options.verbose)
		set_detail_handler(print_message);
	else
		libbpf_set_print(NULL);
}
