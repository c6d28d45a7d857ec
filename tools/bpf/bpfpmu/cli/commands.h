/* SPDX-License-Identifier: GPL-2.0 */
/* The commands.  Each gets the arguments from its own name on. */
#ifndef BPFPMU_CLI_COMMANDS_H
#define BPFPMU_CLI_COMMANDS_H

int check_main(int argc, char **argv);
int diff_main(int argc, char **argv);
int func_main(int argc, char **argv);
int gate_main(int argc, char **argv);
int selftest_main(int argc, char **argv);
int stat_main(int argc, char **argv);
int tree_main(int argc, char **argv);
int why_main(int argc, char **argv);

#endif /* BPFPMU_CLI_COMMANDS_H */
