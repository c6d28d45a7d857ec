// SPDX-License-Identifier: GPL-2.0
/* Functions whose returns are not to be probed.  See hazards.h. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/btf.h"
#include "lib/files.h"
#include "lib/hazards.h"

/*
 * Which of these ftrace offers depends on the kernel's version and configuration.  They
 * are left out on all, as the price of a wrong guess is the machine.
 */
static const char * const unsafe[] = {
	/*
	 * A probe calls these outside its guard against recursion, so that the return of
	 * each call would make another, until the stack overflows.
	 */
	"*rethook*", "fprobe_*", "*kretprobe_*handler", "kprobe_busy_*", "objpool_p*",
	"__bpf_prog_enter*", "__bpf_prog_exit*", "__bpf_tramp_*",
	"rcu_read_lock*_held*", "rcu_lockdep_current_cpu_online", "debug_lockdep_rcu_enabled",
	"rcu_is_watching", "lock_is_held_type", "__rcu_read_lock", "__rcu_read_unlock",
	"rcu_read_unlock_strict", "migrate_disable", "*migrate_enable",
	"preempt_count_add", "preempt_count_sub", "preempt_latency_*", "trace_preempt_o*",
	"tracer_preempt_o*", "in_lock_functions", "get_lock_parent_ip",
	"debug_smp_processor_id", "__this_cpu_preempt_check", "check_preemption_disabled",

	/* So does a trampoline's rcu_read_unlock(), over and over, once RCU waits for the task. */
	"rcu_read_unlock_special", "rcu_unlock_needs_exp_handling", "rcu_preempt_deferred_qs*",
	"rcu_defer_qs_clear", "*raise_softirq_irqoff",

	/* It returns in another task, which has no record of the address to return to. */
	"__switch_to",

	/* These run while RCU is not watching, so a probe can be freed under them. */
	"arch_cpu_idle", "default_idle", "default_idle_call", "ct_idle_*", "rcu_idle_e*",

	/* The kernel patches its first instruction by other means than ftrace. */
	"bpf_dispatcher_*_func",
};

/* objtool's list, with a space on each side of each name. */
#define NORETURN(function)	" " #function " "
static const char noreturns[] =
#include "../../objtool/noreturns.h"
	NORETURN(__arm64_sys_exit) NORETURN(__arm64_sys_exit_group);

static bool is_unsafe_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(unsafe); i++) {
		if (!fnmatch(unsafe[i], name, 0))
			return true;
	}
	return false;
}

static bool is_noreturn_name(const char *name)
{
	for (const char *at = noreturns; *name && (at = strstr(at, name)); at++) {
		if (at[-1] == ' ' && at[strlen(name)] == ' ')
			return true;
	}
	return false;
}

static bool has_a_name(const struct ksym *sym, bool (*is_such)(const char *name))
{
	const struct ksym *end;
	bool found = false;

	for (sym = ksym_aliases(sym, &end); sym < end && !found; sym++) {
		char *name = ksym_source_name(sym);

		found = is_such(name);
		free(name);
	}
	return found;
}

bool is_unsafe(const struct ksym *sym)
{
	return !sym->module && has_a_name(sym, is_unsafe_name);
}

bool never_returns(const struct ksym *sym)
{
	return has_a_name(sym, is_noreturn_name);
}

static struct range {
	__u64 start, end;
} *blacklist;
static int nr_blacklisted;

static void read_blacklist(void)
{
	const char *debugfs = debugfs__mountpoint();
	FILE *file = debugfs ? fopen(format_string("%s/kprobes/blacklist", debugfs), "re") : NULL;
	struct range range;

	while (file && fscanf(file, "%llx-%llx%*[^\n]", &range.start, &range.end) == 2) {
		blacklist = grow(blacklist, nr_blacklisted, sizeof(range));
		blacklist[nr_blacklisted++] = range;
	}
	if (file)
		fclose(file);
}

bool kprobes_refuse(const struct ksym *sym)
{
	static bool known;

	if (!known && !kernel_has_type("bpf_kprobe_multi_link", BTF_KIND_STRUCT))
		read_blacklist();
	known = true;

	for (int i = 0; i < nr_blacklisted; i++) {
		if (sym->start >= blacklist[i].start && sym->start < blacklist[i].end)
			return true;
	}
	return false;
}
