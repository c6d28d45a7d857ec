#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build QEMU with our PMU: a copy of its source, qemu/hooks.patch, our files.
# Usage: qemu.sh [save]
. "$(dirname "$0")/../lib.sh"

dir=$BUILD/qemu
src=$dir/src
hooks=$TOP/qemu/hooks.patch
ours=target/i386/pmu

fetch_package() {
	local apt=$dir/apt

	mkdir "$apt"
	cd "$apt"
	# One of several mirrors may be out of reach.
	suite_apt $OLDEST_DEBIAN_SUITE "$apt" update || true
	suite_apt $OLDEST_DEBIAN_SUITE "$apt" source --download-only qemu
	dpkg-source -x qemu_*.dsc "$src"
	cd "$dir"
	rm -rf "$apt"
}

fetch() {
	rm -f "$dir/source.stamp"
	rm -rf "$dir"
	mkdir -p "$dir"
	if [ -z "${QEMU_SRC:-}" ]; then
		fetch_package
	elif [ -d "$QEMU_SRC" ]; then
		mkdir "$src"
		tar -C "$QEMU_SRC" --exclude=.git --exclude=./build -cf - . |
			tar -C "$src" --no-same-owner -xf -
		chmod -R u+w "$src"
	else
		unpack "$QEMU_SRC" "$src"
	fi

	grep -qs '^7\.2\.' "$src/VERSION" ||
		die "the PMU needs QEMU 7.2, and this source is $(cat "$src/VERSION" 2>/dev/null || echo "not QEMU")" \
			"Set QEMU_SRC= to a tree or tarball of the latest QEMU 7.2.y."

	plain_git init -q "$dir/pristine"
	index_files
}

qemu_git() {
	plain_git -C "$src" --git-dir="$dir/pristine/.git" --work-tree=. "$@"
}

# index_files [FIND-TEST...]: note them as pristine, to diff the hooks against.
index_files() {
	(cd "$src" && find . -name .git -prune -o ! -type d "$@" -printf '%P\0') |
		qemu_git -c core.compression=0 -c core.fsync=none update-index -z --add --stdin
}

current_hooks() {
	qemu_git diff-files -p | sed '/^index /d'
}

# A source with no hooks at all holds no work either.
hooks_were_edited() {
	local now

	now=$(current_hooks)
	[[ -n $now && $now != "$(<"$hooks")" && $now != "$(cat "$dir/hooks.applied" 2>/dev/null)" ]]
}

refuse_both_sides() {
	die "QEMU's hooks have changed both in qemu/hooks.patch and in build/qemu/src" \
		"Undo one of the two changes."
}

# refuse_new_files DIRECTORY: hooks.patch holds none.  "sed -i" on a link of ours makes one.
refuse_new_files() {
	local file new=()

	while IFS= read -r -d '' file; do
		[[ $file = "$ours"/* && -L $src/$file ]] || new+=("  $file")
	done < <(qemu_git ls-files -z --others "${LITTER[@]}" -- "$1")
	[ ${#new[@]} = 0 ] ||
		die "build/qemu/src has files that this repository lacks:" "${new[@]}" \
			"Move each to qemu/$ours/, or out of build/."
}

refuse_any_new_files() {
	# The index of an earlier release has only the directories that have hooks.
	[ -n "$(qemu_git ls-files VERSION)" ] ||
		index_files ! -newer "$dir/source.stamp"
	refuse_new_files .
}

# If they do not apply, the user can put them in by hand and save.
apply_hooks() {
	if is_stamped "$dir/hooks.stamp" "$(digest <"$hooks")"; then
		[ ! -e "$dir/hooks.applied" ] || return 0
		! hooks_were_edited ||
			die "build/qemu/src has hooks that are not saved" "Run \"make save\"."
	fi
	! hooks_were_edited || refuse_both_sides

	qemu_git checkout -q -- .
	rm -f "$dir/hooks.applied"
	digest <"$hooks" >"$dir/hooks.stamp"
	qemu_git apply "$hooks" ||
		die "qemu/hooks.patch does not apply to QEMU $(<"$src/VERSION")" \
			"Set QEMU_SRC= to a tree or tarball of the latest QEMU 7.2.y."
	note_hooks
}

note_hooks() {
	current_hooks >"$dir/hooks.applied"
	digest <"$hooks" >"$dir/hooks.stamp"
}

save_hooks() {
	[ -e "$dir/source.stamp" ] || return 0
	refuse_any_new_files
	hooks_were_edited || return 0
	is_stamped "$dir/hooks.stamp" "$(digest <"$hooks")" || refuse_both_sides
	current_hooks >"$hooks.saving~"
	mv "$hooks.saving~" "$hooks"
	note_hooks
	say "==> Saved qemu/hooks.patch"
}

build() {
	mkdir -p "$dir/obj"
	cd "$dir/obj"
	if [ ! -e configured ]; then
		../src/configure --cc='ccache gcc' --target-list=x86_64-softmmu \
			--without-default-features --enable-kvm --enable-virtfs \
			--enable-attr --enable-cap-ng --enable-fdt=system \
			--disable-docs --disable-tools --disable-werror \
			--disable-debug-info --disable-install-blobs \
			--with-git-submodules=ignore
		touch configured
	fi
	ninja -j"$JOBS" qemu-system-x86_64
}

lock_build
if [ "${1:-}" = save ]; then
	save_hooks
	exit
fi

[[ -n ${QEMU_SRC:-} ]] || on_debian ||
	die "the source of QEMU 7.2 is missing, and make fetches it only on Debian" \
		"Get the latest 7.2.y from download.qemu.org, and give its path as QEMU_SRC=."

origin=distribution
if [ -n "${QEMU_SRC:-}" ]; then
	[ -e "$QEMU_SRC" ] || die "there is no QEMU source at $QEMU_SRC" \
		"Set QEMU_SRC= to a tree or tarball of QEMU 7.2.y."
	QEMU_SRC=$(realpath "$QEMU_SRC")
	[[ $QEMU_SRC/ != "$BUILD"/* ]] ||
		die "QEMU_SRC=$QEMU_SRC is inside build/" "Name a source of your own."
	origin=$(find "$QEMU_SRC" \( -name .git -o -path "$QEMU_SRC/build" \) -prune -o \
		! -type d -printf '%p %s %T@\n' | digest)
fi
if ! is_stamped "$dir/source.stamp" "$origin"; then
	if [ -e "$dir/source.stamp" ]; then
		refuse_any_new_files
		! hooks_were_edited ||
			die "build/qemu/src has edits that a new source would replace" \
				"Run \"make save\"."
	fi
	step qemu-source "Getting QEMU's source" fetch
	echo "$origin" >"$dir/source.stamp"
fi

refuse_new_files $ours
apply_hooks
# Links, so that there is only one copy of our files to edit.
mkdir -p "$src/$ours"
find "$src/$ours" -xtype l -delete
ln -sfr "$TOP/qemu/$ours"/* "$src/$ours"

key=$({ current_hooks; cat "$TOP/qemu/$ours"/*; } | digest)
if ! is_stamped "$dir/obj/binary.stamp" "$key"; then
	rm -f "$dir/obj/binary.stamp"
	step qemu "Building QEMU $(<"$src/VERSION")" build
	echo "$key" >"$dir/obj/binary.stamp"
fi
