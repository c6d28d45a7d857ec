// SPDX-License-Identifier: GPL-2.0
/* An event's terms.  See terms.h. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/near.h"
#include "lib/terms.h"
#include "lib/text.h"

/* These are about samples and reports, and change no count in perf stat either. */
static const char * const idle_terms[] = {
	"period", "freq", "branch_type", "time", "call-graph", "stack-size", "max-stack", "nr",
	"inherit", "no-inherit", "overwrite", "no-overwrite", "aux-output", "aux-action",
	"aux-sample-size", "metric-id", "ratio-to-prev", "percore",
};

struct parser {
	struct terms *terms;
	const struct pmu *pmu;
	/* perf sets config= first, wherever it stands, and adds the bits of all other terms. */
	struct perf_event_attr bits;
	int nr_settings;
	const char *alias, *parameter;
};

struct terms plain_terms(__u32 type, __u64 config)
{
	return (struct terms){
		.attr = { .size = sizeof(struct perf_event_attr), .type = type, .config = config },
		.scale = 1, .unit = "",
	};
}

struct terms generic_terms(const struct generic_event *generic, const struct pmu *pmu)
{
	struct terms terms = plain_terms(generic->type, generic->config);
	int nr_core_pmus;

	terms.generic = generic;
	core_pmus(&nr_core_pmus);
	if (pmu && pmu->core && nr_core_pmus > 1)
		terms.attr.config |= (__u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	if (generic->type == PERF_TYPE_SOFTWARE && (generic->config == PERF_COUNT_SW_CPU_CLOCK ||
						    generic->config == PERF_COUNT_SW_TASK_CLOCK)) {
		terms.scale = 1.0 / 1000000;
		terms.unit = "msec";
	}
	return terms;
}

bool parse_raw_code(const char *text, __u64 *code)
{
	return *text == 'r' && parse_number(strncmp(text, "r0x", 3) ?
					    format_string("0x%s", text + 1) : text + 1, code);
}

static __u64 *config_field(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	if (!strcmp(name, "config2"))
		return &attr->config2;
#ifdef PERF_ATTR_SIZE_VER9
	if (!strcmp(name, "config4"))
		return &attr->config4;
#endif
	return strcmp(name, "config3") ? NULL : &attr->config3;
}

/* Spread @value over the bits that @format names, as "config:0-7,32-35" does. */
static struct error *apply_format(struct perf_event_attr *attr, const char *term, char *format,
				  __u64 value, bool bare)
{
	__u64 *field = config_field(attr, strsep(&format, ":")), rest = value;
	int width = 0;

	while (format) {
		unsigned int low, high;
		int ends = sscanf(strsep(&format, ","), "%u-%u", &low, &high);

		if (ends == 1)
			high = low;
		if (!field || ends < 1 || high > 63)
			return failure("cannot make sense of the format of the term '%s' in sysfs",
				       term);

		for (unsigned int bit = low; bit <= high; bit++, width++, rest >>= 1)
			*field |= (rest & 1) << bit;
	}
	if (bare && width > 1)
		return usage_error("the term '%s' needs a value", term);
	return rest ? usage_error("%#llx is too large for the term '%s'", value, term) : NULL;
}

static void consider(void *near, const char *name)
{
	near_consider(near, name);
}

static struct error *no_such_term(const struct pmu *pmu, const char *term)
{
	struct near_matches near = { .word = term };

	near_consider(&near, "name");
	if (!pmu)
		return usage_error("there is no term '%s' for that kind of event%s", term,
				   near_list(&near));

	pmu_list_terms(pmu, consider, &near);
	pmu_list_aliases(pmu, consider, &near);
	if (pmu->core)
		list_generic(consider, &near);
	return usage_error("the PMU %s has no term or event '%s'%s\nSee %s.", pmu->name, term,
			   near_list(&near), pmu->path);
}

/* A term that sets bits.  @text is NULL if it has no value. */
static struct error *apply_setting(struct parser *parser, const char *term, const char *text)
{
	char *format = parser->pmu ? pmu_format(parser->pmu, term) : NULL;
	__u64 value = 1, *field = config_field(&parser->terms->attr, term);

	if (!field && !format)
		return no_such_term(parser->pmu, term);
	if (text && !parse_number(text, &value))
		return usage_error("the term '%s' takes a number, not '%s'", term, text);
	if (!field)
		return apply_format(&parser->bits, term, format, value, !text);

	*field = value;
	return NULL;
}

static bool is_idle(const char *term)
{
	for (size_t i = 0; i < ARRAY_SIZE(idle_terms); i++) {
		if (!strcmp(term, idle_terms[i]))
			return true;
	}
	return false;
}

static struct error *apply_alias(struct parser *parser, const struct alias *alias)
{
	char *rest = format_string("%s", alias->terms);
	struct error *err = NULL;

	parser->terms->scale = alias->scale;
	parser->terms->unit = alias->unit;
	while (rest && !err) {
		char *value = strsep(&rest, ",");
		const char *term = strsep(&value, "=");

		if (value && !strcmp(value, "?"))
			parser->parameter = term;
		else if (!is_idle(term))
			err = apply_setting(parser, term, value);
	}
	return err;
}

static bool pmu_has_generic(const struct pmu *pmu, const struct generic_event *generic)
{
	return generic->type == PERF_TYPE_SOFTWARE ? pmu->type == PERF_TYPE_SOFTWARE : pmu->core;
}

/* A term that names an event.  The PMU's own name comes first, so "read" is no raw code. */
static struct error *apply_event(struct parser *parser, const char *name)
{
	const struct generic_event *generic = find_generic(name);
	struct terms *terms = parser->terms, plain;
	struct alias alias;
	bool has_alias = pmu_find_alias(parser->pmu, name, &alias);

	if (generic && !pmu_has_generic(parser->pmu, generic))
		generic = NULL;
	if (!has_alias && !generic)
		return parse_raw_code(name, &terms->attr.config) ? NULL :
		       no_such_term(parser->pmu, name);
	if (parser->alias)
		return usage_error("'%s' and '%s' are two events\nGive each its own slashes.",
				   parser->alias, name);

	parser->alias = name;
	terms->generic = generic;
	if (has_alias)
		return apply_alias(parser, &alias);

	plain = generic_terms(generic, parser->pmu);
	terms->attr.type = plain.attr.type;
	terms->attr.config = plain.attr.config;
	terms->scale = plain.scale;
	terms->unit = plain.unit;
	return NULL;
}

/* A CPU, a range of them, or the name of a PMU for its CPUs. */
static struct error *add_cpus(struct terms *terms, const char *text)
{
	char *last = format_string("%s", text), *first = strsep(&last, "-");
	const char *list = NULL;
	__u64 low, high;
	int count;
	const struct pmu *pmus = core_pmus(&count);

	if (parse_number(first, &low) && parse_number(last ?: first, &high) && low <= high &&
	    high < (__u64)possible_cpus())
		list = format_string("%llu-%llu", low, high);
	for (int i = 0; i < count; i++) {
		if (!strcmp(text, pmus[i].name))
			list = pmus[i].cpus ? format_cpus(pmus[i].cpus) :
					      format_string("0-%d", possible_cpus() - 1);
	}
	if (!list)
		return usage_error("the term 'cpu' takes a CPU up to %d, %s, not '%s'",
				   possible_cpus() - 1, "a range or a PMU of the cores", text);

	if (terms->cpus)
		list = format_string("%s,%s", format_cpus(terms->cpus), list);
	terms->cpus = perf_cpu_map__new(list);
	return NULL;
}

static struct error *apply_term(struct parser *parser, const char *term, char *value)
{
	__u64 number;

	if (!*term)
		return usage_error("there is an empty term between an event's slashes");
	if (is_idle(term))
		return NULL;
	if (!strcmp(term, "cpu"))
		return add_cpus(parser->terms, value ?: "");
	if (!strcmp(term, "name")) {
		parser->terms->name = value;
		return value && *value ? NULL : usage_error("the term 'name' needs a value");
	}

	if (parser->pmu && !value && !pmu_format(parser->pmu, term) &&
	    !config_field(&parser->bits, term))
		return apply_event(parser, term);
	if (parser->pmu && value && !strcmp(term, "event") && !parse_number(value, &number))
		return apply_event(parser, value);

	parser->nr_settings++;
	return apply_setting(parser, term, value);
}

/*
 * Cut off the next term, and drop its quotes and the spaces around its name and its value.
 * Those inside either stay, or "event=1 2" would count the event 12.
 */
static char *next_term(char **rest)
{
	char *term = *rest, *from, *to = term;
	bool quoted = false;

	for (from = term; *from && (quoted || *from != ','); from++) {
		bool at_edge = to == term || to[-1] == '=' || strchr(",=", from[strspn(from, " ")]);

		if (*from == '\'')
			quoted = !quoted;
		else if (quoted || *from != ' ' || !at_edge)
			*to++ = *from;
	}
	*rest = *from ? from + 1 : NULL;
	*to = '\0';
	return term;
}

struct error *apply_terms(struct terms *terms, const struct pmu *pmu, const char *text)
{
	struct parser parser = { .terms = terms, .pmu = pmu };
	char *rest = text && *text ? format_string("%s", text) : NULL;
	struct error *err = NULL;

	while (rest && !err) {
		char *value = next_term(&rest);
		const char *term = strsep(&value, "=");

		err = apply_term(&parser, term, value);
	}
	if (err)
		return err;
	if (parser.parameter && !strstr(text, format_string("%s=", parser.parameter)))
		return usage_error("the event '%s' needs the term %s=", parser.alias,
				   parser.parameter);
	/* perf would add them to the generic event's number, and count another event. */
	if (parser.bits.config && pmu && terms->attr.type != pmu->type)
		return usage_error("'%s' is a generic event on this PMU, and takes no terms of %s",
				   parser.alias, "its own\nGive its code, as in event=0x3c.");

	for (int i = 0; i <= 4; i++) {
		const char *name = i ? format_string("config%d", i) : "config";

		if (config_field(&parser.bits, name))
			*config_field(&terms->attr, name) |= *config_field(&parser.bits, name);
	}
	if (parser.nr_settings)
		terms->generic = NULL;
	return NULL;
}
