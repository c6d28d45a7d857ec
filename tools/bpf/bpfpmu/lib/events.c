// SPDX-License-Identifier: GPL-2.0
/* Events, as perf spells them.  See events.h. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/arch.h"
#include "lib/events.h"
#include "lib/lookup.h"

/* Those from p on are about samples, or perf's own workings, and change no count. */
#define MODIFIERS	"ukhIGHDeWpPSbX"
#define SPACES		" \t\n"

/* An event as it was written: NAME[/TERMS/][:MODIFIERS]. */
struct spelling {
	const char *text, *name, *terms, *modifiers;
};

static bool are_modifiers(const char *text)
{
	return !text[strspn(text, MODIFIERS)];
}

static struct error *check_modifiers(const char *letters, const char *kind, const char *text)
{
	if (are_modifiers(letters))
		return NULL;
	return usage_error("the %s '%s' has the modifier '%c'\n"
			   "The modifiers are u, k, h, I, G, H, D, e and W.", kind, text,
			   letters[strspn(letters, MODIFIERS)]);
}

/* A group's letters add to those of its event, which are in @own. */
static void apply_modifiers(struct perf_event_attr *attr, const char *own, const char *of_group)
{
	const char *all = format_string("%s%s", own, of_group);
	bool guest = strchr(all, 'G'), host = strchr(all, 'H');

	if (strpbrk(all, "ukh")) {
		attr->exclude_user = !strchr(all, 'u');
		attr->exclude_kernel = !strchr(all, 'k');
		attr->exclude_hv = !strchr(all, 'h');
	}
	/* perf leaves guests out, but forgets to with some modifiers. */
	attr->exclude_host = guest && !host;
	attr->exclude_guest = !guest && (host || strpbrk(all, "up") || !*own);
	attr->exclude_idle = !!strchr(all, 'I');
	attr->pinned = !!strchr(all, 'D');
	attr->exclusive = !!strchr(all, 'e');
}

/* The slash that opens an event's terms, which that of mem:ADDRESS/LENGTH does not. */
static const char *find_terms(const char *text, const char *stops)
{
	const char *end = text + strcspn(text, stops);

	if (*end == '/' && !strncmp(text, "mem:", 4) && isdigit((unsigned char)end[1]))
		end += 1 + strcspn(end + 1, stops);
	return end;
}

static char *copy_between(const char *start, const char *end)
{
	start += strspn(start, SPACES);
	while (end > start && strchr(SPACES, end[-1]))
		end--;
	return allocated(strndup(start, end > start ? end - start : 0));
}

/* Is @tail, which followed the last colon, modifiers?  Names have colons too. */
static bool ends_in_modifiers(const char *head, const char *tail)
{
	if (!strcmp(head, "mem"))
		return false;
	if (!strncmp(head, "mem:", 4))
		return strspn(tail, "rwx") == 0;
	/* A short one after a known name is a wrong modifier, and no tracepoint. */
	return strchr(head, ':') || are_modifiers(tail) ||
	       (strlen(tail) < 4 && !strpbrk(tail, "*?[") && is_event_name(head));
}

static const char *cut_modifiers(char *name)
{
	char *colon = strrchr(name, ':');

	if (!colon || !ends_in_modifiers(copy_between(name, colon), colon + 1))
		return "";
	*colon = '\0';
	return colon + 1;
}

/* Read one event, and leave *@rest at the comma or brace after it. */
static struct error *read_spelling(const char **rest, struct spelling *spelling)
{
	const char *start = *rest + strspn(*rest, SPACES), *end = find_terms(start, "/,{}");
	char *name = copy_between(start, end);

	*spelling = (struct spelling){ .name = name };
	if (*end == '/') {
		const char *slash = strchr(end + 1, '/');

		if (!slash)
			return usage_error("the event '%s' lacks its closing slash", start);
		spelling->terms = copy_between(end + 1, slash);
		end = slash + strcspn(slash, ",{}");
		spelling->modifiers = copy_between(slash + 1 + (slash[1] == ':'), end);
	} else {
		spelling->modifiers = cut_modifiers(name);
	}
	spelling->text = copy_between(start, end);
	*rest = end;
	return check_modifiers(spelling->modifiers, "event", spelling->text);
}

static struct error *add_events(struct event_list *list, const struct spelling *spelling,
				const struct group *group, const char *group_modifiers)
{
	int first = list->count;
	struct error *err = look_up_event(spelling->name, spelling->terms, list);

	for (int i = first; i < list->count && !err; i++) {
		struct event *event = &list->events[i];

		if (!event->name && event->tracepoint && strpbrk(spelling->name, "*?["))
			event->name = format_string("%s:%s%s", event->tracepoint->system,
						    event->tracepoint->name,
						    spelling->text + strlen(spelling->name));
		event->name = event->name ?: spelling->text;
		event->group = group;
		for (int j = 0; j < event->nr_variants; j++)
			apply_modifiers(&event->variants[j].attr, spelling->modifiers,
					group_modifiers);
	}
	return err;
}

/* Read an event, or [NAME]{EVENT,...}[:MODIFIERS], of the list @whole. */
static struct error *parse_item(const char **rest, const char *whole, struct event_list *list)
{
	const char *start = *rest, *brace = start + strcspn(start, "/,{}"), *modifiers = "";
	struct group *group = *brace == '{' ? xalloc(1, sizeof(*group)) : NULL;
	struct spelling *spellings = NULL;
	struct error *err;
	int count = 0;

	if (group)
		*rest = brace;
	do {
		*rest += !!group;
		spellings = grow(spellings, count, sizeof(*spellings));
		err = read_spelling(rest, &spellings[count]);
		if (err)
			return err;
		if (**rest == '{')
			return usage_error("there is a brace inside a group or an event in '%s'",
					   whole);
		if (!*spellings[count++].name)
			return usage_error("there is an empty event in '%s'", whole);
	} while (group && **rest == ',');

	if ((**rest == '}') != !!group)
		return usage_error("the braces in '%s' do not match", whole);
	if (group) {
		const char *after = *rest + 1 + strspn(*rest + 1, SPACES);

		*rest = after + strcspn(after, ",");
		modifiers = copy_between(after + (*after == ':'), *rest);
		group->text = copy_between(start, *rest);
		group->weak = strchr(modifiers, 'W');
		err = check_modifiers(modifiers, "group", group->text);
	}

	for (int i = 0; i < count && !err; i++)
		err = add_events(list, &spellings[i], group, modifiers);
	free(spellings);
	return err;
}

struct error *parse_events(const char *text, struct event_list *list)
{
	const char *rest = text;
	struct error *err;

	*list = (struct event_list){};
	do {
		err = parse_item(&rest, text, list);
	} while (!err && *rest++);
	return err;
}

/* Backwards, so that those before an event still have their plain names. */
struct error *refuse_repeated_events(const struct event_list *list)
{
	for (int i = list->count - 1; i > 0; i--) {
		struct event *event = &list->events[i];
		int number = 1;

		for (const struct event *other = list->events; other < event; other++) {
			if (strcmp(event->name, other->name))
				continue;
			if (event->group == other->group)
				return usage_error("the event %s is given twice", event->name);
			number++;
		}
		if (number > 1)
			event->name = format_string("%s#%d", event->name, number);
	}
	return NULL;
}

int group_size(const struct event_list *list, int first)
{
	const struct group *group = list->events[first].group;
	int size = 1;

	while (group && first + size < list->count && list->events[first + size].group == group)
		size++;
	return size;
}

const struct perf_event_attr *event_on_cpu(const struct event *event, int cpu)
{
	for (int i = 0; i < event->nr_variants; i++) {
		if (cpu_is_in(event->variants[i].cpus, cpu))
			return &event->variants[i].attr;
	}
	return NULL;
}

bool events_cover_alike(const struct event *a, const struct event *b)
{
	for (int cpu = 0; cpu < possible_cpus(); cpu++) {
		if (!event_on_cpu(a, cpu) != !event_on_cpu(b, cpu))
			return false;
	}
	return true;
}

bool event_is(const struct event *event, __u64 config)
{
	return event->generic && event->generic->type == PERF_TYPE_HARDWARE &&
	       event->generic->config == config;
}

/* Of a hybrid CPU's PMUs, only that of the big cores has the type PERF_TYPE_RAW. */
static bool is_raw(__u32 type)
{
	int count;
	const struct pmu *pmus = core_pmus(&count);

	for (int i = 0; i < count; i++) {
		if (pmus[i].type == type)
			return true;
	}
	return type == PERF_TYPE_RAW;
}

static bool is_x86_code(const struct event *event, __u64 code)
{
	const struct perf_event_attr *attr = &event->variants[0].attr;

	return ON_X86 && is_raw(attr->type) && (attr->config & ~0x100ULL) == code;
}

bool event_is_instructions(const struct event *event)
{
	return event_is(event, PERF_COUNT_HW_INSTRUCTIONS) || is_x86_code(event, 0xc0);
}

bool event_is_time(const struct event *event)
{
	const struct perf_event_attr *attr = &event->variants[0].attr;

	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_always_counts(const struct event *event)
{
	const struct perf_event_attr *attr = &event->variants[0].attr;

	return (event_is(event, PERF_COUNT_HW_CPU_CYCLES) || event_is_instructions(event)) &&
	       !attr->exclude_host && !(attr->exclude_user && attr->exclude_kernel);
}
