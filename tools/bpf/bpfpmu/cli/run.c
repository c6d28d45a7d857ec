// SPDX-License-Identifier: GPL-2.0
/* A command's main loop.  See run.h. */
#include "cli/options.h"
#include "cli/run.h"
#include "lib/programs.h"

static __u64 skipped(const struct run *run, const char *program)
{
	return count_skipped(bpf_program__fd(bpf_object__find_program_by_name(run->object,
									      program)));
}

static __u64 unseen_tasks(const struct run *run)
{
	return skipped(run, "follow_fork") + skipped(run, "follow_exec");
}

bool tasks_were_missed(const struct run *run)
{
	return !run->follow->all_tasks && (run->follow->tasks_missed || unseen_tasks(run));
}

static void report_missed_tasks(const struct run *run)
{
	__u64 unseen;

	if (!run->follow || run->follow->all_tasks)
		return;

	if (run->follow->tasks_missed)
		notice("%llu new tasks were not followed, for lack of memory",
		       run->follow->tasks_missed);

	unseen = unseen_tasks(run);
	if (unseen)
		notice("%llu forks or execs, in any task, came while their probe was preempted.\n"
		       "Those tasks may be left out.  \"bpfpmu check\" says what the kernel lacks.",
		       unseen);
}

int run_session(struct session *session, const struct run *run)
{
	enum session_turn turn;

	or_die(output_open(options.output, run->to_stderr, options.separator));
	or_die(session_follow(session, run->follow, run->followed));
	if (run->start)
		run->start();
	if (run->follow)
		run->follow->started = true;
	notice("attached to %s%s", run->what,
	       options.scope.command || options.scope.timeout_ms ? "" : "; Ctrl-C ends");
	or_die(session_start(session));

	do {
		turn = session_wait(session, run->drain_ms);
		if (turn == SESSION_DRAIN)
			run->drain();
		else
			run->report(session->now / 1e3, turn == SESSION_OVER);
		or_die(output_flush());
	} while (turn != SESSION_OVER);

	report_missed_tasks(run);
	return session->status;
}
