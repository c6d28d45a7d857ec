#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the kernel that KERNEL names, and print the path of its image.
. "$(dirname "$0")/../lib.sh"

name=$(kernel_name)
obj=$(kernel_dir "$name")
source=$(kernel_source "$name")
image=$(kernel_image "$name")
case $name in
release | clang | stock) fragments=("$TOP"/configs/{base,x86,release,"$BASE"}.config) ;;
debug) fragments=("$TOP"/configs/{base,x86,release,"$BASE",debug{,-x86}}.config) ;;
kasan | rt) fragments=("$TOP"/configs/{base,x86,release,"$BASE",debug{,-x86},"$name"}.config) ;;
arm64) fragments=("$TOP"/configs/{base,arm64,"$BASE",debug}.config) ;;
esac

# The user's fragment, as it is meant: an editor can leave a BOM, CRs and blanks.
own_settings() {
	[ -n "${CONFIG:-}" ] || return 0
	sed -E '1s/^\xef\xbb\xbf//; s/^\s+//; s/\s+$//; s/^(CONFIG_\w+)\s*=\s*/\1=/
		s/^(CONFIG_\w+)=n$/# \1 is not set/' <"$CONFIG"
}

check_own_settings() {
	local odd

	[[ -z ${CONFIG:-} || -f $CONFIG ]] ||
		die "there is no file $CONFIG" "CONFIG= takes lines such as CONFIG_DUMMY=m."
	odd=$(own_settings | grep -nvE '^(#.*|CONFIG_\w+=.+|)$' || true)
	[ -z "$odd" ] || die "$CONFIG has lines that are not settings:" "$odd" \
		"Write CONFIG_NAME=VALUE, or \"# CONFIG_NAME is not set\"."
}

check_out_stock() {
	if [ ! -e "$source.complete" ]; then
		rm -rf "$source"
		linux_git worktree add -f -f --detach "$source" stock
		touch "$source.complete"
	fi
	plain_git -C "$source" checkout --detach stock ||
		die "${source#"$TOP"/} has edits that a new stock kernel would replace" \
			"Copy them elsewhere, and remove $source.complete."
}

# The fragments' settings, a later one overriding an earlier.
wanted_settings() {
	awk '/^CONFIG_/ { split($0, part, "="); line[part[1]] = $0 }
	     /^# CONFIG_.* is not set$/ { line[$2] = $0 }
	     END { for (option in line) print line[option] }' \
		"${fragments[@]}" <(own_settings) | sort
}

# In a file of its own, so that Kbuild sees only the outcome.
configure() {
	local new=$obj/.config.new lost

	mkdir -p "$obj"
	KCONFIG_CONFIG=$new kbuild "$source" "$obj" tinyconfig
	wanted_settings >>"$new"
	KCONFIG_CONFIG=$new kbuild "$source" "$obj" olddefconfig 2>&1 |
		sed '/warning: override: /d'

	lost=$(wanted_settings | while read -r setting; do
		case $setting in
		CONFIG_*) grep -qxF "$setting" "$new" ;;
		*) ! grep -q "^$(cut -d ' ' -f 2 <<<"$setting")=" "$new" ;;
		esac || echo "$setting"
	done)
	[ -z "$lost" ] || die "Kconfig did not accept:" "$lost" \
		"Check their names, and add what they depend on to ${CONFIG:-configs/}."
	mv "$new" "$obj/.config"
}

build() {
	local key

	[ "$name" != stock ] || check_out_stock
	[ -z "${KERNEL_REVISION:-}" ] || check_out "$KERNEL_REVISION" "$source"
	key=$({ wanted_settings; linux_git rev-parse base; } | digest)
	if ! is_stamped "$obj/config.stamp" "$key"; then
		configure
		echo "$key" >"$obj/config.stamp"
	fi
	kbuild "$source" "$obj" olddefconfig
	kbuild "$source" "$obj" "${image##*/}" modules
}

check_own_settings
lock_build
"$TOP/scripts/series/tree.sh"

key=$({
	wanted_settings
	cat "$TOP/scripts/build/cached.sh"
	if [ "$name" = stock ]; then
		linux_git rev-parse 'stock^{tree}'
	elif [ -n "${KERNEL_REVISION:-}" ]; then
		linux_git rev-parse "$KERNEL_REVISION^{tree}"
	else
		mapfile -t parts < <(linux_git ls-tree --name-only HEAD |
			grep -vxE 'Documentation|MAINTAINERS|samples|tools')
		tree_key "${parts[@]}"
	fi
} | digest)

if [ ! -e "$image" ] || ! is_stamped "$obj/image.stamp" "$key"; then
	rm -f "$obj/image.stamp"
	step "kernel-$name$SUFFIX" "Building the $name kernel of ${REVISION_NAME:-$BASE}" build
	echo "$key" >"$obj/image.stamp"
fi
echo "$image"
