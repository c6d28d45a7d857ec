# SPDX-License-Identifier: GPL-2.0
# The code of Documentation/bpf/, as a program.  tests/guest/manual.sh has put each block
# of those pages in a file under BLOCKS.

SAMPLES := $(TREE)/samples/bpf/pmu

all: $(OUTPUT)/app

include $(TREE)/tools/bpf/Makefile.skel

vpath symbols.c $(SAMPLES)
CFLAGS += -I$(BLOCKS) -I$(SAMPLES)
BPF_CFLAGS += -I$(BLOCKS)

$(OUTPUT)/app: $(OUTPUT)/app.o $(OUTPUT)/symbols.o $(LIBBPF)
	$(CC) $^ $(SKEL_LDLIBS) -o $@
