/*
 * cpu.c
 *		Find out which kernels this processor can run.
 */
#include "core/base/cpu.h"

bool bf_use_avx2 = false;

/* Set bf_use_avx2 for this processor. */
void
bf_cpu_detect(void)
{
#ifdef BF_HAVE_AVX2
	/* The built-ins also check that the operating system saves the registers. */
	__builtin_cpu_init();
	bf_use_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
				  __builtin_cpu_supports("popcnt");
#endif
}
