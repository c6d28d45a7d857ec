// SPDX-License-Identifier: GPL-2.0
/*
 * What the probes of kernel functions cost.  See calibrate.c.
 *
 * The count of a known function gives the part that is inside a call.  A call around it, with
 * and without the probes, gives the whole.
 */
#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include <bpf/bpf.h>

#include "lib/arch.h"
#include "lib/calibrate_kernel.h"
#include "lib/programs.h"

/* The most that a kprobe's look at a landing pad has been seen to vary by, with room to spare. */
#define PAD_SLACK	16
#define PAGE_SLACK	128

#define PAD_SIZE	4

/*
 * From Linux 6.14 on it looks the function up too, in a hash table, which a tree fills.  Each
 * collision is five instructions, and which functions collide is a matter of chance.
 */
#define LOOKUP_SLACK	8

/* A pad is sealed if it is not like that of KNOWN_KERNEL_FUNCTION. */
enum pad { NO_PAD, OPEN_PAD, SEALED_PAD, NR_PADS };

enum { PLAIN, IN_RCU, SEALED, NR_REFERENCES };

/* What the cost of a site's probes goes by.  A kprobe's does not go by the arguments. */
struct cost_class {
	enum method method;
	int arguments;
	enum pad pad;
};

static_assert(NR_METHODS * (MAX_REGISTER_ARGS + 1) * NR_PADS + 1 == NR_COST_CLASSES, "one each");

/* A known function, and what is found out about it. */
struct reference {
	struct site site;
	struct known known;
	enum pad pad;
	struct trials bare;
};

/* What one way of probing adds at each end, for a function with no landing pad or arguments. */
struct finding {
	__s64 events[NR_ENDS][MAX_EVENTS];
	__s64 detour[NR_ENDS][MAX_EVENTS];	/* what a pending reschedule adds to that */
	struct tail_cost tail[MAX_EVENTS];
	struct trials usual, pending;
};

static struct cost_class class_of(const struct site *site, enum pad pad)
{
	return (struct cost_class){
		site->method, site->method == BY_KPROBE ? 0 : btf_vlen(site->btf.proto), pad,
	};
}

static int number_of_class(struct cost_class class)
{
	return (class.method * (MAX_REGISTER_ARGS + 1) + class.arguments) * NR_PADS + class.pad;
}

/*
 * The instructions by which a site's cost differs from that of a finding.  A trampoline saves and
 * restores each argument.  A landing pad belongs to the call, but comes before the probe.
 */
static int extra_cost(const struct event *event, struct cost_class class, enum end end)
{
	if (!counts_instructions(event) || !counts_ring(event, false))
		return 0;
	return class.arguments + (class.pad == NO_PAD ? 0 : end == ON_ENTRY ? -1 : 1);
}

static struct error *study(const struct meter *meter, struct reference *references, int which)
{
	static const char * const names[] = { KNOWN_KERNEL_FUNCTION, KNOWN_IN_RCU, KNOWN_SEALED };
	struct reference *reference = &references[which];
	const char *name = names[which];
	struct site *site = &reference->site;
	struct error *err;

	site->cost_class = NR_COST_CLASSES - 1;
	site->row = meter->set->nr_rows - EXTRA_ROWS;
	site->sym = ksym_named(name, NULL);
	if (!site->sym || !find_btf_function(site->sym, &site->btf))
		return failure("the kernel lacks %s(), on which the probes are calibrated\n%s",
			       name, "Use --raw, or a kernel with CONFIG_NET.");

	err = read_kernel_code(meter, site->sym->start);
	reference->pad = has_landing_pad(meter->known->code) ? OPEN_PAD : NO_PAD;
	reference->known = known_kernel_function(meter->known->code, sizeof(meter->known->code));
	reference->known.in_rcu = which == IN_RCU;
	if (!err && !reference->known.instructions)
		return failure("cannot tell the length of %s(), on which the probes are %s", name,
			       "calibrated\nUse --raw.");
	return err ?: run_trials(meter, &reference->known, false, &reference->bare);
}

static void subtract_trials(const struct meter *meter, struct trials *from,
			    const struct trials *other)
{
	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		from->of[i].counted &= other->of[i].counted;
		from->of[i].inside -= other->of[i].inside;
		from->of[i].around -= other->of[i].around;
	}
}

/* With known_hook attached: what its hook on the return adds to the trials. */
static struct error *try_hook(const struct meter *meter, const struct known *known,
			      struct trials *more)
{
	struct trials without = {};
	struct error *err;

	meter->known->hooks_return = false;
	err = run_trials(meter, known, false, &without);
	meter->known->hooks_return = true;
	err = err ?: run_trials(meter, known, false, more);
	subtract_trials(meter, more, &without);
	return err;
}

/*
 * No function of every kernel is sure to make a tail call.  But two hooks on one return are handled
 * in the same way: so see what another costs outside those of the @probes, alone, and inside them.
 */
static struct error *probe_tail_calls(const struct meter *meter, const struct reference *reference,
				      struct probes *probes, struct tail_cost *costs)
{
	struct probe_programs programs = { .session = meter->known_hook };
	struct trials outside = {}, alone = {}, inside = {};
	const struct known *known = &reference->known;
	struct probes hook;
	struct error *err;

	/* Of two users of ftrace, the later is called first. */
	err = attach_sites(&hook, &programs, &reference->site, 1) ?:
	      try_hook(meter, known, &outside);
	detach_sites(probes);
	err = err ?: try_hook(meter, known, &alone) ?:
	      attach_sites(probes, &meter->programs, &reference->site, 1) ?:
	      try_hook(meter, known, &inside);
	detach_sites(&hook);

	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		if (!outside.of[i].counted || !alone.of[i].counted || !inside.of[i].counted)
			continue;
		costs[i].search = outside.of[i].inside;
		costs[i].release = inside.of[i].around - inside.of[i].inside;
		costs[i].saving = alone.of[i].around - inside.of[i].inside + costs[i].search;
	}
	return err;
}

/* What a pending reschedule adds to the trials. */
static struct error *try_pending(const struct meter *meter, const struct known *known,
				 struct trials *more)
{
	struct trials without = {};
	struct error *err = run_trials(meter, known, false, &without) ?:
			    run_trials(meter, known, true, more);

	subtract_trials(meter, more, &without);
	return err;
}

/*
 * @whole gets the detours of a call's kprobes, inside it and outside.  The call around must end
 * before the reschedule is served, and so within the same system call.  That runs into probes of
 * the targets, which make detours too: so see what a call of one more function adds.
 */
static struct error *try_whole_detour(const struct meter *meter, struct reference *references,
				      struct trials *whole)
{
	const struct known *known = &references[PLAIN].known;
	struct trials one = {};
	struct bpf_link *link;
	struct probes probes;
	struct error *err;

	link = bpf_program__attach_raw_tracepoint(meter->around.exit, KNOWN_TRACEPOINT);
	if (!link)
		return failure("cannot calibrate the probes on the tracepoint %s: %s\nUse --raw.",
			       KNOWN_TRACEPOINT, strerror(errno));

	err = try_pending(meter, known, &one);
	if (!err) {
		references[SEALED].site.method = BY_KPROBE;
		err = attach_sites(&probes, &meter->programs, &references[SEALED].site, 1) ?:
		      try_pending(meter, known, whole);
		detach_sites(&probes);
	}
	bpf_link__destroy(link);
	subtract_trials(meter, whole, &one);
	return err;
}

/*
 * A trampoline has one way to both of its programs and back, so the detours outside a call are as
 * long as those inside.  A kprobe has two ways, and a compiler need not lay them out alike.
 */
static struct error *probe_detours(const struct meter *meter, struct reference *references,
				   struct finding *finding)
{
	struct error *err = run_trials(meter, &references[PLAIN].known, true, &finding->pending);
	struct trials inside = finding->pending, whole = {};
	bool any = false;

	subtract_trials(meter, &inside, &finding->usual);
	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		inside.of[i].counted &= is_steady(meter->events[i]);
		any |= inside.of[i].counted;
	}
	if (!err && any && references[PLAIN].site.method == BY_KPROBE &&
	    references[SEALED].site.sym)
		err = try_whole_detour(meter, references, &whole);

	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		__s64 detour = inside.of[i].inside;

		if (!inside.of[i].counted)
			continue;
		finding->detour[ON_ENTRY][i] = detour;
		finding->detour[ON_EXIT][i] =
			whole.of[i].counted ? whole.of[i].around - detour : detour;
	}
	return err;
}

static struct error *probe(const struct meter *meter, struct reference *references, int which,
			   enum method method, struct finding *finding)
{
	struct reference *reference = &references[which];
	const struct known *known = &reference->known;
	struct site *site = &reference->site;
	struct probes probes;
	struct error *err;

	*finding = (struct finding){};
	site->method = method;
	err = attach_sites(&probes, &meter->programs, site, 1) ?:
	      run_trials(meter, known, false, &finding->usual);
	if (!err && meter->set->reads_preempt_count && which == PLAIN)
		err = probe_detours(meter, references, finding);
	if (!err && method == BY_KPROBE && bpf_program__autoload(meter->known_hook) &&
	    which == PLAIN)
		err = probe_tail_calls(meter, reference, &probes, finding->tail);
	detach_sites(&probes);

	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		const struct trials_of_event *with = &finding->usual.of[i];
		const struct event *event = meter->events[i];
		__s64 inside = with->inside - own_count(known, event);

		finding->usual.of[i].counted &= reference->bare.of[i].counted;
		if (!with->counted)
			continue;
		finding->events[ON_ENTRY][i] = inside;
		finding->events[ON_EXIT][i] = with->around - reference->bare.of[i].around - inside;
		for (enum end end = 0; end < NR_ENDS; end++)
			finding->events[end][i] -=
				extra_cost(event, class_of(site, reference->pad), end);
	}
	return err;
}

/* A pending reschedule makes the same detour inside an RCU section as outside. */
static void combine(const struct meter *meter, const struct finding *plain,
		    const struct finding *in_rcu, enum end end, struct overhead *overhead)
{
	overhead->pending_count = plain->pending.contexts[end].preempt_count;
	overhead->rcu_nesting = plain->usual.contexts[end].rcu_nesting;

	for (__u32 i = 0; i < meter->set->nr_events; i++) {
		bool steady = is_steady(meter->events[i]);
		__s64 detour = plain->detour[end][i];

		for (int rcu = 0; rcu < 2; rcu++) {
			const struct finding *finding =
				rcu && steady && in_rcu->usual.of[i].counted ? in_rcu : plain;

			overhead->events[rcu][0][i] = finding->events[end][i];
			overhead->events[rcu][1][i] = finding->events[end][i] + detour;
		}
	}
}

/*
 * On its way to a program a kprobe looks for a landing pad, unless the kernel has been patched not
 * to.  That takes longer for some kinds than for others, and if it has to look in another page.
 */
static bool kprobes_look_for_pads(void)
{
	return ON_X86 && !ksym_named("kprobe_multi_late_ip", NULL);
}

/* A kprobe's look at a sealed landing pad is shorter.  Correct @cost for that. */
static void calibrate_sealed(const struct meter *meter, struct reference *references,
			     const struct finding *plain, struct site_cost *cost)
{
	struct finding sealed;

	if (probe(meter, references, SEALED, BY_KPROBE, &sealed))
		return;

	for (__u32 i = 0; i < meter->set->nr_events * NR_ENDS * 4; i++) {
		__u32 event = i / 4 / NR_ENDS, end = i / 4 % NR_ENDS;

		if (sealed.usual.of[event].counted && counts_ring(meter->events[event], false) &&
		    (is_steady(meter->events[event]) || counts_instructions(meter->events[event])))
			cost->at[end].events[i / 2 % 2][i % 2][event] +=
				sealed.events[end][event] - plain->events[end][event];
	}
}

/* Only the first of the @references must have a symbol.  @cost[1] is for a sealed pad. */
static struct error *calibrate_method(const struct meter *meter, struct reference *references,
				      enum method method, struct site_cost *cost,
				      struct accuracy *accuracy, bool varies)
{
	struct finding plain, in_rcu = {};
	struct error *err = probe(meter, references, PLAIN, method, &plain);

	/* Without the second, a cost is out by a few in places, and so is not to be trusted. */
	if (!err && (!references[IN_RCU].site.sym ||
		     probe(meter, references, IN_RCU, method, &in_rcu)))
		varies = true;
	varies |= method == BY_KPROBE && !bpf_program__autoload(meter->programs.session);

	for (enum end end = 0; end < NR_ENDS; end++)
		combine(meter, &plain, &in_rcu, end, &cost->at[end]);
	memcpy(cost->tail, plain.tail, sizeof(cost->tail));
	cost[1] = cost[0];
	if (!err && method == BY_KPROBE && references[SEALED].site.sym && kprobes_look_for_pads())
		calibrate_sealed(meter, references, &plain, &cost[1]);
	for (__u32 i = 0; i < meter->set->nr_events; i++)
		note_accuracy(&accuracy[i], plain.events[ON_ENTRY][i] + plain.events[ON_EXIT][i],
			      plain.usual.of[i].spread,
			      varies || (plain.usual.elsewhere && !is_steady(meter->events[i])));
	return err;
}

static int slack_of(const struct site *site, const __u8 *code, const __u8 *known_code)
{
	if (site->method != BY_KPROBE || !has_landing_pad(known_code) || !kprobes_look_for_pads())
		return 0;
	if (!has_landing_pad(code) && !(site->sym->start % PROBE_PAGE))
		return PAGE_SLACK;
	return memcmp(code, known_code, PAD_SIZE) ? PAD_SLACK : 0;
}

static enum pad pad_of(const __u8 *code, const __u8 *known_code)
{
	if (!has_landing_pad(code))
		return NO_PAD;
	return memcmp(code, known_code, PAD_SIZE) ? SEALED_PAD : OPEN_PAD;
}

struct error *classify_sites(const struct meter *meter, struct targets *targets,
			     struct calibration *calibration)
{
	const struct ksym *known = ksym_named(KNOWN_KERNEL_FUNCTION, NULL);
	struct error *err = targets->nr_sites ? read_kernel_code(meter, known->start) : NULL;
	const __u8 *code = meter->known->code;
	int lookup = returns_use_rethooks() ? 0 : LOOKUP_SLACK;
	int drift = meter->set->tree ? lookup : 0;
	__u8 known_code[sizeof(meter->known->code)];

	memcpy(known_code, code, sizeof(known_code));
	*calibration = (struct calibration){
		.slack = xalloc(targets->nr_rows, sizeof(int)), .drift = drift,
	};
	for (int i = 0; i < targets->nr_sites && !err; i++) {
		struct site *site = &targets->sites[i];
		int *slack = &calibration->slack[site->row];

		err = read_kernel_code(meter, site->sym->start);
		site->cost_class = number_of_class(class_of(site, pad_of(code, known_code)));
		*slack = MAX(*slack, site->method == BY_KPROBE ? lookup : drift);
		*slack = MAX(*slack, slack_of(site, code, known_code));
	}
	return err;
}

static void set_class_cost(const struct meter *meter, struct cost_class class,
			   struct site_cost cost)
{
	__u32 key = meter->kind * NR_COST_CLASSES + number_of_class(class);

	for (enum end end = 0; end < NR_ENDS; end++) {
		for (__u32 i = 0; i < meter->set->nr_events; i++) {
			int extra = extra_cost(meter->events[i], class, end);

			for (int context = 0; context < 4; context++)
				cost.at[end].events[context / 2][context % 2][i] += extra;
		}
	}
	bpf_map_update_elem(bpf_map__fd(meter->site_costs), &key, &cost, 0);
}

struct error *calibrate_kernel(const struct meter *meter, const struct targets *targets,
			       struct calibration *calibration, bool alone)
{
	struct site_cost costs[NR_METHODS][2] = {};
	struct reference references[NR_REFERENCES] = {};
	/* lockdep looks at each lock that the task holds. */
	bool varies = !alone || ksym_named("lock_acquire", NULL);
	bool used[NR_METHODS] = {};
	struct error *err;

	for (int i = 0; i < targets->nr_sites; i++)
		used[targets->sites[i].method] = true;

	err = study(meter, references, PLAIN);
	if (!err && study(meter, references, IN_RCU))
		references[IN_RCU].site.sym = NULL;
	if (!err && used[BY_KPROBE] && study(meter, references, SEALED))
		references[SEALED].site.sym = NULL;
	for (int method = 0; method < NR_METHODS && !err; method++) {
		if (used[method])
			err = calibrate_method(meter, references, method, costs[method],
					       calibration->in_kernel, varies);
	}

	for (enum method method = 0; method < NR_METHODS; method++) {
		for (int i = 0; used[method] && i < (MAX_REGISTER_ARGS + 1) * NR_PADS; i++)
			set_class_cost(meter,
				       (struct cost_class){ method, i / NR_PADS, i % NR_PADS },
				       costs[method][i % NR_PADS == SEALED_PAD]);
	}
	return err;
}
