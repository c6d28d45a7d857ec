// SPDX-License-Identifier: GPL-2.0
/* For libFuzzer: bpfpmu's parsers take any input, and what it prints stays text. */
#include <assert.h>
#include <getopt.h>
#include <locale.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "lib/events.h"
#include "lib/text.h"
#include "stat/options.h"

#define MAX_WORDS	16

static jmp_buf exited;
static bool may_exit;

/* The tool is compiled to call this for exit(), which the library must not. */
__noreturn void tool_exit(int status)
{
	assert(may_exit);
	assert(status == 0 || status == 1 || status == EXIT_USAGE);
	longjmp(exited, 1);
}

/* An event's own name parses to the same event, but for what its group adds. */
static void try_events(char *text)
{
	struct event_list list;

	if (parse_events(text, &list))
		return;

	assert(list.count > 0);
	for (struct event *event = list.events; event < list.events + list.count; event++) {
		struct event_list again;

		assert(event->nr_variants > 0 && event->nr_variants <= MAX_CORE_PMUS);
		/* Quotes can stand anywhere in the term "name". */
		if (strstr(text, "name") || strchr(text, '\'') || event->group)
			continue;

		assert(!parse_events(event->name, &again));
		assert(again.count == 1 && !memcmp(&again.events->variants->attr,
						   &event->variants->attr,
						   sizeof(event->variants->attr)));
	}
}

static void try_options(char *text)
{
	char *argv[MAX_WORDS + 1] = { "stat" };
	int argc = 1;

	while (text && argc < MAX_WORDS)
		argv[argc++] = strsep(&text, " ");
	options = (struct options){};
	stat_options = (struct stat_options){};
	optind = 0;
	may_exit = true;
	parse_stat_options(argc, argv);

	assert(!options.scope.interval_ms || options.scope.interval_ms >= 10);
	assert(!options.scope.nr_pids || !options.scope.all_tasks);
	for (int i = 0; i < options.scope.nr_pids; i++)
		assert(options.scope.pids[i] > 0);
}

/* By the C library's idea of UTF-8, which is not the tool's code. */
static void try_escaping(char *text)
{
	char *escaped = for_terminal(text), *again = for_terminal(escaped);
	wchar_t wide;
	int length;

	for (char *c = escaped; *c; c += length) {
		length = mbtowc(&wide, c, strlen(c));
		assert(length > 0 && wide >= ' ' && (wide < 0x7f || wide >= 0xa0));
	}
	assert(!strcmp(escaped, again));
	free(escaped);
	free(again);
}

static void try_number(char *text)
{
	__u64 value, again;

	if (!parse_number(text, &value))
		return;
	assert(strspn(text, "0123456789abcdefABCDEFxX") == strlen(text));
	assert(parse_number(format_string("%#llx", value), &again) && again == value);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	static void (*const targets[])(char *) = {
		try_events, try_options, try_escaping, try_number,
	};
	char *text;

	if (!size)
		return 0;

	assert(setlocale(LC_CTYPE, "C.UTF-8"));
	text = strndup((char *)data + 1, size - 1);
	may_exit = false;
	if (!setjmp(exited))
		targets[data[0] % ARRAY_SIZE(targets)](text);
	free(text);
	return 0;
}
