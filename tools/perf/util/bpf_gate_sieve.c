// SPDX-License-Identifier: GPL-2.0
/* The samples that a gate lets through in its own probes.  See bpf_gate_sieve.h. */
#include <string.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>

#include "util/bpf_gate_sieve.h"
#include "util/evlist.h"
#include "util/evsel.h"

#define ANY_RUNNER	(~0U)

/* The beginnings of the names of what lies between a probed instruction and the gate. */
static const struct {
	const char *prefix;
	unsigned int runners;
} probe_code[] = {
	{ "bpf_perf_event_sample_",	ANY_RUNNER },
	{ "__bpf_prog_enter_no_preempt", GATE_BY_TRAMPOLINE },
	{ "__bpf_prog_exit_no_preempt",	GATE_BY_TRAMPOLINE },
	{ "__bpf_prog_enter_recur",	GATE_BY_TRAMPOLINE },
	{ "__bpf_prog_exit_recur",	GATE_BY_TRAMPOLINE },
	{ "update_prog_stats",		GATE_BY_TRAMPOLINE },
	{ "trace_call_bpf",		GATE_BY_KPROBE | GATE_BY_TRACEPOINT },
	{ "aggr_pre_handler",		GATE_BY_KPROBE },
	{ "arch_rethook_",		GATE_BY_KPROBE },
	{ "kprobe_dispatcher",		GATE_BY_KPROBE },
	{ "kprobe_ftrace_handler",	GATE_BY_KPROBE },
	{ "kprobe_perf_func",		GATE_BY_KPROBE },
	{ "kretprobe_dispatcher",	GATE_BY_KPROBE },
	{ "kretprobe_perf_func",	GATE_BY_KPROBE },
	{ "kretprobe_rethook_handler",	GATE_BY_KPROBE },
	{ "rethook_trampoline_handler",	GATE_BY_KPROBE },
	{ "perf_swevent_get_recursion_", GATE_BY_TRACEPOINT },
	{ "perf_swevent_put_recursion_", GATE_BY_TRACEPOINT },
	{ "perf_trace_buf_alloc",	GATE_BY_TRACEPOINT },
	{ "perf_trace_run_bpf_submit",	GATE_BY_TRACEPOINT },
	{ "perf_call_bpf_",		GATE_BY_SYSCALL },
	{ "perf_syscall_e",		GATE_BY_SYSCALL },
	{ "syscall_exit_work",		GATE_BY_SYSCALL },
	{ "syscall_trace_enter",	GATE_BY_SYSCALL },
	{ "trace_syscall_e",		GATE_BY_SYSCALL },
};

struct symbol_walk {
	struct gate_sieve *sieve;
	unsigned int runners;
	__u64 start;	/* of the last symbol, if that is wanted */
};

static void add_code(struct gate_sieve *sieve, __u64 start, __u64 size)
{
	*probe_append(&sieve->code) = (struct gate_code){ start, size };
}

/* The kernel's own symbols come in order, so each ends at the next. */
static int add_function(void *arg, const char *name, char type, u64 start)
{
	struct symbol_walk *walk = arg;

	if (strchr(name, '\t'))
		return 1;

	if (walk->start && start > walk->start) {
		add_code(walk->sieve, walk->start, start - walk->start);
		walk->start = 0;
	}

	for (size_t i = 0; kallsyms__is_function(type) && i < ARRAY_SIZE(probe_code); i++) {
		if (probe_code[i].runners & walk->runners && strstarts(name, probe_code[i].prefix))
			walk->start = start;
	}
	return 0;
}

static void add_program(struct gate_sieve *sieve, int fd)
{
	struct bpf_prog_info info;
	__u32 size = sizeof(info), count, *sizes;
	__u64 *starts;

	memset(&info, 0, sizeof(info));
	if (bpf_prog_get_info_by_fd(fd, &info, &size) || !info.nr_jited_ksyms)
		return;

	count = info.nr_jited_ksyms;
	starts = probe_alloc(count, sizeof(*starts));
	sizes = probe_alloc(count, sizeof(*sizes));

	memset(&info, 0, sizeof(info));
	info.nr_jited_ksyms = count;
	info.jited_ksyms = (unsigned long)starts;
	info.nr_jited_func_lens = count;
	info.jited_func_lens = (unsigned long)sizes;
	if (!bpf_prog_get_info_by_fd(fd, &info, &size)) {
		for (__u32 i = 0; i < count && starts[i]; i++)
			add_code(sieve, starts[i], sizes[i]);
	}
	free(starts);
	free(sizes);
}

/* Returns 0 if no sample is in the kernel, or if the events differ in where its address is. */
static size_t find_ip(struct evlist *evlist)
{
	const __u64 head = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
	__u64 type = evlist__first(evlist)->core.attr.sample_type & head;
	bool in_kernel = false;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_dummy_event(evsel))
			continue;
		if ((evsel->core.attr.sample_type & head) != type)
			return 0;
		in_kernel |= !evsel->core.attr.exclude_kernel;
	}

	if (!in_kernel || !(type & PERF_SAMPLE_IP))
		return 0;
	return sizeof(struct perf_event_header) + (type == head ? sizeof(__u64) : 0);
}

void gate_sieve__init(struct gate_sieve *sieve, struct evlist *evlist, struct bpf_object *object,
		      unsigned int runners)
{
	struct symbol_walk walk = { .sieve = sieve, .runners = runners };
	struct bpf_program *prog;

	sieve->ip_offset = find_ip(evlist);
	if (!sieve->ip_offset)
		return;

	bpf_object__for_each_program(prog, object) {
		if (bpf_program__autoload(prog))
			add_program(sieve, bpf_program__fd(prog));
	}
	kallsyms__parse("/proc/kallsyms", &walk, add_function);
	probe_sort(&sieve->code, probe_by_address);
}

static bool contains(struct gate_code code, __u64 ip)
{
	return ip - code.start < code.size;
}

static bool is_in_probe(const struct gate_sieve *sieve, struct gate_code trampoline,
			const struct perf_event_header *header)
{
	size_t above;
	__u64 ip;

	if (header->type != PERF_RECORD_SAMPLE ||
	    (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
		return false;

	memcpy(&ip, (const void *)header + sieve->ip_offset, sizeof(ip));
	above = probe_first_from(&sieve->code, ip + 1);
	return contains(trampoline, ip) || (above && contains(sieve->code.at[above - 1], ip));
}

size_t gate_sieve__sift(const struct gate_sieve *sieve, struct gate_code trampoline,
			void *records, size_t size)
{
	void *from = records, *to = records, *end = records + size;

	while (from < end) {
		const struct perf_event_header *header = from;
		size_t length = header->size;

		/* What is not a record is for the reader of the file to report. */
		if (!length || length > (size_t)(end - from)) {
			length = end - from;
		} else if (is_in_probe(sieve, trampoline, header)) {
			from += length;
			continue;
		}
		memmove(to, from, length);
		from += length;
		to += length;
	}
	return to - records;
}
