/*
 * topk.h
 *		The top-k sketch, as it is stored: which keys appeared most, and how often.
 */
#ifndef BF_TOPK_H
#define BF_TOPK_H

#include "core/sketch/sketch.h"

#define BF_TOPK_MAX_COUNTERS 10000000
#define BF_TOPK_MAX_KEY_LENGTH 65535

/* The rank of a key that is not held. */
#define BF_TOPK_NOT_HELD UINT32_MAX

/* The key's true count is between count - error and count. */
typedef struct BfTopkEntry
{
	BfKey key; /* in the bytes of bf_topk_key() */
	uint64_t count;
	uint64_t error;
} BfTopkEntry;

extern const BfSketchType bf_topk_type;

extern int64_t bf_topk_default_counters(int32_t k);
extern bool bf_topk_plan(BfSketchHeader *header, int32_t k, int64_t counters, BfError *error);

extern bool bf_topk_entry(const BfSketch *sketch, uint32_t rank, BfTopkEntry *entry,
						  BfError *error);
extern bool bf_topk_entry_by_key(const BfSketch *sketch, uint32_t position, BfTopkEntry *entry,
								 uint32_t *rank, BfError *error);
extern bool bf_topk_find(const BfSketch *sketch, BfKey key, uint32_t *rank, uint64_t *count,
						 BfError *error);

/* How many times bf_topk_fetch_entry() calls its fetch function. */
#define BF_TOPK_FETCHES_PER_ENTRY 2
extern bool bf_topk_fetch_entry(const BfSketch *sketch, BfFetch fetch, void *value, uint32_t rank,
								BfTopkEntry *entry, BfError *error);
extern bool bf_topk_find_by_fetch(const BfSketch *sketch, BfFetch fetch, void *value, BfKey key,
								  uint32_t *rank, uint64_t *count, BfError *error);

extern size_t bf_topk_directory_slots(const BfSketchHeader *header);
extern bool bf_topk_make_directory(const BfSketch *sketch, uint32_t *slots, BfError *error);
extern bool bf_topk_find_by_directory(const BfSketch *sketch, const uint32_t *slots, BfFetch fetch,
									  void *value, BfKey key, uint32_t *rank, uint64_t *count,
									  BfError *error);

extern bool bf_topk_allocate(BfSketch *sketch, const BfSketchHeader *header, size_t key_bytes,
							 BfResize resize, BfError *error);
extern void bf_topk_put_entry(BfSketch *sketch, uint32_t rank, const BfTopkEntry *entry);
extern void bf_topk_put_index(BfSketch *sketch, uint32_t position, uint32_t rank);

/* The most fetches that a search takes.  Each of its steps fetches a rank and its entry. */
static inline size_t
bf_topk_fetches_to_find(const BfSketchHeader *header)
{
	return (size_t) (32 - __builtin_clz(header->nheld | 1)) * (1 + BF_TOPK_FETCHES_PER_ENTRY);
}

static inline bool
bf_topk_takes(BfKeyType type)
{
	return type == BF_KEY_TEXT || type == BF_KEY_UUID || bf_key_type_is_whole_number(type);
}

/*
 * Return the bytes that a top-k sketch stores for a key.  Text keeps its trailing spaces, which
 * its canonical bytes drop.  An integer is big-endian with its sign bit flipped, so that keys of
 * every kind sort as their bytes do.
 */
static inline BfKey
bf_topk_key(BfKeyType type, BfKey key, uint8_t scratch[8])
{
	if (!bf_key_type_is_whole_number(type))
		return key;
	bf_store64_be(scratch, (uint64_t) key.integer ^ (UINT64_C(1) << 63));
	return (BfKey){.bytes = scratch, .len = 8};
}

static inline int64_t
bf_topk_integer(BfKey key)
{
	Assert(key.len == 8);
	return (int64_t) (bf_load64_be(key.bytes) ^ (UINT64_C(1) << 63));
}

static inline int
bf_topk_compare(BfKey a, BfKey b)
{
	int order = memcmp(a.bytes, b.bytes, a.len < b.len ? a.len : b.len);

	return order != 0 ? order : (a.len > b.len) - (a.len < b.len);
}

#endif
