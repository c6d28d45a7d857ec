// SPDX-License-Identifier: GPL-2.0
/* Putting a plan's breakpoints in, and taking them out.  See plan.h. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "plan.h"

#define UPROBE_REFUSED	524	/* an errno of the kernel's own, which uprobes let out */

/* Guards each file's @links and @written, against its guard thread. */
static pthread_mutex_t links_lock = PTHREAD_MUTEX_INITIALIZER;

/* Posted by each guard thread once it has asked for its lease. */
static sem_t guard_is_up;

static struct bpf_program *program_of(struct bpf_object *object)
{
	return bpf_object__find_program_by_name(object, "user_site");
}

void probe_plan__prepare(const struct probe_plan *plan, struct bpf_object *object, int min_sites)
{
	struct btf *btf = plan->nr_sites ? btf__load_vmlinux_btf() : NULL;

	bpf_program__set_autoload(program_of(object), plan->nr_sites);
	bpf_map__set_autocreate(bpf_object__find_map_by_name(object, "probe_chains"),
				plan->nr_sites);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "probe_sites"),
				 plan->nr_sites + min_sites + 1);

	/* Linux 6.6 and later attach any number of uprobes at once. */
	if (btf && btf__find_by_name_kind(btf, "bpf_uprobe_multi_link", BTF_KIND_STRUCT) > 0)
		bpf_program__set_expected_attach_type(program_of(object), BPF_TRACE_UPROBE_MULTI);
	btf__free(btf);
}

static void detach_file(struct probe_file *file, bool written)
{
	pthread_mutex_lock(&links_lock);
	while (file->links.count)
		bpf_link__destroy(file->links.at[--file->links.count]);
	file->written |= written;
	pthread_mutex_unlock(&links_lock);
}

/*
 * If cp(1) overwrote the file, the breakpoints would stay at their offsets, now in the middle
 * of other instructions.  A lease holds up the writer until they are gone.  There is none to
 * be had of a file that is open for writing already.
 */
static void *guard_file(void *argument)
{
	struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = syscall(SYS_gettid) };
	struct probe_file *file = argument;
	sigset_t wanted;
	bool leased;
	int number;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGIO);
	leased = !fcntl(file->image.fd, F_SETOWN_EX, &owner) &&
		 !fcntl(file->image.fd, F_SETLEASE, F_RDLCK);
	sem_post(&guard_is_up);

	if (leased && !sigwait(&wanted, &number)) {
		detach_file(file, true);
		fcntl(file->image.fd, F_SETLEASE, F_UNLCK);
	}
	return NULL;
}

/* The thread is to take none of the program's signals. */
static int start_guard(struct probe_file *file)
{
	sigset_t all, before;
	pthread_t thread;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	sem_init(&guard_is_up, 0, 0);
	err = pthread_create(&thread, NULL, guard_file, file);
	if (!err)
		sem_wait(&guard_is_up);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err ?: pthread_detach(thread);
}

static int add_link(struct probe_file *file, struct bpf_link *link)
{
	if (!link)
		return errno;

	*probe_append(&file->links) = link;
	return 0;
}

/* For all processes, as a uprobe for one would not follow it into its children. */
static int link_sites(struct probe_file *file, struct bpf_program *prog,
		      const unsigned long *offsets, const __u64 *cookies)
{
	const char *path = probe_format("/proc/self/fd/%d", file->image.fd);
	struct bpf_uprobe_multi_opts all = {
		.sz = sizeof(all), .offsets = offsets, .cookies = cookies, .cnt = file->sites.count,
	};
	struct bpf_uprobe_opts one = { .sz = sizeof(one) };
	int err = 0;

	if (bpf_program__expected_attach_type(prog) == BPF_TRACE_UPROBE_MULTI)
		return add_link(file, bpf_program__attach_uprobe_multi(prog, -1, path, NULL, &all));

	for (size_t i = 0; i < file->sites.count && !err; i++) {
		one.bpf_cookie = cookies[i];
		err = add_link(file, bpf_program__attach_uprobe_opts(prog, -1, path, offsets[i],
								     &one));
	}
	return err;
}

static int add_skip(int map, const struct probe_site *site)
{
	__u32 start = (site->address - site->skipped_bytes) % PROBE_PAGE, bits = 0;

	bpf_map_lookup_elem(map, &start, &bits);
	bits |= 1U << site->skipped_bytes;
	return -bpf_map_update_elem(map, &start, &bits, BPF_ANY);
}

int probe_file__attach(struct probe_file *file, struct bpf_object *object, __u32 first)
{
	int sites = bpf_object__find_map_fd_by_name(object, "probe_sites");
	int skips = bpf_object__find_map_fd_by_name(object, "probe_skips");
	const struct probe_image *image = &file->image;
	unsigned long *offsets = probe_alloc(file->sites.count, sizeof(*offsets));
	__u64 *cookies = probe_alloc(file->sites.count, sizeof(*cookies));
	int err = 0;

	for (size_t i = 0; i < file->sites.count && !err; i++) {
		const struct probe_site *site = &file->sites.at[i];
		const struct probe_segment *segment = probe_image__segment(image, site->address);
		__u32 cookie = first + i;

		offsets[i] = site->address - segment->address + segment->offset;
		cookies[i] = cookie;
		err = -bpf_map_update_elem(sites, &cookie, site, BPF_ANY);
		if (site->skipped && !err)
			err = add_skip(skips, site);
	}

	err = err ?: link_sites(file, program_of(object), offsets, cookies);
	free(offsets);
	free(cookies);
	return err;
}

void probe_file__detach(struct probe_file *file)
{
	detach_file(file, false);
}

/* Returns 0 or an errno, which is ESTALE if the file is no longer as it was read. */
static int attach_guarded(struct probe_file *file, struct bpf_object *object, __u32 first)
{
	const struct probe_image *image = &file->image;
	int err = start_guard(file);
	struct stat now;
	void *mapping = MAP_FAILED;

	if (err)
		return err;

	/*
	 * The kernel looks at an instruction only once it is mapped, and then refuses it silently.
	 * It decodes for the process that has mapped it, so we must not map 32-bit code.
	 */
	if (image->word == sizeof(long))
		mapping = mmap(NULL, image->status.st_size, PROT_READ, MAP_PRIVATE, image->fd, 0);

	pthread_mutex_lock(&links_lock);
	if (file->written || fstat(image->fd, &now) || !probe_is_same_file(&now, &image->status))
		err = ESTALE;
	else
		err = probe_file__attach(file, object, first);
	pthread_mutex_unlock(&links_lock);
	if (mapping != MAP_FAILED)
		munmap(mapping, image->status.st_size);
	return err;
}

const char *probe_plan__attach(struct probe_plan *plan, struct bpf_object *object)
{
	__u32 first = 0;

	for (size_t i = 0; i < plan->files.count; i++) {
		struct probe_file *file = plan->files.at[i];
		int err = file->sites.count ? attach_guarded(file, object, first) : 0;

		if (err == ESTALE)
			return probe_format("%s is being written\nRun this again afterwards.",
					    file->name);
		if (err == UPROBE_REFUSED)
			return probe_format("uprobes refuse an instruction in %s\n%s", file->name,
					    "Try fewer functions.");
		if (err)
			return probe_format("cannot probe %s: %s\n%s", file->name, strerror(err),
					    "That takes root, and CONFIG_UPROBE_EVENTS.");
		first += file->sites.count;
	}
	return NULL;
}

void probe_plan__detach(struct probe_plan *plan)
{
	for (size_t i = 0; i < plan->files.count; i++) {
		struct probe_file *file = plan->files.at[i];

		probe_file__detach(file);
		if (!file->written && (!file->at_name || probe_is_at_name(file)))
			continue;

		plan->notice(probe_format("%s has changed during the run; no call %s was seen\n%s",
					  file->name, file->written ? "since" : "in the new file",
					  "Run this again, now that it is in place."));
	}
}
