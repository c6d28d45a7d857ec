#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a guest: what each tool adds to one call of a kernel function, in the format of pmu_bench.
# Usage: calls.sh [--emulated] [TOOL...], where a TOOL is one of those in $tools.
set -eu -o pipefail

readonly FUNCTION=__x64_sys_umask TRACING=/sys/kernel/tracing
tools=(func func_of_100 record_gate bpftrace_fentry bpftrace_kprobe function_graph_of_100)

work=("$(command -v pmu_bench)" call)
[ "${1:-}" != --emulated ] || { work+=("$1"); shift; }
[ $# = 0 ] || tools=("$@")
cd "$(mktemp -d)"

# None of the other 99 runs between two readings of a meter.
mapfile -t hundred < <(echo $FUNCTION
	grep -E '^__x64_sys_[f-p][a-z0-9_]*$' $TRACING/available_filter_functions |
		sort | uniq -u | sed -n 1,99p)

fail() {
	cat ./*.log >&2
	echo "error: $*" >&2
	exit 1
}

# Each tool runs the work with its output in "figures", and prints how many calls it has seen.
func_on() {
	bpfpmu func -e cycles,instructions -x, -o rows "$@" -- "${work[@]}" >figures &&
		awk -F, -v name="\"$FUNCTION\"" '$1 == name && $4 == "\"cycles\"" { print $2 }' rows
}

func() {
	func_on $FUNCTION
}

func_of_100() {
	func_on "${hundred[@]}"
}

record_gate() {
	perf record --gate $FUNCTION -e cycles -c 1000003 -B -N -o perf.data -- "${work[@]}" \
		>figures 2>perf.log && grep -oE '[0-9]+ regions' perf.log | cut -d ' ' -f 1
}

# histogram ENTRY RETURN: the latency histogram of bpftrace's tutorial.
histogram() {
	bpftrace -o histogram -c "${work[*]}" -e "$1:$FUNCTION { @start[tid] = nsecs; }
		$2:$FUNCTION /@start[tid]/ { @ns = hist(nsecs - @start[tid]); delete(@start[tid]); }" \
		>figures && awk -F '[])|]' '/^\[/ { calls += $2 } END { print calls }' histogram
}

bpftrace_fentry() {
	histogram kfunc kretfunc
}

bpftrace_kprobe() {
	histogram kprobe kretprobe
}

# Nothing reads the buffer meanwhile, so this is only the cost of filling it.
function_graph_of_100() {
	echo "${hundred[@]}" >$TRACING/set_ftrace_filter &&
		echo function_graph >$TRACING/current_tracer &&
		"${work[@]}" >figures &&
		echo 0 >$TRACING/tracing_on &&
		grep -cE "\| +$FUNCTION\(\)" $TRACING/trace &&
		echo nop >$TRACING/current_tracer &&
		echo >$TRACING/set_ftrace_filter &&
		echo 1 >$TRACING/tracing_on
}

[ ${#hundred[@]} = 100 ] || { echo "error: this kernel has too few system calls" >&2; exit 1; }
"${work[@]}" >bare
made=$(sed -n 's/^count calls //p' bare)

for tool in "${tools[@]}"; do
	seen=$("$tool" 2>tool.log) || fail "$tool has failed"
	# A tool that skips calls would look cheap.
	[ "$seen" = "$made" ] || fail "$tool has seen ${seen:-none} of $made calls"
	awk -v tool="$tool" '$2 != "call" { next }
		FILENAME == "bare" { bare[$1] = $3; next }
		{ print $1, "tool_" tool, $3 - bare[$1] }' bare figures
done
