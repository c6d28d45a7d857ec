// SPDX-License-Identifier: GPL-2.0
/* The results of "bpfpmu why".  See print.h. */
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "lib/gaps.h"
#include "lib/origin.h"
#include "why/arguments.h"
#include "why/lines.h"
#include "why/print.h"

/* What is said of one root. */
struct summary {
	const char *function;
	unsigned int gaps;
	__u64 untraced;
};

const char *symbol_text(__u64 address)
{
	const struct ksym *sym = (__u32)address ? function_holding(address) : NULL;
	static char text[640];

	if (!sym)
		return NULL;

	snprintf(text, sizeof(text), sym->module ? "%s+0x%llx [%s]" : "%s+0x%llx", sym->name,
		 address - sym->start, sym->module);
	return text;
}

static struct place place_of(__u64 address)
{
	return symbol_text(address) ? locate(address) : (struct place){};
}

static void json_context(const struct place *place)
{
	int line = place->frames[0].line;
	bool changed;

	json_open("context", '[');
	for (int i = line - SOURCE_CONTEXT; i <= line + SOURCE_CONTEXT; i++) {
		char *text = source_line(place, i, &changed);

		if (!text)
			continue;
		json_open(NULL, '{');
		json_value("line", "%d", i);
		json_text("text", text);
		json_close('}');
		free(text);
	}
	json_close(']');
}

enum detail { NO_TEXT, ITS_LINE, ITS_CONTEXT };

static void json_place(const char *key, __u64 address, enum detail detail)
{
	struct place place = place_of(address);
	bool changed;
	char *line;

	json_open(key, '{');
	json_text("symbol", symbol_text(address));
	if (place.depth) {
		json_text("file", place.frames[0].file);
		json_value("line", "%d", place.frames[0].line);
		if (detail) {
			line = source_line(&place, place.frames[0].line, &changed);
			json_text("source", line ? line + strspn(line, " ") : NULL);
			json_value("source_changed", changed ? "true" : "false");
			free(line);
		}
		if (detail == ITS_CONTEXT)
			json_context(&place);

		json_open("frames", '[');
		for (int i = 0; i < place.depth; i++) {
			json_open(NULL, '{');
			json_text("function", place.frames[i].function);
			json_text("file", place.frames[i].file);
			json_value("line", "%d", place.frames[i].line);
			json_close('}');
		}
		json_close(']');
	}
	json_close('}');
}

static void json_link(const struct link *link, enum detail detail)
{
	struct argument arguments[MAX_ARGUMENTS];
	int count = describe_arguments(link, arguments);

	json_open(NULL, '{');
	json_text("function", link->function->name);
	json_text("module", link->function->module);
	json_text("returned", result_text(link));
	json_text("wrote", link->wrote ? error_text(link->wrote) : NULL);
	json_value("certain", link->certain ? "true" : "false");
	json_open("arguments", '{');
	for (int i = 0; i < count; i++)
		json_text(arguments[i].name, arguments[i].value);
	json_close('}');
	if (link->call)
		json_place("call", link->call, detail);
	if (link->tested)
		json_place("tested", link->tested, detail);
	json_close('}');
}

/* The deepest call that the error is known to have come through. */
static __u64 passed_on_at(const struct chain *chain)
{
	for (int i = chain->nr_links - 1; i >= 0; i--) {
		if (chain->links[i].call &&
		    (i + 1 == chain->nr_links || chain->links[i + 1].certain))
			return chain->links[i].call;
	}
	return 0;
}

static void json_id(const char *key, int id)
{
	json_value(key, id > 0 ? "%d" : "null", id);
}

/* For the line that print_gaps() writes, @cause has no error and no task. */
static void print_json(const struct why_report *report, const struct summary *summary,
		       const struct cause *cause)
{
	static const char * const methods[] = { "calls", "lbr", "kprobes", "lbr+kprobes" };
	enum detail detail = report->source ? ITS_CONTEXT : ITS_LINE;
	const struct failure *failure = &cause->failure;
	const struct chain *chain = &cause->chain;

	json_open(NULL, '{');
	if (options.scope.interval_ms)
		json_value("interval", "%.3f", report->seconds);
	json_text("function", summary->function);
	json_text("errno", failure->error ? error_text(failure->error) : report->only_error);
	json_value("count", "%llu", cause->count);
	json_text("comm", failure->error ? failure->comm : NULL);
	json_id("pid", failure->pid);
	json_id("tid", failure->tid);
	json_gaps(summary->gaps);
	json_text("method", failure->error ? methods[chain->evidence] : NULL);
	json_value("whole", chain->whole ? "true" : "false");
	if (chain->decided || passed_on_at(chain))
		json_place(chain->decided ? "decided" : "passed_on",
			   chain->decided ?: passed_on_at(chain), detail);

	json_open("candidates", '[');
	for (int i = 0; i < chain->nr_candidates; i++)
		json_place(NULL, chain->candidates[i], ITS_LINE);
	json_close(']');

	json_open("chain", '[');
	for (int i = 0; i < chain->nr_links; i++)
		json_link(&chain->links[i], detail);
	json_close(']');

	json_open("branches", '[');
	for (int i = 0; i < chain->path_length; i++) {
		json_open(NULL, '{');
		json_place("from", whole_address(chain->path[i].from), NO_TEXT);
		json_place("to", whole_address(chain->path[i].to), NO_TEXT);
		json_close('}');
	}
	json_close(']');
	json_origin();
	json_close('}');
}

static void csv_place(__u64 address)
{
	struct place place = place_of(address);

	csv_text(symbol_text(address) ?: "");
	csv_text(place.depth ? place.frames[0].file : "");
	csv_value(place.depth ? "%d" : "", place.frames[0].line);
}

static void csv_start(const struct why_report *report, const char *function, const char *error,
		      __u64 count)
{
	if (options.scope.interval_ms)
		csv_value("%.3f", report->seconds);
	csv_text(function);
	csv_text(error);
	csv_value("%llu", count);
}

static void print_csv(const struct why_report *report, const char *function,
		      const struct cause *cause)
{
	csv_start(report, function, error_text(cause->failure.error), cause->count);
	csv_text(cause->failure.comm);
	csv_place(cause->chain.decided);
	for (int i = 0; i < cause->chain.path_length; i++)
		csv_place(whole_address(cause->chain.path[i].from));
	csv_end();
}

/* A line of its own has the failures without a chain, and is there even if no other line is. */
static void print_gaps(const struct why_report *report, const struct summary *summary, bool alone)
{
	static struct cause none;

	none.count = summary->untraced;
	if (options.format == FORMAT_JSON && (summary->untraced || alone)) {
		print_json(report, summary, &none);
	} else if (options.format == FORMAT_CSV) {
		csv_start(report, summary->function, "<incomplete>", summary->untraced);
		csv_gaps(summary->gaps);
		csv_place(0);
		csv_end();
	} else if (options.format == FORMAT_TABLE && summary->untraced) {
		out("\n%llu failed with no path known\n", summary->untraced);
	}
}

static int by_root_and_count(const void *left, const void *right)
{
	const struct cause *a = *(struct cause **)left, *b = *(struct cause **)right;

	if (a->failure.root != b->failure.root)
		return a->failure.root - b->failure.root;
	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	if (!a->chain.decided != !b->chain.decided)
		return a->chain.decided ? -1 : 1;
	return a->failure.error - b->failure.error ?: (int)(a->chain.decided - b->chain.decided);
}

static void print_heading(const struct why_report *report, const struct summary *summary,
			  __u64 failures, __u64 calls)
{
	out_text(summary->function, 0);
	out(": %llu of %llu calls failed", failures, calls);
	out(report->only_error ? " with %s" : "", report->only_error);
	out_gaps(summary->gaps);
	out("\n");
}

static bool was_settled_later(const struct cause *cause, struct cause **first, struct cause **end)
{
	for (; first < end && cause->chain.doubt == DOUBT_SEVERAL; first++) {
		const struct chain *other = &(*first)->chain;

		if (other->decided && other->evidence & FROM_WATCHES &&
		    same_calls(other, &cause->chain))
			return true;
	}
	return false;
}

static void print_root(const struct why_report *report, const struct summary *summary, __u64 calls,
		       struct cause **first, struct cause **end)
{
	__u64 failures = summary->untraced;

	for (struct cause **cause = first; cause < end; cause++)
		failures += (*cause)->count;
	if (options.format == FORMAT_TABLE)
		print_heading(report, summary, failures, calls);

	for (struct cause **cause = first; cause < end; cause++) {
		if (options.format == FORMAT_JSON)
			print_json(report, summary, *cause);
		else if (options.format == FORMAT_CSV)
			print_csv(report, summary->function, *cause);
		else
			print_cause_as_text(report, *cause,
					    was_settled_later(*cause, first, cause));
	}
	if (summary->gaps)
		print_gaps(report, summary, first == end);
}

void print_causes(const struct why_report *report, struct causes *causes)
{
	const struct function *functions = report->roots->targets.functions;
	int count = merge_by_line(causes->at, causes->count), printed = 0;
	struct cause **first = causes->at, **end = first;
	bool table = options.format == FORMAT_TABLE, spaced = false;
	__u64 other_calls = 0;

	qsort(causes->at, count, sizeof(*causes->at), by_root_and_count);
	if (table && options.scope.interval_ms)
		out("\n# %.3f s\n", report->seconds);

	for (int root = 0; root < report->roots->count && root < MAX_ROOTS; root++, first = end) {
		const struct root_totals *totals = &causes->roots[root];
		struct summary summary = { functions[root].name, report->gaps, totals->untraced };

		while (end < causes->at + count && (*end)->failure.root == root)
			end++;
		summary.gaps |= totals->untraced || causes->unrecorded[root] ? GAP_NO_PATH : 0;

		/* A glob can have thousands that never fail. */
		if (functions[root].from_glob && first == end && !totals->untraced) {
			other_calls += totals->calls;
			continue;
		}
		out(table && spaced ? "\n" : "");
		print_root(report, &summary, totals->calls, first, end);
		spaced = first < end || totals->untraced;
		printed++;
	}

	if (printed < report->roots->count && (table || !printed)) {
		struct summary others = {
			.function = printed ? "the others" : options.words[0], .gaps = report->gaps,
		};

		out(table && spaced ? "\n" : "");
		print_root(report, &others, other_calls, NULL, NULL);
	}
}
