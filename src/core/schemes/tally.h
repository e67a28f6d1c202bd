/*
 * tally.h
 *		What a counting filter holds for its keys.
 */
#ifndef BF_TALLY_H
#define BF_TALLY_H

#include "core/filter/layout.h"

/* The most copies of one fingerprint.  A count must fit in SQL's int8. */
#define BF_MAX_COPIES ((uint64_t) INT64_MAX)

/* A fingerprint, and how many copies of it are held. */
typedef struct BfTally
{
	uint64_t fingerprint;
	uint64_t count;
} BfTally;

static inline uint64_t
bf_counting_fingerprint(const BfHash *hash, uint64_t range)
{
	return bf_multiply_high(bf_digest(hash), range);
}

#endif
