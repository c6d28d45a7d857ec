#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's init: guest.sh's other side.  The root is read-only: the host's own, or
# that of arm64-root.sh.
# If this exits the kernel panics, which the host reports.
set -eu

if [ $$ != 1 ]; then
	echo "error: only a guest's kernel runs this; use \"make guest\"" >&2
	exit 1
fi

export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
io=/run/guest

readonly SHARE=trans=virtio,version=9p2000.L,msize=512000
# The host changes its files while the guest runs, and the guest may die at any moment.
# So reads and writes go straight through, and only what is mapped is cached.
readonly LIVE=$SHARE,cache=mmap,directio

# Mount what the input lists, as an fstab does.  A process is slow to start here.
mount_all() {
	local lines

	mapfile -t lines
	printf '%s\n' "${lines[@]}" >/run/fstab
	mount -n -a -T /run/fstab
}

# Make each path an fstab's line that binds PREFIX/PATH to it: binds OPTIONS PREFIX PATH...
binds() {
	local path

	for path in "${@:3}"; do
		path=${path//\\/\\134} path=${path// /\\040}
		path=${path//$'\t'/\\011} path=${path//$'\n'/\\012}
		echo "$2$path $path none $1"
	done
}

mount -n -t proc proc /proc
mount -n -t tmpfs tmpfs /run
mkdir -m 1777 $io /run/{host,tmp,tmp.work} /dev/pts /dev/shm
mount_all <<-END
	sysfs /sys sysfs
	devpts /dev/pts devpts
	bpf /sys/fs/bpf bpf
	cgroup2 /sys/fs/cgroup cgroup2
	debugfs /sys/kernel/debug debugfs
	tracefs /sys/kernel/tracing tracefs
	io $io 9p $SHARE,cache=none
END
cp -P $io/dev/* /dev

# The root is cached, which suits only the system's own directories.
users=()
for path in /*; do
	case $path in
	/bin | /dev | /etc | /lib* | /proc | /run | /sbin | /sys | /usr) ;;
	*) [[ -L $path || ! -d $path ]] || users+=("$path") ;;
	esac
done
{
	if [ ! -e $io/top ]; then
		echo "live /run/host 9p ro,$LIVE"
		binds bind /run/host "${users[@]}"
	fi
	# The host's /tmp shows through, but what the guest writes there stays here.
	echo overlay /tmp overlay lowerdir=/tmp,upperdir=/run/tmp,workdir=/run/tmp.work
	[ ! -e $io/top ] || echo "top $(<$io/top) 9p ro,$LIVE"
} | mount_all

hidden=()
IFS= read -r -d '' cwd <$io/cwd
if [ "$cwd" != / ]; then
	[ -d "$cwd" ] || mkdir -p "$cwd"
	mount -n -t 9p -o $LIVE cwd "$cwd"
	cd "$cwd"

	# Such as .git and .ssh.  guard.c keeps the others from being removed.
	for path in "$cwd"/.[!.]* "$cwd"/..?*; do
		[[ -L $path || ! -e $path || -e $io/unguarded ]] || hidden+=("$path")
	done
fi
{
	binds bind,ro "" "${hidden[@]}"
	while read -r line; do
		echo "$line 9p ro,$SHARE,cache=loose"
	done <$io/cached
} | mount_all

# An emulated NMI is slow, and perf would answer by throttling its samples.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

PATH=$(<$io/path):$PATH
TERM=$(<$io/term)
export HOME=/tmp TERM
if [ -e $io/vmlinux ]; then
	BPFPMU_VMLINUX=$(<$io/vmlinux)
	export BPFPMU_VMLINUX
fi
: >$io/booted

load_modules() {
	local module

	BPFPMU_MODULES=$(<$io/module-directory)
	export BPFPMU_MODULES
	while read -r module; do
		insmod "$module" && continue
		dmesg | tail -n 3
		echo "error: $module does not load, for the reason above"
		return 1
	done <$io/modules
}

status=0
[ -s $io/command ] && messages=$io/stderr || messages=/dev/console
if [ -e $io/modules ] && ! load_modules >>"$messages" 2>&1; then
	status=1
elif [ -s $io/command ]; then
	# Pipes, so that "> /dev/stderr" does not truncate anything.
	exec 3> >(exec cat >>$io/stdout)
	out=$!
	exec 4> >(exec cat >>$io/stderr)
	err=$!
	setsid bash -c "$(<$io/command)" </dev/null >&3 2>&4 3>&- 4>&- || status=$?
	exec 3>&- 4>&-

	# What the command left running may hold the pipes open.
	for process in /proc/[0-9]*; do
		case ${process#/proc/} in
		1 | "$out" | "$err") ;;
		*) [ ! -e "$process/exe" ] || kill -KILL "${process#/proc/}" 2>/dev/null || true ;;
		esac
	done
	wait "$out" "$err"
else
	console=/dev/$(</sys/class/tty/console/active)
	PS1='guest:\w\$ ' setsid -c bash --norc <>"$console" >&0 2>&0 || status=$?
fi

sync
echo "$status" >$io/status

# The root file system goes before the power does, so nothing more can be read from it.
{
	echo o >/proc/sysrq-trigger
	while :; do :; done
}
