/*
 * tally.h
 *		A top-k sketch while keys are being added to it.
 */
#ifndef BF_TALLY_H
#define BF_TALLY_H

#include "core/sketch/topk.h"

typedef struct BfCounter
{
	uint64_t count;
	uint64_t error;
	uint32_t hash;
	uint32_t key_start;
	uint32_t key_len;
} BfCounter;

/* Its three arrays are first allocated by bf_tally_init(), and after that only resized. */
typedef struct BfTally
{
	BfSketchHeader header; /* nheld can be up to twice the counters */
	BfResize resize;

	BfCounter *held;
	uint32_t capacity;

	uint32_t slot_mask;
	uint32_t *slots; /* a hash table of 1 + a position in held, or 0 */

	uint8_t *keys; /* end to end, in the order of held */
	size_t keys_used;
	size_t keys_size;
} BfTally;

/* Start with no keys, and the shape of this header.  The caller sets the tally's kind of key. */
extern void bf_tally_init(BfTally *tally, const BfSketchHeader *shape, BfResize resize);
extern bool bf_tally_add(BfTally *tally, BfKey key, uint64_t weight, BfError *error);
extern bool bf_tally_absorb(BfTally *tally, const BfSketch *sketch, BfError *error);

extern uint32_t bf_tally_count_above(const BfTally *tally, uint64_t threshold);
extern uint64_t bf_tally_cutoff(const BfTally *tally);
extern double bf_tally_estimate_memory(const BfSketchHeader *shape, double nkeys, double key_len);

static inline BfKey
bf_tally_key(const BfTally *tally, const BfCounter *counter)
{
	return (BfKey){.bytes = tally->keys + counter->key_start, .len = counter->key_len};
}

#endif
