// SPDX-License-Identifier: GPL-2.0
/*
 * Which instruction decided on the error.
 *
 * The line of the instruction that loads the errno will not do: compilers merge
 * the exits that return the same one, or load it before the test.  Nor will the
 * last conditional branch, which is often in the cleanup.  So:
 *
 *  1. Fill in the instructions between the taken branches.
 *  2. Follow the result backwards, through moves and into callees, to its origin.
 *  3. Find the last conditional branch in that function that mattered: after the
 *     origin, one whose other way could have replaced the errno; failing that,
 *     before the origin, one whose other way could have avoided it.
 */
#include <string.h>

#include "why/decide.h"
#include "why/x86.h"

#define MAX_STEPS	4096

/* How many instructions of the way not taken to look at. */
#define MAX_DETOUR	256

struct step {
	__u64 address;
	struct op_info info;
	bool taken;
	int level;	/* of calls, relative to the first step */
	long holder;	/* where the errno is after it, if that is known */
};

static struct step steps[MAX_STEPS];
static int nr_steps;

static bool add_step(__u64 address, bool taken, int level)
{
	struct step *step = &steps[nr_steps];

	if (nr_steps == MAX_STEPS || !decode_op(address, &step->info))
		return false;

	step->address = address;
	step->taken = taken;
	step->level = level;
	step->holder = NOWHERE;
	nr_steps++;

	/* It has been patched out, as ftrace's calls and static keys are. */
	if (!taken && step->info.op > OP_IF)
		step->info.op = OP_OTHER;
	return true;
}

/* Where the code in between does not add up, only the branch itself is known. */
static void add_run(__u64 from, __u64 to, int level)
{
	int before = nr_steps;

	if (!from || from > to || ksym_at(from) != ksym_at(to))
		return;

	while (from < to && add_step(from, false, level))
		from += steps[nr_steps - 1].info.length;
	if (from != to)
		nr_steps = before;
}

static void trace_path(const struct path *path)
{
	int level = 0;

	nr_steps = 0;
	for (int i = 0; i < path->nr_branches; i++) {
		const struct branch *branch = &path->branches[i];
		const struct ksym *target = ksym_at(branch->to);
		struct op_info *info;

		if (i)
			add_run(branch[-1].to, branch->from, level);
		if (!branch->from)
			continue;
		/* The result cannot be followed back through code that cannot be read. */
		if (!add_step(branch->from, true, level)) {
			nr_steps = 0;
			continue;
		}

		/* In a module's file, a tail call looks like a return. */
		info = &steps[nr_steps - 1].info;
		if (info->op == OP_RETURN && target && branch->to - target->start <= sizeof(int))
			info->op = OP_JUMP;
		level += (info->op == OP_CALL) - (info->op == OP_RETURN);
	}
}

/* Returns the step that made the result, or -1.  @level is that of its function. */
static int find_origin(int *level)
{
	long holder = RESULT;

	*level = steps[nr_steps - 1].level;
	for (int i = nr_steps - 1; i >= 0; i--) {
		struct step *step = &steps[i];

		/* A callee leaves all else as it found it. */
		if (step->level > *level && holder != RESULT)
			continue;

		*level = step->level;
		step->holder = holder;
		if (step->info.target != holder)
			continue;
		if (step->info.op != OP_MOVE)
			return i;
		holder = step->info.source;
	}
	return -1;
}

/* The way that a branch did not go. */
struct detour {
	int branch, origin;
	int nr_seen;
	__u64 seen[MAX_DETOUR];
};

/* The step at which the path itself came to @address later in that call, or -1. */
static int rejoins_at(int branch, __u64 address)
{
	for (int i = branch + 1; i < nr_steps && steps[i].level >= steps[branch].level; i++) {
		if (steps[i].address == address && steps[i].level == steps[branch].level)
			return i;
	}
	return -1;
}

static bool has_seen(struct detour *detour, __u64 address)
{
	for (int i = 0; i < detour->nr_seen; i++) {
		if (detour->seen[i] == address)
			return true;
	}
	detour->seen[detour->nr_seen++] = address;
	return false;
}

/* Such as the stack protector's, which ends its function. */
static bool never_returns(__u64 address, const struct op_info *call)
{
	const struct ksym *callee = ksym_at(call->destination);
	struct op_info next;

	return (callee && !strcmp(callee->name, "__stack_chk_fail")) ||
	       ksym_at(address + call->length) != ksym_at(address) ||
	       !decode_op(address + call->length, &next);
}

/* Does every way on from @address give the same result?  If in doubt, no. */
static bool comes_to_the_same(struct detour *detour, __u64 address, long holder)
{
	const struct ksym *function = ksym_at(steps[detour->branch].address);
	bool made = detour->branch > detour->origin;
	struct op_info info;

	for (; detour->nr_seen < MAX_DETOUR; address += info.length) {
		int rejoin = rejoins_at(detour->branch, address);

		if (rejoin >= 0)
			return made ? holder == steps[rejoin - 1].holder : rejoin <= detour->origin;
		if (has_seen(detour, address))
			return true;
		if (!is_in(address, function) || !decode_op(address, &info))
			return false;

		if (info.op == OP_TRAP)
			return true;
		if (info.op == OP_RETURN || info.op == OP_LEAVE)
			return made && info.op == OP_RETURN && holder == RESULT;
		if (info.op == OP_JUMP)
			address = info.destination - info.length;
		if (info.op == OP_IF && !comes_to_the_same(detour, info.destination, holder))
			return false;

		if (info.op == OP_CALL && never_returns(address, &info))
			return true;

		/* Cleanup can put the errno aside over a call, and fetch it back. */
		if (info.op == OP_MOVE && info.source == holder)
			holder = info.target;
		else if (info.target == holder || (info.op == OP_CALL && is_scratch(holder)))
			holder = NOWHERE;
	}
	return false;
}

static bool matters(int branch, int origin)
{
	const struct step *step = &steps[branch];
	struct detour detour = { .branch = branch, .origin = origin };

	return step->info.op == OP_IF &&
	       !comes_to_the_same(&detour, step->taken ? step->address + step->info.length :
							 step->info.destination, step->holder);
}

/* As in "if (err) return err;". */
static bool only_passes_on(int branch)
{
	return branch && steps[branch - 1].info.op == OP_COMPARE &&
	       steps[branch - 1].info.source == steps[branch].holder;
}

struct decision find_decision(const struct path *path)
{
	int origin, level, end;

	trace_path(path);
	if (!nr_steps)
		return (struct decision){};

	/* A conditional move or some arithmetic has decided, and not a branch. */
	origin = find_origin(&level);
	if (origin >= 0 && steps[origin].info.op != OP_CONSTANT)
		return (struct decision){ .address = steps[origin].address };

	for (end = origin + 1; end < nr_steps && steps[end].level >= level;)
		end++;
	for (int i = end - 1; i > origin; i--) {
		if (steps[i].level == level && matters(i, origin) &&
		    (origin < 0 || !only_passes_on(i)))
			return (struct decision){ steps[i].address, only_passes_on(i) };
	}

	for (int i = origin - 1; i >= 0; i--) {
		if (steps[i].level < level)
			level = steps[i].level;
		if (steps[i].level == level && matters(i, origin))
			return (struct decision){ .address = steps[i].address };
	}
	return (struct decision){ .address = origin < 0 ? 0 : steps[origin].address };
}
