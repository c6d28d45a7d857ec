/* SPDX-License-Identifier: GPL-2.0 */
/* The part of random_program.py's programs that is in C.  Each thread calls each function. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

typedef void function_t(int fuel);

#pragma GCC visibility push(hidden)
function_t FUNCTIONS;
#pragma GCC visibility pop

int counter;

static __thread jmp_buf *catcher;
static __thread function_t *pending;
static __thread int pending_fuel;

void do_catch(int fuel, function_t *function)
{
	jmp_buf here, *outer = catcher;

	catcher = &here;
	if (!setjmp(here))
		function(fuel);
	catcher = outer;
}

void do_throw(int fuel)
{
	if (fuel % 2)
		longjmp(*catcher, 1);
}

static void on_signal(int number)
{
	do_catch(pending_fuel, pending);
}

void do_signal(int fuel, function_t *function)
{
	pending = function;
	pending_fuel = fuel;
	raise(SIGUSR1);
}

static void *call_all(void *unused)
{
	static function_t * const all[] = { FUNCTIONS };

	for (function_t * const *next = all; next < *(&all + 1); next++)
		do_catch(FUEL, *next);
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_NODEFER },
		  NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, call_all, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
