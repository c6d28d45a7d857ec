# SPDX-License-Identifier: GPL-2.0
#
# make OUTPUT=DIRECTORY SELFTESTS=LINUX/tools/testing/selftests
#
# Tests of the emulated PMU.  They run in a guest, use no BPF, and hold for any
# kernel.  Each NAME_test.c is one.  bare_metal, from bare/, needs no kernel at all.

TESTS := $(patsubst %.c,$(OUTPUT)/%,$(wildcard *_test.c))
SHARED := $(SELFTESTS)/bpf_pmu

all: $(TESTS) $(OUTPUT)/bare_metal

# They count the branches and instructions of loops.
$(TESTS): $(OUTPUT)/%: %.c pieces.S pieces.h $(SHARED)/events.c $(SHARED)/events.h
	@mkdir -p $(@D)
	$(CC) -g -O2 -fno-unroll-loops -D_GNU_SOURCE -Wall -Wextra $(EXTRA_WARNINGS) \
		-isystem $(SELFTESTS) -I$(SHARED) $(filter %.c %.S,$^) -o $@

$(OUTPUT)/bare_metal: $(wildcard bare/*.[chS])
	@mkdir -p $(@D)
	$(CC) -g -O1 -Wall -Wextra $(EXTRA_WARNINGS) -m32 -mgeneral-regs-only -ffreestanding \
		-fno-pie -fno-stack-protector -fcf-protection=none -nostdlib -static \
		-Wl,-z,noseparate-code,-Ttext-segment=0x100000,--build-id=none \
		$(filter %.c %.S,$^) -o $@

.PHONY: all
