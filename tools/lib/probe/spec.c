// SPDX-License-Identifier: GPL-2.0
/* The names of probes.  See spec.h. */
#include <string.h>
#include <sys/stat.h>

#include <linux/kernel.h>

#include "memory.h"
#include "spec.h"

#define RETURN_SUFFIX	"%return"

/*
 * Both halves of PATH:SYMBOL can hold colons and slashes, as C++'s and Go's names do.
 * So the path is the shortest one that is a file, or failing that the shortest.
 */
static char *find_end_of_path(char *text)
{
	char *slash = strchr(text, '/'), *first = slash ? strchr(slash, ':') : NULL;
	struct stat status;

	for (char *colon = first; colon; colon = strchr(colon + 1, ':')) {
		bool is_file;

		*colon = '\0';
		is_file = !stat(text, &status) && !S_ISDIR(status.st_mode);
		*colon = ':';
		if (is_file)
			return colon;
	}
	return first;
}

bool probe_spec__parse(struct probe_spec *spec, const char *text)
{
	char *copy = probe_format("%s", text), *suffix = strrchr(copy, '%'), *colon;

	*spec = (struct probe_spec){ .type = PROBE_KERNEL, .place = "", .name = copy };
	if (suffix && !strcmp(suffix, RETURN_SUFFIX)) {
		spec->at_return = true;
		*suffix = '\0';
	}

	colon = find_end_of_path(copy);
	if (colon) {
		spec->type = PROBE_USER;
	} else {
		colon = strchr(copy, ':');
		if (colon)
			spec->type = PROBE_TRACEPOINT;
		if (colon ? colon == copy || spec->at_return : !!strpbrk(copy, "/%"))
			return false;
	}

	if (colon) {
		*colon = '\0';
		spec->place = copy;
		spec->name = colon + 1;
	}
	return *spec->name;
}

bool probe_is_glob(const char *name)
{
	return strpbrk(name, "*?[");
}

/* Of the @length bytes between two dots.  PROBE_ORIGINAL if no compiler adds those. */
static enum probe_copy kind_of_suffix(const char *suffix, size_t length)
{
	static const struct {
		const char *text;
		enum probe_copy kind;
	} known[] = {
		{ "cold", PROBE_COLD }, { "part", PROBE_PART }, { "isra", PROBE_COPY },
		{ "constprop", PROBE_COPY }, { "lto_priv", PROBE_COPY }, { "llvm", PROBE_COPY },
		{ "localalias", PROBE_COPY }, { "specialized", PROBE_COPY },
		{ "__uniq", PROBE_COPY },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (strlen(known[i].text) == length && !strncmp(suffix, known[i].text, length))
			return known[i].kind;
	}
	return length && strspn(suffix, "0123456789") == length ? PROBE_COPY : PROBE_ORIGINAL;
}

enum probe_copy probe_copy_of(const char *symbol, size_t *length)
{
	enum probe_copy kind = PROBE_ORIGINAL, more;
	const char *dot;

	*length = strlen(symbol);
	while ((dot = memrchr(symbol, '.', *length)) && dot > symbol) {
		more = kind_of_suffix(dot + 1, symbol + *length - dot - 1);
		if (more == PROBE_ORIGINAL)
			break;
		kind = max(kind, more);
		*length = dot - symbol;
	}
	return kind;
}
