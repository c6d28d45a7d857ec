/* SPDX-License-Identifier: GPL-2.0 */
/* From what one event is called to what the kernel is to count.  events.c has the syntax. */
#ifndef BPFPMU_LIB_LOOKUP_H
#define BPFPMU_LIB_LOOKUP_H

#include "lib/events.h"

/* Is it the name of an event by itself, and so not of a system of tracepoints? */
bool is_event_name(const char *name);

/*
 * Add to @list the event @name, or each tracepoint of a glob.  @terms is what stood between
 * its slashes, or NULL.  The event gets a name only from the term name=.
 */
__checked struct error *look_up_event(const char *name, const char *terms,
				      struct event_list *list);

/* Each name that is an event by itself on this machine.  One can come more than once. */
void list_event_names(void (*take)(void *context, const char *name), void *context);

#endif /* BPFPMU_LIB_LOOKUP_H */
