/*
 * tests.h
 *		How a test of the core is declared.
 */
#ifndef BF_TESTS_H
#define BF_TESTS_H

#include "support.h"

/* Define a test, which main() then runs once for each kernel that the processor has. */
#define TEST(name) \
	static void name(void); \
	__attribute__((constructor)) static void register_##name(void) \
	{ \
		register_test(#name, name); \
	} \
	static void name(void)

extern void register_test(const char *name, void (*run)(void));

/* Every test starts from the same seed. */
extern uint64_t random_below(uint64_t limit);

#endif
