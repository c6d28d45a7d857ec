/* SPDX-License-Identifier: GPL-2.0 */
#ifndef NAMES_H
#define NAMES_H

void call_namesakes(void);
void names_first(void);
void names_second(void);
int names_split(int value);
int names_both(int value);

#endif /* NAMES_H */
