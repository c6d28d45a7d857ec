# SPDX-License-Identifier: GPL-2.0
# The commands.  scripts/ does the work, and decides what is up to date.

MAKEFLAGS += --no-print-directory --no-builtin-rules
.NOTPARALLEL:

TOP := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
SCRIPTS := $(TOP)scripts

# These go to the guest as typed: make does not expand their "$".
override CMD := $(value CMD)
override APPEND := $(value APPEND)
export CMD APPEND

define HELP
Commands:
  make run              install what is missing, build, boot, run the samples and bpfpmu
  make test             the same set-up, then lint and tests
  make test-full        also compile each patch, and compare with the stock kernel
  make guest CMD='...'  run a shell command in the guest; without CMD, a shell
  make bench            measure stock and ours side by side; JSON=1 for JSON
  make -s image         build the kernel and print the path of its image
  make tree             only apply the series, in build/linux
  make save             write work in build/linux and build/qemu/src back here
  make series           write the patches and cover letter to build/series/
  make clean            remove what was compiled; keep build/linux

Variables:
  KERNEL=release|debug|stock   the kernel to build and boot (release)
  SMP=N                        the guest's CPUs, 1 to 8 (2)
  APPEND='...'                 more for the kernel's command line
  PMU=on|off|v3|dead           the PMU, none, perfmon v3, or one that counts nothing
  ACCEL=tcg|kvm                with kvm, the host's own PMU (tcg)
  TIMEOUT=SECONDS              how long the guest may run (600)
  LINUX=PATH                   your own Linux 6.12.y, tree or tarball
  QEMU_SRC=PATH                your own QEMU 7.2.y, tree or tarball
  JOBS=N                       parallel jobs (one per CPU)
  SUITES='...'                 with make test: only these files of tests/
  SIGNOFF=1                    with make series: add your Signed-off-by
endef
export HELP

help:
	@printf '%s\n' "$$HELP"

run: guest-parts
	@$(SCRIPTS)/guest.sh $(SCRIPTS)/run-samples.sh

guest: guest-parts
	@$(SCRIPTS)/perf.sh
	@$(SCRIPTS)/guest.sh "$$CMD"

bench: packages
	@$(SCRIPTS)/bench.sh

guest-parts: packages
	@$(SCRIPTS)/qemu.sh
	@$(SCRIPTS)/kernel.sh >/dev/null
	@$(SCRIPTS)/programs.sh

image: packages
	@$(SCRIPTS)/kernel.sh

tree series: packages
	@$(SCRIPTS)/$@.sh

save:
	@$(SCRIPTS)/qemu.sh save
	@$(SCRIPTS)/save.sh

test test-full:
	@$(SCRIPTS)/deps.sh test
	@$(TOP)tests/run.sh $@

packages:
	@$(SCRIPTS)/guest.sh --check
	@$(SCRIPTS)/deps.sh

clean:
	@$(RM) -r $(addprefix $(TOP)build/,bench bin logs obj programs qemu/obj series stock/obj tests)

.PHONY: help run guest bench guest-parts image tree series save test test-full packages clean
