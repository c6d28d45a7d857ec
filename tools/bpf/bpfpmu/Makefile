# SPDX-License-Identifier: GPL-2.0
#
# make [O=DIRECTORY] [CLANG=clang-19] [all|doc|install|clean]
#
# Needs libelf, libdw and zlib; the manual pages need rst2man.

OUTPUT := $(abspath $(or $(O),build))
PREFIX ?= /usr/local
RST2MAN ?= rst2man

all: $(OUTPUT)/bpfpmu

include ../Makefile.skel

LIBS := $(BPF_TOOLS)/perf/libperf.a $(BPF_TOOLS)/api/libapi.a
X86 := $(SKEL_TOOLS)/arch/x86
OBJECTS := $(patsubst %.c,$(OUTPUT)/%.o,$(filter-out %.bpf.c,$(wildcard *.c)))
DECODER := $(OUTPUT)/insn.o $(OUTPUT)/inat.o
BPERF := $(OUTPUT)/bperf_attr_map.o $(OUTPUT)/bperf_leader.o
PAGES := $(patsubst Documentation/%.rst,$(OUTPUT)/%.8,$(wildcard Documentation/*.rst))

CFLAGS += -isystem $(SKEL_TOOLS)/lib/perf/include \
	  -idirafter $(SKEL_TOOLS)/include -idirafter $(X86)/include

$(OUTPUT)/bpfpmu: $(OBJECTS) $(BPERF) $(DECODER) $(LIBBPF) $(LIBS)
	$(CC) $(LDFLAGS) $^ -ldw $(SKEL_LDLIBS) -o $@

$(LIBS): $(wildcard $(SKEL_TOOLS)/lib/perf/*.c $(SKEL_TOOLS)/lib/api/*/*.c)
	@mkdir -p $(@D)
	$(MAKE) -C $(SKEL_TOOLS)/lib/$(notdir $(@D)) O= OUTPUT=$(@D)/ EXTRA_WARNINGS= $@

$(BPERF): $(OUTPUT)/bperf_%.o: $(SKEL_TOOLS)/lib/bperf/%.c $(LIBBPF)
	$(CC) $(SKEL_CFLAGS) $(CFLAGS) -MD -MP -MT $@ -c $< -o $@

# The tree's x86 decoder, as objtool and perf build it.
$(OUTPUT)/inat-tables.c: $(X86)/tools/gen-insn-attr-x86.awk $(X86)/lib/x86-opcode-map.txt
	@mkdir -p $(@D)
	awk -f $^ >$@

$(DECODER): $(OUTPUT)/%.o: $(X86)/lib/%.c $(OUTPUT)/inat-tables.c
	$(CC) -O2 -I$(SKEL_TOOLS)/include -I$(X86)/include -I$(OUTPUT) -c $< -o $@

doc: $(PAGES)

$(PAGES): $(OUTPUT)/%.8: Documentation/%.rst
	@mkdir -p $(@D)
	$(RST2MAN) --strict $< $@

install: all doc
	install -D $(OUTPUT)/bpfpmu $(DESTDIR)$(PREFIX)/sbin/bpfpmu
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/man/man8 $(PAGES)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/bash-completion/completions \
		bash-completion/bpfpmu

clean:
	$(RM) -r $(OUTPUT)/bpfpmu $(OUTPUT)/*.[od8] $(OUTPUT)/inat-tables.c $(SKELETONS) \
		$(OUTPUT)/bpf-tools

.PHONY: all doc install clean
