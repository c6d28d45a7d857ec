// SPDX-License-Identifier: GPL-2.0
/* Usage: sites FILE.  Prints where tools/lib/probe puts breakpoints, for all its functions. */
#include <err.h>
#include <stdio.h>

#include <probe/plan.h>

static char *no_demangler(const char *symbol __maybe_unused)
{
	return NULL;
}

static void print_notice(const char *text)
{
	warnx("%s", text);
}

int main(int argc, char **argv)
{
	struct probe_plan plan = {
		.demangle = no_demangler, .notice = print_notice, .sees_unwinding = true,
	};
	struct probe_spec spec = { .type = PROBE_USER, .place = argv[argc - 1], .name = "*" };
	const struct probe_image *lacking;
	const char *fault = probe_plan__add(&plan, &spec, 0, &lacking) ?:
			    probe_plan__finish(&plan, 0);

	if (fault)
		errx(1, "%s", fault);

	for (size_t i = 0; i < plan.files.at[0]->sites.count; i++) {
		const struct probe_site *site = &plan.files.at[0]->sites.at[i];

		printf("%llx %s\n", (unsigned long long)site->address,
		       site->roles & PROBE_RETURN ? "ret" : "other");
	}
	return 0;
}
