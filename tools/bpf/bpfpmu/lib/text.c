// SPDX-License-Identifier: GPL-2.0
/* Numbers and names as text.  See text.h. */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/text.h"

bool parse_number(const char *text, __u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

int printable(const char *text)
{
	static const unsigned int least[] = { 0, 0, 0xa0, 0x800, 0x10000 };
	const unsigned char *bytes = (const void *)text;
	int length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	unsigned int code = bytes[0] & (0x7f >> length);

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return bytes[0] >= ' ' && bytes[0] <= '~';

	for (int i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}

	/* Surrogates are no characters, and the others break or reorder a line. */
	if ((code >= 0xd800 && code <= 0xdfff) || (code >= 0x2028 && code <= 0x202e) ||
	    (code >= 0x2066 && code <= 0x2069))
		return 0;

	return code >= least[length] && code <= 0x10ffff ? length : 0;
}

char *for_terminal(const char *text)
{
	char *copy = xalloc(strlen(text) + 1, sizeof("\\xff")), *end = copy;

	while (*text) {
		int length = printable(text);

		if (length)
			end = mempcpy(end, text, length);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
		text += length ?: 1;
	}
	return copy;
}
