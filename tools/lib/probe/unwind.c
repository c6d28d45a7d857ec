// SPDX-License-Identifier: GPL-2.0
/*
 * What the unwinder's tables say about code: the bounds of each function, which a stripped
 * file has nowhere else, and the landing pads, which no jump leads to.
 *
 * libdw gives neither, and perf can be built without it.  The formats are in the chapter
 * "Exception Frames" of the LSB, and in the Itanium C++ ABI.
 */
#include <string.h>

#include "image.h"

#define ENCODING_OMITTED	0xff
#define ENCODING_FORMAT		0x0f
#define ENCODING_SIGNED		0x08
#define ENCODING_BASE		0x70
#define FORMAT_POINTER		0x00
#define FORMAT_LEB128		0x01
#define FORMAT_4_BYTES		0x03
#define BASE_PC			0x10

/* Past the end of its segment a cursor reads zeroes, and has failed. */
struct cursor {
	const struct probe_image *image;
	__u64 address;
	bool failed;
};

static __u8 read_byte(struct cursor *cursor)
{
	size_t size;
	const __u8 *byte = probe_image__bytes(cursor->image, cursor->address++, &size);

	cursor->failed |= !size;
	return size ? *byte : 0;
}

static __u64 read_value(struct cursor *cursor, int encoding)
{
	int format = encoding & ENCODING_FORMAT & ~ENCODING_SIGNED, bits = 0;
	int size = format == FORMAT_POINTER ? cursor->image->word : 1 << (format - 1);
	__u64 start = cursor->address, value = 0, byte;

	if (encoding == ENCODING_OMITTED)
		return 0;

	if (format == FORMAT_LEB128) {
		do {
			byte = read_byte(cursor);
			value |= (byte & 0x7f) << bits;
			bits += 7;
		} while (byte & 0x80 && bits < 64);
	} else {
		for (; bits < 8 * size && bits < 64; bits += 8)
			value |= (__u64)read_byte(cursor) << bits;
	}
	if (encoding & ENCODING_SIGNED && bits < 64)
		value = (__s64)(value << (64 - bits)) >> (64 - bits);

	return value && (encoding & ENCODING_BASE) == BASE_PC ? value + start : value;
}

/* What a common entry says about the entries of its functions. */
struct encodings {
	int address, exception_table;
};

static bool read_common_entry(struct cursor cursor, struct encodings *encodings)
{
	char letters[8] = "";
	int version;

	*encodings = (struct encodings){ FORMAT_POINTER, ENCODING_OMITTED };
	cursor.address += 2 * sizeof(__u32);
	version = read_byte(&cursor);
	for (size_t i = 0; i < sizeof(letters) - 1 && (!i || letters[i - 1]); i++)
		letters[i] = read_byte(&cursor);
	if (letters[0] != 'z')
		return !letters[0];

	/* Two alignments, the register of the return address, and the length of the rest. */
	read_value(&cursor, FORMAT_LEB128);
	read_value(&cursor, FORMAT_LEB128);
	if (version == 1)
		read_byte(&cursor);
	else
		read_value(&cursor, FORMAT_LEB128);
	read_value(&cursor, FORMAT_LEB128);

	for (const char *letter = letters + 1; *letter; letter++) {
		if (*letter == 'R')
			encodings->address = read_byte(&cursor);
		else if (*letter == 'L')
			encodings->exception_table = read_byte(&cursor);
		else if (*letter == 'P')
			read_value(&cursor, read_byte(&cursor));
	}
	return !cursor.failed;
}

static void read_entry(struct probe_image *image, struct cursor cursor)
{
	struct cursor common = cursor;
	__u32 distance = read_value(&cursor, FORMAT_4_BYTES);
	struct probe_range range = {};
	struct encodings encodings;

	common.address -= distance;
	if (!distance || !read_common_entry(common, &encodings))
		return;

	range.start = read_value(&cursor, encodings.address);
	range.end = range.start + read_value(&cursor, encodings.address & ENCODING_FORMAT);
	if (encodings.exception_table != ENCODING_OMITTED && read_value(&cursor, FORMAT_LEB128))
		range.exception_table = read_value(&cursor, encodings.exception_table);
	if (!cursor.failed && range.start < range.end && probe_image__is_code(image, range.start))
		*probe_append(&image->ranges) = range;
}

void probe_read_frames(struct probe_image *image)
{
	struct cursor cursor = { .image = image };
	GElf_Shdr header;
	__u32 length;

	if (!probe_section(image->elf, ".eh_frame", &header))
		return;

	cursor.address = header.sh_addr;
	while (cursor.address < header.sh_addr + header.sh_size &&
	       (length = read_value(&cursor, FORMAT_4_BYTES))) {
		read_entry(image, cursor);
		cursor.address += length;
	}
}

void probe_for_landing_pads(const struct probe_image *image, const struct probe_range *range,
			    void (*found)(void *context, __u64 address), void *context)
{
	struct cursor cursor = { .image = image, .address = range->exception_table };
	__u64 base, end, pad;
	int encoding;

	if (!range->exception_table)
		return;

	base = read_value(&cursor, read_byte(&cursor)) ?: range->start;
	if (read_byte(&cursor) != ENCODING_OMITTED)
		read_value(&cursor, FORMAT_LEB128);
	encoding = read_byte(&cursor);
	end = read_value(&cursor, FORMAT_LEB128);
	end += cursor.address;

	/* For each stretch of calls: its start, its length, its pad and its action. */
	while (cursor.address < end && !cursor.failed) {
		read_value(&cursor, encoding);
		read_value(&cursor, encoding);
		pad = read_value(&cursor, encoding);
		read_value(&cursor, FORMAT_LEB128);
		if (pad && !cursor.failed)
			found(context, base + pad);
	}
}
