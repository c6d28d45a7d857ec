# SPDX-License-Identifier: GPL-2.0
#
# make [O=DIRECTORY] [CLANG=clang-19]
#
# Each NAME.bpf.c here, with NAME.c, is the sample pmu_NAME.

OUTPUT := $(abspath $(or $(O),build))
SAMPLES := $(patsubst %.bpf.c,$(OUTPUT)/pmu_%,$(wildcard *.bpf.c))

all: $(SAMPLES)

include ../../../tools/bpf/Makefile.skel

$(SAMPLES): $(OUTPUT)/pmu_%: $(OUTPUT)/%.o $(OUTPUT)/sample.o \
			      $(OUTPUT)/symbols.o $(LIBBPF)
	$(CC) $(LDFLAGS) $^ $(SKEL_LDLIBS) -o $@

clean: skel_clean
	$(RM) $(SAMPLES)

.PHONY: all clean
