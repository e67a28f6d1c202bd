/*
 * cache.c
 *		Read values that are toasted, without detoasting them for each row.
 *
 * At first only a value's metadata is kept, and its user fetches the slices that it needs.  Once
 * those have cost a fair part of what reading all of it would, it is read whole and kept.  The
 * cache holds many values, because a join to a table of them presents a different one on every
 * call, and drops the least recently used.  The largest value does not count towards the size
 * limit, so that small values cannot drive out one that exceeds the limit by itself.
 *
 * Dropping the least recently used is the worst choice when a query cycles through
 * more values than fit, since that one is needed next.  Four rules help:
 *
 *	-	A place in a plan that keeps asking for one value pins it, and a pinned
 *		value is neither dropped nor counted.
 *	-	Other values are read by slices while the cache is full of values in use.
 *	-	One that must be read whole all the same is usually the next to be dropped.
 *	-	One that needs many slices for a look-up can keep a small directory instead.
 *
 * An entry must never be stale.  It cannot be keyed on a value's address, since
 * the next value may be allocated in the same place.  But toasted values are never
 * changed, and an id cannot be reused before its value has been vacuumed away,
 * which our xmin prevents.  So entries are keyed on the id, and all are dropped
 * when the transaction ends or its xmin moves.  A value that is compressed in line
 * has no id, and is recognized by its compressed bytes.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/primnodes.h"
#include "utils/memutils.h"

#include "core/base/hash.h"
#include "pg/base/aligned.h"
#include "pg/base/cache.h"

/* Below this, reading everything costs about the same as the metadata and one slice. */
#define SMALL_VALUE_SIZE (16 * 1024)

/* A value gets one slice for each this many of its bytes before it is read whole. */
#define BYTES_PER_SLICE (64 * 1024)

/* A slice costs about as much as reading this many bytes of the whole. */
#define SLICE_COST (4 * 1024)
#define MAPPED_SLICE_COST 1024

/* Of the values that displace others, one in this many is treated as recently used. */
#define KEEP_ONE_IN 16

/* A whole value is read in pieces of this size, to avoid holding a second copy of it. */
#define PIECE_SIZE (256 * 1024)

/*
 * The first slice lies within one TOAST chunk, and holds the metadata of any value except a
 * filter with many layers.
 */
#define FIRST_SLICE_SIZE 256

/* A site's hold on an entry.  It is allocated apart, as a site may be on the stack or be copied. */
typedef struct BfCachePin
{
	dlist_node node;
	MemoryContextCallback on_free;
	BfCacheEntry *entry; /* or NULL */
} BfCachePin;

int bf_cache_size_kb = BF_DEFAULT_CACHE_SIZE_KB;

BfCache bf_cache;

static void
forget_cache(void *arg)
{
	dlist_iter iterator;

	dlist_foreach (iterator, &bf_cache.pins)
		dlist_container(BfCachePin, node, iterator.cur)->entry = NULL;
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
	dlist_init(&bf_cache.pins);
}

static size_t
largest_footprint(void)
{
	return bf_cache.largest != NULL ? bf_cache.largest->footprint : 0;
}

/*
 * Add an entry to the cache's totals.  Call discount() before changing its
 * footprint or pins, and this afterwards.
 */
static void
count(BfCacheEntry *entry)
{
	if (entry->npins > 0)
		return;
	bf_cache.footprint += entry->footprint;
	if (entry->footprint > largest_footprint())
		bf_cache.largest = entry;
}

static void
discount(const BfCacheEntry *entry)
{
	if (entry->npins > 0)
		return;
	Assert(bf_cache.footprint >= entry->footprint);
	bf_cache.footprint -= entry->footprint;
	if (bf_cache.largest == entry)
		bf_cache.largest = NULL;
}

/* Release a pin.  The entry stays until its room is needed, as it may soon be pinned again. */
static void
unpin(void *arg)
{
	BfCachePin *pin = arg;

	if (pin == NULL || pin->entry == NULL)
		return;
	Assert(pin->entry->npins > 0);
	pin->entry->npins--;
	count(pin->entry);
	pin->entry = NULL;
	dlist_delete(&pin->node);
}

/* The pin lasts until the site asks for another value, or its memory is freed. */
static void
pin_entry(BfCacheSite *site, BfCacheEntry *entry)
{
	if (site->pin == NULL)
	{
		site->pin = MemoryContextAlloc(site->context, sizeof(BfCachePin));
		*site->pin = (BfCachePin){.on_free = {unpin, site->pin}};
		MemoryContextRegisterResetCallback(site->context, &site->pin->on_free);
	}
	if (site->pin->entry == entry)
		return;
	Assert(site->pin->entry == NULL);
	discount(entry);
	entry->npins++;
	site->pin->entry = entry;
	dlist_push_head(&bf_cache.pins, &site->pin->node);
}

static void
evict(BfCacheEntry *entry)
{
	/* Only a clash of hashes evicts a pinned entry.  Other sites will pin theirs again. */
	while (entry->npins > 0)
		unpin(dlist_head_element(BfCachePin, node, &bf_cache.pins));
	bf_cache.shortcuts[entry->key.value_id % BF_CACHE_SHORTCUTS] = NULL;
	discount(entry);
	dlist_delete(&entry->recency);
	pfree(entry->view);
	if (entry->compressed != NULL)
		pfree(entry->compressed);
	if (entry->directory != NULL)
		pfree(entry->directory);
	hash_search(bf_cache.entries, &entry->key, HASH_REMOVE, NULL);
}

static bool
has_room_for(size_t size)
{
	Assert(bf_cache.footprint >= largest_footprint());
	return bf_cache.footprint - largest_footprint() + Min(size, largest_footprint()) <=
		   (size_t) bf_cache_size_kb * 1024;
}

/* The least recently used entry that could make way for this one, or NULL. */
static BfCacheEntry *
next_to_drop(const BfCacheEntry *spared, bool only_whole)
{
	dlist_iter iterator;

	dlist_reverse_foreach(iterator, &bf_cache.recency)
	{
		BfCacheEntry *entry = dlist_container(BfCacheEntry, recency, iterator.cur);

		if (entry != spared && entry->npins == 0 && (entry->whole || !only_whole))
			return entry;
	}
	return NULL;
}

/* Make room for the first size bytes of an entry's value.  Returns whether others had to go. */
static bool
make_room(const BfCacheEntry *entry, size_t size)
{
	BfCacheEntry *victim;
	bool displaced = false;

	while (!has_room_for(entry->npins > 0 ? 0 : size) &&
		   (victim = next_to_drop(entry, false)) != NULL)
	{
		evict(victim);
		displaced = true;
	}
	return displaced;
}

/* Allocate the first size bytes of an entry's value.  *chunk starts with room for a view. */
static uint8_t *
allocate(const BfCacheEntry *entry, size_t size, void **chunk)
{
	size_t view_size = entry->type->view_size;

	Assert(entry->metadata_size <= size && size <= entry->size);
	return view_size + bf_allocate_aligned(bf_cache.context, view_size + size,
										   view_size + entry->metadata_size, chunk);
}

/*
 * Account for an entry's new bytes.  If it was read whole and evicted others, it
 * is put first in line for eviction, unless it is used again before then.  So when
 * a query cycles through too many values, most of them stay cached.  One such
 * entry in KEEP_ONE_IN is exempt, or values that are no longer used would never
 * be evicted.
 */
static void
account_for(BfCacheEntry *entry, bool displaced)
{
	discount(entry);
	entry->footprint = sizeof(BfCacheEntry) + GetMemoryChunkSpace(entry->view);
	if (entry->compressed != NULL)
		entry->footprint += GetMemoryChunkSpace(entry->compressed);
	if (entry->directory != NULL)
		entry->footprint += GetMemoryChunkSpace(entry->directory);
	count(entry);
	if (entry->whole && displaced && ++bf_cache.displacements % KEEP_ONE_IN != 0)
		dlist_move_tail(&bf_cache.recency, &entry->recency);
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

/*
 * Add an entry for a value.  The value is read and validated first, so that an error leaves no
 * half-made entry in the cache.
 */
static BfCacheEntry *
admit(const BfCachedType *type, BfCacheKey key, struct varlena *value)
{
	BfCacheEntry new = {.key = key, .type = type, .whole = !is_worth_slicing(value)};
	void *scratch_view = palloc(type->view_size);
	BfCacheEntry *entry;
	const uint8_t *temporary;
	uint8_t *data;
	size_t kept;
	bool displaced;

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

	kept = new.whole ? new.size : new.metadata_size;
	displaced = make_room(&new, kept);
	data = allocate(&new, kept, &new.view);
	memcpy(data, temporary, kept);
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
	account_for(entry, displaced);
	return entry;
}

/*
 * Start a site whose pin lasts as long as this memory context.  With NULL, it
 * never pins a value.
 */
BfCacheSite
bf_cache_site(MemoryContext context)
{
	return (BfCacheSite){.context = context};
}

/*
 * Make the state with which one call site fetches its first argument from the cache.
 * If that argument is a column of the scanned table, its values are not pinned: each
 * partition's last value would stay in memory until the statement ended.
 */
BfCacheSite
bf_cache_site_for_call(const FmgrInfo *call)
{
	const FuncExpr *expression = (FuncExpr *) call->fn_expr;
	const Var *argument =
		expression != NULL && IsA(expression, FuncExpr) ? linitial(expression->args) : NULL;
	bool scanned = argument != NULL && IsA(argument, Var) && !IS_SPECIAL_VARNO(argument->varno);

	return bf_cache_site(scanned ? NULL : call->fn_mcxt);
}

/* Note a use of an entry.  A site needs a pin only if others use the cache between its calls. */
static void
note_use(BfCacheSite *site, BfCacheEntry *entry)
{
	if (entry->used != bf_cache.clock && entry->npins == 0)
	{
		entry->nslices_now = 0;
		entry->used_before = entry->used;
	}
	if (site->context != NULL && site->last_used != bf_cache.clock &&
		memcmp(&site->last_key, &entry->key, sizeof(BfCacheKey)) == 0)
		pin_entry(site, entry);
	site->last_key = entry->key;
	site->last_used = entry->used = ++bf_cache.clock;
}

/* Find or add the entry for a value, which must be a pointer to disk or be compressed in line. */
BfCacheEntry *
bf_cache_lookup(const BfCachedType *type, BfCacheSite *site, struct varlena *value)
{
	BfCacheKey key = VARATT_IS_EXTERNAL_ONDISK(value) ?
						 bf_cache_key(value) :
						 (BfCacheKey){InvalidOid, (Oid) XXH3_64bits(value, VARSIZE(value))};
	BfCacheEntry *entry;

	Assert(VARATT_IS_EXTERNAL_ONDISK(value) || VARATT_IS_COMPRESSED(value));
	if (bf_cache.context == NULL || bf_cache.xmin != TransactionXmin)
		start_cache();
	if (memcmp(&site->last_key, &key, sizeof(BfCacheKey)) != 0)
		unpin(site->pin);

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
	else
		dlist_move_head(&bf_cache.recency, &entry->recency);
	bf_cache.shortcuts[key.value_id % BF_CACHE_SHORTCUTS] = entry;
	note_use(site, entry);
	return entry;
}

/* A BfFetch, whose first argument is a BfSlicer. */
const uint8_t *
bf_cache_fetch(void *slicer, size_t offset, size_t len)
{
	BfSlicer *self = slicer;

	Assert(!self->entry->whole && offset + len <= self->entry->size);
	CHECK_FOR_INTERRUPTS();
	bf_cache_end_slices(self);
	self->slice = bf_fetch_slice(&self->entry->map, self->value, offset, len);
	self->entry->nslices_now++;
	self->entry->nslices++;
	return (uint8_t *) VARDATA(self->slice);
}

/* Free the last slice that was fetched. */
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
	bool displaced = make_room(entry, entry->size);
	uint8_t *data = allocate(entry, entry->size, &view);

	/* Free the new copy on error, since the cache outlives an aborted subtransaction. */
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
	if (entry->directory != NULL)
		pfree(entry->directory);
	entry->directory = NULL;
	entry->view = view;
	entry->whole = true;
	account_for(entry, displaced);
}

/*
 * For the entry just looked up, which is not whole: should this many more slices
 * be fetched?  If not, the entry is made whole, and has a new view.
 */
bool
bf_cache_prefers_slices(BfSlicer *slicer, size_t nslices)
{
	const BfCacheEntry *entry = slicer->entry;
	size_t slice_cost = entry->map.nchunks > 0 ? MAPPED_SLICE_COST : SLICE_COST;
	const BfCacheEntry *victim;

	Assert(!entry->whole && entry->used == bf_cache.clock);
	if (entry->nslices + nslices <= 1 + entry->size / BYTES_PER_SLICE)
		return true;

	/*
	 * If a query cycles through more values than fit, reading this one whole would
	 * evict the one that is needed next.  So keep to slices if the entry to be
	 * evicted has been used since this value's previous run of uses.  Give that up
	 * once the current run's slices have cost as much as reading the whole value.
	 */
	if (entry->nslices_now + nslices <= entry->size / slice_cost && !has_room_for(entry->size) &&
		(victim = next_to_drop(entry, false)) != NULL && victim->used > entry->used_before)
		return true;
	read_whole(slicer);
	return false;
}

/*
 * Should the caller now build a directory of this size for an entry that is read by slices?
 * Building one reads the whole value, so the slices must already have cost a good part of that.
 * Whole values are evicted to make room, since a directory serves a value in far less memory.
 */
bool
bf_cache_wants_directory(BfCacheEntry *entry, size_t size)
{
	BfCacheEntry *victim;

	Assert(!entry->whole);
	if (entry->directory != NULL || entry->nslices < entry->size / SLICE_COST)
		return false;
	while (!has_room_for(size) && (victim = next_to_drop(entry, true)) != NULL)
		evict(victim);
	return has_room_for(size);
}

/* Store a copy of a directory in an entry, once bf_cache_wants_directory() has returned true. */
void
bf_cache_keep_directory(BfCacheEntry *entry, const void *directory, size_t size)
{
	Assert(!entry->whole && entry->directory == NULL);
	entry->directory = memcpy(MemoryContextAlloc(bf_cache.context, size), directory, size);
	account_for(entry, false);
}
