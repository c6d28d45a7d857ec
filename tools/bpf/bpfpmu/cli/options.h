/* SPDX-License-Identifier: GPL-2.0 */
/* The command line, after perf stat's: the parser, and the options that commands share. */
#ifndef BPFPMU_CLI_OPTIONS_H
#define BPFPMU_CLI_OPTIONS_H

#include "cli/messages.h"
#include "lib/output.h"
#include "lib/session.h"

/* An option sets its @flag, stores its value in @text, or calls @parse. */
struct option_spec {
	char letter;			/* or 0 */
	const char *name, *value;	/* @value names it in the help; NULL if it takes none */
	const char *help;
	bool *flag;
	const char **text;
	void (*parse)(char *value);
	const struct option_spec *more;	/* in the empty one that ends a list: another, or NULL */
};

/* Which shared options a command takes, beyond -o, --json, -v and -h. */
enum option_set {
	TAKES_EVENTS	= 1,	/* -e */
	TAKES_SESSION	= 2,	/* -p, -C, -a, -I, -x, --timeout and a command */
	TAKES_VMLINUX	= 4,
	TAKES_ORDER	= 8,	/* --sort and --top */
};

struct options {
	char **words;			/* the arguments before "--" */
	int nr_words;
	struct scope scope;
	const char *events;		/* every -e, joined by commas */
	const char *vmlinux;		/* or else BPFPMU_VMLINUX, or NULL */
	const char *sort;
	int top;			/* or 0 for all */

	enum format format;
	const char *separator, *output;
	bool verbose;
};

extern struct options options;

/*
 * Fill in @options.  @own, which can be NULL, lists the command's own options and
 * ends with an empty one.  @usage is the start of the help.
 */
void parse_options(int argc, char **argv, unsigned int takes, const struct option_spec *own,
		   const char *usage);

/* The value of an @option that takes a whole number. */
int parse_count(const char *option, const char *text, int least, int most);

/* The same for a percentage, which can have its sign after it. */
double parse_percent(const char *option, const char *text);

/* --top, for a command that has no --sort. */
void set_top(char *text);

/* For an option that can be repeated. */
void append_to_list(const char **list, const char *more);

#endif /* BPFPMU_CLI_OPTIONS_H */
