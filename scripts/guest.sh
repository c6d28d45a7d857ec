#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Boot a guest that has been built, and run a shell command in it, or a shell.
# Usage: guest.sh [COMMAND]
#
# The exit status is the command's, or 124 if the guest ran out of time, or 125
# if it died or its kernel complained.  The two sides talk through files in a
# directory that they share; guest/init.sh is the other side.
. "$(dirname "$0")/lib.sh"

# Anchored, as the list of the CPU's weaknesses has a "WARNING:" too.
readonly SPLAT='(^|] )WARNING:|BUG:|Oops|Kernel panic|Call Trace:|INFO: .*(stall|blocked)|unchecked MSR|NMI received for unknown'

(($# <= 1)) || die "the command is more than one argument" "Put all of it in quotes."
command=${1:-}
name=$(kernel_name)
image=${IMAGE:-$(kernel_image "$name")}
smp=${SMP:-2}
# Two CPUs of each kind of core.
[ "${PMU:-}" != hybrid ] || smp=${SMP:-4}
limit=${TIMEOUT:-600}

need_number TIMEOUT "$limit" 1 604800
# What follows a comma is QEMU's to check, as in SMP=3,maxcpus=8.
need_number SMP "${smp%%,*}" 1 8

add_skid() {
	[[ ${ACCEL:-tcg} != kvm && ${PMU:-on} != off ]] ||
		die "SKID=$SKID needs the emulated PMU" "Leave it out, or ACCEL=kvm and PMU=off."
	if ! [[ $SKID =~ ^(0|[1-9][0-9]{0,3})(,(0|[1-9][0-9]{0,8}))?$ ]] || ((BASH_REMATCH[1] > 1000)); then
		die "SKID=$SKID is not N or N,SEED" "N is a number of instructions from 0 to 1000."
	fi
	cpu+=,pmu-skid=${BASH_REMATCH[1]},pmu-seed=${BASH_REMATCH[3]:-0}
}

# Each sets qemu, machine, cpu and append.
choose_pc() {
	qemu=$BUILD/qemu/obj/qemu-system-x86_64
	case ${ACCEL:-tcg} in
	tcg) machine=(-accel "tcg,thread=multi") cpu=Skylake-Client,check=off ;;
	icount)
		machine=(-accel tcg -icount "shift=${ICOUNT_SHIFT:-3}") cpu=Skylake-Client,check=off
		;;
	kvm)
		[ -w /dev/kvm ] || die "ACCEL=kvm needs access to /dev/kvm" \
			"Join the group \"kvm\", or leave ACCEL unset to use the emulated PMU."
		machine=(-accel kvm) cpu=host
		;;
	*) die "ACCEL=$ACCEL is not one of tcg, icount and kvm" ;;
	esac

	case ${PMU:-on} in
	on) cpu+=,pmu=on ;;
	v3) cpu+=,pmu=on,pmu-version=3 ;;
	arch) cpu+=,pmu=on,pmu-version=5,model=143 ;;
	spr | hybrid) cpu+=,pmu=on,pmu-model=$PMU ;;
	amd) cpu=EPYC-Milan,check=off,pmu=on,model=17 ;;
	dead) cpu+=,pmu=on,pmu-counts=off ;;
	off) cpu+=,pmu=off ;;
	*) die "PMU=$PMU is not one of on, off, v3, arch, spr, hybrid, amd and dead" ;;
	esac
	[[ ${ACCEL:-tcg} != kvm || ${PMU:-on} = on || $PMU = off ]] ||
		die "PMU=$PMU is emulated, and ACCEL=kvm has the host's" "Leave one of the two out."
	[ -z "${SKID:-}" ] || add_skid
	# Programs that see a hypervisor assume that there is no LBR.
	[ "${ACCEL:-tcg}" = kvm ] || [ "${PMU:-on}" = off ] || cpu+=,hypervisor=off

	machine+=(-L /usr/share/qemu -L /usr/share/seabios)
	# The clock is the host's, which every vCPU shares; Linux need not doubt it.
	append="console=ttyS0 tsc=reliable no_timer_check init=$TOP/scripts/guest/init.sh"
	# Routing the devices' interrupts by ACPI would take half of the kernel's time to boot.
	[ -n "${IMAGE:-}" ] || append+=" pci=noacpi"
}

# Its PMU counts instructions only with -icount.
choose_arm() {
	qemu=$(command -v qemu-system-aarch64 || true)
	case ${ACCEL:-icount} in
	tcg) machine=(-accel "tcg,thread=multi") ;;
	icount) machine=(-accel tcg -icount shift=0) ;;
	*) die "ACCEL=$ACCEL is not one of tcg and icount, which arm64 has" ;;
	esac

	[[ ${PMU:-on} =~ ^(on|off)$ ]] || die "PMU=$PMU is not one of on and off, which arm64 has"
	[ -z "${SKID:-}" ] || die "SKID=$SKID needs the emulated PMU of x86" "Leave it out."
	cpu=cortex-a72,pmu=${PMU:-on}
	machine+=(-machine virt)
	append="console=ttyAMA0 init=/init"
}

if [ "$GUEST_ARCH" = arm64 ]; then
	choose_arm
else
	choose_pc
fi

for file in ${IMAGE:+"$IMAGE"} ${INITRD:+"$INITRD"}; do
	[ -f "$file" ] || die "there is no file $file" "Check IMAGE= and INITRD=."
done
machine+=(${INITRD:+-initrd "$INITRD"})

[[ ${GUEST_RM:-0} = [01] ]] || die "GUEST_RM=$GUEST_RM is neither 0 nor 1"

if [ -n "${MODULE:-}" ]; then
	[ -z "${IMAGE:-}" ] || die "MODULE= builds against our kernel, and IMAGE= boots another" \
		"Leave one of the two out."
	[ "$GUEST_ARCH" = x86_64 ] || die "MODULE= is for x86_64" "Leave ARCH out."
	[[ -f $MODULE/Kbuild || -f $MODULE/Makefile ]] ||
		die "$MODULE has no Kbuild and no Makefile" "MODULE= takes a module's directory."
	MODULE=$(realpath -- "$MODULE")
	[[ $MODULE =~ ^[[:alnum:]/._+-]+$ ]] ||
		die "Kbuild cannot build in $MODULE" \
			"Move it to a path with no space or special character."
fi

cd -P .
case $PWD/ in
/dev/shm/*) ;;
/proc/* | /sys/* | /dev/* | /run/)
	die "a guest in $PWD would have the host's in place of its own" \
		"Start it from another directory."
	;;
esac

# The Makefile checks the variables before it spends minutes on a build.
[ "$command" != --check ] || exit 0

if [ ! -e "$image" ] || [ ! -x "$qemu" ]; then
	die "the $name kernel of $BASE or QEMU has not been built" "Run \"make guest\" instead."
fi

mkdir -p "$BUILD/logs"
io=$(mktemp -d "$BUILD/guest.XXXXXX")
log=$BUILD/logs/console.log
pid=

# shellcheck disable=SC2317 # the trap calls it
clean_up() {
	[ -z "$pid" ] || kill "$pid" 2>/dev/null || true
	[ ! -e "$io/console" ] || cp "$io/console" "$log"
	rm -rf "$io"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

# fail STATUS CAUSE [REMEDY]
fail() {
	say "--- the guest's console ---"
	if grep -qaE "$SPLAT" "$io/console"; then
		grep -a -m 1 -B 2 -A 40 -E "$SPLAT" "$io/console" >&2
	else
		tail -n 25 "$io/console" >&2
	fi
	say "error: $2" ${3:+"  $3"} "  The whole console is in ${log#"$TOP"/}."
	exit "$1"
}

# share TAG DIRECTORY [OPTIONS]
share() {
	machine+=(-fsdev "local,id=$1,path=${2//,/,,},security_model=none,multidevs=remap${3:+,$3}"
		-device "virtio-9p-pci,fsdev=$1,mount_tag=$1")
}

share root "$GUEST_ROOT" readonly=on
share io "$io"
# Any program that believes itself in a guest would write to the host's /etc and /var.
[ "$PWD" = / ] || share cwd .

preloads=("$TOP/scripts/guest/owner.c")
if [ "${GUEST_RM:-0}" = 0 ]; then
	preloads+=("$TOP/scripts/guest/guard.c")
else
	touch "$io/unguarded"
fi
gcc -shared -fPIC -D_GNU_SOURCE -Wall -Wextra "${preloads[@]}" -o "$io/preload.so"
launch=(env "LD_PRELOAD=$io/preload.so" "$qemu")

# A root of its own has nothing of the host's, and the guest cannot write to it.
if [ "$GUEST_ROOT" != / ]; then
	mkdir -p "$GUEST_ROOT$TOP" "$GUEST_ROOT$PWD"
	cmp -s "$TOP/scripts/guest/init.sh" "$GUEST_ROOT/init" ||
		cp "$TOP/scripts/guest/init.sh" "$GUEST_ROOT/init"
	share top "$TOP" readonly=on
	echo "$TOP" >"$io/top"
else
	share live / readonly=on
fi

# These are large, and a command runs them again and again.  In a shell, the user may
# want what the host has rebuilt meanwhile.
cached=0
for dir in ${command:+"$PROGRAMS" "$(kernel_dir "$name")"}; do
	[[ -d $dir && $PWD/ != "$dir"/* ]] || continue
	share cached$((++cached)) "$dir" readonly=on
	echo "cached$cached $dir" >>"$io/cached"
done

printf '%s' "$command" >"$io/command"
printf '%s\0' "$PWD" >"$io/cwd"
echo "$BIN" >"$io/path"
[ -n "${IMAGE:-}" ] || echo "$(kernel_dir "$name")/vmlinux" >"$io/vmlinux"
if [ -n "${MODULE:-}" ]; then
	echo "$MODULE" >"$io/module-directory"
	# 6.12 lists them by their whole paths, and 7.3 from the directory on.
	sed "s|^[^/]|$MODULE/&|; s|\\.o\$|.ko|" "$MODULE/modules.order" >"$io/modules"
fi
echo "${TERM:-vt100}" >"$io/term"
touch "$io"/{stdout,stderr,console,cached}
# A process is slow to start in the guest, which copies these to /dev with one.
mkdir "$io/dev"
ln -s /proc/self/fd "$io/dev/fd"
ln -s fd/0 "$io/dev/stdin"
ln -s fd/1 "$io/dev/stdout"
ln -s fd/2 "$io/dev/stderr"

append+=" loglevel=5 oops=panic panic=-1 ro root=root rootfstype=9p"
append+=" rootflags=trans=virtio,version=9p2000.L,msize=512000,cache=loose ${APPEND:-}"

memory=1G boot_seconds=120
# Each allocation takes backtraces there.
[ "$name" != kasan ] || memory=3G boot_seconds=900
machine+=(-nodefaults -no-user-config -display none -nic none -no-reboot -m "$memory"
	-cpu "$cpu" -smp "$smp" -kernel "$image" -append "$append" -serial chardev:console)

if [ -z "$command" ]; then
	[ -t 0 ] || die "a shell in the guest needs a terminal" \
		"To run a command, give CMD='...'."
	"${launch[@]}" "${machine[@]}" \
		-chardev "stdio,id=console,signal=off,logfile=${io//,/,,}/console" ||
		fail 125 "QEMU failed"
else
	"${launch[@]}" "${machine[@]}" -chardev "file,id=console,path=${io//,/,,}/console" \
		</dev/null >&2 &
	pid=$!
	tail -s 0.1 -c +1 -f --pid=$pid "$io/stdout" &
	tail -s 0.1 -c +1 -f --pid=$pid "$io/stderr" >&2 &

	late=
	SECONDS=0
	while [ -z "$late" ] && kill -0 $pid 2>/dev/null; do
		sleep 0.1
		if [ ! -e "$io/booted" ] && ((SECONDS > limit || SECONDS > boot_seconds)); then
			late="the guest had not booted after $((SECONDS - 1)) s"
		elif ((SECONDS > limit)); then
			late="the guest was still running after $limit s"
		fi
	done
	[ -z "$late" ] || kill -KILL $pid
	wait $pid 2>/dev/null && died= || died=1
	pid=
	wait

	[ -z "$late" ] || fail 124 "$late" "If it is only slow, raise TIMEOUT=."
	[ -z "$died" ] || fail 125 "QEMU failed"
fi

! grep -qa 'Kernel panic' "$io/console" || fail 125 "the guest's kernel panicked"
! grep -qaE "$SPLAT" "$io/console" || fail 125 "the guest's kernel reported a fault"
[ -s "$io/status" ] || fail 125 "the guest stopped without reporting an exit status"
exit "$(<"$io/status")"
