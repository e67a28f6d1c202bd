/*
 * counting.h
 *		The counting scheme, as filter tables share it.
 */
#ifndef BF_COUNTING_H
#define BF_COUNTING_H

#include "core/schemes/tally.h"

extern const BfScheme bf_scheme_counting;

extern uint64_t bf_counting_range(const BfHeader *header);
extern bool bf_counting_create(BfFilter *filter, const BfHeader *header, const BfTally *tallies,
							   size_t n, BfResize resize, BfError *error);

#endif
