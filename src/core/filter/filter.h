/*
 * filter.h
 *		Create, add to and probe a filter of any scheme.
 *
 * Most functions here take hashes, which the scheme's hash() makes using the filter's header.
 */
#ifndef BF_FILTER_H
#define BF_FILTER_H

#include "core/filter/sizing.h"

extern bool bf_require_shape(const BfFilter *filter, const char *message, BfError *error);
extern bool bf_filter_create(BfFilter *filter, const BfShape *shape, BfResize resize,
							 BfError *error);
extern bool bf_filter_create_like(BfFilter *filter, const BfFilter *model, BfResize resize,
								  BfError *error);

extern bool bf_filter_add(BfFilter *filter, const BfHash *hashes, size_t n, BfResize resize,
						  BfError *error);
extern void bf_filter_set_bits(BfFilter *filter, const BfHash *hashes, size_t n);
extern void bf_filter_recount(BfFilter *filter);

extern void bf_filter_test(const BfFilter *filter, const BfHash *hashes, size_t n, bool *found);
extern bool bf_filter_test_key_in_steps(const BfFilter *filter, BfKeyType type, BfKey key);
extern bool bf_filter_test_by_fetch(const BfFilter *filter, const BfHash *hash, BfFetch fetch,
									void *value);

extern bool bf_require_copies(const BfScheme *scheme, const char *message, BfError *error);
extern uint64_t bf_filter_count(const BfFilter *filter, const BfHash *hash, BfFetch fetch,
								void *value);

static inline void
bf_digest_each(const BfHash *hashes, size_t n, uint64_t *digests)
{
	for (size_t i = 0; i < n; i++)
		digests[i] = bf_digest(&hashes[i]);
}

/* Hash and probe for one key, of a type that suits the filter's kind. */
static inline bool
bf_filter_test_key(const BfFilter *filter, BfKeyType type, BfKey key)
{
	if (filter->header.scheme->single_key != NULL)
		return filter->header.scheme->single_key->test_key(filter, type, key);
	return bf_filter_test_key_in_steps(filter, type, key);
}

#endif
