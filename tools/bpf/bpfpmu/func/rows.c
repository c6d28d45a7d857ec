// SPDX-License-Identifier: GPL-2.0
/* The results of each function's rows, with the calls that the kernel has skipped.  See rows.h. */
#include <stdlib.h>
#include <sys/param.h>

#include "func/rows.h"
#include "lib/gaps.h"
#include "lib/programs.h"

/* The kernel's counts of the probes that it has skipped, as they were last read. */
struct skips {
	__u64 entries, exits;
	bool new_entries, any_exits;
};

/* What must be carried from one interval to the next, for each row. */
static struct carried {
	__s64 open_calls;
	struct skips skips;
	unsigned int methods;		/* a bit for each */
} *carried;

/* Those that are not of one row. */
static struct skips skips_by_method[NR_METHODS];

/* What the reports so far have had. */
static struct {
	bool lost_in_kernel;
	__u64 skipped;
} seen;

/* Returns how many more entries there are. */
static __u64 update_skips(struct skips *skips, __u64 entries, __u64 exits)
{
	__u64 more = entries - skips->entries;

	*skips = (struct skips){ entries, exits, more, skips->any_exits || exits != skips->exits };
	return more;
}

static __u64 update_row_skips(const struct probes *probes, int row)
{
	if (!(carried[row].methods & 1U << BY_TRAMPOLINE))
		return 0;
	return update_skips(&carried[row].skips, skipped_in_row(probes, row, false),
			    skipped_in_row(probes, row, true));
}

static __u64 update_method_skips(const struct probes *probes)
{
	__u64 more = 0;

	for (enum method method = BY_MULTI; method < NR_METHODS; method++)
		more += update_skips(&skips_by_method[method],
				     skipped_by_method(probes, method, false),
				     skipped_by_method(probes, method, true));
	return more;
}

void start_results(struct measurement *run)
{
	const struct targets *targets = &run->targets;

	carried = xalloc(targets->nr_rows, sizeof(*carried));
	for (int i = 0; i < targets->nr_sites; i++)
		carried[targets->sites[i].row].methods |= 1U << targets->sites[i].method;

	look_for_rivals(&run->rivals, targets, &run->probes, true);
	for (int row = 0; row < targets->nr_rows; row++) {
		update_row_skips(&run->probes, row);
		carried[row].skips.any_exits = false;
	}
	update_method_skips(&run->probes);
	for (int method = 0; method < NR_METHODS; method++)
		skips_by_method[method].any_exits = false;
}

static bool may_lack_calls(int row)
{
	for (int method = 0; method < NR_METHODS; method++) {
		if (carried[row].methods & 1U << method && skips_by_method[method].new_entries)
			return true;
	}
	return false;
}

/* A session has one count for both ends, and a pair of kprobes counts no missed returns. */
static bool may_lack_returns(const struct measurement *run, int row)
{
	const struct carried *carry = &carried[row];

	if (carry->methods & 1U << BY_KPROBE &&
	    (seen.skipped || !bpf_program__autoload(run->meter.programs.session)))
		return true;
	return carry->skips.any_exits ||
	       (carry->methods & 1U << BY_MULTI && skips_by_method[BY_MULTI].any_exits);
}

/* Add the skipped calls to @counts.  Returns the calls that are unfinished. */
static __u64 settle_row(const struct measurement *run, struct tally *counts, int row, bool last)
{
	struct carried *carry = &carried[row];

	carry->open_calls += counts->entered - counts->calls - counts->lost;
	counts->lost += update_row_skips(&run->probes, row);
	if (!last || carry->open_calls <= 0)
		return 0;
	if (!may_lack_returns(run, row))
		return carry->open_calls;

	/* There is no telling a missed return from one that is yet to come. */
	counts->lost += carry->open_calls;
	return 0;
}

/* The calls in some rows whose probes can be out, and by how many instructions in all. */
struct slack {
	double calls, instructions;
};

static void add_slack(struct slack *slack, const struct measurement *run,
		      const struct tables *tables, int row)
{
	int each = run->calibration.slack ? run->calibration.slack[row] : 0;

	slack->calls += each ? tables->tallies[row].calls : 0;
	slack->instructions += each * tables->tallies[row].calls;
}

/* Nothing says whose callees they were, so a function may have had any of those in @all. */
static double slack_of(const struct measurement *run, const struct tables *tables,
		       const struct func_result *result, const struct slack *all)
{
	struct slack own = {};

	for (int i = 0; i < result->function->nr_rows; i++)
		add_slack(&own, run, tables, result->function->rows[i]);
	return own.instructions +
	       all->instructions * MIN(1, result->sum.tallies->nested / MAX(all->calls, 1));
}

struct func_result *take_results(struct measurement *run, unsigned int gaps, bool last)
{
	const struct targets *targets = &run->targets;
	__u64 *unfinished = xalloc(targets->nr_rows, sizeof(*unfinished));
	static struct func_result *results;
	struct slack slack = {};
	struct tables tables;

	for (int i = 0; results && i < targets->nr_functions; i++)
		free_tables(&results[i].sum);
	free(results);
	results = xalloc(targets->nr_functions, sizeof(*results));

	seen.skipped += update_method_skips(&run->probes);
	tables = take_report(run, &(__u32){ targets->nr_rows });
	look_for_rivals(&run->rivals, targets, &run->probes, true);

	for (int row = 0; row < targets->nr_rows; row++) {
		unfinished[row] = settle_row(run, &tables.tallies[row], row, last);
		seen.lost_in_kernel |= carried[row].methods && tables.tallies[row].lost;
		add_slack(&slack, run, &tables, row);
	}

	for (int i = 0; i < targets->nr_functions; i++) {
		const struct function *function = &targets->functions[i];
		struct func_result *result = &results[i];

		result->function = function;
		result->sum = sum_tallies(&tables, function->rows, function->nr_rows);
		result->gaps = gaps;
		for (int j = 0; j < function->nr_rows; j++) {
			result->unfinished += unfinished[function->rows[j]];
			result->gaps |= may_lack_calls(function->rows[j]) ? GAP_PROBE : 0;
		}
		judge_result(run, result, slack_of(run, &tables, result, &slack));
	}

	free_tables(&tables);
	free(unfinished);
	return results;
}

void explain_results(const struct measurement *run)
{
	explain_judgements(run);
	if ((seen.lost_in_kernel || seen.skipped) && programs_are_preempted())
		notice("this kernel also skips a probe while another task is preempted in it.\n"
		       "\"bpfpmu check\" says what the kernel lacks.");
	if (seen.skipped)
		notice("the kernel skipped %llu probes, in any task, and does not say of which\n"
		       "function.  They came inside another probe, or it had no room for a return.",
		       seen.skipped);
}
