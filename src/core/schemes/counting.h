/*
 * counting.h
 *		The counting scheme, as filter tables share it.
 */
#ifndef BF_COUNTING_H
#define BF_COUNTING_H

#include "core/filter/layout.h"

/* So that a count is an int8. */
#define BF_MAX_COPIES ((uint64_t) INT64_MAX)

extern const BfScheme bf_scheme_counting;

/* A fingerprint, and how many copies of it are held. */
typedef struct BfTally
{
	uint64_t fingerprint;
	uint64_t count;
} BfTally;

extern uint64_t bf_counting_range(const BfHeader *header);

static inline uint64_t
bf_counting_fingerprint(const BfHash *hash, uint64_t range)
{
	return bf_multiply_high(bf_digest(hash), range);
}

extern bool bf_counting_create(BfFilter *filter, const BfHeader *header, const BfTally *tallies,
							   size_t n, BfResize resize, BfError *error);

#endif
