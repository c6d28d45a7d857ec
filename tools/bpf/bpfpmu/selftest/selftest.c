// SPDX-License-Identifier: GPL-2.0
/* bpfpmu selftest: do this CPU, this kernel and this tool count known code right? */
#include <limits.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "lib/pmus.h"
#include "selftest/checks.h"
#include "selftest/code.h"
#include "selftest/report.h"
#include "selftest/rig.h"

static const char usage[] =
	"Usage: bpfpmu selftest [OPTION...]\n"
	"Count code of known length in every way that this kernel has, and write a report.\n"
	"Exits with 1 if a count is wrong, or cannot be made.\n";

static int spin_rounds;

static void set_spin(char *text)
{
	spin_rounds = parse_count("--spin", text, 1, INT_MAX);
}

static const struct option_spec own_options[] = {
	{ 0, "spin", "ROUNDS", "only call the known loop 100 times", .parse = set_spin },
	{ }
};

int selftest_main(int argc, char **argv)
{
	parse_options(argc, argv, 0, own_options, usage);
	if (options.nr_words)
		die_usage("selftest takes no argument, and was given '%s'", options.words[0]);

	if (spin_rounds) {
		for (int i = 0; i < SPIN_CALLS; i++)
			bpfpmu_known_loop(spin_rounds);
		return 0;
	}

	or_die(check_cpus() ?: load_rig());
	or_die(output_open(options.output, false, NULL));
	report_machine();
	for (int kind = 0; kind < kinds_of_core(); kind++) {
		int cpu = move_to_kind(kind);

		if (cpu < 0) {
			report_failure("another kind of core",
				       failure("this task may run on none\nLeave its cpuset."));
			continue;
		}
		report_cpu(cpu);
		check_reads();
		check_snapshots();
		check_gates();
		check_commands();
	}
	return !report_end();
}
