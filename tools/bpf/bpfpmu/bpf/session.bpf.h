/* SPDX-License-Identifier: GPL-2.0 */
/* Programs of the kind kprobe.session, which run at both ends of a call. */
#ifndef BPFPMU_BPF_SESSION_BPF_H
#define BPFPMU_BPF_SESSION_BPF_H

#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

/* Later kernels have given it an argument. */
bool bpf_session_is_return___bare(void)
	__ksym __weak;
bool bpf_session_is_return___ctx(void *ctx)
	__ksym __weak;

/*
 * Read a register that both ends need before asking.  With a read in each branch, clang may
 * compute its address just once, and the verifier refuses such a pointer into the context.
 */
static __always_inline bool is_return(void *ctx)
{
	return bpf_ksym_exists(bpf_session_is_return___bare) ? bpf_session_is_return___bare() :
							       bpf_session_is_return___ctx(ctx);
}

#endif /* BPFPMU_BPF_SESSION_BPF_H */
