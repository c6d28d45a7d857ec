/* SPDX-License-Identifier: GPL-2.0 */
/* The names of probes, as users write them for perf record --gate and for bpfpmu. */
#ifndef __PROBE_SPEC_H
#define __PROBE_SPEC_H

#include <stdbool.h>
#include <stddef.h>

enum probe_type {
	PROBE_KERNEL,		/* FUNCTION */
	PROBE_USER,		/* PATH:SYMBOL, where PATH has a slash */
	PROBE_TRACEPOINT,	/* SYSTEM:TRACEPOINT */
};

struct probe_spec {
	enum probe_type type;
	const char *place;	/* the path, or the tracepoint's system */
	const char *name;
	bool at_return;		/* a function had the suffix %return */
};

/* Returns false if @text has none of the three forms. */
bool probe_spec__parse(struct probe_spec *spec, const char *text);

bool probe_is_glob(const char *name);

/* What the compiler made a symbol for, going by its suffixes. */
enum probe_copy {
	PROBE_ORIGINAL,
	PROBE_COPY,	/* f.isra.0, f.constprop.0: some callers call this in place of f */
	PROBE_PART,	/* f.part.0: the rest of f, after a start that may be inlined */
	PROBE_COLD,	/* f.cold: blocks that f jumps to, so never called */
};

/* Sets @length to that of the name in the source. */
enum probe_copy probe_copy_of(const char *symbol, size_t *length);

#endif /* __PROBE_SPEC_H */
