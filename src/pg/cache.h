/*
 * cache.h
 *		Probe filters that are toasted, without detoasting them for each row.
 */
#ifndef BF_CACHE_H
#define BF_CACHE_H

#include "lib/ilist.h"

#include "core/filter.h"

#define BF_DEFAULT_CACHE_SIZE_KB (128 * 1024)

typedef struct BfCacheKey
{
	Oid toast_relation; /* InvalidOid for a value that is compressed in line */
	Oid value_id;		/* for such a value, a hash of it */
} BfCacheKey;

/* Valid only until the next bf_cache_lookup(). */
typedef struct BfCacheEntry
{
	BfCacheKey key;
	bool whole; /* else only the filter's head is in memory */
	BfFilter filter;

	/* Private to cache.c */
	dlist_node recency;
	void *chunk;				/* holds filter.data */
	struct varlena *compressed; /* a copy of an in-line value, to compare with */
	size_t footprint;
	size_t nslices; /* fetched so far */
} BfCacheEntry;

extern int bf_cache_size_kb;

extern const BfFilter *bf_cache_peek(const struct varlena *value);
extern BfCacheEntry *bf_cache_lookup(struct varlena *value);
extern void bf_cache_test_partial(BfCacheEntry *entry, struct varlena *value, const BfHash *hashes,
								  size_t n, bool *found);

#endif
