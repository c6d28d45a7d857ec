/* SPDX-License-Identifier: GPL-2.0 */
/* The probes of bpf/interrupts.bpf.h, which keep interrupts out of calls. */
#ifndef BPFPMU_LIB_INTERRUPTS_H
#define BPFPMU_LIB_INTERRUPTS_H

#include <bpf/libbpf.h>

#include "lib/error.h"

/* Does the kernel's function @name have one of those probes, or run just outside them? */
bool is_interrupt_entry(const char *name);

/* Before the load. */
__checked struct error *choose_interrupt_programs(struct bpf_object *object);

__checked struct error *attach_interrupt_programs(struct bpf_object *object);

#endif /* BPFPMU_LIB_INTERRUPTS_H */
