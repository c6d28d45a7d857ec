#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# bpfpmu's completion, in an interactive bash: a name arrives as it is, and is never run.
# shellcheck disable=SC2016 # these names must not be expanded
. "$(dirname "$0")/../lib/suite.sh"

names=('a$(touch ran)' 'b`touch ran`' 'c\x2dd.slice' 'd e;touch ran' "e'\$(touch ran)'" 'f*' 'g!!')

cd "$WORK"
mkdir cgroups
(cd cgroups && mkdir "${names[@]}" plain)
cat >rc <<-END
	. $TOP/tools/bpf/bpfpmu/bash-completion/bpfpmu
	bpfpmu() {
		[ "\$2" = --list-events ] && printf '%s\n' instructions mem_load_retired.l1_miss ||
			printf '%s\n' "\${@: -1}" >>got
	}
	find() { command find cgroups "\${@:2}"; }
	HISTFILE=
END

# Type each line, then Tab and Enter, and print the last argument that bpfpmu got.
complete_each() {
	: >got
	{ printf 'bpfpmu %s\t\n' "$@"; echo exit; } |
		INPUTRC=/dev/null timeout 60 script -qc 'bash --rcfile rc -i' /dev/null >&2
	cat got
	[ ! -e ran ] || die "a name was run"
}

test_cgroups_arrive_as_text() {
	expect 0 complete_each 'stat -G '{a,b,c,d,e,f,g}
	same "$out" "$(printf '%s\n' "${names[@]}")"
}

test_after_a_backslash_a_comma_or_a_quote() {
	expect 0 complete_each 'stat -G c\\x' 'stat -G plain,a' "stat -G 'a" 'stat -G "d'
	same "$out" "$(printf '%s\n' "${names[2]}" "plain,${names[0]}" "${names[0]}" "${names[3]}")"
}

test_commands_events_and_errors() {
	expect 0 complete_each fu 'stat -e cycles,ins' 'why --errno eperm' 'stat -- nproc'
	same "$out" $'func\ncycles,instructions\nEPERM\nnproc'
}

test_vendors_events_in_groups_and_pmus() {
	expect 0 complete_each 'stat -e mem_l' "stat -e '{mem_l" 'stat -e cpu/mem_l'
	same "$out" "$(printf '%smem_load_retired.l1_miss\n' '' '{' cpu/)"
}

check_all
