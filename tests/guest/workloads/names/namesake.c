// SPDX-License-Identifier: GPL-2.0
/* Static functions whose names copies.c has too. */
#include <linux/compiler.h>

#include "names.h"

static __attribute__((__noipa__)) void names_twin(void)
{
	barrier();
}

static notrace __attribute__((__noipa__)) void names_shy_twin(void)
{
	barrier();
}

void call_namesakes(void)
{
	names_twin();
	names_shy_twin();
}
