// SPDX-License-Identifier: GPL-2.0
/*
 * BPF_F_BRANCH_AT_PROBE: which probes hold the branch recorder.
 *
 * A hold costs every hit two MSR writes, and hides the probe from other users
 * of the recorder.  So a probe takes one only while it has a program that asked.
 * A probe that cannot is no error: its programs get the ordinary snapshot.
 */
#include <linux/bpf_hold.h>
#include <linux/kprobes.h>
#include <linux/perf_event.h>
#include <linux/sysctl.h>

#include "trace_probe.h"

/* The take, two calls, and their arguments. */
#define TRAMPOLINE_HOLD_SIZE	(PERF_HOLD_TAKE_SIZE + 64)

static bool phase_wants_hold(const struct bpf_tramp_nodes *phase)
{
	bool wanted = false;

	for (int i = 0; i < phase->nr_nodes; i++) {
		const struct bpf_prog *prog = phase->nodes[i]->link->prog;

		/* A hold disables preemption for the whole phase. */
		if (prog->sleepable)
			return false;
		wanted |= bpf_prog_wants_hold(prog);
	}
	return wanted;
}

/**
 * bpf_trampoline_add_holds() - choose the phases of a trampoline that hold
 * @flags:	the trampoline's flags; gains BPF_TRAMP_F_HOLD_*
 * @tnodes:	its programs
 * @size:	the size of its image with @flags as they are
 *
 * An fsession program is in both phases.  A trampoline must fit a page,
 * and a hold is left out sooner than a program.
 *
 * Return: The size that the image now needs.
 */
int bpf_trampoline_add_holds(u32 *flags, const struct bpf_tramp_nodes *tnodes,
			     int size)
{
	static const struct {
		enum bpf_tramp_prog_type phase;
		u32 flag;
	} holds[] = {
		{ BPF_TRAMP_FEXIT, BPF_TRAMP_F_HOLD_FEXIT },
		{ BPF_TRAMP_FENTRY, BPF_TRAMP_F_HOLD_FENTRY },
	};

	for (int i = 0; i < ARRAY_SIZE(holds); i++) {
		if (!(*flags & holds[i].flag) &&
		    size + TRAMPOLINE_HOLD_SIZE <= PAGE_SIZE &&
		    phase_wants_hold(&tnodes[holds[i].phase])) {
			*flags |= holds[i].flag;
			size += TRAMPOLINE_HOLD_SIZE;
		}
	}
	return size;
}

/* Run @prog as the reader of the hold that @ctx owns, if it does. */
u32 bpf_prog_run_held(const struct bpf_prog *prog, const void *ctx)
{
	u32 ret;

	perf_hold_claim(ctx, current->bpf_ctx);
	ret = bpf_prog_run(prog, ctx);
	perf_hold_claim(ctx, NULL);

	return ret;
}

#ifdef CONFIG_KPROBE_EVENTS
/* Several perf events can share @call, and so its probes. */
static bool call_wants_hold(struct trace_event_call *call)
{
	const struct bpf_prog_array_item *item;
	const struct bpf_prog_array *array;
	const struct bpf_prog *prog;

	guard(rcu)();
	array = rcu_dereference(call->prog_array);
	if (!array)
		return false;

	for (item = array->items; (prog = READ_ONCE(item->prog)); item++) {
		if (bpf_prog_wants_hold(prog))
			return true;
	}
	return false;
}

#ifdef CONFIG_KPROBES_ON_FTRACE
static bool event_wants_hold(struct perf_event *event)
{
	const struct bpf_prog *prog;

	guard(rcu)();
	prog = READ_ONCE(event->prog);
	return prog && bpf_prog_wants_hold(prog);
}

/*
 * All kprobes share one ftrace_ops, so the hold is asked for by a second one that
 * does nothing else.  The event has one that only function events use.
 */
static void update_entry_hold(struct perf_event *event)
{
	struct ftrace_ops *ops = &event->ftrace_ops;
	bool wanted = event_wants_hold(event), any = false;
	struct kretprobe *rp = NULL;

	if (wanted == !!(ops->flags & FTRACE_OPS_FL_ENABLED))
		return;

	if (wanted) {
		ops->func = ftrace_stub;
		ops->flags |= FTRACE_OPS_FL_HOLD_BRANCHES;
		while ((rp = trace_kprobe_next(event->tp_event, rp))) {
			if (!rp->handler && kprobe_ftrace(&rp->kp) &&
			    !ftrace_set_filter_ip(ops, (unsigned long)rp->kp.addr, 0, 0))
				any = true;
		}
		/* With an empty filter it would apply to every function. */
		if (any && !register_ftrace_function(ops))
			return;
	} else {
		unregister_ftrace_function(ops);
	}
	ftrace_free_filter(ops);
	/* The event can be given another program. */
	memset(ops, 0, sizeof(*ops));
}
#else
static void update_entry_hold(struct perf_event *event) { }
#endif

/**
 * bpf_kprobe_update_holds() - follow the attaching or detaching of a program
 * @event:	any event; nothing is done unless it is a kprobe's
 *
 * Context: Process.  Not under the context's mutex: ftrace waits for things that
 * need the CPU hotplug lock, under which that mutex is taken.
 */
void bpf_kprobe_update_holds(struct perf_event *event)
{
	struct trace_event_call *call = event->tp_event;
	struct kretprobe *rp = NULL;

	if (!call || !(call->flags & TRACE_EVENT_FL_KPROBE))
		return;

	guard(mutex)(&event_mutex);
	while ((rp = trace_kprobe_next(call, rp)))
		WRITE_ONCE(rp->hold_branches, call_wants_hold(call));
	update_entry_hold(event);
}
#endif /* CONFIG_KPROBE_EVENTS */

/* The verifier reads it, so it does not change the programs that are loaded already. */
bool sysctl_bpf_branch_at_probe __read_mostly;

static const struct ctl_table bpf_hold_sysctls[] = {
	{
		.procname	= "bpf_branch_at_probe",
		.data		= &sysctl_bpf_branch_at_probe,
		.maxlen		= sizeof(sysctl_bpf_branch_at_probe),
		.mode		= 0644,
		.proc_handler	= proc_dobool,
	},
};

static int __init bpf_hold_sysctl_init(void)
{
	register_sysctl_init("kernel", bpf_hold_sysctls);
	return 0;
}
late_initcall(bpf_hold_sysctl_init);
