/*
 * main.c
 *		Run the core's tests, and report in the Test Anything Protocol.
 */
#include <stdio.h>

#include "core/base/cpu.h"
#include "core/base/hash.h"
#include "tests.h"

#define SEED 20240229

static struct
{
	const char *name;
	void (*run)(void);
} tests[64];

static size_t ntests;
static uint64_t random_state;

void
register_test(const char *name, void (*run)(void))
{
	CHECK(ntests < BF_LENGTHOF(tests));
	tests[ntests].name = name;
	tests[ntests++].run = run;
}

uint64_t
random_below(uint64_t limit)
{
	return bf_multiply_high(bf_mix(random_state++), limit);
}

int
main(void)
{
	size_t nkernels;

	bf_cpu_detect();
	nkernels = bf_use_avx2 ? 2 : 1;
	printf("1..%zu\n", nkernels * ntests);
	for (size_t i = 0; i < nkernels * ntests; i++)
	{
		bf_use_avx2 = i >= ntests;
		random_state = SEED;
		tests[i % ntests].run();
		free_all();
		printf("ok %zu - %s (%s)\n", i + 1, tests[i % ntests].name,
			   bf_use_avx2 ? "AVX2" : "portable");
		fflush(stdout);
	}
	return 0;
}
