// SPDX-License-Identifier: GPL-2.0-or-later
/* Which PMU a CPU has. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "cpu.h"
#include "sysemu/tcg.h"
#include "pmu.h"

#define LEAF_ARCH_LBR		0x1c
#define LEAF_AMD_PERFMON	0x80000022

#define MISC_NO_BTS		BIT(11)

#define MODEL_SAPPHIRE_RAPIDS	0x8f
#define MODEL_ALDER_LAKE	0x97

/* Linux takes a PMI for a stray NMI if it comes after the handler that served it. */
#define MAX_SKID		1000

static const struct pmu_model skylake = {
	PMU_SKYLAKE, PMU_CORE_SKYLAKE, .nr_general = 4, .nr_fixed = 3,
};

static const struct pmu_model golden_cove = {
	PMU_ARCH_LBR, PMU_CORE_GOLDEN_COVE, .version = 5, .nr_general = 8, .nr_fixed = 4,
	.metrics = true, .xsaves = true, .pebs = true,
};

static const struct pmu_model gracemont = {
	PMU_ARCH_LBR, PMU_CORE_GRACEMONT, .version = 5, .nr_general = 6, .nr_fixed = 3,
	.xsaves = true, .pebs = true,
};

static const struct pmu_model zen4 = {
	PMU_AMD, PMU_CORE_ZEN4, .nr_general = 4,
};

/* Drivers go by the model's number, so a named model sets that too. */
static bool choose_by_name(X86CPU *cpu, const char *name, Error **errp)
{
	int number;

	if (!strcmp(name, "spr")) {
		cpu->pmu_model = golden_cove;
		number = MODEL_SAPPHIRE_RAPIDS;
	} else if (!strcmp(name, "hybrid")) {
		cpu->pmu_model = CPU(cpu)->cpu_index % 2 ? gracemont : golden_cove;
		cpu->pmu_model.hybrid = true;
		number = MODEL_ALDER_LAKE;
	} else {
		error_setg(errp, "pmu-model must be spr or hybrid, not '%s'", name);
		return false;
	}

	if (!IS_INTEL_CPU(&cpu->env) || !(cpu->env.features[FEAT_1_ECX] & CPUID_EXT_XSAVE)) {
		error_setg(errp, "pmu-model needs an Intel CPU with XSAVE, such as Skylake-Client");
		return false;
	}
	if (cpu->pmu_options.version < 4) {
		error_setg(errp, "pmu-model=%s has version 5: leave pmu-version out", name);
		return false;
	}
	return object_property_set_int(OBJECT(cpu), "model", number, errp);
}

/* Before the CPU's highest leaves are settled. */
bool x86_pmu_realize(CPUX86State *env, Error **errp)
{
	X86CPU *cpu = env_archcpu(env);
	const struct pmu_options *options = &cpu->pmu_options;

	if (options->version < 2 || options->version > 5) {
		error_setg(errp, "pmu-version must be from 2 to 5");
		return false;
	}
	if (options->skid > MAX_SKID) {
		error_setg(errp, "pmu-skid must be from 0 to %d", MAX_SKID);
		return false;
	}

	if (!tcg_enabled() || !cpu->enable_pmu) {
		if (!options->model && !options->skid)
			return true;
		error_setg(errp, "pmu-model and pmu-skid need pmu=on and -accel tcg");
		return false;
	}

	if (options->model) {
		if (!choose_by_name(cpu, options->model, errp))
			return false;
	} else if (IS_AMD_CPU(env)) {
		cpu->pmu_model = zen4;
	} else if (IS_INTEL_CPU(env)) {
		cpu->pmu_model = skylake;
		cpu->pmu_model.version = options->version;
		if (options->version == 5)
			cpu->pmu_model.kind = PMU_ARCH_LBR;
	}

	if (pmu_kind(env) == PMU_ARCH_LBR)
		env->cpuid_min_level = MAX(env->cpuid_min_level, LEAF_ARCH_LBR);
	if (pmu_kind(env) == PMU_AMD)
		env->cpuid_min_xlevel = MAX(env->cpuid_min_xlevel, LEAF_AMD_PERFMON);
	return true;
}

/*
 * The state has been zeroed.  Software that is older than the global control
 * must be able to count: SDM 3A, the table of "Processor States Following Power-up,
 * Reset, or INIT".
 */
void x86_pmu_reset(CPUX86State *env)
{
	env->pmu.global_ctrl = BIT(pmu_model(env)->nr_general) - 1;

	/* Otherwise a debug store would have it, beside PEBS. */
	if (pmu_model(env)->pebs)
		env->msr_ia32_misc_enable |= MISC_NO_BTS;
}
