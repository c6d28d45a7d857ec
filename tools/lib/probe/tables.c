// SPDX-License-Identifier: GPL-2.0
/*
 * The tables of a switch or a computed goto.  See walk.h.
 *
 * Nothing says where a table ends, or that an address is a table at all.  So an entry
 * counts only if it leads into the function, to where decoding the function from its
 * start finds an instruction; and the first entry that does not ends the table.
 */
#include <string.h>

#include "walk.h"

struct reader {
	const struct probe_image *image;
	const struct probe_range *range;
	bool *starts;		/* for each byte of the range */
	struct probe_addresses targets;
};

static bool *find_starts(const struct probe_image *image, const struct probe_range *range)
{
	bool *starts = probe_alloc(range->end - range->start, sizeof(*starts));
	size_t label = probe_first_from(&image->data, range->start + 1);
	struct probe_op op = {};
	__u64 end = range->end;

	/* Decoding proves nothing beyond data that lies among the code. */
	if (label < image->data.count && image->data.at[label] < end)
		end = image->data.at[label];

	for (__u64 at = range->start; at < end && probe_decode(image, at, &op); at += op.length)
		starts[at - range->start] = true;
	return starts;
}

static bool is_in(const struct probe_range *range, __u64 address)
{
	return address >= range->start && address < range->end;
}

/* Returns false if @target ends the table. */
static bool take(struct reader *reader, __u64 target)
{
	const struct probe_range *other = probe_image__range(reader->image, target);
	bool *starts, found;

	if (other == reader->range) {
		found = reader->starts[target - other->start];
		if (found && target != other->start)
			*probe_append(&reader->targets) = target;
		return found;
	}

	/* clang points the cases that cannot be at the end of the function. */
	if (target == reader->range->end)
		return true;
	/* Without symbols, any code could be the function's cold part.  Pass over it. */
	if (!other || !other->cold)
		return other && !other->from_symbol;

	starts = find_starts(reader->image, other);
	found = starts[target - other->start];
	if (found && reader->targets.count)
		*probe_append(&reader->targets) = target;
	free(starts);
	return found;
}

static void read_distances(struct reader *reader, __u64 table, __u64 end, __u64 base)
{
	size_t size;
	const __u8 *bytes = probe_image__bytes(reader->image, table, &size);
	__s32 distance;

	for (size_t at = 0; at + sizeof(distance) <= size && table + at < end;
	     at += sizeof(distance)) {
		memcpy(&distance, bytes + at, sizeof(distance));
		if (!take(reader, base + distance))
			break;
	}
}

struct probe_addresses probe_read_tables(const struct probe_image *image,
					 const struct probe_range *range,
					 const struct probe_addresses *references)
{
	struct reader reader = { .image = image, .range = range };
	struct probe_addresses sorted = {};

	for (size_t i = 0; i < references->count; i++)
		*probe_append(&sorted) = references->at[i];
	probe_sort(&sorted, probe_by_address);
	reader.starts = find_starts(image, range);

	for (size_t i = 0; i < sorted.count; i++) {
		__u64 table = sorted.at[i], end = i + 1 < sorted.count ? sorted.at[i + 1] : ~0ULL;

		/* Pointers, or distances from the table or from a label. */
		for (__u64 at = table; at < end && take(&reader, probe_image__pointer(image, at));)
			at += image->word;
		read_distances(&reader, table, end, table);
		for (size_t j = probe_first_from(&sorted, range->start + 1);
		     j < sorted.count && is_in(range, sorted.at[j]); j++) {
			if (!j || sorted.at[j] != sorted.at[j - 1])
				read_distances(&reader, table, end, sorted.at[j]);
		}
	}
	free(reader.starts);
	free(sorted.at);
	return reader.targets;
}
