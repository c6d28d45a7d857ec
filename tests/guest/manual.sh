#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual: run its commands and its code, and compare the output with what it shows.
# tests/lib/manual.py says how a page marks a command, and how outputs are compared.
. "$(dirname "$0")/../lib/suite.sh"

manual=$TOP/tests/lib/manual.py
recipes=$TOP/tests/guest/workloads/manual
man_pages=$TOP/tools/bpf/bpfpmu/Documentation
gate=$TOP/tools/perf/Documentation/record-gate.txt
guest_pages=("$TOP/README.rst" "$man_pages"/*.rst "$gate"
	"$TOP"/Documentation/{function-cost,call-tree,why-it-failed,region-profile,cpu-users}.rst
	"$TOP"/Documentation/own-program.rst)
series=$TOP/Documentation/change-the-series.rst
pages=("$TOP"/{.,Documentation,Documentation/*}/*.rst "$man_pages"/*.rst "$gate")

# The blocks that this suite does not run, and why.  Their make commands are checked against
# "make help".
declare -A not_run=(
	[README/top-1]='it changes this machine; the suite "debian" runs the package in a guest'
	[README/top-2]='the suites "samples" and "readme" run make run; make test is running'
	[own-program/build-and-run-2]='it needs a terminal; the guest is booted directly'
	[change-the-series/test-it-1]='it builds kernels; the suite "guest" runs make guest'
	[emulator/top-1]='it changes this machine; the suite "in-tree" boots qemu-pmu'
	[emulator/events-1]='a message of QEMU, for which the suite "emulator" looks'
	['own-kernel/*']='it builds kernels; the suites "own-work" and "debian13" do the same'
	[pmu/tests-1]='it needs a whole kernel tree; the suite "in-tree" runs it'
	[pmu/reading-a-counter-1]='prototypes, which are compared with the UAPI header'
	[pmu/branch-snapshots-2]='a prototype, likewise'
	[branch_at_probe/for-programs-that-do-not-pass-the-flag-1]='hold_test and the suite "costs" set it'
	['building/*']='it builds or installs; the suites "guest", "install" and "tree" do the same'
	['testing/*']='it runs suites, or is what the suite "in-tree" runs'
)

cd "$WORK"
"$manual" extract blocks "${pages[@]}" >block-list

# script_of PROMPT PAGE: write the page's commands to a script, and print its name.
script_of() {
	local script=$WORK/${1%\$}${2##*/}.sh

	"$manual" script "$1" "$2" >"$script"
	echo "$script"
}

# on_the_host PAGE: run its "host$" commands here.
on_the_host() {
	bash "$(script_of 'host$' "$1")" </dev/null >"$WORK/transcript" || true
	"$manual" compare 'host$' "$1" "$WORK/transcript"
}

# in_a_guest COMMAND PAGE...: one boot for a command and the pages' commands, each page in a
# shell of its own.  Time goes by instructions, so the host's load changes no output.
in_a_guest() {
	local command="{ $1; } >../recipes.out 2>&1;" page

	for page in "${@:2}"; do
		command+=" bash $(script_of '$' "$page") >../${page##*/}.out;"
	done
	ACCEL=icount TIMEOUT=1800 guest "cd mine; $command true"
}

as_shown() {
	local page=$1

	# This page has the older base's chain, and tmpfs now parses its options through other calls.
	if [[ $BASE != "$OLDER" && $page = */why-it-failed.rst ]]; then
		page=${1##*/}
		sed '/^ *shmem_parse_options /,/^ *vfs_parse_fs_string /c\    ...' "$1" >"$page"
	fi
	# 7.3's perf record says this of any kernel without CONFIG_SCHEDSTATS.
	"$manual" compare '$' "$page" <(sed '\|^Failed to open /proc/schedstat$|d' "${1##*/}.out")
}

build_own_program() {
	ln -s "$TOP" bpf-pmu
	mkdir mine
	"$manual" save mine "$TOP/Documentation/own-program.rst"
	cd mine
	on_the_host "$TOP/Documentation/own-program.rst"
}

build_recipes() {
	make -C "$recipes" OUTPUT="$WORK/mine" BLOCKS="$WORK/blocks" CC="ccache gcc" CLANG="$CLANG" \
		BPF_TOOLS="$PROGRAMS/bpf-tools" BPFTOOL="$BIN/bpftool" \
		EXTRA_WARNINGS=-Werror
}

# snapshots_work OUTPUT PROGRAM: an interrupt can push the function's branches out of a few.
snapshots_work() {
	has "$1" "^$2: 500 snapshots, (4[89].|500) with the function's branches$"
}

test_reads_and_batches_work_on_each_cpu() {
	has "$(<recipes.out)" '^CPU 0: 500 reads, 500 batches$'
	has "$(<recipes.out)" '^CPU 1: 500 reads, 500 batches$'
}

test_the_recorder_keeps_running_beside_multiplexed_events() {
	snapshots_work "$(<recipes.out)" with_flag
	has "$(<recipes.out)" '^the other events were multiplexed$'
}

# 20 frames of 10 periods each.
test_the_gate_keeps_only_the_frames() {
	has "$(<recipes.out)" '^(1[89].|2[01].) samples inside, 0 outside$'
}

test_the_profile_has_the_writes_and_not_the_reads() {
	has "$(<region-profile.rst.out)" '\[k\] rep_movs'
	lacks "$(<region-profile.rst.out)" 'chacha'
}

# On 6.1 a call that is refused the flag still takes a snapshot, whose branches fill the LBR.
test_the_snapshot_falls_back_on_an_unpatched_kernel() {
	DEBIAN=6.1 expect 0 on_debian_kernel 'mine/app snapshot; mine/last'
	snapshots_work "$out" without_flag
	has "$out" '^32 branches, with those of the probe'
}

# The distribution's lacks our types and flags, and the other two have them.
test_the_header_goes_with_any_kernels_headers() {
	local types

	"$BIN/bpftool" btf dump file "$(kernel_dir release)/vmlinux" format c >vmlinux.h
	for types in -I/usr/include --include=vmlinux.h "-I$TREE/tools/include/uapi"; do
		"$CLANG" -g -O2 --target=bpf -Wall -Werror -Wno-missing-declarations "$types" \
			-I "$PROGRAMS/bpf-tools/include" -I "/usr/include/$(gcc -print-multiarch)" \
			-c -x c -o header.o - <<-END
			#include <bpf/bpf_pmu.h>
			struct bpf_perf_event_reading readings[BPF_PERF_EVENT_BATCH_MAX];
			__u64 flags = BPF_F_SAMPLE_GATE | BPF_F_WHOLE_MAP | BPF_F_BRANCH_AT_PROBE;
			int f(void) { return bpf_pmu_has_batch() ? BPF_PMU_AT_PROBE : 0; }
		END
	done
}

# In a copy of the checkout.  Its Linux has only the files that the series changes, which
# spares a minute of unpacking.
test_changing_the_series() {
	set_base "$NEWEST"
	"$TOP/scripts/series/tree.sh"
	local -x LINUX=$WORK/linux GIT_AUTHOR_NAME=test GIT_AUTHOR_EMAIL=test@example.invalid
	local -x GIT_COMMITTER_NAME=test GIT_COMMITTER_EMAIL=test@example.invalid

	mkdir linux checkout
	linux_git diff --name-only --diff-filter=a base built |
		xargs git -C "$TREE" archive base Makefile .gitattributes | tar -x -C linux
	tar -c -C "$TOP" --anchored --exclude=./build --exclude=./.git . | tar -x -C checkout
	cd checkout
	# An edit to one of our files leaves old line numbers in the patches.
	scripts/series/tree.sh
	scripts/series/save.sh
	unset BASE
	git init -q
	git add -A
	git commit -q -m copy
	on_the_host "$series"
}

test_each_block_is_run_or_has_a_reason() {
	local kind name page run=

	for page in "${guest_pages[@]}" "$series"; do
		page=${page##*/}
		run+=" ${page%.*}"
	done
	while read -r kind name; do
		[ -z "${not_run[$name]:-}${not_run[${name%/*}/*]:-}" ] || continue
		if [ "$kind" = session ]; then
			[[ "$run " = *" ${name%/*} "* ]]
		else
			[[ $name = own-program/the-* ]] || grep -qF "#include \"$name\"" "$recipes"/*.c
		fi || die "nothing runs the block $name" "Run it in $0, or say there why not."
	done <block-list

	for name in "${!not_run[@]}"; do
		compgen -G "blocks/$name" >/dev/null || die "there is no block $name any more"
	done
}

# docutils is the judge of what a block is, and of where a link leads.
test_no_block_is_overlooked_and_each_link_leads_somewhere() {
	local page name html target

	for page in "${pages[@]}"; do
		[[ $page = *.rst ]] || continue
		name=$(basename "$page" .rst)
		html=$(rst2html --strict "$page")
		same "$name $(grep -c '<pre class="[^"]*literal-block' <<<"$html")" \
			"$name $(grep -c " $name/" block-list)"
		while read -r target; do
			[ -e "${page%/*}/$target" ] || die "$page links to $target, which is not there"
		done < <(grep -oP '(href|src|data)="\K[^"#:]+(?=["#])' <<<"$html")
	done
}

test_make_has_each_target_and_variable() {
	local help word words

	help=$(make -s -C "$TOP" help)
	words=$(cat blocks/*/* | sed -E "s/ +#.*//; s/'[^']*'//g; s/ -f [^ ]*bpf-pmu[^ ]*| -s\>//" |
		sed -nE '/ -C /d; s/^(host\$ |sudo )?make //p' | grep -oE '(^| )[a-zA-Z_-]+=?')
	has "$words" '^run$'
	for word in $words; do
		[ "$word" = help ] || has "$help" "(^|[ [])$word"
	done
}

test_prototypes_are_those_of_the_header() {
	local header prototype

	header=$(tr -d ' \t\n' <"$TREE/include/uapi/linux/bpf.h")
	for prototype in $(cat blocks/pmu/{reading-a-counter-1,branch-snapshots-2} |
		tr -d ' \n' | tr ';' ' '); do
		grep -qF "$prototype" <<<"$header" || die "the header lacks $prototype"
	done
}

# The long options that head the entries of a list.
options_in() {
	grep -E '^ {0,6}-' | sed -E 's/^ +//; s/  .*//' | grep -oE -- '--[a-z][a-z-]+' | sort -u
}

test_each_page_has_the_options_that_its_command_takes() {
	local command

	for command in func tree why stat; do
		diff <(sed -n '/^OPTIONS$/,/^[A-Z][A-Z ]*$/p' "$man_pages"/bpfpmu{,-$command}.rst |
			grep '^-' | options_in) <("$BIN/bpfpmu" $command --help 2>&1 | options_in)
	done
}

# numbers TEXT: on one line.
numbers() {
	grep -oE '\<[0-9]+\>' <<<"$1" | xargs
}

test_headline_figures_agree() {
	local figures=$TOP/Documentation/figures.rst wanted file

	wanted=$(numbers "$(grep -E '^..bpf_perf_event_read(.., of a constant|_value.. )' "$figures"
		grep -E '^(fexit|kretprobe) +[0-9]+, ' "$figures" | sort -sk 1,1 | cut -c 17-35)")
	same "$(wc -w <<<"$wanted")" 20
	for file in README.rst patches/cover-letter; do
		same "$(numbers "$(grep -iE '^ *(instructions per|LBR entries wasted).*  [0-9]+$' \
			"$TOP/$file")")" "$wanted"
	done
	same "$(numbers "$(grep -oE '>[0-9]+ wasted' "$TOP/Documentation/lbr.svg")")" \
		"$(cut -d ' ' -f 9-11 <<<"$wanted")"
}

test_the_comparison_notices_a_stale_page() {
	local wrong

	printf '%s\n' 'A page.' '' '::' '' '    $ tool 40' '    f: 40 calls, 2 lost, 10 cycles' \
		'    ...' '    done' >page.rst
	printf 'f:  40 calls, 2 lost, 12 cycles\nmore\ndone\n\0360\n' >page.out
	"$manual" compare '$' page.rst page.out
	for wrong in 's/40/41/' 's/2 lost/3 lost/' 's/12/0/' 's/calls/hits/' '/done/d' \
		's/done/&\nextra/' 's/0$/1/' "\$d"; do
		expect 1 "$manual" compare '$' page.rst <(sed "$wrong" page.out)
	done
}

check "own-program.rst: the program builds" build_own_program
check "the code of Documentation/bpf builds" build_recipes
check "the guest runs them, and the pages' commands" in_a_guest \
	"./app counters; ./app gate; ./app snapshot" "${guest_pages[@]}"
for page in "${guest_pages[@]}"; do
	check "${page##*/}: the output is as shown" as_shown "$page"
done
check_all
