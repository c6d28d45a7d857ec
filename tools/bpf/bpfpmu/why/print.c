// SPDX-License-Identifier: GPL-2.0
/* The results of "bpfpmu why".  See print.h. */
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "lib/gaps.h"
#include "lib/origin.h"
#include "lib/source.h"
#include "why/errnos.h"
#include "why/print.h"

#define SYMBOL_WIDTH	34

static const char *error_text(int error)
{
	static char number[32];

	snprintf(number, sizeof(number), "errno %d", error);
	return errno_name(error) ?: number;
}

/* Valid until the next call.  A path has 0 for an address in a probe. */
static const char *symbol_text(__u64 address)
{
	const struct ksym *sym = ksym_at(address);
	static char text[640];

	if (!sym)
		return "(return)";

	snprintf(text, sizeof(text), sym->module ? "%s+0x%llx [%s]" : "%s+0x%llx", sym->name,
		 address - sym->start, sym->module);
	return text;
}

static void json_place(const char *key, __u64 address, bool with_source)
{
	struct place place = locate(address);
	bool changed;

	json_open(key, '{');
	json_text("symbol", address ? symbol_text(address) : NULL);
	if (place.depth) {
		json_text("file", place.frames[0].file);
		json_value("line", "%d", place.frames[0].line);
		if (with_source) {
			json_text("source", source_text(&place, &changed));
			json_value("source_changed", changed ? "true" : "false");
		}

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

/* For the line that print_gaps() writes, @path has no error and no task. */
static void print_json(const struct why_summary *summary, const struct path *path,
		       struct decision decision, double seconds)
{
	json_open(NULL, '{');
	if (options.scope.interval_ms)
		json_value("interval", "%.3f", seconds);
	json_text("function", summary->function);
	json_text("errno", path->error ? error_text(path->error) : summary->only_error);
	json_value("count", "%llu", path->count);
	json_text("comm", path->error ? path->comm : NULL);
	json_gaps(summary->gaps);
	json_value("whole", path->whole ? "true" : "false");
	if (decision.address)
		json_place(decision.passed_on ? "passed_on" : "decided", decision.address, true);

	json_open("branches", '[');
	for (int i = path->whole; i < path->nr_branches; i++) {
		json_open(NULL, '{');
		json_place("from", path->branches[i].from, false);
		json_place("to", path->branches[i].to, false);
		json_close('}');
	}
	json_close(']');
	json_origin();
	json_close('}');
}

static void csv_place(__u64 address)
{
	struct place place = locate(address);

	csv_text(address ? symbol_text(address) : "");
	csv_text(place.depth ? place.frames[0].file : "");
	csv_value(place.depth ? "%d" : "", place.frames[0].line);
}

static void print_csv(const char *function, const struct path *path, struct decision decision,
		      double seconds)
{
	if (options.scope.interval_ms)
		csv_value("%.3f", seconds);
	csv_text(function);
	csv_text(error_text(path->error));
	csv_value("%llu", path->count);
	csv_text(path->comm);
	csv_place(decision.passed_on ? 0 : decision.address);
	for (int i = path->whole; i < path->nr_branches; i++)
		csv_place(path->branches[i].from);
	csv_end();
}

/* The first frame ends the present line, and the others are indented by @indent. */
static void print_frames(const struct place *place, int indent)
{
	int depth = place->depth;

	/* The wrappers that SYSCALL_DEFINE makes say nothing new. */
	for (int i = 0; i < depth; i++) {
		if (!strncmp(place->frames[i].function, "__do_sys_", 9))
			depth = i + 1;
	}

	for (int i = 0; i < depth; i++) {
		if (i)
			out("\n%*sinlined at ", indent, "");
		out_text(place->frames[i].file, 0);
		out(":%d", place->frames[i].line);
		if (depth > 1) {
			out(" in ");
			out_text(place->frames[i].function, 0);
		}
	}
	out("\n");
}

static void print_branch(const struct branch *branch)
{
	struct place place = locate(branch->from);

	out("  ");
	out_text(symbol_text(branch->from), SYMBOL_WIDTH);
	out(" -> ");
	out_text(symbol_text(branch->to), place.depth ? SYMBOL_WIDTH : 0);
	out(place.depth ? " " : "");
	print_frames(&place, 6);
}

static void print_table(const struct path *path, struct decision decision)
{
	struct place place = locate(decision.address);
	bool changed = false;
	const char *source = place.depth ? source_text(&place, &changed) : NULL;

	out("\n%s, %llu time%s, first in ", error_text(path->error), path->count,
	    path->count == 1 ? "" : "s");
	out_text(path->comm, 0);
	if (path->nr_branches <= path->whole) {
		out(": none of the call's branches were left in the record\n");
		return;
	}

	out(".  %s branches, oldest first:\n", path->whole ? "All of its" : "The last");
	for (int i = path->whole; i < path->nr_branches; i++)
		print_branch(&path->branches[i]);

	if (!place.depth)
		return;
	out(decision.passed_on ? "Decided earlier, and passed on at " : "Decided at ");
	print_frames(&place, 6);
	if (source) {
		out("    ");
		out_text(source, 0);
		out("\n");
	}
	if (changed)
		out("    (The source file may have changed since it was compiled.)\n");
}

static int by_count(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return a->error - b->error ?: memcmp(a->branches, b->branches, sizeof(a->branches));
}

/* A line of its own has the failures without a path, and is there even if no path is. */
static void print_gaps(const struct why_summary *summary, int nr_paths, double seconds)
{
	if (options.format == FORMAT_JSON && (summary->no_path || !nr_paths)) {
		print_json(summary, &(struct path){ .count = summary->no_path },
			   (struct decision){}, seconds);
	} else if (options.format == FORMAT_CSV) {
		if (options.scope.interval_ms)
			csv_value("%.3f", seconds);
		csv_text(summary->function);
		csv_text("<incomplete>");
		csv_value("%llu", summary->no_path);
		csv_gaps(summary->gaps);
		csv_place(0);
		csv_end();
	} else if (options.format == FORMAT_TABLE && summary->no_path) {
		out("\n%llu failed with no path known\n", summary->no_path);
	}
}

void print_paths(const struct why_summary *summary, struct path *paths, int count, bool decide,
		 double seconds)
{
	__u64 failures = summary->no_path;

	qsort(paths, count, sizeof(*paths), by_count);
	for (int i = 0; i < count; i++)
		failures += paths[i].count;

	if (options.format == FORMAT_TABLE) {
		if (options.scope.interval_ms)
			out("\n# %.3f s\n", seconds);
		out_text(summary->function, 0);
		out(": %llu of %llu calls failed", failures, summary->calls);
		out(summary->only_error ? " with %s" : "", summary->only_error);
		out_gaps(summary->gaps);
		out("\n");
	}

	for (const struct path *path = paths; path < paths + count; path++) {
		struct decision decision = decide ? find_decision(path) : (struct decision){};

		if (options.format == FORMAT_JSON)
			print_json(summary, path, decision, seconds);
		else if (options.format == FORMAT_CSV)
			print_csv(summary->function, path, decision, seconds);
		else
			print_table(path, decision);
	}
	if (summary->gaps)
		print_gaps(summary, count, seconds);
}
