// SPDX-License-Identifier: GPL-2.0
/* bpfpmu gate: see and change the sample gates of other programs' maps. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <bpf/bpf_pmu.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "gate/gate.h"
#include "gate/gate.skel.h"
#include "lib/origin.h"
#include "lib/programs.h"

static const char usage[] =
	"Usage: bpfpmu gate [OPTION...] [MAP]\n"
	"       bpfpmu gate [OPTION...] enable|disable|reset MAP [SLOT]\n"
	"Show the counts of sample gates, or change one.  MAP is an id or a pinned path.\n"
	"Without SLOT, the count is that of the whole map.\n";

#define WHOLE_MAP	(-1)

static const char * const actions[NR_GATE_ACTIONS] = {
	[GATE_ENABLE] = "enable", [GATE_DISABLE] = "disable", [GATE_RESET] = "reset",
};

struct gated_map {
	int fd;
	struct bpf_map_info info;
};

/* Returns false if @map->fd is not that of a map with gates. */
static bool describe_map(struct gated_map *map)
{
	__u32 size = sizeof(map->info);

	memset(&map->info, 0, size);
	return !bpf_map_get_info_by_fd(map->fd, &map->info, &size) &&
	       map->info.type == BPF_MAP_TYPE_PERF_EVENT_ARRAY &&
	       map->info.map_flags & BPF_F_SAMPLE_GATE;
}

static struct gated_map open_map(const char *name)
{
	struct gated_map map;

	if (*name && !name[strspn(name, "0123456789")])
		map.fd = bpf_map_get_fd_by_id(parse_count("MAP", name, 1, INT_MAX));
	else
		map.fd = bpf_obj_get(name);
	if (map.fd < 0)
		die(failure("cannot open the map %s: %s\n%s", name, strerror(errno),
			    "Give an id that \"bpfpmu gate\" lists, or the path of a pinned map."));
	if (!describe_map(&map))
		die(failure("%s is not a map with BPF_F_SAMPLE_GATE\n%s", name,
			    "\"bpfpmu gate\" lists those that are."));
	return map;
}

static void print_gate(const struct gated_map *map, int slot, int count, int parked)
{
	static bool has_heading;

	if (options.format == FORMAT_JSON) {
		json_open(NULL, '{');
		json_value("map", "%u", map->info.id);
		json_text("name", map->info.name);
		json_value("slot", slot == WHOLE_MAP ? "null" : "%d", slot);
		json_value("count", "%d", count);
		json_value("parked", slot == WHOLE_MAP ? "null" : "%d", parked);
		json_origin();
		json_close('}');
		return;
	}

	if (!has_heading)
		out("%8s  %-*s%6s%8s%8s\n", "map", BPF_OBJ_NAME_LEN, "name", "slot", "count",
		    "parked");
	has_heading = true;
	out("%8u  ", map->info.id);
	out_text(map->info.name, BPF_OBJ_NAME_LEN);
	if (slot == WHOLE_MAP)
		out("%6s%8d\n", "all", count);
	else
		out("%6d%8d%8d\n", slot, count, parked);
}

static void print_map(const struct gated_map *map)
{
	char line[128], *path = format_string("/proc/self/fdinfo/%d", map->fd);
	FILE *file = fopen(path, "re");
	int slot, count, parked;
	bool shown = false;

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "gate_count: %d", &count) == 1) {
			print_gate(map, WHOLE_MAP, count, 0);
			shown = true;
		}
		if (sscanf(line, "gate_slot: %d count:%d parked:%d", &slot, &count, &parked) == 3)
			print_gate(map, slot, count, parked);
	}
	if (!shown)
		die(failure("%s does not show the gates of map %u\n%s", path, map->info.id,
			    "Mount /proc, and use a kernel with the bpf-pmu topic \"access\"."));
	fclose(file);
	free(path);
}

/* A map can go between the two calls. */
static void print_all_maps(void)
{
	bool found = false;

	for (__u32 id = 0; !bpf_map_get_next_id(id, &id);) {
		struct gated_map map = { .fd = bpf_map_get_fd_by_id(id) };

		if (map.fd < 0)
			continue;
		if (describe_map(&map)) {
			print_map(&map);
			found = true;
		}
		close(map.fd);
	}
	if (!found)
		notice("no map has gates");
}

static const char *refusal(int error)
{
	switch (error) {
	case -EALREADY:
		return "its count is 0 already";
	case -ENOENT:
		return "the slot has no event";
	case -E2BIG:
		return "the slot is beyond the end of the map";
	default:
		return strerror(-error);
	}
}

static void change(const struct gated_map *map, struct gate_request request)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &request, .ctx_size_in = sizeof(request));
	struct gate_bpf *skel = gate_bpf__open();

	check_load(skel ? bpf_map__reuse_fd(skel->maps.gated, map->fd) : -errno);
	check_load(gate_bpf__load(skel));
	check_load(bpf_prog_test_run_opts(bpf_program__fd(skel->progs.change_gate), &run));
	if ((int)run.retval < 0)
		die(failure("cannot %s the gate: %s\n\"bpfpmu gate %u\" shows the map.",
			    actions[request.action], refusal(run.retval), map->info.id));
}

static struct gate_request parse_request(void)
{
	struct gate_request request = { .flags = BPF_F_WHOLE_MAP };

	while (request.action < NR_GATE_ACTIONS &&
	       strcmp(options.words[0], actions[request.action]))
		request.action++;

	if (request.action == NR_GATE_ACTIONS && options.nr_words > 1)
		die_usage("'%s' is not one of enable, disable and reset", options.words[0]);
	if (request.action < NR_GATE_ACTIONS && options.nr_words == 1)
		die_usage("%s needs a map\n\"bpfpmu gate\" lists them.", options.words[0]);
	if (options.nr_words > 3)
		die_usage("'%s' is one argument too many", options.words[3]);
	if (options.nr_words == 3)
		request.flags = parse_count("SLOT", options.words[2], 0, INT_MAX);
	return request;
}

int gate_main(int argc, char **argv)
{
	struct gate_request request = {};
	struct gated_map map = {};

	parse_options(argc, argv, 0, NULL, usage);
	if (options.nr_words)
		request = parse_request();

	if (!may_list_objects())
		die(failure("this user may not open other programs' maps\nRun bpfpmu as root."));
	if (bpf_pmu_try_map_flags(BPF_F_SAMPLE_GATE) == -EINVAL)
		die(failure("this kernel has no sample gates\nApply the bpf-pmu patches to it."));
	if (options.nr_words)
		map = open_map(options.words[options.nr_words > 1]);
	if (options.output)
		or_die(output_check(options.output));
	if (options.nr_words > 1)
		change(&map, request);

	or_die(output_open(options.output, false, NULL));
	if (options.nr_words)
		print_map(&map);
	else
		print_all_maps();
	or_die(output_flush());
	return 0;
}
