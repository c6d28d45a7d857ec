# SPDX-License-Identifier: GPL-2.0
# Programs that the suites run in a guest.  scripts/build/programs.sh builds them, with the
# helpers of the series' selftests, which are in SELFTESTS.

HELPERS := $(SELFTESTS)/bpf_pmu

all: $(addprefix $(OUTPUT)/,churn differential sharing sleepers stress)

include $(SELFTESTS)/../../bpf/Makefile.skel

vpath %.c $(HELPERS)
CFLAGS += -isystem $(SELFTESTS) -I$(HELPERS)
BPF_CFLAGS += -I$(HELPERS)

# Static, so that little but their own work is counted.
$(OUTPUT)/churn $(OUTPUT)/sharing: %: %.o
	$(CC) -static $^ -pthread -o $@

$(OUTPUT)/sleepers: $(OUTPUT)/sleepers.o
	$(CC) $^ -pthread -o $@

$(OUTPUT)/differential $(OUTPUT)/stress: %: %.o $(OUTPUT)/events.o $(OUTPUT)/progs.o $(LIBBPF)
	$(CC) $^ $(SKEL_LDLIBS) -pthread -o $@
