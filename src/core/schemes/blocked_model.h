/*
 * blocked_model.h
 *		The geometry and sizing of the default scheme, which filter tables share.
 */
#ifndef BF_BLOCKED_MODEL_H
#define BF_BLOCKED_MODEL_H

#include "core/filter/layout.h"

#define BF_BLOCK_BITS 512
#define BF_BLOCK_BYTES 64

/* One 64-bit word supplies the positions in a block, 9 bits for each. */
#define BF_MAX_BITS_PER_BLOCK 7
#define BF_MAX_BLOCKS_PER_KEY 10

/* The lowest rate to ask for.  A growing filter's later layers go lower, with up to 70 hashes. */
#define BF_BLOCKED_MIN_FPP 1e-15

/* Each layer at least doubles the capacity, so a filter reaches its size limit before this. */
#define BF_BLOCKED_MAX_LAYERS 48

/* The two words of a BfHash that this scheme uses.  It halves the memory for many hashes. */
typedef struct BfShortHash
{
	uint64_t low;
	uint64_t high;
} BfShortHash;

static inline BfShortHash
bf_shorten(const BfHash *hash)
{
	return (BfShortHash){hash->word[0], hash->word[1]};
}

static inline BfHash
bf_lengthen(BfShortHash hash)
{
	return (BfHash){{hash.low, hash.high}};
}

/* The number of blocks that a key's bits are divided among, equally. */
static inline uint32_t
bf_blocks_per_key(uint32_t hashes)
{
	return (hashes + BF_MAX_BITS_PER_BLOCK - 1) / BF_MAX_BITS_PER_BLOCK;
}

/*
 * Return a key's segment, and leave in *selector the value that picks its block there.
 * Multiplying the number of segments by n splits each segment's keys among n adjacent
 * ones.
 */
static inline uint64_t
bf_pick_segment(uint64_t *selector, uint64_t segments)
{
	uint64_t segment = bf_multiply_high(*selector, segments);

	*selector *= segments;
	return segment;
}

extern double bf_blocked_layer_fpp(const BfHeader *header, uint32_t number);
extern uint32_t bf_blocked_hashes_for(double fpp);
extern uint64_t bf_blocked_blocks_for(uint64_t keys, uint32_t hashes, double fpp);
extern uint64_t bf_blocked_keys_for(uint64_t blocks, uint32_t hashes, double fpp);

#endif
