// SPDX-License-Identifier: GPL-2.0
/* A pending reschedule.  See resched.h. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arch.h"
#include "lib/btf.h"
#include "lib/programs.h"
#include "lib/resched.h"

#define SIGNAL	SIGURG

static bool load_is_of(const struct bpf_insn *insn, __u64 value)
{
	return insn->code == (BPF_LD | BPF_IMM | BPF_DW) && insn[0].imm == (__s32)value &&
	       insn[1].imm == (__s32)(value >> 32);
}

/* An extern would do this, but would not load where /proc/kallsyms has no variables. */
static void link_variable(struct bpf_program *prog, int id)
{
	size_t count = bpf_program__insn_cnt(prog);
	struct bpf_insn *insns = xalloc(count, sizeof(*insns));

	memcpy(insns, bpf_program__insns(prog), count * sizeof(*insns));
	for (struct bpf_insn *insn = insns; insn < insns + count; insn++) {
		if (load_is_of(insn, PREEMPT_VARIABLE)) {
			insn[0].src_reg = BPF_PSEUDO_BTF_ID;
			insn[0].imm = id;
			insn[1].imm = 0;
		}
	}
	bpf_program__set_insns(prog, insns, count);
	free(insns);
}

void show_preempt_count(struct bpf_object *object, struct func_settings *set)
{
	struct bpf_program *prog;
	int id;

	if (!ON_X86 || !kernel_btf() || !preemption_may_be_turned_off())
		return;

	/* From Linux 6.2 to 6.14 it is in a structure, after the pointer to the current task. */
	id = btf__find_by_name_kind(kernel_btf(), "pcpu_hot", BTF_KIND_VAR);
	if (id > 0)
		set->preempt_count_offset = sizeof(void *);
	else
		id = btf__find_by_name_kind(kernel_btf(), "__preempt_count", BTF_KIND_VAR);
	if (id < 0 || try_variable(id))
		return;

	set->reads_preempt_count = true;
	bpf_object__for_each_program(prog, object)
		link_variable(prog, id);
}

static void *contend(void *signals)
{
	while (sigwaitinfo(signals, NULL))
		;
	return NULL;
}

int start_contender(pthread_t *thread)
{
	static sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGNAL);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	if (pthread_create(thread, NULL, contend, &signals))
		return 0;

	/* If this is refused, a thread that wakes still comes first at times. */
	pthread_setschedparam(*thread, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
	return SIGNAL;
}

void end_contender(pthread_t thread)
{
	pthread_cancel(thread);
	pthread_join(thread, NULL);
}
