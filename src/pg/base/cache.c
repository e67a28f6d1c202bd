/*
 * cache.c
 *		Read values that are toasted, without detoasting them for each row.
 *
 * At first only a value's metadata is kept, and its user fetches the slices
 * that it needs.  Once those have cost a fair part of what reading all of it
 * would, it is read whole and kept.  The cache holds many values, because a join
 * to a table of them presents a different one on every call, and drops the
 * least recently used.  The largest does not count towards its size, so that
 * small values cannot drive out one that is too large for it.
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
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/base/hash.h"
#include "pg/base/aligned.h"
#include "pg/base/cache.h"

/* Below this, reading everything costs about the same as the metadata and one slice. */
#define SMALL_VALUE_SIZE (16 * 1024)

/* A value gets one slice for each this many of its bytes before it is read whole. */
#define BYTES_PER_SLICE (64 * 1024)

/* Reading in pieces spares a second copy of the whole. */
#define PIECE_SIZE (256 * 1024)

/* Within the first TOAST chunk, and enough for the metadata of any value but a long chain. */
#define FIRST_SLICE_SIZE 256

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
	pfree(entry->view);
	if (entry->compressed != NULL)
		pfree(entry->compressed);
	hash_search(bf_cache.entries, &entry->key, HASH_REMOVE, NULL);
}

static size_t
largest_footprint(void)
{
	return bf_cache.largest != NULL ? bf_cache.largest->footprint : 0;
}

static bool
has_room_for(size_t size)
{
	return bf_cache.footprint - largest_footprint() + Min(size, largest_footprint()) <=
		   (size_t) bf_cache_size_kb * 1024;
}

static BfCacheEntry *
oldest_entry(void)
{
	return dlist_tail_element(BfCacheEntry, recency, &bf_cache.recency);
}

/*
 * Make room for the first size bytes of an entry's value, sparing that entry,
 * and allocate them.  *chunk starts with room for a view.
 */
static uint8_t *
allocate(const BfCacheEntry *entry, size_t size, void **chunk)
{
	size_t view_size = entry->type->view_size;

	while (!dlist_is_empty(&bf_cache.recency) && !has_room_for(size) && oldest_entry() != entry)
		evict(oldest_entry());

	return view_size + bf_allocate_aligned(bf_cache.context, view_size + size,
										   view_size + entry->metadata_size, chunk);
}

static void
update_footprint(BfCacheEntry *entry)
{
	bf_cache.footprint -= entry->footprint;
	entry->footprint = sizeof(BfCacheEntry) + GetMemoryChunkSpace(entry->view);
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
	return !VARATT_EXTERNAL_IS_COMPRESSED(pointer) && pointer.va_rawsize > SMALL_VALUE_SIZE;
}

static const uint8_t *
read_metadata(const BfCachedType *type, const BfChunkMap *map, struct varlena *value, size_t *size)
{
	struct varlena *slice = bf_fetch_slice(map, value, 0, FIRST_SLICE_SIZE);
	size_t needed;

	*size = toast_raw_datum_size(PointerGetDatum(value)) - VARHDRSZ;
	needed = type->metadata_size((uint8_t *) VARDATA(slice), *size);
	if (needed > FIRST_SLICE_SIZE)
	{
		pfree(slice);
		slice = bf_fetch_slice(map, value, 0, needed);
	}
	return (uint8_t *) VARDATA(slice);
}

/* Read at least a value's metadata, into the current memory context, and tell its full size. */
const uint8_t *
bf_read_metadata(const BfCachedType *type, Datum value, size_t *size)
{
	return read_metadata(type, NULL, (struct varlena *) DatumGetPointer(value), size);
}

/* Nothing is entered before the value has been read and found valid, so an error leaves no trace.
 */
static BfCacheEntry *
admit(const BfCachedType *type, BfCacheKey key, struct varlena *value)
{
	BfCacheEntry new = {.key = key, .type = type, .whole = !is_worth_slicing(value)};
	void *scratch_view = palloc(type->view_size);
	BfCacheEntry *entry;
	const uint8_t *temporary;
	uint8_t *data;

	if (new.whole)
	{
		struct varlena *plain = detoast_attr(value);

		temporary = (uint8_t *) VARDATA(plain);
		new.size = VARSIZE(plain) - VARHDRSZ;
	}
	else
	{
		bf_map_chunks(&new.map, value);
		temporary = read_metadata(type, &new.map, value, &new.size);
	}
	type->open(scratch_view, temporary, new.size);
	new.metadata_size = type->metadata_size(temporary, new.size);

	data = allocate(&new, new.whole ? new.size : new.metadata_size, &new.view);
	memcpy(data, temporary, new.whole ? new.size : new.metadata_size);
	type->open(new.view, data, new.size);
	pfree(scratch_view);
	pfree((uint8_t *) temporary - VARHDRSZ);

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
bf_cache_lookup(const BfCachedType *type, struct varlena *value)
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
		entry = admit(type, key, value);
	bf_cache.shortcuts[key.value_id % BF_CACHE_SHORTCUTS] = entry;
	dlist_move_head(&bf_cache.recency, &entry->recency);
	if (entry->used != bf_cache.clock)
	{
		entry->nslices_now = 0;
		entry->used_before = entry->used;
	}
	entry->used = ++bf_cache.clock;
	return entry;
}

/* A BfFetch, whose source is a BfSlicer. */
const uint8_t *
bf_cache_fetch(void *slicer, size_t offset, size_t len)
{
	BfSlicer *self = slicer;

	CHECK_FOR_INTERRUPTS();
	bf_cache_end_slices(self);
	self->slice = bf_fetch_slice(&self->entry->map, self->value, offset, len);
	self->entry->nslices_now++;
	self->entry->nslices++;
	return (uint8_t *) VARDATA(self->slice);
}

void
bf_cache_end_slices(BfSlicer *slicer)
{
	if (slicer->slice != NULL)
		pfree(slicer->slice);
	slicer->slice = NULL;
}

static void
read_whole(BfSlicer *slicer)
{
	BfCacheEntry *entry = slicer->entry;
	void *view;
	uint8_t *data = allocate(entry, entry->size, &view);

	/* The cache outlives a subtransaction that is cancelled. */
	PG_TRY();
	{
		for (size_t offset = 0; offset < entry->size; offset += PIECE_SIZE)
		{
			size_t len = Min(PIECE_SIZE, entry->size - offset);

			memcpy(data + offset, bf_cache_fetch(slicer, offset, len), len);
		}
		entry->type->open(view, data, entry->size);
	}
	PG_CATCH();
	{
		pfree(view);
		PG_RE_THROW();
	}
	PG_END_TRY();

	bf_cache_end_slices(slicer);
	pfree(entry->view);
	entry->view = view;
	entry->whole = true;
	update_footprint(entry);
}

/*
 * For the entry just looked up, which is not whole: should this many more slices
 * be fetched?  If not, the entry is made whole, and has a new view.
 */
bool
bf_cache_prefers_slices(BfSlicer *slicer, size_t nslices)
{
	const BfCacheEntry *entry = slicer->entry;
	size_t allowance = 1 + entry->size / BYTES_PER_SLICE;

	if (entry->nslices + nslices <= allowance)
		return true;

	/*
	 * When more values take turns than the cache holds, each would drive out the
	 * one that is needed next.  So a value that has earned its place only over
	 * several turns displaces none that was used since its last.
	 */
	if (entry->nslices_now + nslices <= allowance && !has_room_for(entry->size) &&
		oldest_entry()->used > entry->used_before)
		return true;
	read_whole(slicer);
	return false;
}
