/*
 * cache.c
 *		Probe filters that are toasted, without detoasting them for each row.
 *
 * A filter's first probes fetch only the slices they need.  Once those have
 * cost a fair part of what reading all of it would, it is read whole and kept.
 * The cache holds many filters, because a join to a table of them presents a
 * different one on every call, and drops the least recently used.  The largest
 * does not count towards its size, so that small filters cannot drive out one
 * that is too large for it.
 *
 * An entry must never be stale.  An address says nothing, since the next value
 * may be allocated in the same place.  But toasted values are never changed,
 * and an id cannot be reused before its value has been vacuumed away, which
 * our xmin prevents.  So entries are keyed on the id, and all are dropped when
 * the transaction ends or its xmin moves.  A value that is compressed in line
 * has no id, and is recognized by its compressed bytes.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "utils/memutils.h"

#include "pg/base/aligned.h"
#include "pg/base/cache.h"
#include "core/base/hash.h"
#include "pg/filter/value.h"

/* Below this, reading everything costs about the same as a head and one slice. */
#define SMALL_FILTER_SIZE (16 * 1024)

/* A filter gets one slice for each this many of its bytes before it is read whole. */
#define BYTES_PER_SLICE (64 * 1024)

/* Reading in pieces spares a second copy of the whole. */
#define PIECE_SIZE (256 * 1024)

/* The source for fetch_slice() */
typedef struct Slicer
{
	BfCacheEntry *entry;
	struct varlena *value;
	struct varlena *slice;
} Slicer;

int bf_cache_size_kb = BF_DEFAULT_CACHE_SIZE_KB;

BfCache bf_cache;

static void
forget_cache(void *arg)
{
	memset(&bf_cache, 0, sizeof(bf_cache));
}

static void
start_cache(void)
{
	HASHCTL control = {.keysize = sizeof(BfCacheKey), .entrysize = sizeof(BfCacheEntry)};

	if (bf_cache.context != NULL)
		MemoryContextDelete(bf_cache.context);

	control.hcxt =
		AllocSetContextCreate(TopTransactionContext, "bloomfilter cache", ALLOCSET_DEFAULT_SIZES);
	bf_cache.entries =
		hash_create("bloomfilter cache", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	bf_cache.context = control.hcxt;
	bf_cache.on_delete.func = forget_cache;
	MemoryContextRegisterResetCallback(bf_cache.context, &bf_cache.on_delete);
	bf_cache.xmin = TransactionXmin;
	dlist_init(&bf_cache.recency);
}

static void
evict(BfCacheEntry *entry)
{
	bf_cache.shortcuts[entry->key.value_id % BF_CACHE_SHORTCUTS] = NULL;
	bf_cache.footprint -= entry->footprint;
	if (bf_cache.largest == entry)
		bf_cache.largest = NULL;
	dlist_delete(&entry->recency);
	pfree(entry->chunk);
	if (entry->compressed != NULL)
		pfree(entry->compressed);
	hash_search(bf_cache.entries, &entry->key, HASH_REMOVE, NULL);
}

static size_t
largest_footprint(void)
{
	return bf_cache.largest != NULL ? bf_cache.largest->footprint : 0;
}

/* Make room for a filter of this size, sparing one entry, and allocate it. */
static uint8_t *
allocate(size_t size, const BfFilter *filter, const BfCacheEntry *spare, void **chunk)
{
	while (!dlist_is_empty(&bf_cache.recency) &&
		   bf_cache.footprint - largest_footprint() + Min(size, largest_footprint()) >
			   (size_t) bf_cache_size_kb * 1024)
	{
		BfCacheEntry *oldest = dlist_tail_element(BfCacheEntry, recency, &bf_cache.recency);

		if (oldest == spare)
			break;
		evict(oldest);
	}

	return bf_allocate_aligned(bf_cache.context, size, bf_head_size(filter->header.nlayers), chunk);
}

static void
update_footprint(BfCacheEntry *entry)
{
	bf_cache.footprint -= entry->footprint;
	entry->footprint = sizeof(BfCacheEntry) + GetMemoryChunkSpace(entry->chunk);
	if (entry->compressed != NULL)
		entry->footprint += GetMemoryChunkSpace(entry->compressed);
	bf_cache.footprint += entry->footprint;
	if (entry->footprint > largest_footprint())
		bf_cache.largest = entry;
}

/* A slice of a compressed value costs decompressing all that comes before it. */
static bool
is_worth_slicing(struct varlena *value)
{
	struct varatt_external pointer;

	if (!VARATT_IS_EXTERNAL_ONDISK(value))
		return false;
	VARATT_EXTERNAL_GET_POINTER(pointer, value);
	return !VARATT_EXTERNAL_IS_COMPRESSED(pointer) && pointer.va_rawsize > SMALL_FILTER_SIZE;
}

/* Nothing is entered before the value has been read, so an error leaves no trace. */
static BfCacheEntry *
admit(BfCacheKey key, struct varlena *value)
{
	BfCacheEntry new = {.key = key, .whole = !is_worth_slicing(value)};
	BfCacheEntry *entry;
	uint8_t *temporary;
	size_t size;

	if (new.whole)
		bf_value_read(&new.filter, PointerGetDatum(value));
	else
		bf_value_read_head(&new.filter, PointerGetDatum(value));
	size = new.whole ? new.filter.size : bf_head_size(new.filter.header.nlayers);
	temporary = new.filter.data;
	new.filter.data = allocate(size, &new.filter, NULL, &new.chunk);
	memcpy(new.filter.data, temporary, size);
	pfree(temporary - VARHDRSZ);

	if (key.toast_relation == InvalidOid)
	{
		new.compressed = MemoryContextAlloc(bf_cache.context, VARSIZE(value));
		memcpy(new.compressed, value, VARSIZE(value));
	}

	entry = hash_search(bf_cache.entries, &key, HASH_ENTER, NULL);
	*entry = new;
	dlist_push_head(&bf_cache.recency, &entry->recency);
	update_footprint(entry);
	return entry;
}

/* The value must be a pointer to disk, or compressed in line. */
BfCacheEntry *
bf_cache_lookup(struct varlena *value)
{
	BfCacheKey key = VARATT_IS_EXTERNAL_ONDISK(value) ?
						 bf_cache_key(value) :
						 (BfCacheKey){InvalidOid, (Oid) XXH3_64bits(value, VARSIZE(value))};
	BfCacheEntry *entry;

	if (bf_cache.context == NULL || bf_cache.xmin != TransactionXmin)
		start_cache();

	entry = hash_search(bf_cache.entries, &key, HASH_FIND, NULL);
	if (entry != NULL && entry->compressed != NULL &&
		(VARSIZE(entry->compressed) != VARSIZE(value) ||
		 memcmp(entry->compressed, value, VARSIZE(value)) != 0))
	{
		evict(entry);
		entry = NULL;
	}
	if (entry == NULL)
		entry = admit(key, value);
	bf_cache.shortcuts[key.value_id % BF_CACHE_SHORTCUTS] = entry;
	dlist_move_head(&bf_cache.recency, &entry->recency);
	return entry;
}

static const uint8_t *
fetch_slice(void *source, size_t offset, size_t len)
{
	Slicer *slicer = source;

	if (slicer->slice != NULL)
		pfree(slicer->slice);
	slicer->slice = detoast_attr_slice(slicer->value, (int32) offset, (int32) len);
	slicer->entry->nslices++;
	return (uint8_t *) VARDATA(slicer->slice);
}

static void
read_whole(BfCacheEntry *entry, Slicer *slicer)
{
	size_t size = entry->filter.size;
	void *chunk;
	uint8_t *data = allocate(size, &entry->filter, entry, &chunk);

	/* The cache outlives a subtransaction that is cancelled. */
	PG_TRY();
	{
		for (size_t offset = 0; offset < size; offset += PIECE_SIZE)
		{
			size_t len = Min(PIECE_SIZE, size - offset);

			bf_poll();
			memcpy(data + offset, fetch_slice(slicer, offset, len), len);
		}
	}
	PG_CATCH();
	{
		pfree(chunk);
		PG_RE_THROW();
	}
	PG_END_TRY();

	pfree(entry->chunk);
	entry->chunk = chunk;
	entry->filter.data = data;
	entry->whole = true;
	update_footprint(entry);
}

/* Probe the entry just looked up, which is not whole: by slices, or by making it so. */
void
bf_cache_test_partial(BfCacheEntry *entry, struct varlena *value, const BfHash *hashes, size_t n,
					  bool *found)
{
	Slicer slicer = {entry, value};

	if (entry->nslices + n > 1 + entry->filter.size / BYTES_PER_SLICE)
	{
		read_whole(entry, &slicer);
		bf_filter_test(&entry->filter, hashes, n, found);
	}
	else
	{
		for (size_t i = 0; i < n; i++)
			found[i] = bf_filter_test_by_fetch(&entry->filter, &hashes[i], fetch_slice, &slicer);
	}
	if (slicer.slice != NULL)
		pfree(slicer.slice);
}
