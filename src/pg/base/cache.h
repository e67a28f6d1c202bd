/*
 * cache.h
 *		Probe filters that are toasted, without detoasting them for each row.
 */
#ifndef BF_CACHE_H
#define BF_CACHE_H

#include "lib/ilist.h"
#include "utils/hsearch.h"
#include "utils/snapmgr.h"

#include "core/filter/filter.h"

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

#define BF_CACHE_SHORTCUTS 256

/* Private to cache.c, but for the inline function below. */
typedef struct BfCache
{
	MemoryContext context; /* NULL if there is no cache at present */
	MemoryContextCallback on_delete;
	TransactionId xmin;
	HTAB *entries;
	dlist_head recency; /* most recent first */
	size_t footprint;
	BfCacheEntry *largest; /* since the last largest was evicted */

	/* By the low bits of the id: most look-ups need not go to the hash table. */
	BfCacheEntry *shortcuts[BF_CACHE_SHORTCUTS];
} BfCache;

extern int bf_cache_size_kb;
extern BfCache bf_cache;

extern BfCacheEntry *bf_cache_lookup(struct varlena *value);
extern void bf_cache_test_partial(BfCacheEntry *entry, struct varlena *value, const BfHash *hashes,
								  size_t n, bool *found);

/* The pointer is not aligned, and copying all of it would take a good part of a probe. */
static inline BfCacheKey
bf_cache_key(const struct varlena *value)
{
	const char *pointer = VARDATA_EXTERNAL(value);
	BfCacheKey key;

	memcpy(&key.toast_relation, pointer + offsetof(varatt_external, va_toastrelid), sizeof(Oid));
	memcpy(&key.value_id, pointer + offsetof(varatt_external, va_valueid), sizeof(Oid));
	return key;
}

/* A toasted value's whole filter, or NULL if it takes bf_cache_lookup() to tell. */
static inline const BfFilter *
bf_cache_peek(const struct varlena *value)
{
	BfCacheKey key;
	BfCacheEntry *entry;

	if (!VARATT_IS_EXTERNAL_ONDISK(value) || bf_cache.xmin != TransactionXmin)
		return NULL;
	key = bf_cache_key(value);
	entry = bf_cache.shortcuts[key.value_id % BF_CACHE_SHORTCUTS];
	if (entry == NULL || entry->key.value_id != key.value_id ||
		entry->key.toast_relation != key.toast_relation || !entry->whole)
		return NULL;

	dlist_move_head(&bf_cache.recency, &entry->recency);
	return &entry->filter;
}

#endif
