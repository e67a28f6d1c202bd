/*
 * topk.c
 *		The stored form of a top-k sketch.  topk_builder.c does the counting.
 *
 * The body has three parts:
 *
 *		entries		a count, an error and where the key ends, by count and then by key
 *		index		the entries' ranks, in order of key
 *		keys		their bytes, end to end, in the order of the entries
 *
 * So a list reads just the entries that it returns, and a look-up is a binary
 * search of the bytes as they lie, even on disk.  Each entry is checked as it is read.
 */
#include "core/sketch/topk.h"

#include <inttypes.h>

#include "core/base/hash.h"

enum
{
	AT_COUNT = 0,
	AT_ERROR = 8,
	AT_KEY_END = 16,
	ENTRY_SIZE = 20
};

#define KEY_END_SIZE (ENTRY_SIZE - AT_KEY_END)
#define RANK_SIZE 4
#define UUID_SIZE 16

static size_t
entry_offset(uint32_t rank)
{
	return BF_SKETCH_HEADER_SIZE + (size_t) rank * ENTRY_SIZE;
}

static size_t
index_offset(const BfSketchHeader *header, uint32_t position)
{
	return entry_offset(header->nheld) + (size_t) position * RANK_SIZE;
}

static size_t
keys_offset(const BfSketchHeader *header)
{
	return index_offset(header, header->nheld);
}

/* Each key starts where the one before ends. */
static uint32_t
key_start(const BfSketch *sketch, uint32_t rank)
{
	return rank > 0 ? bf_load32(sketch->data + entry_offset(rank - 1) + AT_KEY_END) : 0;
}

/* The number of counters if the user gives none: 20 times k, and at least 1000. */
int64_t
bf_topk_default_counters(int32_t k)
{
	return k > 50 ? 20 * (int64_t) k : 1000;
}

/* Make the header of a sketch with no keys. */
bool
bf_topk_plan(BfSketchHeader *header, int32_t k, int64_t counters, BfError *error)
{
	if (k < 1)
		return bf_fail(error, BF_BAD_ARGUMENT, "k must be at least 1", NULL,
					   "The value given is %" PRId32 ".", k);
	if (counters < k)
		return bf_fail(error, BF_BAD_ARGUMENT, "counters must be at least k", NULL,
					   "There are %" PRId64 " counters, and k is %" PRId32 ".", counters, k);
	if (counters > BF_TOPK_MAX_COUNTERS)
		return bf_fail(error, BF_OVER_LIMIT, "top-k sketch would be too large",
					   "Ask for fewer counters. By default there are 20 times k.",
					   "It would have %" PRId64 " counters, and the limit is %d.", counters,
					   BF_TOPK_MAX_COUNTERS);
	*header = (BfSketchHeader){.k = (uint32_t) k, .counters = (uint32_t) counters};
	return true;
}

static bool
is_key_length(BfKind kind, size_t len)
{
	if (kind == BF_KIND_TEXT)
		return len <= BF_TOPK_MAX_KEY_LENGTH;
	return len == (kind == BF_KIND_UUID ? UUID_SIZE : sizeof(int64_t));
}

static bool
refuse(BfError *error, const char *detail)
{
	bf_frame_fail(&bf_topk_type.frame, error, "%s", detail);
	return false;
}

/* Read and check the entry with this rank.  Its key lasts until the next fetch. */
BF_INLINE bool
fetch_entry(const BfSketch *sketch, BfFetch fetch, void *value, uint32_t rank, BfTopkEntry *entry,
			BfError *error)
{
	const BfSketchHeader *header = &sketch->header;
	const uint8_t *stored;
	uint32_t start;
	uint32_t end;

	if (rank >= header->nheld)
		return refuse(error, "The index names an entry that does not exist.");

	/* One fetch takes in the end of the entry before, which is where this key starts. */
	stored =
		KEY_END_SIZE + fetch(value, entry_offset(rank) - KEY_END_SIZE, KEY_END_SIZE + ENTRY_SIZE);
	start = rank > 0 ? bf_load32(stored - KEY_END_SIZE) : 0;
	end = bf_load32(stored + AT_KEY_END);
	if (start > end || end > sketch->size - keys_offset(header) ||
		!is_key_length(header->kind, end - start))
		return refuse(error, "A key has a position or a length out of range.");

	entry->count = bf_load64(stored + AT_COUNT);
	entry->error = bf_load64(stored + AT_ERROR);
	entry->key = (BfKey){.bytes = fetch(value, keys_offset(header) + start, end - start),
						 .len = end - start};
	if (entry->count > header->total || entry->count < header->max_error ||
		entry->error > header->max_error || entry->error >= entry->count)
		return refuse(error, "A key has a count or an error out of range.");
	return true;
}

BF_INLINE uint32_t
fetch_rank(const BfSketch *sketch, BfFetch fetch, void *value, uint32_t position)
{
	Assert(position < sketch->header.nheld);
	return bf_load32(fetch(value, index_offset(&sketch->header, position), RANK_SIZE));
}

/* Read the entry with this rank, counting from 0.  Fails only if the body is damaged. */
bool
bf_topk_entry(const BfSketch *sketch, uint32_t rank, BfTopkEntry *entry, BfError *error)
{
	return fetch_entry(sketch, bf_fetch_in_place, sketch->data, rank, entry, error);
}

/* As bf_topk_entry(), with only the header in memory.  The key lasts until the next fetch. */
bool
bf_topk_fetch_entry(const BfSketch *sketch, BfFetch fetch, void *value, uint32_t rank,
					BfTopkEntry *entry, BfError *error)
{
	return fetch_entry(sketch, fetch, value, rank, entry, error);
}

/* The entry at a position, which must be less than nheld, in the order of the keys. */
bool
bf_topk_entry_by_key(const BfSketch *sketch, uint32_t position, BfTopkEntry *entry, uint32_t *rank,
					 BfError *error)
{
	*rank = fetch_rank(sketch, bf_fetch_in_place, sketch->data, position);
	return bf_topk_entry(sketch, *rank, entry, error);
}

/*
 * Find a key by binary search of the index.  A key that is not held may have been dropped, so it
 * gets max_error, the greatest count that it can have had.
 */
BF_INLINE bool
search(const BfSketch *sketch, BfFetch fetch, void *value, BfKey key, uint32_t *rank,
	   uint64_t *count, BfError *error)
{
	uint32_t low = 0;
	uint32_t high = sketch->header.nheld;

	while (low < high)
	{
		uint32_t middle = low + (high - low) / 2;
		BfTopkEntry entry;
		int order;

		*rank = fetch_rank(sketch, fetch, value, middle);
		if (!fetch_entry(sketch, fetch, value, *rank, &entry, error))
			return false;
		order = bf_topk_compare(key, entry.key);
		if (order == 0)
		{
			*count = entry.count;
			return true;
		}
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	*rank = BF_TOPK_NOT_HELD;
	*count = sketch->header.max_error;
	return true;
}

/*
 * Find a key's rank and count.  One that is not held gets BF_TOPK_NOT_HELD and the
 * sketch's max_error.  Fails only if the body is damaged.
 */
bool
bf_topk_find(const BfSketch *sketch, BfKey key, uint32_t *rank, uint64_t *count, BfError *error)
{
	return search(sketch, bf_fetch_in_place, sketch->data, key, rank, count, error);
}

/* As bf_topk_find(), with only the header in memory. */
bool
bf_topk_find_by_fetch(const BfSketch *sketch, BfFetch fetch, void *value, BfKey key, uint32_t *rank,
					  uint64_t *count, BfError *error)
{
	return search(sketch, fetch, value, key, rank, count, error);
}

/*
 * A directory is a hash table of a sketch's keys, which finds one with a few fetches where a
 * binary search takes dozens.  It is never stored.  A slot is 0 if it is free, and otherwise
 * holds a rank plus 1 in its low bits, and more bits of the key's hash above them.
 */
#define SLOT_RANK_MASK ((UINT32_C(1) << 24) - 1)

_Static_assert(BF_TOPK_MAX_COUNTERS <= SLOT_RANK_MASK, "a slot must hold any rank");

/* The number of slots in a sketch's directory, of which a quarter stay free. */
size_t
bf_topk_directory_slots(const BfSketchHeader *header)
{
	return (size_t) header->nheld * 4 / 3 + 1;
}

/* Return the first slot to try for a key, and set the high bits that its slot has. */
static size_t
first_slot(BfKey key, size_t nslots, uint32_t *tag)
{
	uint64_t hash = XXH3_64bits(key.bytes, key.len);

	*tag = (uint32_t) hash & ~SLOT_RANK_MASK;
	return bf_multiply_high(hash, nslots);
}

/* Fill in the directory of a sketch that is in memory.  Fails only if the body is damaged. */
bool
bf_topk_make_directory(const BfSketch *sketch, uint32_t *slots, BfError *error)
{
	size_t nslots = bf_topk_directory_slots(&sketch->header);
	size_t steps = 0;

	memset(slots, 0, nslots * sizeof(uint32_t));
	for (uint32_t rank = 0; rank < sketch->header.nheld; rank++)
	{
		BfTopkEntry entry;
		uint32_t tag;
		size_t i;

		if (!bf_topk_entry(sketch, rank, &entry, error))
			return false;
		for (i = first_slot(entry.key, nslots, &tag); slots[i] != 0; i = i + 1 < nslots ? i + 1 : 0)
			bf_sketch_poll(steps++);
		slots[i] = tag | (rank + 1);
	}
	return true;
}

/* As bf_topk_find_by_fetch(), through the sketch's directory. */
bool
bf_topk_find_by_directory(const BfSketch *sketch, const uint32_t *slots, BfFetch fetch, void *value,
						  BfKey key, uint32_t *rank, uint64_t *count, BfError *error)
{
	size_t nslots = bf_topk_directory_slots(&sketch->header);
	uint32_t tag;

	for (size_t i = first_slot(key, nslots, &tag); slots[i] != 0; i = i + 1 < nslots ? i + 1 : 0)
	{
		BfTopkEntry entry;

		if ((slots[i] & ~SLOT_RANK_MASK) != tag)
			continue;
		*rank = (slots[i] & SLOT_RANK_MASK) - 1;
		if (!fetch_entry(sketch, fetch, value, *rank, &entry, error))
			return false;
		if (bf_topk_compare(key, entry.key) == 0)
		{
			*count = entry.count;
			return true;
		}
	}
	*rank = BF_TOPK_NOT_HELD;
	*count = sketch->header.max_error;
	return true;
}

/* Allocate a sketch.  The caller then puts each entry in order of rank, and fills in the index. */
bool
bf_topk_allocate(BfSketch *sketch, const BfSketchHeader *header, size_t key_bytes, BfResize resize,
				 BfError *error)
{
	size_t size = keys_offset(header) + key_bytes;

	if (size + BF_CHECKSUM_SIZE > BF_MAX_BYTES)
		return bf_fail(error, BF_OVER_LIMIT, "top-k sketch would be too large",
					   "Ask for fewer counters, or shorten the keys.",
					   "It would have %zu bytes, and the limit is %" PRIu64 ".",
					   size + BF_CHECKSUM_SIZE, BF_MAX_BYTES);
	*sketch = bf_sketch_create(&bf_topk_type, header, size - BF_SKETCH_HEADER_SIZE, resize);
	return true;
}

/* Write an entry.  Those of all earlier ranks must have been written. */
void
bf_topk_put_entry(BfSketch *sketch, uint32_t rank, const BfTopkEntry *entry)
{
	uint8_t *stored = sketch->data + entry_offset(rank);
	uint32_t start = key_start(sketch, rank);

	Assert(rank < sketch->header.nheld);
	Assert(keys_offset(&sketch->header) + start + entry->key.len <= sketch->size);
	bf_store64(stored + AT_COUNT, entry->count);
	bf_store64(stored + AT_ERROR, entry->error);
	bf_store32(stored + AT_KEY_END, start + (uint32_t) entry->key.len);
	memcpy(sketch->data + keys_offset(&sketch->header) + start, entry->key.bytes, entry->key.len);
}

/* Record the rank of the entry whose key is at this position in the order of the keys. */
void
bf_topk_put_index(BfSketch *sketch, uint32_t position, uint32_t rank)
{
	bf_store32(sketch->data + index_offset(&sketch->header, position), rank);
}

/*
 * Check a header.  max_error can be above 0 only if the sketch has dropped a key, and it drops
 * none until all its counters are in use.
 */
static bool
allows(const BfSketchHeader *header, size_t body_size)
{
	return (header->kind == BF_KIND_NONE || header->kind == BF_KIND_TEXT ||
			header->kind == BF_KIND_NUMBER || header->kind == BF_KIND_UUID) &&
		   header->k <= header->counters && header->counters <= BF_TOPK_MAX_COUNTERS &&
		   header->nheld <= header->counters &&
		   (header->max_error == 0 ||
			(header->nheld == header->counters &&
			 header->max_error <= header->total / (header->counters + 1))) &&
		   BF_SKETCH_HEADER_SIZE + body_size >= keys_offset(header);
}

/*
 * Check the entries' order and counts.  The counts must keep the invariant in topk_builder.c, or
 * later merges could break the bound on the error.
 */
static bool
validate_entries(const BfSketch *sketch, BfError *error)
{
	const BfSketchHeader *header = &sketch->header;
	uint64_t rest = header->total - header->max_error * (header->counters + 1);
	BfTopkEntry previous = {0};
	BfTopkEntry entry;

	for (uint32_t rank = 0; rank < header->nheld; rank++, previous = entry)
	{
		bf_sketch_poll(rank);
		if (!bf_topk_entry(sketch, rank, &entry, error))
			return false;
		if (rank > 0 &&
			(previous.count < entry.count ||
			 (previous.count == entry.count && bf_topk_compare(previous.key, entry.key) >= 0)))
			return refuse(error, "The entries are not in order.");
		if (__builtin_sub_overflow(rest, entry.count - header->max_error, &rest))
			return refuse(error, "The counts add up to more than the total.");
	}
	if (header->max_error == 0 && rest != 0)
		return refuse(error, "The counts are exact, but add up to less than the total.");
	if (keys_offset(header) + key_start(sketch, header->nheld) != sketch->size)
		return refuse(error, "There are bytes after the last key.");
	return true;
}

/* If the keys rise strictly, then no key is held twice and the index names each entry once. */
static bool
validate_index(const BfSketch *sketch, BfError *error)
{
	BfTopkEntry previous = {0};
	BfTopkEntry entry;
	uint32_t rank;

	for (uint32_t position = 0; position < sketch->header.nheld; position++, previous = entry)
	{
		bf_sketch_poll(position);
		if (!bf_topk_entry_by_key(sketch, position, &entry, &rank, error))
			return false;
		if (position > 0 && bf_topk_compare(previous.key, entry.key) >= 0)
			return refuse(error, "The index is not in order, or a key is held twice.");
	}
	return true;
}

/* Text need not be valid UTF-8, since that of a SQL_ASCII database is kept as it is. */
static bool
validate(const uint8_t *data, size_t size, BfError *error)
{
	BfSketch sketch;

	return bf_sketch_open(&bf_topk_type, &sketch, data, size, error) &&
		   validate_entries(&sketch, error) && validate_index(&sketch, error);
}

const BfSketchType bf_topk_type = {
	.frame = {.magic = {'B', 'L', 'M', 'K'},
			  .version = 1,
			  .name = "top-k sketch",
			  .type_name = "bf_topk",
			  .header_size = BF_SKETCH_HEADER_SIZE,
			  .validate = validate},
	.allows = allows,
};
