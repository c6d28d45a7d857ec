/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRESS_H
#define STRESS_H

#define MAX_CPUS	8
#define SLOTS		16

enum site { FENTRY, FEXIT, KPROBE, KRETPROBE, SLEEPABLE, SWITCH, IRQ, NMI, NR_SITES };

/* Each is written by one program on one CPU, which cannot run twice at once. */
struct tally {
	struct bpf_perf_event_value last;
	__u64 reads, snapshots, gates;
};

struct faults {
	__u64 count_fell, time_fell, odd_read, odd_snapshot, odd_gate;
};

#endif /* STRESS_H */
