// SPDX-License-Identifier: GPL-2.0
/* perf record --gate.  bpf_skel/gate.bpf.c has the design. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <internal/xyarray.h>
#include <perf/threadmap.h>

#include "../../lib/bpf/bpf_pmu.h"
#include "util/bpf_counter.h"
#include "util/bpf_gate.h"
#include "util/bpf_gate_probe.h"
#include "util/bpf_gate_sieve.h"
#include "util/cpumap.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/record.h"
#include "util/target.h"

#include "bpf_skel/gate_data.h"
#include "bpf_skel/gate.skel.h"

static struct gate_bpf *skel;
static struct gate_settings settings;
static __u32 map_flags = BPF_F_SAMPLE_GATE;
static struct gate_probe begin, end, end_entry;
static struct probe_plan plan;
static struct gate_sieve sieve;

/* The limit on open files that perf was given, and that the workload is to have. */
static struct rlimit files;

static int parse_options(const struct gate_opts *opts)
{
	int err;

	if (opts->function ? opts->begin || opts->end : !opts->begin || !opts->end) {
		pr_err("A gate needs either --gate, or both --gate-begin and --gate-end.\n");
		return -EINVAL;
	}

	settings.system_scope = opts->scope && !strcmp(opts->scope, "system");
	if (opts->scope && !settings.system_scope && strcmp(opts->scope, "task")) {
		pr_err("--gate-scope is 'task' or 'system', not '%s'.\n", opts->scope);
		return -EINVAL;
	}

	if (opts->park)
		map_flags |= BPF_F_GATE_PARK;

	err = gate_probe__parse(&begin, opts->function ?: opts->begin);
	if (!err && opts->end)
		err = gate_probe__parse(&end, opts->end);
	if (err)
		return err;

	if (opts->function) {
		if (begin.spec.type == PROBE_TRACEPOINT || begin.spec.at_return) {
			pr_err("--gate needs a function, and '%s' is not one.\n"
			       "Use --gate-begin and --gate-end. A program's path needs a slash.\n",
			       opts->function);
			return -EINVAL;
		}
		settings.one_function = true;
		end = begin;
		end.spec.at_return = true;
	}
	settings.in_user_space = begin.spec.type == PROBE_USER;
	return 0;
}

static int plan_user_probes(struct target *target)
{
	int err;

	plan.sees_unwinding = settings.one_function;
	err = gate_probe__plan(&plan, &begin, &end, target);

	for (size_t i = 0; settings.one_function && i < plan.files.count; i++) {
		for (size_t j = 0; j < plan.files.at[i]->sites.count; j++)
			settings.suspends |= plan.files.at[i]->sites.at[j].roles & PROBE_SUSPEND;
	}
	return err;
}

/* Returns 1 or 0, or an error if there is no telling. */
static int kernel_has_gates(void)
{
	int ret = bpf_pmu_try_map_flags(map_flags);

	if (!ret || ret == -EINVAL)
		return !ret;

	pr_err("A gate needs BPF, which fails: %s\nRun perf as root.\n", strerror(-ret));
	return ret;
}

static int check_event(struct evsel *evsel, int nr_rows)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	const char *name = evsel__name(evsel);

	if (evsel__is_aux_event(evsel) || evsel__is_bpf_output(evsel)) {
		pr_err("%s bypasses the overflow handler, so it cannot be gated.\n"
		       "Leave it out.\n", name);
		return -EINVAL;
	}
	if (evsel->core.system_wide && nr_rows > 1 && !settings.system_scope) {
		pr_err("%s cannot follow the threads of a process.\n"
		       "Use -a, or --gate-scope system.\n", name);
		return -EINVAL;
	}
	if (!settings.has_gates &&
	    (attr->type == PERF_TYPE_TRACEPOINT || !list_empty(&evsel->bpf_filters))) {
		pr_err("This kernel has no sample gates, and %s can take no filter program.\n"
		       "Leave out tracepoint events and --filter.\n", name);
		return -EINVAL;
	}

	/*
	 * A precise sample is older than its interrupt, which is what the gate judges.  So it
	 * can be of the code before a region.  Have one only for a user who names a level.
	 */
	if (evsel->precise_max) {
		evsel->precise_max = false;
		attr->precise_ip = 0;
	}

	/*
	 * Any such limit keeps PEBS from piling up samples behind the gate's back.  The kernel
	 * takes it for an int, and a negative one would wake perf at every sample.
	 */
	if (attr->precise_ip && !attr->wakeup_events)
		attr->wakeup_events = INT_MAX;
	return 0;
}

static int count_rows(struct evlist *evlist)
{
	return settings.all_tasks ? 1 : perf_thread_map__nr(evlist__core(evlist)->threads);
}

static int describe_session(struct evlist *evlist, struct record_opts *opts)
{
	struct evsel *evsel;
	int ret;

	ret = kernel_has_gates();
	if (ret < 0)
		return ret;

	if (!ret && map_flags & BPF_F_GATE_PARK) {
		pr_err("This kernel cannot park events, as it lacks BPF_F_GATE_PARK.\n"
		       "Leave out --gate-park.\n");
		return -EOPNOTSUPP;
	}

	settings.has_gates = ret;
	settings.all_tasks = target__has_cpu(&opts->target);
	settings.per_cpu = !perf_cpu_map__has_any_cpu(evlist__core(evlist)->user_requested_cpus);
	/* As evlist__config() will have it. */
	settings.inherit = settings.per_cpu && !opts->no_inherit;
	/* Not the number of CPUs, as there can be gaps. */
	settings.nr_cpus = settings.per_cpu ? cpu__max_cpu().cpu : 1;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_dummy_event(evsel))
			continue;
		ret = check_event(evsel, count_rows(evlist));
		if (ret)
			return ret;
		settings.nr_events++;
	}
	return 0;
}

static struct bpf_program *begin_program(void)
{
	return begin.spec.type == PROBE_TRACEPOINT ? skel->progs.begin_tracepoint :
						     skel->progs.begin_kprobe;
}

static struct bpf_program *end_program(void)
{
	return end.spec.type == PROBE_TRACEPOINT ? skel->progs.end_tracepoint :
						   skel->progs.end_kprobe;
}

static int aim(struct bpf_program *prog)
{
	return bpf_program__set_autoload(prog, true) ?:
	       bpf_program__set_attach_target(prog, 0, begin.spec.name);
}

/*
 * While a program is preempted, the kernel skips it for every other task on that CPU.
 * That is so of all but kprobes, which are never preempted, and uprobes, never skipped.
 */
static void forbid_preemption(void)
{
	/* A tracing program needs a target to load, and takes the flag if this type does. */
	bool tracing = !bpf_pmu_try_no_preempt(BPF_PROG_TYPE_RAW_TRACEPOINT);
	bool tracepoints = !bpf_pmu_try_no_preempt(BPF_PROG_TYPE_TRACEPOINT);
	struct bpf_program *prog;

	bpf_object__for_each_program(prog, skel->obj) {
		enum bpf_prog_type type = bpf_program__type(prog);

		if (prog == skel->progs.follow_rows)
			continue;
		if ((tracing && type == BPF_PROG_TYPE_TRACING) ||
		    (tracepoints && type == BPF_PROG_TYPE_TRACEPOINT))
			bpf_program__set_flags(prog, bpf_program__flags(prog) | BPF_F_NO_PREEMPT);
	}

	settings.preemptible = !tracing || !tracepoints || plan.nr_sites;
}

static bool can_be_preempted(struct bpf_program *prog)
{
	return !(bpf_program__flags(prog) & BPF_F_NO_PREEMPT);
}

/* Say what can keep the kernel from running the program that ends a region. */
static void describe_guards(bool trampoline)
{
	struct gate_kernel kernel = {};

	settings.own_guards = trampoline && can_be_preempted(skel->progs.end_fexit);
	if (trampoline || end.spec.type == PROBE_USER)
		return;

	gate_kernel__read(&kernel);
	if (gate_probe__shares_guard(&end, &kernel))
		settings.shared_guard = kernel.shared_guard;
	else
		settings.own_guards = can_be_preempted(end_program());
	settings.begin_shares_guard = gate_probe__shares_guard(&begin, &kernel);
	if (end.spec.type == PROBE_KERNEL && end.spec.at_return)
		settings.return_probe = kernel.return_probe;
}

/* Run a raw tracepoint program in this thread.  Returns an error, or what it returns. */
static int run(struct bpf_program *prog, __u64 first, __u64 second)
{
	__u64 args[] = { first, second };
	struct bpf_test_run_opts opts = {
		.sz = sizeof(opts), .ctx_in = args, .ctx_size_in = sizeof(args),
	};

	return bpf_prog_test_run_opts(bpf_program__fd(prog), &opts) ?: (int)opts.retval;
}

static int find_guards(bool trampoline)
{
	struct bpf_program *first = trampoline ? skel->progs.end_fexit : end_program();
	struct bpf_program *second = trampoline ? skel->progs.end_fexit_again : first;

	if (!bpf_program__autoload(skel->progs.find_guards))
		return 0;
	return run(skel->progs.find_guards, bpf_program__fd(first), bpf_program__fd(second));
}

static int attach_end_early(void)
{
	if (!bpf_program__autoload(skel->progs.end_early))
		return 0;

	end_entry = end;
	end_entry.spec.at_return = false;
	return gate_probe__attach(&end_entry, skel->progs.end_early, false);
}

/* Load the programs, and attach all but those of kprobes and tracepoints. */
static int load(int nr_rows, bool trampoline)
{
	int err = 0;

	gate_bpf__destroy(skel);
	skel = gate_bpf__open();
	if (!skel)
		return -errno;

	bpf_map__set_max_entries(skel->maps.rows, nr_rows);
	if (settings.has_gates) {
		bpf_map__set_map_flags(skel->maps.events, map_flags);
		bpf_map__set_max_entries(skel->maps.events,
					 nr_rows * settings.nr_cpus * (settings.nr_events ?: 1));
	}
	bpf_program__set_autoload(skel->progs.filter, !settings.has_gates);
	forbid_preemption();
	describe_guards(trampoline);
	bpf_program__set_autoload(skel->progs.find_guards,
				  settings.own_guards || settings.shared_guard);
	bpf_program__set_autoload(skel->progs.end_early,
				  settings.return_probe && !settings.one_function);
	skel->rodata_settings->set = settings;

	if (trampoline) {
		err = aim(skel->progs.begin_fentry) ?: aim(skel->progs.end_fexit) ?:
		      aim(skel->progs.end_fexit_again);
	} else {
		bpf_program__set_autoload(begin_program(), begin.spec.type != PROBE_USER);
		bpf_program__set_autoload(end_program(), end.spec.type != PROBE_USER);
	}

	bpf_program__set_autoload(skel->progs.find_trampoline, trampoline);
	bpf_program__set_autoload(skel->progs.counts_skips, !trampoline);
	probe_plan__prepare(&plan, skel->obj, 0);
	bpf_map__set_autocreate(skel->maps.suspended, plan.nr_sites);
	bpf_map__set_max_entries(skel->maps.uses, plan.nr_rows ?: 1);

	return err ?: gate_bpf__load(skel) ?: find_guards(trampoline) ?: gate_bpf__attach(skel);
}

static int attach_user_probes(void)
{
	int map = bpf_map__fd(skel->maps.uses);
	const char *fault;

	for (size_t i = 0; i < plan.functions.count; i++) {
		const struct probe_function *function = &plan.functions.at[i];

		for (size_t j = 0; j < function->rows.count; j++) {
			__u32 uses = 0;

			bpf_map_lookup_elem(map, &function->rows.at[j], &uses);
			uses |= function->uses;
			bpf_map_update_elem(map, &function->rows.at[j], &uses, BPF_ANY);
		}
	}

	fault = probe_plan__attach(&plan, skel->obj);
	if (fault)
		pr_err("Gate: %s\n", fault);
	return fault ? -EINVAL : 0;
}

static int attach(struct gate_probe *probe, struct bpf_program *prog)
{
	return gate_probe__attach(probe, prog, settings.one_function);
}

static int attach_probes(int nr_rows)
{
	int err;

	/* A kretprobe loses returns when many tasks sleep in the function. */
	if (settings.one_function && gate_probe__is_unique(&begin) && !load(nr_rows, true))
		return 0;

	err = load(nr_rows, false);
	if (err) {
		pr_err("Cannot load the gate's BPF programs: %s\n"
		       "They need root, and Linux 6.1 or later with BTF. -v shows more.\n",
		       strerror(-err));
		return err;
	}

	/*
	 * Where they share a place, the end is to run before the beginning, and a kretprobe before
	 * return_is_probed().  A tracepoint runs its oldest program first, and a kprobe its newest.
	 */
	if (end.spec.type == PROBE_TRACEPOINT)
		err = attach(&end, end_program()) ?: attach(&begin, begin_program());
	else
		err = attach_end_early() ?: attach(&begin, begin_program()) ?:
		      attach(&end, end_program());
	return err ?: attach_user_probes();
}

static int follow_rows(void)
{
	int fd = bpf_iter_create(bpf_link__fd(skel->links.follow_rows));
	int err = fd < 0 ? fd : -EAGAIN;
	char nothing;

	while (err == -EAGAIN)
		err = read(fd, &nothing, 1) < 0 ? -errno : 0;
	if (fd >= 0)
		close(fd);
	if (err)
		pr_err("Cannot look for the threads to follow: %s\n", strerror(-err));
	return err;
}

/* Give each thread a row, unless it has one.  A workload has no id at first. */
static int add_rows(struct evlist *evlist)
{
	bool added = false;

	for (int row = 0; !settings.all_tasks && row < count_rows(evlist); row++) {
		pid_t tid = perf_thread_map__pid(evlist__core(evlist)->threads, row);

		if (tid <= 0)
			continue;
		if (!bpf_map_update_elem(bpf_map__fd(skel->maps.rows), &tid, &row, BPF_NOEXIST)) {
			added = true;
		} else if (errno != EEXIST) {
			pr_err("Cannot follow thread %d: %m\n", tid);
			return -errno;
		}
	}
	return added ? follow_rows() : 0;
}

int gate__prepare(const struct gate_opts *opts, struct evlist *evlist,
		  struct record_opts *record_opts)
{
	libbpf_print_fn_t print;
	int err;

	if (!opts->function && !opts->begin && !opts->end && !opts->scope && !opts->park)
		return 0;

	set_max_rlimit();
	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	err = parse_options(opts) ?: describe_session(evlist, record_opts) ?:
	      plan_user_probes(&record_opts->target);
	if (err)
		return err;

	/* We say what has failed, and one attempt is expected to. */
	print = libbpf_set_print(NULL);
	if (verbose > 0)
		libbpf_set_print(print);
	err = attach_probes(count_rows(evlist));
	libbpf_set_print(print);
	if (err)
		return err;

	if (!settings.has_gates)
		pr_warning("This kernel has no sample gates. Falling back to a filter program,\n"
			   "which drops the other samples but still takes their interrupts.\n");

	/* Now, so that threads which start before the events open are followed. */
	return add_rows(evlist);
}

static int gate_fd(struct evsel *evsel, int index, int cpu_idx, int thread_idx)
{
	int fd = *(int *)xyarray__entry(evsel->core.fd, cpu_idx, thread_idx);
	int cpu = perf_cpu_map__cpu(evsel->core.cpus, cpu_idx).cpu;
	pid_t tid = perf_thread_map__pid(evsel->core.threads, thread_idx);
	__u32 row = 0, slot;

	if (fd < 0)
		return 0;
	if (!settings.has_gates)
		return ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(skel->progs.filter));

	/* Threads that have gone are missing from the event's list, so its index may be no row. */
	if (!settings.all_tasks && bpf_map_lookup_elem(bpf_map__fd(skel->maps.rows), &tid, &row))
		row = thread_idx;

	slot = (row * settings.nr_cpus + max(cpu, 0)) * settings.nr_events + index;
	return bpf_map_update_elem(bpf_map__fd(skel->maps.events), &slot, &fd, BPF_ANY);
}

static int gate_evsel(struct evsel *evsel, int index)
{
	/* Threads that have gone since the map was made leave unused columns. */
	int threads = perf_thread_map__nr(evsel->core.threads);

	for (int cpu = 0; cpu < xyarray__max_x(evsel->core.fd); cpu++) {
		for (int thread = 0; thread < threads; thread++) {
			if (!gate_fd(evsel, index, cpu, thread))
				continue;

			pr_err("Cannot gate %s: %m\n"
			       "Leave it out, or sample it by frequency (-F).\n",
			       evsel__name(evsel));
			return -1;
		}
	}
	return 0;
}

static unsigned int runner_of(const struct gate_probe *probe)
{
	if (probe->spec.type == PROBE_KERNEL)
		return skel->links.end_fexit ? GATE_BY_TRAMPOLINE : GATE_BY_KPROBE;
	if (probe->spec.type != PROBE_TRACEPOINT)
		return 0;
	return GATE_BY_TRACEPOINT | (strstr(probe->spec.place, "syscalls") ? GATE_BY_SYSCALL : 0);
}

int gate__start(struct evlist *evlist)
{
	struct evsel *evsel;
	int index = 0;

	if (!skel)
		return 0;
	if (evlist__workload_pid(evlist) > 0) {
		prlimit(evlist__workload_pid(evlist), RLIMIT_NOFILE, &files, NULL);
		if (add_rows(evlist))
			return -1;
	}

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_dummy_event(evsel))
			continue;
		/* In a group that its leader samples, the others have no period. */
		if (evsel->core.attr.sample_period && gate_evsel(evsel, index))
			return -1;
		index++;
	}

	gate_sieve__init(&sieve, evlist, skel->obj, runner_of(&begin) | runner_of(&end));
	skel->bss->started = true;
	return 0;
}

struct records {
	void *data;
	size_t size;
};

/* A record can wrap round the ring buffer's end, and so come in two pieces. */
static int gather(struct mmap *map __maybe_unused, void *to, void *piece, size_t size)
{
	struct records *records = to;
	void *data = realloc(records->data, records->size + size + 1);

	if (!data)
		return -1;

	memcpy(data + records->size, piece, size);
	records->data = data;
	records->size += size;
	return 0;
}

static struct gate_code find_trampoline(void)
{
	struct bpf_link *link = skel->links.end_fexit;

	if (!link || run(skel->progs.find_trampoline, bpf_link__fd(link), 0))
		return (struct gate_code){};
	return (struct gate_code){ skel->bss->trampoline_start, skel->bss->trampoline_size };
}

int gate__push(struct mmap *map, void *to,
	       int push(struct mmap *map, void *to, void *buf, size_t size))
{
	struct records records = {};
	size_t size;
	int ret;

	if (!skel || !sieve.code.count)
		return perf_mmap__push(map, to, push);

	ret = perf_mmap__push(map, &records, gather);
	if (!ret) {
		size = gate_sieve__sift(&sieve, find_trampoline(), records.data, records.size);
		/* As for a buffer that is empty. */
		if (!size)
			ret = 1;
		else if (push(map, to, records.data, size) < 0)
			ret = -1;
	}
	free(records.data);
	return ret;
}

/* The hits that came while the CPU was in a BPF program already. */
static __u64 count_skipped(struct bpf_program *prog)
{
	struct bpf_prog_info info;
	__u32 size = sizeof(info);

	memset(&info, 0, sizeof(info));
	if (!bpf_program__autoload(prog) ||
	    bpf_prog_get_info_by_fd(bpf_program__fd(prog), &info, &size))
		return 0;

	return info.recursion_misses;
}

static __u64 count_regions(void)
{
	size_t words = bpf_map__value_size(skel->maps.cpus) / sizeof(__u64);
	int nr_cpus = libbpf_num_possible_cpus(), zero = 0;
	__u64 *states = probe_alloc(nr_cpus * words, sizeof(*states)), regions = 0;

	bpf_map_lookup_elem(bpf_map__fd(skel->maps.cpus), &zero, states);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		regions += states[cpu * words];
	free(states);
	return regions;
}

/* A new task that is not followed can have any number of regions. */
static __u64 count_unfollowed(void)
{
	bool matters = settings.all_tasks ? settings.in_user_space && settings.one_function :
					    settings.inherit;

	return skel->bss->unfollowed + (matters ? count_skipped(skel->progs.on_fork) : 0);
}

u64 gate__missed(void)
{
	__u64 missed;

	if (!skel)
		return 0;

	missed = skel->bss->missed + gate_probe__missed(&begin) + gate_probe__missed(&end) +
		 count_skipped(skel->progs.begin_fentry) + count_skipped(begin_program()) +
		 count_skipped(end_program()) + count_skipped(skel->progs.on_switch) +
		 count_unfollowed();
	if (settings.in_user_space || !settings.one_function)
		missed += count_skipped(skel->progs.on_exit);
	if (settings.in_user_space)
		missed += count_skipped(skel->progs.on_exec);
	return missed;
}

void gate__report(void)
{
	bool uncounted;

	if (!skel || quiet)
		return;

	uncounted = begin.links.count + end.links.count && run(skel->progs.counts_skips, 0, 0) != 1;
	fprintf(stderr, "[ perf record: Gate saw %llu regions (%llu unbalanced, %llu%s missed) ]\n",
		(unsigned long long)count_regions(), (unsigned long long)skel->bss->unbalanced,
		(unsigned long long)gate__missed(), uncounted ? " or more" : "");
	if (count_unfollowed())
		fprintf(stderr, "[ perf record: Gate could not follow up to %llu new tasks ]\n",
			(unsigned long long)count_unfollowed());
}

void gate__cleanup(void)
{
	gate_probe__detach(&begin);
	gate_probe__detach(&end_entry);
	gate_probe__detach(&end);
	probe_plan__detach(&plan);
	gate_bpf__destroy(skel);
	skel = NULL;
}
