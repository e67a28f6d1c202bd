/*
 * batch.h
 *		Keys are hashed, added and probed in batches, so that cache misses overlap.
 */
#ifndef BF_BATCH_H
#define BF_BATCH_H

#include "core/base/bytes.h"

/* The most keys that the core is given at once. */
#define BF_BATCH 256

/*
 * How many keys ahead of its work a loop prefetches.  That is about as many
 * misses as a processor can have outstanding; it drops the rest of a burst.
 */
#define BF_AHEAD 24

/*
 * Use this in step i of a loop over n keys.  It evaluates "prefetch" once for each
 * key, BF_AHEAD steps early, with the variable "ahead" set to that key's index.
 */
#define BF_LOOK_AHEAD(i, n, prefetch) \
	do \
	{ \
		size_t ahead = 0; \
		for (; __builtin_expect((i) == 0, 0) && ahead < BF_AHEAD && ahead < (n); ahead++) \
			(prefetch); \
		if ((ahead = (i) + BF_AHEAD) < (n)) \
			(prefetch); \
	} while (0)

/* All that a filter or sketch needs to know of a key.  Unused words are zero. */
typedef struct BfHash
{
	uint64_t word[4];
} BfHash;

#endif
