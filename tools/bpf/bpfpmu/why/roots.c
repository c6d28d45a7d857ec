// SPDX-License-Identifier: GPL-2.0
/* The functions that "bpfpmu why" is about.  See roots.h. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "bpf/scheduler.h"
#include "cli/options.h"
#include "lib/ftrace.h"
#include "lib/interrupts.h"
#include "lib/probes.h"
#include "lib/programs.h"
#include "why/roots.h"

#define SYSTEM_CALL	"__x64_sys_"

/* The first is as strace or the C library has it, and the other is what the kernel then runs. */
static const char * const other_names[][2] = {
	{ "fstat", "newfstat" }, { "lstat", "newlstat" }, { "stat", "newstat" },
	{ "fstat", "newfstatat" }, { "lstat", "newfstatat" }, { "stat", "newfstatat" },
	{ "fstatat", "newfstatat" }, { "uname", "newuname" }, { "umount2", "umount" },
	{ "sendfile", "sendfile64" }, { "pread", "pread64" }, { "pwrite", "pwrite64" },
	{ "open", "openat" }, { "fork", "clone" }, { "prlimit", "prlimit64" },
	{ "setrlimit", "prlimit64" }, { "getrlimit", "prlimit64" }, { "send", "sendto" },
	{ "recv", "recvfrom" }, { "sigaction", "rt_sigaction" },
};

/* What our probes call, beyond lib/targets_kernel.c's list, and what never decides anything. */
static const char * const no_callees[] = {
	"*snapshot*_branch_stack", "*pmu_lbr_*", "*pmu_disable_all", "*pmu_enable_all",
	"bpf_loop", "do_int3", "kprobe_int3_handler", "get_kprobe", "aggr_p*_handler",
	"*_singlestep", "kprobe_emulate_*", "kprobe_post_process", "opt_pre_handler",
	"_raw_*lock", "_raw_*lock_irq*", "_raw_*lock_bh",
};

struct words {
	char **at;
	int count;
};

static void add_word(struct words *words, char *word)
{
	words->at = grow(words->at, words->count, sizeof(word));
	words->at[words->count++] = word;
}

static void add_system_call(struct words *words, const char *name)
{
	char *function = format_string(SYSTEM_CALL "%s", name);

	if (ksym_named(function, NULL))
		add_word(words, function);
}

/* Returns if @word is like no system call, or may be the name of a compiler's copy. */
static void refuse_misspelt(const char *word)
{
	struct near_matches near = { .word = word };
	size_t length = strlen(word);
	int count;
	const struct ksym *all = ksyms(&count);

	for (const struct ksym *sym = all; sym < all + count; sym++) {
		if (!strncmp(sym->name, word, length) && sym->name[length] == '.')
			return;
		if (!strncmp(sym->name, SYSTEM_CALL, strlen(SYSTEM_CALL)))
			near_consider(&near, sym->name + strlen(SYSTEM_CALL));
	}
	if (near.names[0] && !probe_is_glob(word))
		die(failure("the kernel has no system call and no function %s%s\n"
			    "See /proc/kallsyms.", word, near_list(&near)));
}

/* A driver can have a function of its own that is called "open", and then both are meant. */
static struct words expand_words(void)
{
	struct words words = {};

	for (int i = 0; i < options.nr_words; i++) {
		char *word = options.words[i];
		int before = words.count;

		if (strchr(word, '/'))
			die_usage("why takes system calls and kernel functions, not '%s'\n"
				  "A command goes after --.", word);

		add_system_call(&words, word + (strncasecmp(word, "sys_", 4) ? 0 : 4));
		for (size_t j = 0; j < ARRAY_SIZE(other_names); j++) {
			if (!strcmp(word, other_names[j][0]))
				add_system_call(&words, other_names[j][1]);
		}
		if (words.count == before && !ksym_named(word, NULL))
			refuse_misspelt(word);
		if (words.count == before || ksym_named(word, NULL))
			add_word(&words, word);
	}
	return words;
}

/* NULL for void.  Returns false if BTF does not say. */
static bool find_result(const struct ksym *sym, const struct btf **btf,
			const struct btf_type **type)
{
	struct btf_function function;

	if (!find_btf_original(sym, &function))
		return false;

	*btf = function.btf;
	*type = btf__type_by_id(*btf, btf__resolve_type(*btf, function.proto->type));
	return true;
}

static enum result_type result_type(const struct ksym *sym)
{
	const struct btf_type *type;
	const struct btf *btf;

	if (!find_result(sym, &btf, &type))
		return RETURNS_UNKNOWN;
	if (!type)
		return RETURNS_NOTHING;
	/* Such as struct fd, which is a pointer with some flags. */
	if (btf_is_ptr(type) || (btf_is_composite(type) && type->size >= sizeof(long)))
		return RETURNS_POINTER;
	if (btf_is_int(type) && btf_int_encoding(type) & BTF_INT_BOOL)
		return RETURNS_BOOL;
	return type->size == sizeof(long) ? RETURNS_LONG :
	       type->size == sizeof(int) ? RETURNS_INT : RETURNS_NOTHING;
}

/* The name of what it returns, if that is no errno; or NULL. */
static const char *wrong_result(const struct ksym *sym)
{
	const struct btf_type *type;
	const struct btf *btf;

	if (!find_result(sym, &btf, &type) || (type && btf_is_ptr(type)))
		return NULL;
	if (type && btf_is_int(type) &&
	    (type->size == sizeof(long) ||
	     (type->size == sizeof(int) && btf_int_encoding(type) & BTF_INT_SIGNED)))
		return NULL;
	return type ? btf__name_by_offset(btf, type->name_off) : "void";
}

static bool is_no_callee(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(no_callees); i++) {
		if (!fnmatch(no_callees[i], name, 0))
			return true;
	}
	return false;
}

static enum role role_of_callee(const char *name)
{
	return !strcmp(name, "irq_enter_rcu") ? ROLE_INTERRUPT_BEGINS :
	       !strcmp(name, "irq_exit_rcu") ? ROLE_INTERRUPT_ENDS :
	       !strcmp(name, SWITCH_BEGINS) ? ROLE_SWITCH_BEGINS :
	       !strcmp(name, SWITCH_ENDS) ? ROLE_SWITCH_ENDS :
	       is_interrupt_entry(name) ? ROLE_INTERRUPT_PART : ROLE_CALLEE;
}

static void make_cookies(struct roots *roots)
{
	const struct targets *targets = &roots->targets;
	bool any = false;

	roots->cookies = xalloc(targets->nr_sites, sizeof(*roots->cookies));
	for (int i = 0; i < targets->nr_sites; i++) {
		const struct site *site = &targets->sites[i];
		const struct function *function = &targets->functions[site->row];
		const char *wrong = function->as_callee ? "" : wrong_result(site->sym);

		if (wrong && !function->from_glob)
			die(failure("%s returns %s, which is no errno\n"
				    "Try a caller that returns an int, a long or a pointer.",
				    function->name, wrong));
		if (wrong && (roots->shallow || is_no_callee(site->sym->name)))
			continue;
		if (!wrong && site->row >= MAX_ROOTS)
			die(failure("that is more than the limit of %d functions\n"
				    "Narrow the globs.", MAX_ROOTS));

		any |= !wrong;
		roots->cookies[i] = (union why_cookie){
			.function = site->sym->start,
			.root = wrong ? NO_ROOT : site->row,
			.result_type = result_type(site->sym),
			.role = wrong ? role_of_callee(function->name) :
				site->part ? ROLE_PART : ROLE_ROOT,
		};
	}
	if (!any)
		die(failure("none of those functions returns an int, a long or a pointer\n"
			    "Try a caller, or the system call."));
}

/* Says why, if not. */
static bool can_probe_callees(void)
{
	struct error *err;

	if (!has_kprobe_sessions()) {
		notice("before Linux 6.10, callees cannot be probed, so this is as with --shallow");
		return false;
	}

	err = check_ftrace_list();
	if (err)
		notice("this is as with --shallow: %s", err->text);
	return !err;
}

void find_roots(struct roots *roots, bool shallow)
{
	struct targets *targets = &roots->targets;
	struct words words;

	or_die(ksyms_load());
	words = expand_words();
	shallow = shallow || !can_probe_callees();

	or_die(find_targets(targets, words.at, words.count, shallow ? 0 : TARGETS_CALLEES,
			    &options.scope, options.vmlinux));
	if (!shallow && return_pool_size(targets) > MAX_PROBE_MEMORY) {
		notice("to probe callees on %d possible CPUs would take %llu MiB\n"
		       "So this is as with --shallow.", possible_cpus(),
		       return_pool_size(targets) >> 20);
		shallow = true;
	}

	roots->shallow = shallow;
	roots->by_trampoline = shallow && targets->nr_sites == 1 &&
			       targets->sites->method == BY_TRAMPOLINE;
	if (!roots->by_trampoline && !has_kprobe_sessions())
		die(failure("before Linux 6.10, why takes one function, which BTF must describe\n"
			    "Name one such as __x64_sys_mount."));

	while (roots->count < targets->nr_functions && !targets->functions[roots->count].as_callee)
		roots->count++;
	make_cookies(roots);
}

bool has_probe(const struct roots *roots, const struct ksym *function)
{
	const struct site *site = find_site(&roots->targets, function);

	return site && roots->cookies[site - roots->targets.sites].word;
}
