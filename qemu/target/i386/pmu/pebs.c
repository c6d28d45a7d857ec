// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Adaptive PEBS, record format 4: SDM 3B, "Debug Store (DS) Mechanism" and
 * "Adaptive PEBS".
 *
 * The overflow of a counter in IA32_PEBS_ENABLE sets no status bit.  Once its
 * instruction is complete the CPU appends a record to a buffer in memory, reloads
 * the counter, and interrupts only if the buffer has reached its threshold.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/i386/x86.h"
#include "pmu.h"

/* The words of the area that IA32_DS_AREA points to.  Those before are BTS's. */
enum {
	DS_INDEX = 5,
	DS_MAXIMUM,
	DS_THRESHOLD,
	DS_RESET,		/* a word for each counter, in the order of x86_pmu::counters */
	DS_NR_WORDS = DS_RESET + PMU_NR_COUNTERS,
};

/* The groups that MSR_PEBS_DATA_CFG can add to the basic one, in their order. */
#define GROUP_MEMORY		BIT(0)
#define GROUP_GPRS		BIT(1)
#define GROUP_XMMS		BIT(2)
#define GROUP_LBRS		BIT(3)

#define NR_MEMORY_WORDS		4
#define NR_XMMS			16
#define MAX_WORDS		(4 + NR_MEMORY_WORDS + 2 + CPU_NB_REGS64 + 2 * NR_XMMS + \
				 3 * PMU_LBR_DEPTH)

struct record {
	uint64_t words[MAX_WORDS];
	unsigned int length;
};

static void put(struct record *record, uint64_t word)
{
	record->words[record->length++] = cpu_to_le64(word);
}

static void put_groups(CPUX86State *env, struct record *record, uint64_t config)
{
	const struct pmu_lbr *lbr = &env->pmu.lbr;

	/* Only the events of loads and stores fill it, and the model has none. */
	if (config & GROUP_MEMORY)
		record->length += NR_MEMORY_WORDS;

	if (config & GROUP_GPRS) {
		put(record, cpu_compute_eflags(env));
		put(record, env->eip);
		for (int i = 0; i < CPU_NB_REGS64; i++)
			put(record, env->regs[i]);
	}

	for (int i = 0; (config & GROUP_XMMS) && i < NR_XMMS; i++) {
		put(record, env->xmm_regs[i].ZMM_Q(0));
		put(record, env->xmm_regs[i].ZMM_Q(1));
	}

	for (int age = 0; (config & GROUP_LBRS) && age <= (int)extract64(config, 24, 5); age++) {
		put(record, lbr->from[pmu_lbr_index(lbr, age)]);
		put(record, lbr->to[pmu_lbr_index(lbr, age)]);
		put(record, lbr->info[pmu_lbr_index(lbr, age)]);
	}
}

static void make_record(CPUX86State *env, struct record *record)
{
	const struct pmu_pebs *pebs = &env->pmu.pebs;
	uint64_t config = 0;

	for (int i = 0; i < PMU_NR_COUNTERS; i++) {
		if ((pebs->due & pmu_global_bit(i)) && env->pmu.counters[i].adaptive)
			config = pebs->config;
	}

	*record = (struct record){ .length = 1 };
	put(record, pebs->ip);
	put(record, pebs->due);
	put(record, cpu_get_tsc(env) + env->tsc_offset);
	put_groups(env, record, config);
	record->words[0] = cpu_to_le64(config | record->length * sizeof(uint64_t) << 48);
}

/* The store is the supervisor's in any ring.  Software must keep it mapped, so it never faults. */
static bool move(CPUX86State *env, uint64_t address, void *data, size_t size, bool store)
{
	return !cpu_memory_rw_debug(env_cpu(env), address, data, size, store);
}

/* Returns whether the buffer has reached its threshold.  A full one takes no more. */
static bool append(CPUX86State *env, const uint64_t *area)
{
	uint64_t index = le64_to_cpu(area[DS_INDEX]), size, word;
	struct record record;

	make_record(env, &record);
	size = record.length * sizeof(uint64_t);
	if (index + size <= le64_to_cpu(area[DS_MAXIMUM]) &&
	    move(env, index, record.words, size, true))
		index += size;

	word = cpu_to_le64(index);
	move(env, env->pmu.pebs.area + DS_INDEX * sizeof(word), &word, sizeof(word), true);
	return index >= le64_to_cpu(area[DS_THRESHOLD]);
}

/* @counter has overflowed.  The registers are not up to date inside a block, so leave it. */
void pmu_pebs_arm(CPUX86State *env, int counter)
{
	env->pmu.pebs.due |= pmu_global_bit(counter);
	env->pmu.pebs.ip = env->pmu.last_insn;
	pmu_leave_block(env);
}

/* Between two instructions, with an empty tally.  Returns whether a PMI has arrived. */
bool pmu_pebs_assist(CPUX86State *env)
{
	struct x86_pmu *pmu = &env->pmu;
	uint64_t area[DS_NR_WORDS] = {};
	bool at_threshold;

	if (!pmu->pebs.due)
		return false;

	at_threshold = move(env, pmu->pebs.area, area, sizeof(area), false) && append(env, area);
	for (int i = 0; i < PMU_NR_COUNTERS; i++) {
		if (pmu->pebs.due & pmu_global_bit(i))
			pmu->counters[i].value = le64_to_cpu(area[DS_RESET + i]) & PMU_COUNTER_MASK;
	}
	pmu->pebs.due = 0;
	pmu_rebias(env);

	if (!at_threshold)
		return false;
	pmu->global_status |= STATUS_PEBS_BUFFER;
	return pmu_request_pmi(env);
}
