#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install the packages that are missing, or list them.
# Usage: deps.sh [tool|bench|test|test-full]
# With "tool", only what bpfpmu needs.  The others each add to what a guest needs.
. "$(dirname "$0")/../lib.sh"

# Each Debian package, and a command, module or file that shows it is
# there, so that the check works on any distribution.
needs=(
	build-essential:g++ git:git python3:python3 xz-utils:xz ccache:ccache
	pkg-config:pkg-config "clang-19:$CLANG" libelf-dev:libelf.pc zlib1g-dev:zlib.pc
	libssl-dev:libcrypto.pc libzstd-dev:libzstd.pc libdw-dev:libdw.pc python3-docutils:rst2man
	libiberty-dev:/usr/include/libiberty/demangle.h libjansson-dev:jansson.pc
)
[ -n "${LINUX:-}" ] || needs+=(curl:curl gpg:gpg gpgv:gpgv
	ca-certificates:/etc/ssl/certs/ca-certificates.crt)
[ "${1:-}" = tool ] || needs+=(
	bc:bc bison:bison flex:flex perl:perl lz4:lz4 dwarves:pahole meson:meson ninja-build:ninja
	libglib2.0-dev:glib-2.0.pc libpixman-1-dev:pixman-1.pc
	libcap-ng-dev:libcap-ng.pc libattr1-dev:libattr.pc
	libfdt-dev:/usr/include/libfdt.h mount:mount libtraceevent-dev:libtraceevent.pc
	qemu-system-data:/usr/share/qemu/linuxboot_dma.bin
	seabios:/usr/share/seabios/bios-256k.bin
)
[[ -n ${QEMU_SRC:-} || ${1:-} = tool ]] || ! on_debian || needs+=(dpkg-dev:dpkg-source)
# For CONFIG_IKHEADERS.
[ -z "${CONFIG:-}" ] || needs+=(cpio:cpio)
[ -z "${MODULE:-}" ] || needs+=(kmod:/sbin/insmod)
[[ $GUEST_ARCH != arm64 && ${1:-} != test-full ]] ||
	needs+=(gcc-aarch64-linux-gnu:aarch64-linux-gnu-gcc qemu-system-arm:qemu-system-aarch64)
[[ ${1:-} != bench && ${1:-} != test-full ]] || needs+=(bpftrace:bpftrace)
[[ ${1:-} != test* ]] ||
	needs+=(shellcheck:shellcheck sparse:sparse
		python3-ply:ply.py python3-git:git.py mypy:mypy flake8:flake8 jq:jq
		kmod:/sbin/insmod zstd:zstd procps:pgrep golang-go:/usr/bin/go)
[ "${1:-}" != test-full ] ||
	needs+=(python3-sphinx:sphinx.py
		python3-yaml:yaml.py python3-argcomplete:argcomplete.py python3-requests:requests.py
		debootstrap:/usr/sbin/debootstrap udev:udevadm file:file cpio:cpio
		bpfcc-tools:/usr/sbin/runqlen-bpfcc
		libclang-rt-19-dev:/usr/lib/llvm-19/lib/clang/19/lib/linux)

missing=() lacking=()
for need in "${needs[@]}"; do
	proof=${need#*:}
	case $proof in
	/*) [ -e "$proof" ] ;;
	*.pc) pkg-config --exists "${proof%.pc}" 2>/dev/null ;;
	*.py) /usr/bin/python3 -c "import ${proof%.py}" 2>/dev/null ;;
	*) command -v "$proof" >/dev/null ;;
	esac || missing+=("${need%%:*}") lacking+=("  $proof, which Debian has in ${need%%:*}")
done
[ ${#missing[@]} != 0 ] || exit 0

on_debian ||
	die "these are missing, and make installs packages only on Debian:" "${lacking[@]}" \
		"Install your distribution's packages of them.  CLANG= names another clang."

as_root=()
if [ "$(id -u)" != 0 ]; then
	as_root=(sudo)
	sudo -n true 2>/dev/null ||
		{ [ -t 0 ] && command -v sudo >/dev/null && sudo -v; } ||
		die "packages are missing, and only root can install them" \
			"As root, run: apt-get install --no-install-recommends ${missing[*]}"
fi

# Only that: apt may remove nothing to make room, and no service is restarted.
install_missing() {
	# One unreachable repository need not be the end.
	"${as_root[@]}" apt-get update || true
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
		apt-get install -y --no-remove --no-upgrade --no-install-recommends "${missing[@]}"
}

step packages "Installing ${missing[*]}" install_missing
