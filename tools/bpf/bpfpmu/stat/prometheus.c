// SPDX-License-Identifier: GPL-2.0
/* The file of --prometheus.  See prometheus.h. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/gaps.h"
#include "lib/text.h"
#include "stat/options.h"
#include "stat/prometheus.h"

enum metric { EVENTS, ENABLED, RUNNING, VALUE, GAPS, NR_METRICS };

static const struct {
	const char *name, *help;
} metrics[NR_METRICS] = {
	{ "bpfpmu_events_total", "Events counted, scaled where they were multiplexed." },
	{ "bpfpmu_enabled_seconds_total", "CPU time in which the event was wanted." },
	{ "bpfpmu_running_seconds_total", "CPU time in which the event had a counter." },
	{ "bpfpmu_value_total", "The count in its unit, for an event that has a scale or a unit." },
	{ "bpfpmu_incomplete", "1 if the count may lack something, for this reason." },
};

/* Since the start.  Each interval's count is scaled by itself, so that these only rise. */
static struct stat_rows totals;
static mode_t file_mode;

/* The collector may be able to read it only by the mode and the group that it has been given. */
static int copy_permissions(int fd, const char *path)
{
	struct stat old;

	if (lstat(path, &old) || !S_ISREG(old.st_mode))
		return fchmod(fd, file_mode);

	/* Only root can keep another's ownership. */
	if (fchown(fd, old.st_uid, old.st_gid) && fchown(fd, -1, old.st_gid))
		old.st_mode &= ~0070 | file_mode;
	return fchmod(fd, old.st_mode & ACCESSPERMS);
}

/* The collector reads only *.prom, and so never this. */
static FILE *open_temporary(const char *path, char **name)
{
	FILE *file = NULL;
	int fd;

	*name = format_string("%s.XXXXXX", path);
	fd = mkstemp(*name);
	if (fd >= 0 && !copy_permissions(fd, path))
		file = fdopen(fd, "w");
	if (!file)
		die(failure("cannot write to %s: %s\nIts directory must exist, and be writable.",
			    path, strerror(errno)));
	return file;
}

void check_prometheus(const char *path)
{
	mode_t mask = umask(0);
	struct stat st;
	char *name;

	umask(mask);
	file_mode = 0666 & ~mask;
	if (!lstat(path, &st) && !S_ISREG(st.st_mode))
		die(failure("%s is not a regular file, and --prometheus would replace it\n"
			    "Name a file, such as bpfpmu.prom in the collector's directory.",
			    path));
	fclose(open_temporary(path, &name));
	unlink(name);
}

static void put_label(FILE *file, const char *before, const char *text)
{
	char *escaped = for_terminal(text);

	fprintf(file, "%s=\"", before);
	for (const char *c = escaped; *c; c++)
		fprintf(file, strchr("\"\\", *c) ? "\\%c" : "%c", *c);
	fputc('"', file);
	free(escaped);
}

/* Up to its last label. */
static void start_sample(FILE *file, enum metric metric, const struct stat_report *report,
			 const struct stat_row *row, int event)
{
	const struct stat_row_key *key = &row->key;

	fputs(metrics[metric].name, file);
	put_label(file, "{event", report->events->events[event].name);
	if (report->cgroups->count)
		put_label(file, ",cgroup", report->cgroups->names[key->cgroup]);
	if (stat_options.per_cpu)
		fprintf(file, ",cpu=\"%d\"", key->cpu);
	if (key->pid != STAT_NO_PID)
		fprintf(file, ",pid=\"%d\"", key->pid);
	if (key->pid != STAT_NO_PID && stat_options.split == SPLIT_THREAD)
		fprintf(file, ",tid=\"%d\"", key->tid);
	if (stat_options.split)
		put_label(file, ",comm", row_comm(row));
}

static void put_gaps(FILE *file, const struct stat_report *report, const struct stat_row *row,
		     int event)
{
	for (unsigned int gaps = row->gaps[event]; gaps; gaps &= gaps - 1) {
		start_sample(file, GAPS, report, row, event);
		put_label(file, ",reason", gap_key(gaps & -gaps));
		fputs("} 1\n", file);
	}
}

static void put_sample(FILE *file, enum metric metric, const struct stat_report *report,
		       const struct stat_row *row, int index)
{
	const struct event *event = &report->events->events[index];
	const struct stat_sum *sum = &row->sums[index];

	if ((metric == EVENTS || metric == VALUE) && !is_counted(row, index))
		return;
	if (metric == VALUE && event->scale == 1 && !*event->unit)
		return;

	start_sample(file, metric, report, row, index);
	if (metric == VALUE) {
		put_label(file, ",unit", event->unit);
		fprintf(file, "} %.15Lg\n", (long double)scaled_count(sum) * event->scale);
	} else if (metric == EVENTS) {
		fprintf(file, "} %llu\n", scaled_count(sum));
	} else {
		fprintf(file, "} %.9f\n",
			(metric == ENABLED ? wanted_time(sum) : running_time(sum)) / 1e9);
	}
}

/* Two tasks with one id would be one series, so the totals do without start times. */
static struct stat_row *add_row(struct stat_rows *rows, const struct stat_row *row)
{
	struct stat_row_key key = row->key;
	struct stat_row *total;

	key.start_time = 0;
	total = row_of(rows, key);
	memcpy(total->comm, row->comm, sizeof(row->comm));
	for (int event = 0; event < rows->nr_events; event++) {
		add_sum(&total->sums[event], &row->sums[event]);
		total->gaps[event] |= row->gaps[event];
	}
	return total;
}

/*
 * A task can have lost its id and still have counts to come, which would start its series
 * afresh.  So it goes only if it was gone at the last report, and has had none since.
 */
static void keep_and_add(const struct stat_rows *news)
{
	struct stat_rows old = totals;

	totals = (struct stat_rows){ .nr_events = news->nr_events };
	old.nr_events = news->nr_events;
	for (int i = 0; i < news->count; i++)
		add_row(&old, news->rows[i])->gone = false;
	for (int i = 0; i < old.count; i++) {
		if (!old.rows[i]->gone)
			add_row(&totals, old.rows[i]);
	}
	clear_rows(&old);

	for (int i = 0; i < totals.count; i++) {
		struct stat_row *row = totals.rows[i];

		row->gone = row->key.tid > 0 && kill(row->key.tid, 0) && errno == ESRCH;
	}
}

void write_prometheus(const char *path, const struct stat_report *report)
{
	char *name;
	FILE *file = open_temporary(path, &name);

	keep_and_add(&report->rows);

	for (enum metric metric = 0; metric < NR_METRICS; metric++) {
		fprintf(file, "# HELP %s %s\n# TYPE %s %s\n", metrics[metric].name,
			metrics[metric].help, metrics[metric].name,
			metric == GAPS ? "gauge" : "counter");
		for (int i = 0; i < totals.count; i++) {
			for (int event = 0; event < totals.nr_events; event++) {
				if (metric == GAPS)
					put_gaps(file, report, totals.rows[i], event);
				else
					put_sample(file, metric, report, totals.rows[i], event);
			}
		}
	}

	if (fflush(file) || ferror(file) || fclose(file) || rename(name, path)) {
		int error = errno;

		unlink(name);
		die(failure("cannot write to %s: %s", path, strerror(error)));
	}
	free(name);
}
