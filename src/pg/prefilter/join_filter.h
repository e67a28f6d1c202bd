/*
 * join_filter.h
 *		The bits of a join's filter.
 */
#ifndef BF_JOIN_FILTER_H
#define BF_JOIN_FILTER_H

#include "pg/prefilter/key_ranges.h"
#include "pg/prefilter/plan_data.h"

/* Hashes are buffered in "hashes", and later set their bits in "words", the filter itself. */
typedef struct BfJoinFilter
{
	uint64 *hashes;
	size_t nhashes;
	size_t room;

	uint64 *words; /* NULL until the buffer overflows or the filter is finished */
	size_t nwords; /* a power of two */
	size_t nkeys;  /* the number of hashes that have been added to the words */

	BfKeyRanges *ranges; /* the values of one key column, for skipping; or NULL */

	size_t max_hashes;
	size_t overflow_words; /* the size to take if the buffer overflows */
	MemoryContext context;
} BfJoinFilter;

extern void bf_join_filter_init(BfJoinFilter *filter, double expected_keys,
								const BfKeyColumn *ordered, size_t max_bytes,
								MemoryContext context);
extern void bf_join_filter_clear(BfJoinFilter *filter);
extern void bf_join_filter_make_room(BfJoinFilter *filter);
extern void bf_join_filter_finish(BfJoinFilter *filter);
extern void bf_join_filter_test(const BfJoinFilter *filter, const uint64 *hashes, size_t n,
								bool *found);

extern size_t bf_join_filter_words_for(const BfJoinFilter *filter, size_t nkeys);
extern void bf_join_filter_flush(BfJoinFilter *filter, size_t nkeys);
extern void bf_join_filter_merge(uint64 *to, size_t nto, const uint64 *from, size_t nfrom);
extern void bf_join_filter_load(BfJoinFilter *filter, const uint64 *words, size_t nwords);

static inline void
bf_join_filter_add(BfJoinFilter *filter, uint64 hash)
{
	if (unlikely(filter->nhashes == filter->room))
		bf_join_filter_make_room(filter);
	filter->hashes[filter->nhashes++] = hash;
}

#endif
