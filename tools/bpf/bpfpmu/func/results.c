// SPDX-License-Identifier: GPL-2.0
/* From a tally, and what only user space knows, to a result.  See results.h. */
#include "func/results.h"
#include "lib/marks.h"

static bool counting[MAX_EVENTS];

/* What the reports so far have had. */
static struct {
	bool lost_in_kernel, lost_in_user_space, unmeasured, no_median;
	unsigned int marks;
} seen;

struct tables take_report(struct measurement *run, const __u32 *in_use)
{
	struct tables tables;

	or_die(take_tables(&tables, &run->meter.tables, in_use));
	for (int i = 0; i < run->events.count; i++)
		counting[i] = cpus_counting(&run->counters[i]);
	return tables;
}

/* The kernel's functions come first. */
static bool is_in_kernel(const struct targets *targets, const struct function *function)
{
	return function - targets->functions < targets->nr_rows - targets->plan.nr_rows;
}

static unsigned int marks_of_rivals(const struct measurement *run, const struct function *function)
{
	for (int i = 0; i < function->nr_rows; i++) {
		if (run->rivals.in_row[function->rows[i]])
			return MARK_SHARED;
	}
	return run->rivals.anywhere ? MARK_BESIDE : 0;
}

void judge_result(const struct measurement *run, struct func_result *result, double slack)
{
	bool of_kernel = is_in_kernel(&run->targets, result->function), partly = false;
	const struct accuracy *accuracy = of_kernel ? run->calibration.in_kernel :
						      run->calibration.in_user_space;
	const struct tables *sum = &result->sum;

	seen.lost_in_kernel |= of_kernel && sum->tallies->lost;
	seen.lost_in_user_space |= !of_kernel && sum->tallies->lost;
	seen.unmeasured |= sum->tallies->unmeasured;
	for (int i = 0; i < run->events.count; i++)
		partly |= sum->cells[i].uncounted;

	for (int i = 0; i < run->events.count; i++) {
		struct event_result *event = &result->events[i];
		const struct event *kind = &run->events.events[i];
		int slot = swap_first(i, run->first_event);
		const struct cell *cell = &sum->cells[slot];
		bool in_kernel = counts_ring(kind, false);
		bool has_slack = in_kernel && counts_instructions(kind);

		*event = (struct event_result){
			.cell = cell, .hist = sum->hists ? &sum->hists[slot] : NULL,
			.calls = calls_counted(sum->tallies, cell),
			.total = cell->sum - cell->recursion, .self = cell->sum - cell->children,
			.spread = accuracy[slot].spread, .counting = counting[i],
			.drift = of_kernel && has_slack ? run->calibration.drift : 0,
		};
		if (!event->calls)
			continue;

		event->statistics = statistics_of(&sum->values[slot], event->calls);
		event->marks = marks_of_cell(sum->tallies, cell, &accuracy[slot], partly,
					     has_slack ? slack : 0);
		if (in_kernel)
			event->marks |= marks_of_rivals(run, result->function);
		seen.marks |= event->marks;
		seen.no_median |= !event->statistics.known;
	}
}

void explain_judgements(const struct measurement *run)
{
	for (int i = 0; i < run->events.count; i++)
		report_cpus_left_out(&run->counters[i]);
	explain_marks(seen.marks);
	if (seen.no_median)
		notice("some medians are not known: the calls had more different counts than\n"
		       "there is room for.  Trace fewer functions, or fewer events.");
	if (seen.lost_in_kernel)
		notice("lost calls were made inside a probe%s, or their return was missed\n"
		       "Or there was no memory at hand for their task.",
		       run->chosen.no_interrupts ? " or an interrupt that was left out" : "");
	if (seen.lost_in_user_space)
		notice("lost calls of user functions were left by longjmp or an exception");
	if (seen.unmeasured)
		notice("unmeasured calls are counted, but their events are not: they switched to\n"
		       "another goroutine or fiber, jumped to code without probes, or were past the\n"
		       "limit on nested calls.  For a jump into a library, trace its function too.");
}
