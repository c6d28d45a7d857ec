// SPDX-License-Identifier: GPL-2.0
/* The names of errors.  See errnos.h. */
#include <string.h>

#include "cli/messages.h"
#include "lib/near.h"
#include "lib/text.h"
#include "why/errnos.h"
#include "why/why.h"

#define FIRST_INTERNAL	512

const char *errno_name(int error)
{
	static const char * const internal[] = {
		"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
		"ERESTART_RESTARTBLOCK", "EPROBE_DEFER", "EOPENSTALE", "ENOPARAM", NULL,
		"EBADHANDLE", "ENOTSYNC", "EBADCOOKIE", "ENOTSUPP", "ETOOSMALL", "ESERVERFAULT",
		"EBADTYPE", "EJUKEBOX", "EIOCBQUEUED", "ERECALLCONFLICT", "ENOGRACE",
	};

	if (error >= FIRST_INTERNAL && error < FIRST_INTERNAL + (int)ARRAY_SIZE(internal))
		return internal[error - FIRST_INTERNAL];
	return strerrorname_np(error);
}

int parse_errno(const char *text)
{
	const char *name = text + (*text == '-');
	struct near_matches near = { .word = name };
	__u64 number;

	if (parse_number(name, &number) && number && number <= MAX_ERRNO)
		return number;
	if (!strcasecmp(name, "EWOULDBLOCK"))
		name = "EAGAIN";
	if (!strcasecmp(name, "ENOTSUP"))
		name = "EOPNOTSUPP";

	for (int error = 1; error <= MAX_ERRNO; error++) {
		if (!errno_name(error))
			continue;
		if (!strcasecmp(name, errno_name(error)))
			return error;
		near_consider(&near, errno_name(error));
	}
	die_usage("there is no errno '%s'%s\nGive a name such as EINVAL, or its number.", text,
		  near_list(&near));
}
