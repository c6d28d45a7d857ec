/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probing the calls of user functions, without changing what a program sees.
 *
 * A return probe rewrites the return address on the stack, in every process that runs the
 * file.  That kills Go, C++ exceptions, setjmp() and fibers.  So a plan puts plain
 * breakpoints on a function's entry and on each instruction by which it can end, and
 * calls.bpf.h pairs their hits.
 *
 *	probe_plan__add() for each name, probe_plan__finish(), probe_plan__prepare(),
 *	load the programs, probe_plan__attach(), and at the end probe_plan__detach().
 *
 * A name can mean several bodies of code, and a body can have several names.  Bodies with
 * the same names share a row, and a function's calls are those of all its rows.
 *
 * An error is a text: a line with the cause, and then the remedy.  NULL is success.
 */
#ifndef __PROBE_PLAN_H
#define __PROBE_PLAN_H

#include "walk.h"

#define PROBE_MAX_FUNCTIONS	32768

struct bpf_link;
struct bpf_object;

/* The code at one address, and a function that means it. */
struct probe_body {
	__u64 address;
	const struct probe_symbol *symbol;
	size_t function;
	int row;
};

struct probe_file {
	struct probe_image image;
	const char *name;		/* as the user wrote it */
	bool at_name;			/* and not only in the processes that run it */
	DECLARE_PROBE_ARRAY(struct probe_body, bodies);
	DECLARE_PROBE_ARRAY(struct probe_site, sites);

	DECLARE_PROBE_ARRAY(struct bpf_link *, links);
	bool written;			/* it was opened for writing, and its probes are gone */
};

struct probe_files {
	struct probe_file **at;
	size_t count;
};

struct probe_function {
	const char *name;		/* PATH:SYMBOL */
	const char *symbol;
	bool from_glob;
	unsigned int uses;		/* of all the names that mean it */
	const char *unprobeable;	/* the reason; it then has no rows */
	DECLARE_PROBE_ARRAY(int, rows);
	DECLARE_PROBE_ARRAY(const char *, aliases);	/* public names whose calls look the same */
};

struct probe_plan {
	/* The caller sets these. */
	char *(*demangle)(const char *symbol);	/* returns NULL, or a text to free */
	void (*notice)(const char *text);
	const pid_t *pids;		/* the processes that are watched, if it is some */
	int nr_pids;
	bool all_processes;
	bool sees_unwinding;		/* it wants PROBE_UNWOUND */

	struct probe_files files;
	DECLARE_PROBE_ARRAY(struct probe_function, functions);
	int nr_rows;
	size_t nr_sites;
	void *by_name;
};

/*
 * Add the functions that @spec means, and give them the caller's bits @uses.  If its file has
 * none, that is no error: @lacking is set to the file, for the caller to explain.
 */
const char *probe_plan__add(struct probe_plan *plan, const struct probe_spec *spec,
			    unsigned int uses, const struct probe_image **lacking);

/*
 * Choose the sites, and number the rows from @first_row.  It is an error if a function that
 * was named cannot be probed.  Those that a glob has matched are left out, with a notice.
 */
const char *probe_plan__finish(struct probe_plan *plan, int first_row);

/*
 * attach.c: @object includes calls.bpf.h, and has its program "user_site".  Before its load,
 * make room for the plan's sites, and for at least @min_sites.
 */
void probe_plan__prepare(const struct probe_plan *plan, struct bpf_object *object, int min_sites);
const char *probe_plan__attach(struct probe_plan *plan, struct bpf_object *object);

/* attach.c: remove the probes.  Gives notice of each file that has changed meanwhile. */
void probe_plan__detach(struct probe_plan *plan);

/* attach.c: the same for one file, with cookies from @first on.  Returns 0 or an errno. */
int probe_file__attach(struct probe_file *file, struct bpf_object *object, __u32 first);
void probe_file__detach(struct probe_file *file);

/* locate.c: open the files that @path means to the watched processes, and to us. */
const char *probe_locate(struct probe_plan *plan, const char *path, struct probe_files *files);

/* locate.c: are they one inode, with the same contents? */
bool probe_is_same_file(const struct stat *a, const struct stat *b);

/* locate.c: is @file still what its name leads to? */
bool probe_is_at_name(const struct probe_file *file);

/* names.c: call @found with each symbol that @pattern means, and a name for its function. */
struct probe_search {
	const char *pattern;
	char *(*demangle)(const char *symbol);
	void (*found)(struct probe_search *search, const struct probe_symbol *symbol,
		      const char *name, bool from_glob);
};

void probe_search(struct probe_search *search, const struct probe_image *image);

/* names.c: a symbol's name in the source, without parameters.  The caller frees it. */
char *probe_plain_name(const struct probe_symbol *symbol, char *(*demangle)(const char *symbol));

/* sites.c: NULL if the calls of the code at @address can be followed, or else the reason. */
const char *probe_check_body(struct probe_image *image, __u64 address);

/* sites.c: choose the sites for @file's bodies, which are sorted and have their rows. */
void probe_choose_sites(struct probe_file *file, bool sees_unwinding);

#endif /* __PROBE_PLAN_H */
