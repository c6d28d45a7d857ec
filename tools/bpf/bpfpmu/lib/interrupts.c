// SPDX-License-Identifier: GPL-2.0
/* Probing interrupts.  See interrupts.h. */
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/btf.h"
#include "lib/interrupts.h"
#include "lib/programs.h"

/* Each end comes before its start, so that no start is attached without one. */
static const struct {
	const char *program, *function;
	bool required;
} probes[] = {
	{ "irq_ends", "irq_exit_rcu", true },
	{ "irq_begins", "irq_enter_rcu", true },
	{ "nmi_ends", "nmi_handle", false },
	{ "nmi_begins", "nmi_handle", false },
	{ "rearm_ends", "__hrtimer_rearm_deferred", false },
	{ "rearm_begins", "__hrtimer_rearm_deferred", false },
};

/* With a probe, these would be callees of whatever an interrupt hits. */
static const char * const outside[] = {
	"*irqentry_exit_cond_resched", "*preempt_schedule_irq", "*rcu_irq_e*_check_*",
	"*apic*_eoi*",
};

bool is_interrupt_entry(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		if (!strcmp(name, probes[i].function))
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(outside); i++) {
		if (!fnmatch(outside[i], name, 0))
			return true;
	}
	return false;
}

static struct error *cannot_probe(const char *function, int error)
{
	return failure("cannot probe %s(), to leave interrupts out: %s\n%s", function,
		       strerror(error), "\"bpfpmu check\" says what the kernel lacks.");
}

struct error *choose_interrupt_programs(struct bpf_object *object)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		const char *function = probes[i].function;
		struct bpf_program *prog = bpf_object__find_program_by_name(object,
									    probes[i].program);
		int id = kernel_btf() ? btf__find_by_name_kind(kernel_btf(), function,
							       BTF_KIND_FUNC) : -ENOENT;
		int code = id < 0 ? id : try_fexit(id, 0);

		if (code && probes[i].required)
			return cannot_probe(function, -code);
		bpf_program__set_autoload(prog, !code);
		bpf_program__set_autoattach(prog, false);
	}
	return NULL;
}

struct error *attach_interrupt_programs(struct bpf_object *object)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		struct bpf_program *prog = bpf_object__find_program_by_name(object,
									    probes[i].program);

		if (bpf_program__autoload(prog) && !bpf_program__attach(prog))
			return cannot_probe(probes[i].function, errno);
	}
	return NULL;
}
