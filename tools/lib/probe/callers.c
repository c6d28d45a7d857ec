// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the calls of some functions in a whole file.  See walk.h.
 *
 * Walking all of a large program would take too long.  So look for bytes that would be such
 * a call, and walk only the functions that have them, to see whether they are.
 */
#include "walk.h"

struct finder {
	struct probe_image *image;
	probe_call_visitor *visit;
	void *context;
};

static bool may_start_call(const struct probe_image *image, const __u8 *code, size_t size)
{
	if (size < 5)
		return false;
	if (image->machine == EM_AARCH64)
		return (code[3] & 0xfc) == 0x94;
	return code[0] == 0xe8 || (code[0] == 0xff && code[1] == 0x15);
}

static bool try_call(const struct finder *finder, const struct probe_branch *call)
{
	const struct probe_image *image = finder->image;
	const struct probe_slot *slot = call->destination ?
		probe_stub_slot(image, call->destination) : probe_image__slot(image, call->slot);

	return finder->visit(finder->context, call->address, slot ? slot->value : call->destination,
			     slot ? slot->name : NULL, call->next);
}

static void search_range(const struct finder *finder, const struct probe_range *range)
{
	size_t size;
	const __u8 *code = probe_image__bytes(finder->image, range->start, &size);
	struct probe_walk walk;
	struct probe_op op = {};
	bool found = false;

	for (size_t at = 0; !found && at < size && at < range->end - range->start; at++) {
		found = may_start_call(finder->image, code + at, size - at) &&
			probe_decode(finder->image, range->start + at, &op) &&
			try_call(finder, &(struct probe_branch){
				.destination = op.destination, .slot = op.reference,
			});
	}
	if (!found)
		return;

	walk = probe_walk(finder->image, range->start);
	for (size_t i = 0; i < walk.branches.count; i++) {
		if (walk.branches.at[i].flow == PROBE_FLOW_CALL)
			try_call(finder, &walk.branches.at[i]);
	}
	probe_walk__free(&walk);
}

void probe_find_calls(struct probe_image *image, probe_call_visitor *visit, void *context)
{
	const struct finder finder = { image, visit, context };

	for (size_t i = 0; i < image->ranges.count; i++)
		search_range(&finder, &image->ranges.at[i]);
}
