// SPDX-License-Identifier: GPL-2.0
/* bpfpmu: hardware counters and branch records, through BPF. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <bpf/libbpf.h>
#include <elfutils/libdwfl.h>

#include "cli/commands.h"
#include "cli/messages.h"
#include "lib/near.h"
#include "lib/origin.h"

static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "func", func_main, "what a function costs: calls, cycles, instructions, misses" },
	{ "tree", tree_main, "where inside a function the cost goes: the tree of its callees" },
	{ "diff", diff_main, "what has changed between two results of func, tree or stat" },
	{ "why", why_main, "why a system call fails: the calls, and the line that decided" },
	{ "stat", stat_main, "counts and IPC of tasks, CPUs or cgroups, on shared counters" },
	{ "check", check_main, "what this kernel, CPU and user can do" },
	{ "selftest", selftest_main, "whether this machine counts known code right: a report" },
	{ "gate", gate_main, "see, open and reset the sample gates of other programs" },
	{ }
};

static void print_help(FILE *file)
{
	fprintf(file, "Usage: bpfpmu COMMAND [OPTION...]\n\n");
	for (int i = 0; commands[i].name; i++)
		fprintf(file, "  %-10s%s\n", commands[i].name, commands[i].summary);
	fprintf(file, "\n\"bpfpmu COMMAND --help\" lists a command's options.\n"
		      "\"bpfpmu --version\" shows the version.\n");
}

/*
 * If a standard stream is closed, a counter or a map would take its number and get our
 * output.  Writes to these fail, and the command finds them closed.
 */
static void reserve_standard_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			return;
	}
}

int main(int argc, char **argv)
{
	struct near_matches near = { .word = argv[1] };

	reserve_standard_streams();
	set_notice_handler(print_message);
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "-h") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "help")) {
		print_help(stdout);
		return 0;
	}
	if (!strcmp(argv[1], "-V") || !strcmp(argv[1], "--version") ||
	    !strcmp(argv[1], "version")) {
		printf("bpfpmu " BPFPMU_VERSION "\nusing libbpf %s and elfutils %s\n",
		       libbpf_version_string(), dwfl_version(NULL));
		return 0;
	}

	for (int i = 0; commands[i].name; i++) {
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].main(argc - 1, argv + 1);
		near_consider(&near, commands[i].name);
	}
	die_usage("there is no command '%s'%s\nSee \"bpfpmu --help\".", argv[1], near_list(&near));
}
