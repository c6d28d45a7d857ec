// SPDX-License-Identifier: GPL-2.0
/*
 * Which symbols a name means.  See plan.h.
 *
 * A name that leaves something out means every choice of it: all versions, all of the
 * compiler's copies, all overloads and all instances of a template.  A pattern is tried as a
 * name before it is tried as a glob, since names such as main.(*T).Get have glob characters.
 */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "plan.h"

#define ANONYMOUS	"(anonymous namespace)::"
#define RUST_HASH	"::h0123456789abcdef"

/* How much of a demangled name to keep. */
enum detail { WITH_QUALIFIERS, WITH_PARAMETERS, WITH_TEMPLATES, BARE };

static void cut_out(char *text, const char *opening, char last)
{
	for (char *from, *to; (from = strstr(text, opening));) {
		to = last ? strchr(from, last) : from + strlen(opening) - 1;
		if (!to)
			return;
		memmove(from, to + 1, strlen(to));
	}
}

/* Where the parameters start, or the end. */
static const char *find_parameters(const char *text)
{
	const char *last = strrchr(text, ')');
	int depth = 0;

	for (const char *at = last; at && !strstr(last, "::") && at >= text; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at;
	}
	return text + strlen(text);
}

static bool is_operator(const char *text, const char *at)
{
	return !strncmp(at, "operator", 8) && (at == text || strchr(" :", at[-1])) &&
	       !isalnum(at[8]) && at[8] != '_';
}

static char *shorten(const char *demangled, enum detail detail)
{
	const char *parameters = find_parameters(demangled), *at;
	char *text = probe_format("%s", demangled), *to = text;
	int depth = 0;

	for (at = demangled; at < parameters && (depth || !is_operator(demangled, at)); at++) {
		depth += *at == '<' || *at == '(';
		if (!depth && *at == ' ')	/* that was the type of the result */
			to = text;
		else if (!depth || detail != BARE)
			*to++ = *at;
		depth -= *at == '>' || *at == ')';
	}

	memcpy(to, at, strlen(at) + 1);
	if (detail >= WITH_TEMPLATES)
		to[parameters - at] = '\0';
	else if (detail == WITH_PARAMETERS && *parameters)
		strrchr(text, ')')[1] = '\0';
	return text;
}

/* NULL unless it is a name of C++ or Rust.  The caller frees it. */
static char *demangle_symbol(const struct probe_symbol *symbol, char *(*demangle)(const char *))
{
	char *mangled, *text, *hash;

	if (strncmp(symbol->name, "_Z", 2) && strncmp(symbol->name, "_R", 2))
		return NULL;

	mangled = probe_format("%.*s", (int)symbol->length, symbol->name);
	text = demangle(mangled);
	free(mangled);
	if (!text)
		return NULL;

	cut_out(text, "[abi:", ']');
	cut_out(text, ANONYMOUS, 0);
	hash = strlen(text) > strlen(RUST_HASH) ? text + strlen(text) - strlen(RUST_HASH) : text;
	if (!strncmp(hash, "::h", 3) && !hash[3 + strspn(hash + 3, RUST_HASH + 3)])
		*hash = '\0';
	return text;
}

char *probe_plain_name(const struct probe_symbol *symbol, char *(*demangle)(const char *symbol))
{
	char *demangled = demangle_symbol(symbol, demangle), *name;

	if (!demangled)
		return probe_format("%.*s", (int)symbol->length, symbol->name);

	name = shorten(demangled, BARE);
	free(demangled);
	return name;
}

static bool same_but_for_spaces(const char *a, const char *b)
{
	do {
		a += strspn(a, " ");
		b += strspn(b, " ");
	} while (*a && *a == *b && a++ && b++);
	return *a == *b;
}

static bool has_demangled_name(const struct probe_search *search,
			       const struct probe_symbol *symbol, const char *name)
{
	char *demangled = symbol->copy == PROBE_COLD ? NULL :
						       demangle_symbol(symbol, search->demangle);
	bool found = demangled && same_but_for_spaces(demangled, name);

	for (int detail = WITH_QUALIFIERS; demangled && !found && detail <= BARE; detail++) {
		char *text = shorten(demangled, detail);

		found = same_but_for_spaces(text, name);
		free(text);
	}
	free(demangled);
	return found;
}

/* Go's linker adds the types of a generic function, and escapes the last dot of a package. */
static bool has_go_name(const struct probe_symbol *symbol, const char *name)
{
	const char *at = symbol->name, *end = at + symbol->length;
	int depth = 0;

	for (; at < end; at++) {
		if (*at == '[' && !depth && !strncmp(name, "[...]", 5))
			name += 5;
		depth += *at == '[';
		if (!depth && !strncmp(at, "%2e", 3) && *name == '.')
			at += 2;
		else if (!depth && *at != *name)
			return false;
		name += !depth;
		depth -= depth && *at == ']';
	}
	return !*name;
}

static bool has_name(const struct probe_image *image, const struct probe_symbol *symbol,
		     const char *name)
{
	if (!strcmp(symbol->name, name))
		return true;
	if (image->go)
		return has_go_name(symbol, name);
	return symbol->copy != PROBE_COLD && !strncmp(symbol->name, name, symbol->length) &&
	       !name[symbol->length];
}

/* Returns whether any symbol has the name. */
static bool search_name(struct probe_search *search, const struct probe_image *image,
			bool demangled)
{
	char *name = probe_format("%s", search->pattern), *version = strchr(name, '@');
	bool any = false;

	if (version && !image->go) {
		*version++ = '\0';
		version += *version == '@';
	} else {
		version = NULL;
	}
	cut_out(name, "[abi:", ']');
	cut_out(name, ANONYMOUS, 0);

	for (size_t i = 0; i < image->symbols.count; i++) {
		const struct probe_symbol *symbol = &image->symbols.at[i];

		if (version && strcmp(version, symbol->version ?: ""))
			continue;
		if (demangled ? has_demangled_name(search, symbol, name) :
				has_name(image, symbol, name)) {
			search->found(search, symbol, search->pattern, false);
			any = true;
		}
	}
	free(name);
	return any;
}

struct match {
	const struct probe_symbol *symbol;
	char *name;
	bool internal;		/* its code has a better name among the matches */
};

/* The first of a symbol's spellings that the glob matches, or NULL. */
static char *match_glob(const struct probe_search *search, const struct probe_symbol *symbol)
{
	for (int spelling = 0; spelling < 4 && symbol->copy != PROBE_COLD; spelling++) {
		char *name;

		if (spelling == 0)
			name = probe_format("%.*s", (int)symbol->length, symbol->name);
		else if (spelling == 1 && symbol->name[symbol->length])
			name = probe_format("%s", symbol->name);
		else if (spelling == 2 && symbol->version && strchr(search->pattern, '@'))
			name = probe_format("%s@%s", symbol->name, symbol->version);
		else if (spelling == 3 && symbol->name[0] == '_')
			name = probe_plain_name(symbol, search->demangle);
		else
			continue;

		if (!fnmatch(search->pattern, name, 0))
			return name;
		free(name);
	}
	return NULL;
}

static int rank(const struct probe_symbol *symbol)
{
	return 2 * symbol->global + (symbol->name[0] != '_');
}

static int by_name(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	return strcmp(a->name, b->name) ?: a->internal - b->internal;
}

/* A C library gives most functions several names for its own use, such as __GI_open. */
static void search_glob(struct probe_search *search, const struct probe_image *image)
{
	DECLARE_PROBE_ARRAY(struct match, matches) = {};
	bool wanted = false;

	for (size_t i = 0; i < image->symbols.count; i++) {
		struct match match = { .symbol = &image->symbols.at[i] };

		match.name = match_glob(search, match.symbol);
		if (!match.name)
			continue;

		for (size_t j = matches.count;
		     j-- && matches.at[j].symbol->address == match.symbol->address;) {
			matches.at[j].internal |= rank(matches.at[j].symbol) < rank(match.symbol);
			match.internal |= rank(match.symbol) < rank(matches.at[j].symbol);
		}
		*probe_append(&matches) = match;
	}

	probe_sort(&matches, by_name);
	for (size_t i = 0; i < matches.count; i++) {
		if (!i || strcmp(matches.at[i].name, matches.at[i - 1].name))
			wanted = !matches.at[i].internal;
		if (wanted)
			search->found(search, matches.at[i].symbol, matches.at[i].name, true);
	}
	for (size_t i = 0; i < matches.count; i++)
		free(matches.at[i].name);
	free(matches.at);
}

void probe_search(struct probe_search *search, const struct probe_image *image)
{
	if (!search_name(search, image, false) && !search_name(search, image, true) &&
	    probe_is_glob(search->pattern))
		search_glob(search, image);
}
