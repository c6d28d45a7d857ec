// SPDX-License-Identifier: GPL-2.0
/* Suggestions for a misspelt name.  See near.h. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "lib/near.h"

#define MAX_WORD	128

/* Insertions, deletions, changes, and swaps of neighbours; case is ignored. */
static int edit_distance(const char *a, int a_len, const char *b, int b_len)
{
	int rows[3][MAX_WORD + 1];

	for (int i = 0; i <= a_len; i++) {
		int *row = rows[i % 3], *above = rows[(i + 2) % 3], *higher = rows[(i + 1) % 3];

		for (int j = 0; j <= b_len; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
				     above[j - 1] + ((a[i - 1] | 0x20) != (b[j - 1] | 0x20)));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], higher[j - 2] + 1);
		}
	}
	return rows[a_len % 3][b_len];
}

void near_consider(struct near_matches *near, const char *name)
{
	int word_len = strlen(near->word), name_len = strlen(name);
	int limit = word_len < 5 ? 1 : 2, distance = limit + 1, i;
	const char *inside = strstr(name, near->word);

	/* A compiler's copy, such as f.isra.0, or a prefixed one, such as __x64_sys_f. */
	if (inside == name && name[word_len] == '.')
		distance = 0;
	else if (inside && inside > name && inside[-1] == '_' && !inside[word_len])
		distance = limit;
	else if (abs(word_len - name_len) <= limit && MAX(word_len, name_len) <= MAX_WORD)
		distance = edit_distance(near->word, word_len, name, name_len);
	if (distance > limit)
		return;

	for (i = 0; i < NEAR_MATCHES && near->names[i] && near->distances[i] <= distance; i++) {
		if (!strcmp(near->names[i], name))
			return;
	}
	if (i == NEAR_MATCHES)
		return;

	for (int j = NEAR_MATCHES - 1; j > i; j--) {
		near->names[j] = near->names[j - 1];
		near->distances[j] = near->distances[j - 1];
	}
	near->names[i] = format_string("%s", name);
	near->distances[i] = distance;
}

const char *near_list(const struct near_matches *near)
{
	const char *list = "; did you mean ";

	for (int i = 0; i < NEAR_MATCHES && near->names[i]; i++) {
		bool last = i == NEAR_MATCHES - 1 || !near->names[i + 1];

		list = format_string("%s%s%s%s", list, !i ? "" : last ? " or " : ", ",
				     near->names[i], last ? "?" : "");
	}
	return near->names[0] ? list : "";
}
