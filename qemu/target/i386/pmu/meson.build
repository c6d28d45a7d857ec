# SPDX-License-Identifier: GPL-2.0-or-later
i386_softmmu_ss.add(when: 'CONFIG_TCG', if_true: files(
  'count.c',
  'cpuid.c',
  'events.c',
  'int3.c',
  'lbr.c',
  'lbr_xsave.c',
  'misses.c',
  'model.c',
  'pebs.c',
  'pmi.c',
  'regs.c',
  'regs_amd.c',
  'regs_intel.c',
  'topdown.c',
))
