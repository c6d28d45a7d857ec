# SPDX-License-Identifier: GPL-2.0
#
# make [O=DIRECTORY] [CLANG=clang-19]
#
# Each NAME.bpf.c here, with NAME.c, is the sample pmu_NAME.  They share
# the other C files.

OUTPUT := $(abspath $(or $(O),build))
SAMPLES := $(patsubst %.bpf.c,$(OUTPUT)/pmu_%,$(wildcard *.bpf.c))
OWN := $(wildcard *.bpf.c) $(patsubst %.bpf.c,%.c,$(wildcard *.bpf.c))
SHARED := $(patsubst %.c,$(OUTPUT)/%.o,$(filter-out $(OWN),$(wildcard *.c)))

all: $(SAMPLES)

include ../../../tools/bpf/Makefile.skel

$(SAMPLES): $(OUTPUT)/pmu_%: $(OUTPUT)/%.o $(SHARED) $(LIBBPF)
	$(CC) $(LDFLAGS) $^ $(SKEL_LDLIBS) -o $@

clean: skel_clean
	$(RM) $(SAMPLES)

.PHONY: all clean
