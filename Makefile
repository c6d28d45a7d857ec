# SPDX-License-Identifier: GPL-2.0
# The commands.  scripts/ does the work, and decides what is up to date.

MAKEFLAGS += --no-print-directory --no-builtin-rules
.NOTPARALLEL:

# A path or a command may hold any character.  So none is ever part of a recipe, and the
# scripts get the variables as they were typed: make does not expand their "$".
$(foreach name,$(.VARIABLES),$(if $(filter command,$(origin $(name))), \
	$(eval override export $(name) := $$(value $(name)))))
override export THIS_MAKEFILE := $(value MAKEFILE_LIST)
override SCRIPTS := "$$(realpath -m -- "$${THIS_MAKEFILE\# }/../scripts")"

define HELP
Commands:
  make run              install what is missing, build, boot, run the samples and bpfpmu
  make test             the same set-up, then lint and tests
  make test-full        also the slow suites, and those that need the stock kernel
  make guest CMD='...'  run a shell command in the guest; without CMD, a shell
  make compare FUNC=NAME CMD='...'
                        what a change to the Linux tree does to that function's cost
  make bench            measure stock and ours side by side; JSON=1 for JSON
  make install          install bpfpmu and qemu-pmu; or install-tool, install-emulator
  make deb              package bpfpmu, in build/deb/
  make -s image         build the kernel and print the path of its image
  make tree             only apply the series, in build/linux or build/linux-LATEST
  make save             write work in those trees and in build/qemu/src back here
  make series           write the patches to build/series/; with BASE=LATEST, also by topic
  make clean            remove what was compiled; keep the trees

Variables:
  BASE=6.12|LATEST                the Linux under the series (6.12; LATEST for install and deb)
  KERNEL=release|debug|stock   the kernel to build and boot (release)
  KERNEL=kasan                 debug, with KASAN, kmemleak and fault injection
  KERNEL=rt                    debug, with PREEMPT_RT
  KERNEL=clang                 release, built by clang
  CONFIG=FILE                  more settings for that kernel, as in a .config
  MODULE=DIR                   build the modules there, and load them in the guest
  ARCH=arm64                   with run, guest, image and test: arm64, on Debian's QEMU
  SMP=N                        the guest's CPUs, 1 to 8 (2; 4 with PMU=hybrid)
  APPEND='...'                 more for the kernel's command line
  PMU=on|v3|arch|amd           Skylake's PMU, an older or a newer Intel's, or AMD's
  PMU=spr|hybrid               Sapphire Rapids', or Alder Lake's with both kinds of core
  SKID=N[,SEED]                the overflow interrupt comes up to N instructions late
  PMU=off|dead                 none, or one that counts nothing
  ACCEL=tcg|icount|kvm         icount: time goes by instructions; kvm: the host's PMU
  TIMEOUT=SECONDS              how long the guest may run (600)
  GUEST_RM=1                   let the guest remove files that it did not make
  LINUX=PATH                   your own Linux of that base, tree or tarball
  QEMU_SRC=PATH                your own QEMU 7.2.y, tree or tarball
  IMAGE=FILE [INITRD=FILE]     with make guest: boot a kernel of your own
  OLD=REV NEW=REV              with make compare: of the Linux tree (HEAD; its uncommitted edits)
  TREE_OPTIONS='...'           with make compare: for bpfpmu tree
  DIFF_OPTIONS='...'           with make compare: for bpfpmu diff
  PREFIX=DIR DESTDIR=DIR       with make install (/usr/local)
  JOBS=N                       parallel jobs (one per CPU)
  PART=NAME                    with make test-full: only that part; PART=list names them
  SUITES='...'                 with make test: only these of tests/host/ and tests/guest/
  TESTS=REGEX                  with SUITES: only the tests whose names match
  SIGNOFF=1                    with make series: add your Signed-off-by
  BACKPORT=1                   with make save: all that differs in build/linux is for 6.12 only
endef
export HELP

help:
	@any_path=1 bash -c '. "$$0/lib.sh" && echo "$${HELP//LATEST/$$NEWEST}"' $(SCRIPTS)

run: guest-parts
	@$(SCRIPTS)/guest.sh $(SCRIPTS)/guest/samples.sh

guest: guest-parts
	@$(SCRIPTS)/build/perf.sh
	@[ "$$ARCH" = arm64 ] || [ -n "$$IMAGE" ] || $(SCRIPTS)/build/bpftool.sh guest >/dev/null
	@$(SCRIPTS)/guest.sh "$$CMD"

compare: x86-only packages
	@$(SCRIPTS)/compare.sh

bench: x86-only packages
	@$(SCRIPTS)/build/deps.sh $@
	@$(SCRIPTS)/bench/run.sh

guest-parts: packages
	@[ "$$ARCH" = arm64 ] || $(SCRIPTS)/build/qemu.sh
	@[ -n "$$IMAGE" ] || $(SCRIPTS)/build/kernel.sh >/dev/null
	@[ -z "$$MODULE" ] || $(SCRIPTS)/build/module.sh
	@$(SCRIPTS)/build/programs.sh

image: packages
	@$(SCRIPTS)/build/kernel.sh

install: install-tool install-emulator

install-tool: x86-only tool-packages
	@$(SCRIPTS)/build/install.sh tool

install-emulator: x86-only packages
	@$(SCRIPTS)/build/install.sh emulator

deb: x86-only tool-packages
	@$(SCRIPTS)/build/deb.sh

tree: packages
	@$(SCRIPTS)/series/tree.sh

series: packages
	@$(SCRIPTS)/series/mail.sh

save:
	@$(SCRIPTS)/build/qemu.sh save
	@$(SCRIPTS)/series/save.sh

test test-full:
	@[ "$$PART" = list ] || $(SCRIPTS)/build/deps.sh $@
	@$(SCRIPTS)/../tests/run.sh $@

packages:
	@$(SCRIPTS)/guest.sh --check
	@$(SCRIPTS)/build/deps.sh

tool-packages:
	@$(SCRIPTS)/build/deps.sh tool

x86-only:
	@[ "$$ARCH" != arm64 ] || { printf '%s\n' >&2 \
		"error: ARCH=arm64 is only for make run, guest, image and test" "  Leave it out."; exit 1; }

clean:
	@$(SCRIPTS)/build/clean.sh

.PHONY: help run guest compare bench guest-parts image install install-tool install-emulator deb
.PHONY: tree series save test test-full packages tool-packages x86-only clean
