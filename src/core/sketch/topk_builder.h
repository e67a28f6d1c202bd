/*
 * topk_builder.h
 *		A top-k sketch while keys are being added to it.
 */
#ifndef BF_TOPK_BUILDER_H
#define BF_TOPK_BUILDER_H

#include "core/sketch/topk.h"

typedef struct BfCounter
{
	uint64_t count;
	uint64_t error;
	uint32_t hash;
	uint32_t key_start;
	uint32_t key_len;
} BfCounter;

/* Its three arrays are first allocated by bf_topk_builder_init(), and after that only resized. */
typedef struct BfTopkBuilder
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
} BfTopkBuilder;

extern void bf_topk_builder_init(BfTopkBuilder *builder, const BfSketchHeader *shape,
								 BfResize resize);
extern bool bf_topk_builder_add(BfTopkBuilder *builder, BfKey key, uint64_t weight, BfError *error);
extern bool bf_topk_builder_absorb(BfTopkBuilder *builder, const BfSketch *sketch, BfError *error);

extern uint32_t bf_topk_builder_count_above(const BfTopkBuilder *builder, uint64_t threshold);
extern uint64_t bf_topk_builder_cutoff(const BfTopkBuilder *builder);
extern double bf_topk_builder_estimate_memory(const BfSketchHeader *shape, double nkeys,
											  double key_len);

static inline BfKey
bf_topk_builder_key(const BfTopkBuilder *builder, const BfCounter *counter)
{
	return (BfKey){.bytes = builder->keys + counter->key_start, .len = counter->key_len};
}

#endif
