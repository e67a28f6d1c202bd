/*
 * cache.h
 *		Read values that are toasted, without detoasting them for each row.
 */
#ifndef BF_CACHE_H
#define BF_CACHE_H

#include "fmgr.h"
#include "lib/ilist.h"
#include "utils/hsearch.h"
#include "utils/snapmgr.h"

#include "pg/base/chunks.h"

#define BF_DEFAULT_CACHE_SIZE_KB (128 * 1024)

/*
 * What the cache needs to know of a type.  A value starts with its metadata,
 * which tells where the rest of it lies.  A view is the type's own description
 * of a value, and may point into the value's bytes.
 */
typedef struct BfCachedType
{
	size_t view_size;

	/* The size of the metadata of a value of size bytes, given its first 256. */
	size_t (*metadata_size)(const uint8_t *data, size_t size);

	/* Fill in a view from the metadata alone, or raise an error if that is not valid. */
	void (*open)(void *view, const uint8_t *data, size_t size);
} BfCachedType;

typedef struct BfCacheKey
{
	Oid toast_relation; /* InvalidOid for a value that is compressed in line */
	Oid value_id;		/* for such a value, a hash of it */
} BfCacheKey;

/* Valid only until the next bf_cache_lookup(). */
typedef struct BfCacheEntry
{
	BfCacheKey key;
	bool whole;		 /* otherwise only the metadata is in memory */
	void *view;		 /* the bytes follow, in the same allocation */
	void *directory; /* NULL, or the type's own aid to finding the slices that it needs */

	/* Private to cache.c */
	dlist_node recency;
	const BfCachedType *type;
	size_t size;
	size_t metadata_size;
	struct varlena *compressed; /* a copy of an in-line value, to compare with */
	size_t footprint;
	int npins;
	BfChunkMap map;
	size_t nslices;		/* fetched so far */
	size_t nslices_now; /* fetched since it was pinned, or else in its current run of uses */
	uint64 used;		/* when it was last used, by the cache's clock */
	uint64 used_before; /* when it was used before its current run of uses */
} BfCacheEntry;

/* One place in a plan that reads values.  Its fields are private to cache.c. */
typedef struct BfCacheSite
{
	MemoryContext context; /* the site's own; NULL if it never pins a value */
	BfCacheKey last_key;
	uint64 last_used;
	struct BfCachePin *pin; /* made when it is first needed */
} BfCacheSite;

/* Fetches slices of a value whose entry is not whole.  Start with slice = NULL. */
typedef struct BfSlicer
{
	BfCacheEntry *entry;
	struct varlena *value;
	struct varlena *slice; /* the last, in the current memory context */
} BfSlicer;

#define BF_CACHE_SHORTCUTS 256

/* This is private to cache.c.  It is declared here only for bf_cache_peek(). */
typedef struct BfCache
{
	MemoryContext context; /* NULL if there is no cache at present */
	MemoryContextCallback on_delete;
	TransactionId xmin;
	HTAB *entries;
	dlist_head recency; /* most recent first */
	uint64 clock;		/* counts uses */
	dlist_head pins;	/* those that have an entry */

	/* These two cover only the entries that are not pinned. */
	size_t footprint;
	BfCacheEntry *largest; /* the largest seen since the previous one was evicted or pinned */

	uint32 displacements; /* values read whole at the cost of others */

	/* Entries indexed by the low bits of value_id, so that most look-ups skip the hash table. */
	BfCacheEntry *shortcuts[BF_CACHE_SHORTCUTS];
} BfCache;

extern int bf_cache_size_kb;
extern BfCache bf_cache;

extern const uint8_t *bf_read_metadata(const BfCachedType *type, Datum value, size_t *size);

extern BfCacheSite bf_cache_site(MemoryContext context);
extern BfCacheSite bf_cache_site_for_call(const FmgrInfo *call);
extern BfCacheEntry *bf_cache_lookup(const BfCachedType *type, BfCacheSite *site,
									 struct varlena *value);
extern bool bf_cache_prefers_slices(BfSlicer *slicer, size_t nslices);
extern bool bf_cache_wants_directory(BfCacheEntry *entry, size_t size);
extern void bf_cache_keep_directory(BfCacheEntry *entry, const void *directory, size_t size);
extern const uint8_t *bf_cache_fetch(void *slicer, size_t offset, size_t len);
extern void bf_cache_end_slices(BfSlicer *slicer);

/*
 * Resolve an indirect or expanded value.  An expanded one is a pile (see pile.c),
 * which arrives here if a user's own aggregate has no final function.
 */
static inline struct varlena *
bf_follow_indirection(Datum datum)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(datum);
	struct varatt_indirect indirect;

	if (likely(!VARATT_IS_EXTERNAL(value) || VARATT_IS_EXTERNAL_ONDISK(value)))
		return value;
	if (VARATT_IS_EXTERNAL_EXPANDED(value))
		return PG_DETOAST_DATUM(datum);
	memcpy(&indirect, VARDATA_EXTERNAL(value), sizeof(indirect));
	return indirect.pointer;
}

/*
 * The ids in a TOAST pointer.  They are copied singly: the pointer is unaligned,
 * and copying all of it would take a good part of a probe's time.
 */
static inline BfCacheKey
bf_cache_key(const struct varlena *value)
{
	const char *pointer = VARDATA_EXTERNAL(value);
	BfCacheKey key;

	memcpy(&key.toast_relation, pointer + offsetof(varatt_external, va_toastrelid), sizeof(Oid));
	memcpy(&key.value_id, pointer + offsetof(varatt_external, va_valueid), sizeof(Oid));
	return key;
}

/* The fast path: the view of a value that is cached whole, or NULL to try bf_cache_lookup(). */
static inline const void *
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
	entry->used = ++bf_cache.clock;
	return entry->view;
}

#endif
