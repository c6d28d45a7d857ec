// SPDX-License-Identifier: GPL-2.0
/* Branch snapshots: the hold and the software filter.  See snapshot.h. */
#include <linux/perf_event.h>

#include "perf_event.h"
#include "snapshot.h"

DEFINE_PER_CPU(unsigned int, x86_lbr_hold);

/**
 * x86_snapshot_keep() - put one record through the software branch filter
 * @br_sel:	the X86_BR_* bits that the recording event asked for
 * @entry:	the record; gets its type if @br_sel asks for that
 * @type:	the X86_BR_* type of the branch, with its target's privilege
 *
 * The hardware's filter is coarser than perf's.  A snapshot must hold just
 * what a sample would.
 *
 * Context: Any.
 * Return: Whether the caller may see the record.
 */
bool x86_snapshot_keep(int br_sel, struct perf_branch_entry *entry, int type)
{
	if (type == X86_BR_NONE)
		return false;

	/* A return to user space would give away a kernel address. */
	if (kernel_ip(entry->from) && !(br_sel & X86_BR_KERNEL))
		return false;

	if (br_sel & X86_BR_ANYTX)
		type |= entry->in_tx ? X86_BR_IN_TX : X86_BR_NO_TX;
	if (type & ~br_sel)
		return false;

	if (br_sel & X86_BR_TYPE_SAVE)
		entry->type = common_branch_type(type);

	return true;
}
