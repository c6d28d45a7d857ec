// SPDX-License-Identifier: GPL-2.0
/* Loading and running BPF programs, for the tests.  See progs.h. */
#include <err.h>
#include <string.h>

#include <kselftest.h>
#include <bpf/btf.h>

#include "progs.h"

struct bpf_program *find_program(struct bpf_object *obj, const char *name)
{
	struct bpf_program *prog = bpf_object__find_program_by_name(obj, name);

	if (!prog)
		errx(KSFT_FAIL, "%s has no program %s", bpf_object__name(obj), name);
	return prog;
}

void load_programs(struct bpf_object_skeleton *skel, const char **optional)
{
	if (!skel)
		err(KSFT_FAIL, "open of a skeleton");

	for (; *optional; optional++)
		bpf_program__set_autoload(find_program(*skel->obj, *optional), true);
	if (bpf_object__load_skeleton(skel))
		err(KSFT_FAIL, "load of %s", skel->name);
}

static struct bpf_link *checked(struct bpf_program *prog, struct bpf_link *link)
{
	if (!link)
		err(KSFT_FAIL, "attach of %s", bpf_program__name(prog));
	return link;
}

struct bpf_link *attach(struct bpf_program *prog)
{
	return checked(prog, bpf_program__attach(prog));
}

struct bpf_link *attach_to_event(struct bpf_program *prog, int fd)
{
	return checked(prog, bpf_program__attach_perf_event(prog, fd));
}

void run(struct bpf_program *prog)
{
	LIBBPF_OPTS(bpf_test_run_opts, opts);

	if (bpf_prog_test_run_opts(bpf_program__fd(prog), &opts))
		err(KSFT_FAIL, "BPF_PROG_TEST_RUN of %s", bpf_program__name(prog));
}

static const struct btf *kernel_btf(void)
{
	static struct btf *btf;

	btf = btf ?: btf__load_vmlinux_btf();
	if (!btf)
		err(KSFT_FAIL, "load of the kernel's BTF");
	return btf;
}

static int function_id(const char *name)
{
	return btf__find_by_name_kind(kernel_btf(), name, BTF_KIND_FUNC);
}

bool kernel_has(const char *function)
{
	return function_id(function) > 0;
}

bool kernel_has_attach_type(const char *name)
{
	const struct btf *btf = kernel_btf();
	int id = btf__find_by_name_kind(btf, "bpf_attach_type", BTF_KIND_ENUM);
	const struct btf_type *type = btf__type_by_id(btf, id);

	if (!type)
		errx(KSFT_FAIL, "the kernel's BTF has no enum bpf_attach_type");
	for (size_t i = 0; i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(btf, btf_enum(type)[i].name_off), name))
			return true;
	}
	return false;
}

const char *verdict_on_kfunc(enum bpf_prog_type type, const char *kfunc)
{
	const struct bpf_insn insns[] = {
		{ .code = BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_KFUNC_CALL,
		  .imm = function_id(kfunc) },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static char log[1024];
	struct bpf_prog_load_opts opts = {
		.sz = sizeof(opts), .log_buf = log, .log_size = sizeof(log),
	};

	log[0] = 0;
	bpf_prog_load(type, NULL, "GPL", insns, ARRAY_SIZE(insns), &opts);
	return log;
}

int try_store(int map, __u32 slot, int fd)
{
	return bpf_map_update_elem(map, &slot, &fd, BPF_ANY);
}

void store(struct bpf_map *map, __u32 slot, int fd)
{
	if (fd < 0)
		errx(KSFT_FAIL, "event for slot %u: %s", slot, strerror(-fd));
	if (try_store(bpf_map__fd(map), slot, fd))
		err(KSFT_FAIL, "update of slot %u of %s", slot, bpf_map__name(map));
}
