# SPDX-License-Identifier: GPL-2.0
#
# Each NAME_test.c is a test.  NAME_bench.c is built but not run: its ceilings
# hold for one kernel configuration only.

TEST_GEN_PROGS := $(patsubst %.c,%,$(wildcard *_test.c))
TEST_GEN_PROGS_EXTENDED := $(patsubst %.c,%,$(wildcard *_bench.c))
TEST_FILES := settings
EXTRA_CLEAN = $(OUTPUT)/*.[od] $(OUTPUT)/*.skel.h $(OUTPUT)/bpf-tools

OVERRIDE_TARGETS := 1
include ../lib.mk

OUTPUT := $(abspath $(OUTPUT))
CFLAGS += -isystem $(selfdir)
include ../../../bpf/Makefile.skel

$(TEST_GEN_PROGS) $(TEST_GEN_PROGS_EXTENDED): %: %.o $(OUTPUT)/events.o \
					      $(OUTPUT)/progs.o $(LIBBPF)
	$(CC) $(LDFLAGS) $^ $(SKEL_LDLIBS) -pthread -o $@

$(OUTPUT)/snapshot_test: $(OUTPUT)/walk.o

$(OUTPUT)/walk.o: walk.S
	$(CC) -c $< -o $@
