// SPDX-License-Identifier: GPL-2.0
/* The running kernel's code.  See code.h. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "why/code.h"

#define LANDING_PAD	4
#define MAX_LENGTH	15

struct page {
	__u64 address;
	bool readable, stale;
	__u8 bytes[CODE_PAGE];
	struct instruction *decoded[CODE_PAGE];
};

static const __u8 *(*read_page)(__u64 address);
static void *pages;

void set_code_reader(const __u8 *(*reader)(__u64 address))
{
	read_page = reader;
}

static struct page *page_at(__u64 address)
{
	static struct page *page;
	struct page **found;
	const __u8 *bytes;

	address -= address % CODE_PAGE;
	if (!page || page->address != address) {
		found = tfind(&address, &pages, compare_u64);
		page = found ? *found : xalloc(1, sizeof(*page));
		page->address = address;
		page->stale |= !found;
		if (!found)
			allocated(tsearch(page, &pages, compare_u64));
	}

	if (page->stale) {
		bytes = read_page(address);
		page->readable = bytes;
		page->stale = false;
		if (bytes)
			memcpy(page->bytes, bytes, CODE_PAGE);
	}
	return page;
}

const struct instruction *instruction_at(__u64 address)
{
	struct page *page = page_at(address), *next;
	size_t offset = address % CODE_PAGE, size = CODE_PAGE - offset;
	struct instruction insn;
	__u8 bytes[2 * MAX_LENGTH];

	if (page->decoded[offset] || !page->readable)
		return page->decoded[offset];

	size = size < MAX_LENGTH ? size : MAX_LENGTH;
	memcpy(bytes, page->bytes + offset, size);
	next = size < MAX_LENGTH ? page_at(address + size) : NULL;
	if (next && next->readable) {
		memcpy(bytes + size, next->bytes, MAX_LENGTH);
		size += MAX_LENGTH;
	}
	if (!decode_instruction(bytes, size, address, &insn))
		return NULL;

	if (insn.op == OP_JUMP && is_return_thunk(insn.destination))
		insn.op = OP_RETURN;
	page->decoded[offset] = memcpy(xalloc(1, sizeof(insn)), &insn, sizeof(insn));
	return page->decoded[offset];
}

static void forget_page(const void *node, VISIT visit, int depth __maybe_unused)
{
	struct page *page = *(struct page **)node;
	const struct ksym *sym = ksym_at(page->address + CODE_PAGE - 1);

	if ((visit != leaf && visit != postorder) || (sym && !sym->module))
		return;

	for (int i = 0; i < CODE_PAGE; i++)
		free(page->decoded[i]);
	memset(page->decoded, 0, sizeof(page->decoded));
	page->stale = true;
}

void forget_module_code(void)
{
	twalk(pages, forget_page);
}

bool is_in(__u64 address, const struct ksym *function)
{
	const struct ksym *sym = ksym_at(address);
	size_t length;

	if (!sym || sym->start == function->start)
		return sym;

	length = strlen(function->name);
	return !strncmp(sym->name, function->name, length) &&
	       !strncmp(sym->name + length, ".cold", 5);
}

/* The name that kallsyms gives first can be an alias, with a prefix. */
bool is_return_thunk(__u64 address)
{
	const struct ksym *sym = ksym_at(address);

	return sym && (strstr(sym->name, "_return_thunk") || strstr(sym->name, "_safe_ret"));
}

bool is_thunk(__u64 address)
{
	const struct ksym *sym = ksym_at(address);

	return sym && (strstr(sym->name, "__x86_indirect_") || is_return_thunk(address));
}

const struct ksym *function_entered_at(__u64 address)
{
	const struct ksym *sym = ksym_at(address);

	return sym && address - sym->start <= LANDING_PAD && !is_thunk(address) &&
	       !ksym_is_generated(sym) ? sym : NULL;
}

static bool is_filler(const struct instruction *insn)
{
	return insn->op == OP_TRAP ||
	       (insn->op == OP_ADD && insn->length == 2 && insn->target.type == MEMORY);
}

/* kallsyms has no sizes.  After a module's last function come only zeros or traps. */
__u64 end_of_function(const struct ksym *function)
{
	const struct instruction *insn;
	__u64 at = function->start;

	for (int fillers = 0; fillers < MAX_LENGTH && is_in(at, function); at += insn->length) {
		insn = instruction_at(at);
		if (!insn)
			break;
		fillers = is_filler(insn) ? fillers + 1 : 0;
	}
	return at;
}

const struct ksym *function_holding(__u64 address)
{
	const struct ksym *sym = ksym_at(address);

	if (sym && sym->module && (ksym_is_generated(sym) || address >= end_of_function(sym)))
		return NULL;
	return sym;
}
