// SPDX-License-Identifier: GPL-2.0
/* What BPF programs can do here, and what they have missed.  See programs.h. */
#include <errno.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <bpf/bpf.h>

#include "bpf/at_probe.h"
#include "lib/btf.h"
#include "lib/files.h"
#include "lib/programs.h"

__u64 count_skipped(int fd)
{
	struct bpf_prog_info info;
	__u32 size = sizeof(info);

	memset(&info, 0, sizeof(info));
	return bpf_prog_get_info_by_fd(fd, &info, &size) ? 0 : info.recursion_misses;
}

int try_helper(enum bpf_func_id helper)
{
	int ret = libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, helper, NULL);

	return ret > 0 ? 0 : ret ?: -EOPNOTSUPP;
}

/* @first is a load of 64 bits. */
static int try_program(enum bpf_prog_type type, struct bpf_prog_load_opts *load,
		       struct bpf_insn first)
{
	const struct bpf_insn insns[] = {
		first, { }, { .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT },
	};
	int fd = bpf_prog_load(type, NULL, "GPL", insns, ARRAY_SIZE(insns), load);

	return fd < 0 ? fd : close(fd);
}

int try_variable(int btf_id)
{
	return try_program(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, (struct bpf_insn){
		.code = BPF_LD | BPF_IMM | BPF_DW, .src_reg = BPF_PSEUDO_BTF_ID, .imm = btf_id,
	});
}

int try_fexit(int btf_id, int module_fd)
{
	LIBBPF_OPTS(bpf_prog_load_opts, load, .expected_attach_type = BPF_TRACE_FEXIT,
		    .attach_btf_id = btf_id, .attach_btf_obj_fd = module_fd);

	return try_program(BPF_PROG_TYPE_TRACING, &load,
			   (struct bpf_insn){ .code = BPF_LD | BPF_IMM | BPF_DW });
}

int try_no_preempt(void)
{
	return bpf_pmu_try_no_preempt(BPF_PROG_TYPE_RAW_TRACEPOINT);
}

void forbid_preemption(struct bpf_object *obj)
{
	struct bpf_program *prog;

	if (try_no_preempt())
		return;

	bpf_object__for_each_program(prog, obj) {
		if (bpf_program__type(prog) == BPF_PROG_TYPE_TRACING ||
		    bpf_program__type(prog) == BPF_PROG_TYPE_RAW_TRACEPOINT)
			bpf_program__set_flags(prog, bpf_program__flags(prog) | BPF_F_NO_PREEMPT);
	}
}

/* The mode in use is in parentheses.  NULL without debugfs, or if there is no choice. */
static const char *preemption_modes(void)
{
	const char *debugfs = debugfs__mountpoint();

	return debugfs ? read_line("%s/sched/preempt", debugfs) : NULL;
}

static bool preempts(const char *modes)
{
	return strstr(modes, "(full)") || strstr(modes, "(lazy)");
}

static bool kernel_is_built_with(const char *word)
{
	struct utsname names;

	uname(&names);
	return strstr(names.version, word);
}

bool programs_are_preempted(void)
{
	const char *modes = preemption_modes();

	return try_no_preempt() && (modes ? preempts(modes) : kernel_is_built_with("PREEMPT"));
}

bool preemption_may_be_turned_off(void)
{
	const char *modes = preemption_modes();

	return modes ? !preempts(modes) : kernel_is_built_with("PREEMPT_DYNAMIC");
}

bool may_list_objects(void)
{
	__u32 id;

	return !bpf_btf_get_next_id(0, &id) || errno != EPERM;
}

bool has_kprobe_sessions(void)
{
	return kernel_has_type("bpf_kprobe_multi_link", BTF_KIND_STRUCT) &&
	       kernel_has_type("bpf_session_is_return", BTF_KIND_FUNC);
}

bool returns_use_rethooks(void)
{
	return kernel_has_type("fprobe_rethook_node", BTF_KIND_STRUCT);
}

bool returns_need_a_pool(void)
{
	return returns_use_rethooks() && !kernel_has_type("rethook_cache", BTF_KIND_STRUCT);
}

/* Any kernel with the patches accepts the flag.  This switch comes with the holds behind it. */
bool kernel_has_at_probe(void)
{
	return AT_PROBE && !access("/proc/sys/kernel/bpf_branch_at_probe", F_OK);
}
