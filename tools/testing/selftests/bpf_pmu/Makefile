# SPDX-License-Identifier: GPL-2.0
#
# Each NAME_test.c is a test.  The bench*.c make up pmu_bench, which is built but
# not run: it measures, and judges nothing.  All share the other sources.

ifneq ($(filter x86% aarch64 arm64,$(or $(ARCH),$(shell uname -m))),)
TEST_GEN_PROGS := $(patsubst %.c,%,$(wildcard *_test.c))
TEST_GEN_PROGS_EXTENDED := pmu_bench
endif
TEST_FILES := settings
EXTRA_CLEAN = $(patsubst %.S,$(OUTPUT)/%.o,$(wildcard *.S))

OVERRIDE_TARGETS := 1
include ../lib.mk

OUTPUT := $(abspath $(OUTPUT))
CFLAGS += -isystem $(selfdir)
include ../../../bpf/Makefile.skel

objects = $(patsubst %,$(OUTPUT)/%.o,$(basename $(filter-out %.bpf.c,$(1))))
SHARED := $(call objects,$(filter-out %_test.c bench%,$(wildcard *.c *.S))) $(LIBBPF)

$(TEST_GEN_PROGS): %: %.o $(SHARED)
	$(CC) $(LDFLAGS) $^ $(SKEL_LDLIBS) -pthread -o $@

$(TEST_GEN_PROGS_EXTENDED): $(call objects,$(wildcard bench*.c)) $(SHARED)
	$(CC) $(LDFLAGS) $^ $(SKEL_LDLIBS) -pthread -o $@

clean: skel_clean

$(OUTPUT)/%.o: %.S
	$(CC) -c $< -o $@
