/*
 * cpu.h
 *		The run-time choice between the portable kernels and the x86-64 ones.
 *
 * Only functions marked BF_TARGET_AVX2 use instructions beyond the compiler's
 * baseline, and each has a portable twin that gives the same result.
 */
#ifndef BF_CPU_H
#define BF_CPU_H

#include <stdbool.h>

#ifdef __x86_64__
#define BF_HAVE_AVX2
#define BF_TARGET_AVX2 __attribute__((target("avx2,bmi2,popcnt")))
#define BF_KERNEL(name) (bf_use_avx2 ? name##_avx2 : name##_portable)
#else
#define BF_KERNEL(name) name##_portable
#endif

/* False until bf_cpu_detect() finds otherwise. */
extern bool bf_use_avx2;

extern void bf_cpu_detect(void);

#endif
