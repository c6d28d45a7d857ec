// SPDX-License-Identifier: GPL-2.0
/*
 * System calls that fail, each for one known reason.  failures.json has the deciding line of
 * each, model-labelled from the kernel's source.  Run it as root, in a guest only.
 *
 * Usage: failures TIMES MILLISECONDS NAME...
 *
 * No other system call may fail, or a tracer could not tell which one is meant.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/bpf.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>
#include <linux/sched.h>

#define ANY_ERRNO	0
#define NOBODY		65534
#define PAGE		4096

static const struct failure {
	const char *name;
	void (*run)(void);
	int error;
} *failure;

static long times, milliseconds;
static char zeros[16 * PAGE];

static long must_at(long result, int line)
{
	if (result == -1)
		err(1, "%s: the call in line %d", failure->name, line);
	return result;
}

#define must(call) must_at((long)(call), __LINE__)

static void repeat(long nr, const long args[6])
{
	struct timespec gap = { milliseconds / 1000, milliseconds % 1000 * 1000000 };

	must(prctl(PR_SET_NAME, failure->name));
	for (long i = 0; i < times; i++) {
		if (i && milliseconds)
			must(nanosleep(&gap, NULL));
		if (syscall(nr, args[0], args[1], args[2], args[3], args[4], args[5]) != -1)
			errx(1, "%s: the call did not fail", failure->name);
		if (failure->error != ANY_ERRNO && errno != failure->error)
			errx(1, "%s: the call failed with %s, not %s", failure->name,
			     strerrorname_np(errno), strerrorname_np(failure->error));
	}
}

#define fail(nr, ...) repeat(nr, (const long[6]) { __VA_ARGS__ })

static int new_file(const char *path)
{
	return must(open(path, O_RDWR | O_CREAT, 0755));
}

static void new_mount(const char *type, unsigned long flags, const char *options)
{
	must(mkdir("mnt", 0755));
	must(mount("none", "mnt", type, flags, options));
}

static int tcp_socket(void)
{
	return must(socket(AF_INET, SOCK_STREAM, 0));
}

static void shrink_send_buffer(int fd)
{
	must(setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ PAGE }, sizeof(int)));
}

static void array_key(void)
{
	static union bpf_attr attr = {
		.map_type = BPF_MAP_TYPE_ARRAY, .key_size = 8, .value_size = 8, .max_entries = 1,
	};

	fail(SYS_bpf, BPF_MAP_CREATE, (long)&attr, sizeof(attr));
}

static void tcp_maxseg(void)
{
	fail(SYS_setsockopt, tcp_socket(), IPPROTO_TCP, TCP_MAXSEG, (long)&(int){ 5 }, sizeof(int));
}

static void mmap_type(void)
{
	fail(SYS_mmap, 0, PAGE, PROT_READ, MAP_ANONYMOUS, -1, 0);
}

static void clone_sighand(void)
{
	struct clone_args args = { .flags = CLONE_SIGHAND, .exit_signal = SIGCHLD };

	fail(SYS_clone3, (long)&args, sizeof(args));
}

static void dl_runtime(void)
{
	/* struct sched_attr, whose header clashes with <sched.h> in some versions. */
	struct {
		__u32 size, policy;
		__u64 flags;
		__u32 nice, priority;
		__u64 runtime, deadline, period;
	} attr = { sizeof(attr), SCHED_DEADLINE, 0, 0, 0, 20000000, 10000000, 30000000 };

	fail(SYS_sched_setattr, 0, (long)&attr, 0);
}

static void mount_size(void)
{
	must(mkdir("mnt", 0755));
	fail(SYS_mount, (long)"none", (long)"mnt", (long)"tmpfs", 0, (long)"size=banana");
}

static void bind_in_use(void)
{
	struct sockaddr_in addr = { AF_INET, htons(8080), { htonl(INADDR_LOOPBACK) }, {} };
	struct ifreq lo = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int owner;

	must(unshare(CLONE_NEWNET));
	owner = tcp_socket();
	must(ioctl(owner, SIOCSIFFLAGS, &lo));
	must(bind(owner, (struct sockaddr *)&addr, sizeof(addr)));
	must(listen(owner, 1));
	fail(SYS_bind, tcp_socket(), (long)&addr, sizeof(addr));
}

static void precise_ip(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES,
		.size = sizeof(attr), .sample_period = 1000000, .precise_ip = 3,
	};

	fail(SYS_perf_event_open, (long)&attr, 0, -1, -1, 0);
}

static void exec_text(void)
{
	static const char * const argv[] = { "./text", NULL };
	int fd = new_file(argv[0]);

	must(write(fd, "echo hello\n", 11));
	must(close(fd));
	fail(SYS_execve, (long)argv[0], (long)argv, (long)&argv[1]);
}

static void open_loop(void)
{
	must(symlink("loop", "loop"));
	fail(SYS_openat, AT_FDCWD, (long)"loop", O_RDONLY);
}

static void open_notdir(void)
{
	new_file("file");
	fail(SYS_openat, AT_FDCWD, (long)"file/x", O_RDONLY);
}

static void rename_mounts(void)
{
	new_file("file");
	new_mount("tmpfs", 0, NULL);
	fail(SYS_rename, (long)"file", (long)"mnt/file");
}

static void rmdir_full(void)
{
	must(mkdir("dir", 0755));
	new_file("dir/file");
	fail(SYS_rmdir, (long)"dir");
}

static void mkdir_readonly(void)
{
	new_mount("tmpfs", MS_RDONLY, NULL);
	fail(SYS_mkdir, (long)"mnt/dir", 0755);
}

static void umount_busy(void)
{
	new_mount("tmpfs", 0, NULL);
	new_file("mnt/file");
	fail(SYS_umount2, (long)"mnt", 0);
}

static void dup_limit(void)
{
	int fd = new_file("file");

	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ fd + 1, fd + 1 }));
	fail(SYS_dup, fd);
}

static void tmpfs_full(void)
{
	int fd;

	new_mount("tmpfs", 0, "size=4k");
	fd = new_file("mnt/file");
	must(write(fd, zeros, PAGE));
	fail(SYS_write, fd, (long)zeros, PAGE);
}

static void write_sealed(void)
{
	int fd = must(memfd_create("sealed", MFD_ALLOW_SEALING));

	must(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE));
	fail(SYS_write, fd, (long)zeros, 1);
}

static void mprotect_shared(void)
{
	int fd = must(open("file", O_RDONLY | O_CREAT, 0644));
	long map = must(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0));

	fail(SYS_mprotect, map, PAGE, PROT_READ | PROT_WRITE);
}

static void mmap_limit(void)
{
	must(setrlimit(RLIMIT_AS, &(struct rlimit){ 64 << 20, 64 << 20 }));
	fail(SYS_mmap, 0, 128 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void absent_cpu(void)
{
	unsigned long mask = 1UL << 63;

	fail(SYS_sched_setaffinity, 0, sizeof(mask), (long)&mask);
}

static void kill_other(void)
{
	must(setuid(NOBODY));
	fail(SYS_kill, getppid(), 0);
}

static void futex_changed(void)
{
	fail(SYS_futex, (long)&(int){ 1 }, FUTEX_WAIT_PRIVATE, 0);
}

static void timer_nsec(void)
{
	struct itimerspec when = { .it_value.tv_nsec = 1500000000 };

	fail(SYS_timerfd_settime, must(timerfd_create(CLOCK_MONOTONIC, 0)), 0, (long)&when);
}

static void epoll_file(void)
{
	struct epoll_event event = { .events = EPOLLIN };

	fail(SYS_epoll_ctl, must(epoll_create1(0)), EPOLL_CTL_ADD, new_file("file"), (long)&event);
}

static void watch_gone(void)
{
	int fd = must(inotify_init1(0));
	int watch = must(inotify_add_watch(fd, ".", IN_CREATE));

	must(inotify_rm_watch(fd, watch));
	fail(SYS_inotify_rm_watch, fd, watch);
}

static void pipe_not_tty(void)
{
	int fds[2];

	must(pipe(fds));
	fail(SYS_ioctl, fds[0], TCGETS, (long)zeros);
}

static void pipe_broken(void)
{
	int fds[2];

	must(signal(SIGPIPE, SIG_IGN));
	must(pipe(fds));
	must(close(fds[0]));
	fail(SYS_write, fds[1], (long)zeros, 1);
}

static void unix_stale(void)
{
	struct sockaddr_un addr = { AF_UNIX, "socket" };
	int server = must(socket(AF_UNIX, SOCK_STREAM, 0));

	must(bind(server, (struct sockaddr *)&addr, sizeof(addr)));
	must(close(server));
	fail(SYS_connect, must(socket(AF_UNIX, SOCK_STREAM, 0)), (long)&addr, sizeof(addr));
}

static void unix_full(void)
{
	int fds[2];

	must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds));
	shrink_send_buffer(fds[0]);
	/* A short write fills the buffer without failing. */
	must(write(fds[0], zeros, sizeof(zeros)));
	fail(SYS_sendto, fds[0], (long)zeros, 1);
}

static void accept_early(void)
{
	fail(SYS_accept4, tcp_socket());
}

static void tcp_congestion(void)
{
	/* For root the kernel would run modprobe, whose own calls fail. */
	must(setuid(NOBODY));
	fail(SYS_setsockopt, tcp_socket(), IPPROTO_TCP, TCP_CONGESTION, (long)"banana", 6);
}

static void netlink_size(void)
{
	int fd = must(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));

	shrink_send_buffer(fd);
	fail(SYS_sendto, fd, (long)zeros, sizeof(zeros));
}

static void cgroup_parent(void)
{
	char parent[] = "failures.XXXXXX";
	int fd;

	new_mount("cgroup2", 0, NULL);
	must(chdir("mnt"));
	/* Every mount shows the same hierarchy, which outlives this process. */
	must(mkdtemp(parent) ? 0 : -1);
	fd = must(open(parent, O_PATH));
	must(mkdirat(fd, "child", 0755));
	fail(SYS_rmdir, (long)parent);
	must(unlinkat(fd, "child", AT_REMOVEDIR));
	must(rmdir(parent));
}

static void xattr_prefix(void)
{
	new_file("file");
	fail(SYS_setxattr, (long)"file", (long)"comment", (long)"x", 1, 0);
}

static void flock_held(void)
{
	must(flock(new_file("file"), LOCK_EX));
	fail(SYS_flock, new_file("file"), LOCK_EX | LOCK_NB);
}

/* The guests' kernels have no CONFIG_USER_NS. */
static void unshare_user(void)
{
	fail(SYS_unshare, CLONE_NEWUSER);
}

static void prog_no_result(void)
{
	static struct bpf_insn insn = { .code = BPF_JMP | BPF_EXIT };
	static union bpf_attr attr;

	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (long)&insn;
	attr.insn_cnt = 1;
	attr.license = (long)"GPL";
	fail(SYS_bpf, BPF_PROG_LOAD, (long)&attr, sizeof(attr));
}

static void capset_regain(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[2] = { { .permitted = CAP_TO_MASK(CAP_NET_RAW) } };

	must(setuid(NOBODY));
	fail(SYS_capset, (long)&header, (long)caps);
}

#define CASE(function, code) { #function, function, code }

static const struct failure failures[] = {
	CASE(array_key, EINVAL),		CASE(tcp_maxseg, EINVAL),
	CASE(mmap_type, EINVAL),		CASE(clone_sighand, EINVAL),
	CASE(dl_runtime, EINVAL),		CASE(mount_size, EINVAL),
	CASE(bind_in_use, EADDRINUSE),		CASE(precise_ip, ANY_ERRNO),
	CASE(exec_text, ENOEXEC),		CASE(open_loop, ELOOP),
	CASE(open_notdir, ENOTDIR),		CASE(rename_mounts, EXDEV),
	CASE(rmdir_full, ENOTEMPTY),		CASE(mkdir_readonly, EROFS),
	CASE(umount_busy, EBUSY),		CASE(dup_limit, EMFILE),
	CASE(tmpfs_full, ENOSPC),		CASE(write_sealed, EPERM),
	CASE(mprotect_shared, EACCES),		CASE(mmap_limit, ENOMEM),
	CASE(absent_cpu, EINVAL),		CASE(kill_other, EPERM),
	CASE(futex_changed, EAGAIN),		CASE(timer_nsec, EINVAL),
	CASE(epoll_file, EPERM),		CASE(watch_gone, EINVAL),
	CASE(pipe_not_tty, ENOTTY),		CASE(pipe_broken, EPIPE),
	CASE(unix_stale, ECONNREFUSED),		CASE(unix_full, EAGAIN),
	CASE(accept_early, EINVAL),		CASE(tcp_congestion, ENOENT),
	CASE(netlink_size, EMSGSIZE),		CASE(cgroup_parent, EBUSY),
	CASE(xattr_prefix, EOPNOTSUPP),		CASE(flock_held, EAGAIN),
	CASE(unshare_user, EINVAL),		CASE(prog_no_result, EACCES),
	CASE(capset_regain, EPERM),
	{}
};

static const struct failure *find(const char *name)
{
	for (const struct failure *f = failures; f->name; f++)
		if (!strcmp(f->name, name))
			return f;
	errx(2, "there is no case \"%s\"; failures.json has the names", name);
}

static long parse_long(const char *text, long least)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < least || value > INT_MAX)
		errx(2, "\"%s\" is not a number from %ld to %d", text, least, INT_MAX);
	return value;
}

/* A tmpfs in a namespace of its own takes the case's files and mounts with it at exit. */
static void child(const char *scratch)
{
	must(unshare(CLONE_NEWNS));
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	must(mount("none", scratch, "tmpfs", 0, NULL));
	must(chdir(scratch));
	failure->run();
	_exit(0);
}

int main(int argc, char **argv)
{
	char scratch[] = "/run/failures.XXXXXX";
	int status, result = 0;

	if (argc < 4)
		errx(2, "usage: failures TIMES MILLISECONDS NAME...");
	times = parse_long(argv[1], 1);
	milliseconds = parse_long(argv[2], 0);
	for (int i = 3; i < argc; i++)
		find(argv[i]);
	if (!mkdtemp(scratch))
		err(1, "cannot make a directory in /run");

	for (int i = 3; i < argc; i++) {
		failure = find(argv[i]);
		if (!must(fork()))
			child(scratch);
		must(wait(&status));
		if (WIFSIGNALED(status))
			warnx("%s: killed by signal %d", failure->name, WTERMSIG(status));
		result |= status != 0;
	}
	must(rmdir(scratch));
	return result;
}
