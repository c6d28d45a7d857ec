#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Runs: full
# A short, seeded run of libFuzzer over bpfpmu's parsers, with sanitizers.
. "$(dirname "$0")/../lib/suite.sh"

tools=$TREE/tools
libs=$PROGRAMS/bpf-tools
cd "$WORK"

build() {
	"$CLANG" -g -O1 -D_GNU_SOURCE= -Wall -Wextra -Werror -fsanitize=fuzzer,address,undefined \
		-fno-sanitize-recover=all -iquote "$tools/bpf/bpfpmu" -isystem "$tools/include" \
		-isystem "$libs/include" -isystem "$tools/include/uapi" \
		-isystem "$tools/lib/perf/include" -idirafter "$tools/lib" \
		-isystem "$PROGRAMS/bpfpmu" \
		-Dexit=tool_exit "$TOP/tests/host/fuzz.c" \
		"$tools"/bpf/bpfpmu/{cli/messages,cli/options,stat/options}.c \
		"$tools"/bpf/bpfpmu/lib/{cpus,error,events,files,generic,lookup,memory,near}.c \
		"$tools"/bpf/bpfpmu/lib/{output,pmus,terms,text,tracepoints,vendor}.c \
		"$libs"/{libbpf/libbpf,perf/libperf,api/libapi}.a -lelf -lz -o fuzz
}

# The first byte chooses the parser.
run() {
	local pmu=sys/bus/event_source/devices/cpu seed i=0

	mkdir -p corpus $pmu/{format,events}
	echo 4 >$pmu/type
	echo config:0-7,32-35 >$pmu/format/event
	echo config:23 >$pmu/format/inv
	echo config1:0-63 >$pmu/format/offcore
	echo event=0xc5,inv >$pmu/events/slots
	for seed in '0cycles:uk,{r003c,LLC-load-misses},slots' '0cpu/event=0x3c,inv,offcore=1/k' \
		'0cpu/slots,config2=5,name=x/' '1-C 0-1,0 -I 100 -x, --timeout 50 -- ls' \
		"0g{mem:0x10/8:w:u,4:1,l1d-miss/name='a,b',cpu=0/}:W" \
		'1-C 0-2000000000' '1-p 1,2 -e a -G b --per-thread --json' \
		$'2a\xc3\xa9\xe2\x80\xae\xf0\x9f\x98\x80' 30x1f; do
		printf %s "$seed" >corpus/$i
		i=$((i + 1))
	done

	# The tool frees little, as it runs once.
	SYSFS_PATH=sys ASAN_OPTIONS=detect_leaks=0 ./fuzz -seed=1 -runs=200000 -max_len=100 \
		-timeout=10 -close_fd_mask=3 -detect_leaks=0 -verbosity=0 corpus
}

check "the fuzzer builds" build
check "200,000 inputs" run
