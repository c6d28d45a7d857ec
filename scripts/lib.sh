# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # others use its variables
# What every script shares.  Standard output belongs to the user's command, so
# all that we say goes to standard error.

set -euo pipefail
shopt -s nullglob inherit_errexit

# Not by "$(pwd)", which would drop a newline from the end of the name.
unset CDPATH
IFS= read -r -d '' TOP < <(realpath -z -- "$(dirname -- "${BASH_SOURCE[0]}")/..")
IFS= read -r -d '' BUILD < <(realpath -zm -- "$TOP/build")
JOBS=${JOBS:-$(nproc)}
CLANG=${CLANG:-clang-19}
export TOP BUILD JOBS CLANG

# The bases.  The series is written for the newest Linux, and backported to the older.
NEWEST=7.3
NEWEST_TESTED=$NEWEST.11
NEWEST_DEBIAN_SUITE=trixie-backports
OLDER=6.12
OLDER_TESTED=$OLDER.122

# Debian 12, whose archive has the QEMU that the PMU is written for, and Linux 6.1.
OLDEST_DEBIAN_SUITE=bookworm
DEBIAN_KEYS=/usr/share/keyrings/debian-archive-keyring.gpg

# The guest's architecture.  Its programs go under $OUT, and for arm64 so
# does the root file system, which the programs are also compiled against.
export GUEST_ARCH=${ARCH:-${GUEST_ARCH:-x86_64}}
OUT=$BUILD GUEST_ROOT=/ GUEST_CC="ccache gcc" CROSS=()
if [ "$GUEST_ARCH" = arm64 ]; then
	OUT=$BUILD/arm64 GUEST_ROOT=$BUILD/arm64/root
	GUEST_CC="ccache aarch64-linux-gnu-gcc --sysroot=$GUEST_ROOT"
	CROSS=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
fi

# set_base VERSION: for this script, and for those that it runs.  LINUX= is the source of
# one base, so it is put aside while the other is in use.
set_base() {
	local source=${LINUX:-}

	[ "$1" = "$BASE" ] || export LINUX=${OTHER_LINUX:-} OTHER_LINUX=$source
	SUFFIX=-$1
	[ "$1" != $OLDER ] || SUFFIX=
	export BASE=$1 TREE=$BUILD/linux$SUFFIX
	BIN=$OUT/bin$SUFFIX PROGRAMS=$OUT/programs$SUFFIX
}

GIVEN_BASE=${BASE:-}
BASE=${BASE:-$OLDER}
set_base "$BASE"

# The cache outlives the checkout, and serves a checkout at any other path.
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/bpf-pmu
export CCACHE_DIR=${CCACHE_DIR:-$CACHE/ccache}
export CCACHE_BASEDIR=$BUILD
# Otherwise each miss runs the preprocessor twice.
export CCACHE_DEPEND=1

# Our make's variables mean other things to Kbuild, and git's must not leak
# from a hook of the outer repository.
unset ARCH MAKEFLAGS MAKELEVEL MFLAGS MAKEOVERRIDES GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE \
	GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
# These would have Linux's Makefiles write to the user's own tree or configuration.
unset O OUTPUT KBUILD_OUTPUT KBUILD_EXTMOD KCONFIG_CONFIG KCONFIG_AUTOCONFIG KCONFIG_AUTOHEADER \
	KCONFIG_ALLCONFIG
export -n DESTDIR PREFIX

say() {
	printf '%s\n' "$@" >&2
}

# die CAUSE [REMEDY...]
die() {
	say "error: $1"
	shift
	[ $# = 0 ] || printf '  %s\n' "$@" >&2
	exit 1
}

# need_number NAME VALUE MIN MAX
need_number() {
	if ! [[ $2 =~ ^[1-9][0-9]{0,8}$ ]] || (($2 < $3 || $2 > $4)); then
		die "$1=$2 is not a number from $3 to $4"
	fi
}

# Print how long the step logged in $1 has run, and where it has got to.
show_progress() {
	local log=$1 every=60 end='\n' start=$SECONDS now

	if [ -t 2 ]; then
		every=1 end='\033[K\r'
	fi
	while sleep 1 2>/dev/null; do
		now=$((SECONDS - start))
		((now >= every)) || continue
		[ -t 2 ] || every=$((every + 60))
		printf "    %d:%02d  %.66s$end" $((now / 60)) $((now % 60)) \
			"$(basename "$log" .log): $(tail -n 1 "$log")" >&2
	done
}

# step NAME TITLE COMMAND...: run a long command, logging to build/logs/NAME.log.
# Not for use as a condition, which would turn off "set -e" in COMMAND.
step() {
	local log=$BUILD/logs/$1.log title=$2 ticker status
	shift 2

	mkdir -p "${log%/*}"
	: >"$log"
	say "==> $title"
	show_progress "$log" >/dev/null 9>&- &
	ticker=$!
	# A background job ignores Ctrl-C.
	trap 'kill $ticker; exit 130' INT TERM

	set +e
	(set -e; "$@") </dev/null >>"$log" 2>&1
	status=$?
	set -e

	trap - INT TERM
	kill "$ticker"
	wait "$ticker" 2>/dev/null || true
	[ ! -t 2 ] || printf '\033[K' >&2
	[ "$status" != 0 ] || return 0

	tail -n 25 "$log" >&2
	die "this step failed: $title" "The whole log is ${log#"$TOP"/}."
}

# One build at a time.  Scripts that the holder runs share its lock.
lock_build() {
	[ "${BUILD_LOCKED:-}" != "$BUILD" ] || return 0
	mkdir -p "$BUILD"
	exec 9>"$BUILD/lock"
	if ! flock -n 9; then
		say "==> Waiting for another build in this checkout"
		flock 9
	fi
	export BUILD_LOCKED=$BUILD
}

# A stamp holds a digest of a step's inputs, and is written when the step has
# finished.  So an interrupted step runs again, and a finished one does not.
digest() {
	sha256sum | cut -d ' ' -f 1
}

# is_stamped FILE KEY
is_stamped() {
	[ -f "$1" ] && [ "$(<"$1")" = "$2" ]
}

# keep DIRECTORY PLACE: copy it into the cache, all at once.  Another checkout may be first.
keep() {
	local new

	new=$(mktemp -d "$2.XXXXXX")
	cp -a "$1/." "$new"
	mv -T "$new" "$2" || rm -r "$new"
}

# git, whatever the user's settings.  Those that are spelt out could be in the repository's own.
plain_git() {
	GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_ATTR_NOSYSTEM=1 GIT_CONFIG_COUNT=0 \
		GIT_CONFIG_PARAMETERS='' GIT_DIFF_OPTS='' \
		git -c core.hooksPath=/dev/null -c core.attributesFile=/dev/null \
		-c core.excludesFile=/dev/null -c core.autocrlf=false -c core.quotePath=false \
		-c diff.suppressBlankEmpty=false -c log.showSignature=false -c color.ui=never "$@"
}

# Left to search for the repository, git could find this one instead.
linux_git() {
	plain_git -C "$TREE" --git-dir=.git "$@"
}

# The version in the Linux Makefile on standard input.
makefile_version() {
	awk '/^(VERSION|PATCHLEVEL|SUBLEVEL) = / { v = v s $3; s = "." } END { print v }'
}

# The version of a tree or tarball of Linux, or nothing.
source_version() {
	if [ -d "$1" ]; then
		cat -- "$1/Makefile" || true
	else
		tar --force-local -xOf "$1" --occurrence --wildcards --no-wildcards-match-slash \
			'*/Makefile' || true
	fi 2>/dev/null | makefile_version
}

# What is installed runs on any kernel, and can do most with the newest base's libbpf.
prefer_newest_base() {
	[ -z "$GIVEN_BASE" ] || return 0
	[[ -n ${LINUX:-} && $(source_version "$LINUX") = "$OLDER".* ]] || BASE=$NEWEST
	set_base "$BASE"
}

# For "git ls-files": what editors, patch and Python leave in a source tree.
LITTER=(-x '*~' -x '.*.sw?' -x '*.orig' -x '*.rej' -x __pycache__)

# The untracked files of the tree.  Debian's .gitignore would hide every directory.
new_in_tree() {
	linux_git ls-files --others --exclude-standard -x '!/*/' "${LITTER[@]}" "$@"
}

# A digest of what the tree holds under some top-level names, with any edits.
tree_key() {
	{
		linux_git ls-tree HEAD -- "$@"
		linux_git diff HEAD -- "$@"
		new_in_tree -z -- "$@" | sed -z '\|/$|d' |
			(cd "$TREE" && xargs -0r sha256sum --)
	} | digest
}

# The KERNEL variable, checked.
kernel_name() {
	case $GUEST_ARCH,${KERNEL:-} in
	arm64, | arm64,debug) echo arm64 ;;
	arm64,*) die "KERNEL=$KERNEL is for x86_64" "arm64 has one kernel; leave KERNEL out." ;;
	*, | *,release | *,debug | *,kasan | *,rt | *,clang | *,stock) echo "${KERNEL:-release}" ;;
	*) die "KERNEL=$KERNEL is not one of release, debug, kasan, rt, clang and stock" ;;
	esac
}

# Each kernel's objects lie alike to its source, so that ccache serves them all.
# compare.sh sets KERNEL_REVISION, to build and boot that revision of the tree.
kernel_root() {
	if [ -n "${KERNEL_REVISION:-}" ]; then
		echo "$BUILD/compare"
	elif [ "$1" = stock ]; then
		echo "$BUILD/stock"
	else
		echo "$BUILD"
	fi
}

kernel_source() {
	echo "$(kernel_root "$1")/linux$SUFFIX"
}

# Where a kernel is built.
kernel_dir() {
	echo "$(kernel_root "$1")/obj/${1/stock/release}$SUFFIX"
}

kernel_image() {
	case $1 in
	arm64) echo "$(kernel_dir "$1")/arch/arm64/boot/Image" ;;
	*) echo "$(kernel_dir "$1")/arch/x86/boot/bzImage" ;;
	esac
}

# kbuild SOURCE OBJECTS ARGUMENT...
# Kconfig would record the version of any rustc, in a header that every file reads.
# Tracking each assignment for the debugger slows gcc, and changes no code.
# The cache serves other checkouts too, so the debug information must not name this one.
kbuild() {
	local paths="-fdebug-prefix-map=${2%/obj/*}=../.. -fdebug-prefix-map=$2=."
	local cc=${GUEST_CC#ccache } tracking=" -fno-var-tracking-assignments"

	cc=${cc% --sysroot=*}
	[ "$2" != "$(kernel_dir clang)" ] || cc=$CLANG tracking=
	make -C "$1" O="$2" -j"$JOBS" "${CROSS[@]}" CC="$TOP/scripts/build/cached.sh $cc" \
		HOSTCC="ccache gcc" LOCALVERSION= KBUILD_BUILD_USER=bpf-pmu KBUILD_BUILD_HOST=bpf-pmu \
		RUSTC=false KCFLAGS="$paths$tracking" "${@:3}"
}

# kbuild_modules KERNEL DIRECTORY ARGUMENT...: build out-of-tree modules, in place.
kbuild_modules() {
	kbuild "$(kernel_source "$1")" "$(kernel_dir "$1")" M="$2" "${@:3}" modules
}

# check_out REVISION DIRECTORY: give the directory the files of that revision of the tree.
# Only those that differ are touched, so that make compiles only those.
check_out() {
	local -x GIT_INDEX_FILE=${2%/*}/index$SUFFIX

	mkdir -p "$2"
	rm -f "$GIT_INDEX_FILE.lock"
	plain_git -C "$2" --git-dir="$TREE/.git" --work-tree=. read-tree --reset -u "$1"
}

# A derivative has apt too, but other packages under Debian's names.
on_debian() {
	grep -qsxE 'ID="?debian"?' "${OS_RELEASE:-/etc/os-release}"
}

# private_apt DIRECTORY ARGUMENT...: apt-get, with its lists and downloads there.  It
# needs no root, and leaves the system's alone, as do the hooks that it does not run.
private_apt() {
	mkdir -p "$1"/{lists,cache/archives}/partial
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke{,-Success} >"$1/no-hooks"
	apt-get -c "$1/no-hooks" \
		-o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1/cache" -o Debug::NoLocking=1 \
		-o "APT::Sandbox::User=$(id -un)" "${@:2}"
}

# suite_apt SUITE DIRECTORY ARGUMENT...: private_apt, on that suite of the user's mirrors of Debian.
suite_apt() {
	local mirror

	mkdir -p "$2"
	# shellcheck disable=SC2016 # apt expands them
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' 'Component: main' |
		awk '$1 ~ /^(bookworm|trixie|forky|sid|testing|(old|un)*stable)$/ && !seen[$2]++ { print $2 }' |
		while read -r mirror; do
			printf "%s [signed-by=$DEBIAN_KEYS] %s $1 main\n" deb "$mirror" deb-src "$mirror"
		done >"$2/sources.list"
	private_apt "$2" -o "Dir::Etc::SourceList=$2/sources.list" -o Dir::Etc::SourceParts=- "${@:3}"
}

# unpack TARBALL DIRECTORY [TAR-OPTION...], without the archive's top directory.
unpack() {
	rm -rf "$2"
	mkdir -p "$2"
	XZ_OPT=-T$JOBS tar -xf "$1" -C "$2" --strip-components=1 --no-same-owner "${@:3}"
}

# Linux's Makefiles hand paths to the shell as they are, also after "rm -rf".
special='[][[:space:][:cntrl:]!"#$%&'\''()*:;<>?\^`{|}]'
for path in "$TOP" "$BUILD"; do
	[[ -n ${any_path:-} || ! $path =~ $special ]] ||
		die "Linux cannot be built under a path with a space or such punctuation: $path" \
			"Move the checkout to a path of letters, digits and . _ - + @"
done
unset path special

# build/ may be a link to a larger disk, but not to where the user has a bin/ or a linux/.
if [[ -L $TOP/build && ! -e $BUILD/.bpf-pmu ]]; then
	[[ -d $BUILD/linux/.git/bpf-pmu ||
	   -d $BUILD && -z $(find "$BUILD" -mindepth 1 -maxdepth 1 ! -name lost+found) ]] ||
		die "build is a link to $BUILD, which is not an empty directory" \
			"Link it to one that is."
	touch "$BUILD/.bpf-pmu"
fi
[[ $GUEST_ARCH =~ ^(x86_64|arm64)$ ]] || die "ARCH=$GUEST_ARCH is not one of x86_64 and arm64"
[[ $BASE = "$OLDER" || $BASE = "$NEWEST" ]] ||
	die "BASE=$BASE is not supported" "The series is for BASE=$OLDER and BASE=$NEWEST."
need_number JOBS "$JOBS" 1 4096
