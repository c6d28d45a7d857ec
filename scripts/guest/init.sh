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

# mount_share TAG DIRECTORY CACHE
mount_share() {
	mount -n -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,cache=$3" "$1" "$2"
}

mount -n -t proc proc /proc
mount -n -t sysfs sysfs /sys
mount -n -t tmpfs tmpfs /run
mkdir $io /run/tmp /run/tmp.work /dev/pts /dev/shm
mount -n -t devpts devpts /dev/pts
mount -n -t bpf bpf /sys/fs/bpf
mount -n -t cgroup2 cgroup2 /sys/fs/cgroup
mount -n -t debugfs debugfs /sys/kernel/debug
mount -n -t tracefs tracefs /sys/kernel/tracing
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr

# The host's /tmp shows through, but what the guest writes there stays here.
chmod 1777 /run/tmp /dev/shm
mount -n -t overlay -o lowerdir=/tmp,upperdir=/run/tmp,workdir=/run/tmp.work overlay /tmp

mount_share io $io none
[ ! -e $io/top ] || mount_share top "$(<$io/top)" loose
cwd=$(<$io/cwd)
mount_share cwd "$cwd" loose
cd "$cwd"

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

status=0
if [ -s $io/command ]; then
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
