// SPDX-License-Identifier: GPL-2.0
/* Loading and running BPF programs, for the tests.  See progs.h. */
#include <err.h>
#include <string.h>

#include <kselftest.h>

#include "progs.h"

void load_programs(struct bpf_object_skeleton *skel, const char **optional)
{
	if (!skel)
		err(KSFT_FAIL, "open of a skeleton");

	for (; *optional; optional++) {
		struct bpf_program *prog;

		prog = bpf_object__find_program_by_name(*skel->obj, *optional);
		if (!prog)
			errx(KSFT_FAIL, "%s has no program %s", skel->name, *optional);
		bpf_program__set_autoload(prog, true);
	}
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
