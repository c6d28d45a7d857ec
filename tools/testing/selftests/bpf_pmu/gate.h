/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BPF_PMU_GATE_H
#define BPF_PMU_GATE_H

#define SLOTS	64

enum gate_call {
	ENABLE,
	DISABLE,
	RESET,
	ENABLE_IN_PLAIN_MAP,
	ENABLE_IN_ARRAY,
	READ,
};

/* The samples that have got past an event's gate. */
struct tally {
	__u64 inside;		/* in spin_inside() */
	__u64 outside;		/* in spin_outside() */
	__u64 elsewhere;
	__u64 in_region;	/* wherever they were, while a region was marked */
};

#endif /* BPF_PMU_GATE_H */
