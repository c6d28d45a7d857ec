# SPDX-License-Identifier: GPL-2.0
#
# make [O=DIRECTORY] [CLANG=clang-19] [all|doc|install|clean]
#
# Needs libelf, libdw, libiberty, Jansson, libzstd and zlib, and Python 3 to read perf's
# tables of events.  The manual pages need rst2man.

# tools/bpf/Makefile sets subdir and prefix.
OUTPUT := $(abspath $(if $(value O),$(value O)/$(subdir),build))
PREFIX ?= $(or $(prefix),/usr/local)
PYTHON ?= python3
RST2MAN ?= rst2man

all: $(OUTPUT)/bpfpmu

SOURCES := $(wildcard *.c $(addsuffix /*.c,lib cli check diff func gate selftest stat tree why))
include ../Makefile.skel

LIBS := $(BPF_TOOLS)/perf/libperf.a $(BPF_TOOLS)/api/libapi.a
X86 := $(SKEL_TOOLS)/arch/x86
PMU_EVENTS := $(SKEL_TOOLS)/perf/pmu-events
PAGES := $(patsubst Documentation/%.rst,$(OUTPUT)/%.8,$(wildcard Documentation/*.rst))

# What we take from tools/lib as source.
SHARED := ctype.c symbol/kallsyms.c $(patsubst $(SKEL_TOOLS)/lib/%,%,\
	  $(wildcard $(SKEL_TOOLS)/lib/bperf/*.c $(SKEL_TOOLS)/lib/probe/*.c))
OBJECTS := $(patsubst %.c,$(OUTPUT)/%.o,$(filter-out %.bpf.c,$(SOURCES))) \
	   $(patsubst %.c,$(OUTPUT)/shared/%.o,$(SHARED))
DECODER := $(OUTPUT)/insn.o $(OUTPUT)/inat.o

BPF_CFLAGS += -iquote . -idirafter $(SKEL_TOOLS)/lib
SKEL_CFLAGS := -iquote . -isystem $(SKEL_TOOLS)/include $(SKEL_CFLAGS) \
	       -isystem $(SKEL_TOOLS)/lib/perf/include -idirafter $(SKEL_TOOLS)/lib \
	       -idirafter $(X86)/include

# selftest has func probe this function, also in a file that is stripped.
EXPORTED := -Wl,--export-dynamic-symbol=bpfpmu_known_loop

$(OUTPUT)/bpfpmu: $(OBJECTS) $(DECODER) $(LIBBPF) $(LIBS)
	$(CC) $(LDFLAGS) $(EXPORTED) $^ -ldw -liberty -ljansson -lzstd -lm -pthread $(SKEL_LDLIBS) -o $@

$(LIBS): $(wildcard $(SKEL_TOOLS)/lib/perf/*.c $(SKEL_TOOLS)/lib/api/*/*.c)
	@mkdir -p $(@D)
	$(MAKE) -C $(SKEL_TOOLS)/lib/$(notdir $(@D)) O= OUTPUT=$(@D)/ EXTRA_WARNINGS= $@

$(OUTPUT)/shared/%.o: $(SKEL_TOOLS)/lib/%.c $(LIBBPF)
	@mkdir -p $(@D)
	$(CC) $(SKEL_CFLAGS) $(CFLAGS) -MD -MP -MT $@ -c $< -o $@

# perf's leader for --bpf-counters, with which our sessions share.
PERF_SKELS := $(SKEL_TOOLS)/perf/util/bpf_skel

$(OUTPUT)/bperf_leader.bpf.o: $(PERF_SKELS)/bperf_leader.bpf.c $(LIBBPF)
	$(CLANG) $(BPF_CFLAGS) -w -I$(PERF_SKELS)/vmlinux -c $< -o $@

$(OUTPUT)/lib/sharing.o: $(OUTPUT)/bperf_leader.skel.h

# The tree's x86 decoder, as objtool and perf build it.
$(OUTPUT)/inat-tables.c: $(X86)/tools/gen-insn-attr-x86.awk $(X86)/lib/x86-opcode-map.txt
	@mkdir -p $(@D)
	awk -f $^ >$@

$(DECODER): $(OUTPUT)/%.o: $(X86)/lib/%.c $(OUTPUT)/inat-tables.c
	$(CC) -O2 -I$(SKEL_TOOLS)/include -I$(X86)/include -I$(OUTPUT) -c $< -o $@

# -B, as the source tree is to get no __pycache__.
$(OUTPUT)/vendor-tables.h: lib/vendor_tables.py $(PMU_EVENTS)/jevents.py \
		$(wildcard $(addprefix $(PMU_EVENTS)/arch/$(SKEL_ARCH)/,*.* */*.json */*/*.json))
	@mkdir -p $(@D)
	$(PYTHON) -B $< $(PMU_EVENTS) $(SKEL_ARCH) >$@

$(OUTPUT)/lib/vendor.o: $(OUTPUT)/vendor-tables.h

doc: $(PAGES)

$(PAGES): $(OUTPUT)/%.8: Documentation/%.rst
	@mkdir -p $(@D)
	$(RST2MAN) --strict $< $@

# The shell gets these two from its environment, so neither it nor make reads them as code.
as_given = $(if $(filter file,$(origin $1)),$($1),$(value $1))
override ROOT := $(call as_given,DESTDIR)$(call as_given,PREFIX)
export ROOT
unexport DESTDIR PREFIX

install: all doc
	@case $$ROOT in '~'*) echo "Spell out the ~ in PREFIX or DESTDIR." >&2; exit 1; esac
	install -D -- $(OUTPUT)/bpfpmu "$$ROOT/sbin/bpfpmu"
	install -D -m 644 -t "$$ROOT/include/bpf" $(SKEL_TOOLS)/lib/bpf/bpf_pmu.h
	install -D -m 644 -t "$$ROOT/share/man/man8" $(PAGES)
	install -D -m 644 -t "$$ROOT/share/bash-completion/completions" bash-completion/bpfpmu

# By name, as O= can be a directory that has other files too.
clean: skel_clean
	$(RM) $(OBJECTS) $(OBJECTS:.o=.d) $(DECODER) $(PAGES)
	$(RM) $(OUTPUT)/inat-tables.c $(OUTPUT)/vendor-tables.h $(OUTPUT)/bperf_leader.*
	[ -d $(OUTPUT)/bpfpmu ] || $(RM) $(OUTPUT)/bpfpmu

.PHONY: all doc install clean

-include $(wildcard $(patsubst %.c,$(OUTPUT)/shared/%.d,$(SHARED)))
