# SPDX-License-Identifier: GPL-2.0
# Programs that the suites run in a guest.  scripts/build/programs.sh builds them, with the
# helpers of the series' selftests, which are in SELFTESTS.

HELPERS := $(SELFTESTS)/bpf_pmu

all: $(addprefix $(OUTPUT)/,churn differential sharing sleepers stress)

include $(SELFTESTS)/../../bpf/Makefile.skel

vpath %.c $(HELPERS)
CFLAGS += -isystem $(SELFTESTS) -I$(HELPERS)
BPF_CFLAGS += -I$(HELPERS)

# Static, so that little but their own work is counted.  But gcc 14's start-up would then go
# through all of libc's unwind entries.  It skips these calls if the names are left undefined.
NO_FRAME_REGISTRY := -Wl,--eh-frame-hdr,--wrap=__register_frame_info,--wrap=__deregister_frame_info

$(OUTPUT)/churn $(OUTPUT)/sharing: %: %.o
	$(CC) -static $(NO_FRAME_REGISTRY) $^ -pthread -o $@

$(OUTPUT)/sleepers: $(OUTPUT)/sleepers.o
	$(CC) $^ -pthread -o $@

$(OUTPUT)/differential $(OUTPUT)/stress: %: %.o $(OUTPUT)/events.o $(OUTPUT)/progs.o $(LIBBPF)
	$(CC) $^ $(SKEL_LDLIBS) -pthread -o $@
