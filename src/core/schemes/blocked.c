/*
 * blocked.c
 *		The default scheme: a key's bits lie in one cache line, or in a few.
 *
 * A key is hashed to 128 bits, since 64 would collide more often than the
 * lowest rates allow.  One half picks a block and the other is cut into bit
 * positions.  Each further block gets a fresh pair of words from the last by a
 * permutation, so no position is a linear function of another: double hashing
 * would put a floor under the rate of a small filter.
 *
 * A probe of a large filter costs a cache miss and little else, so a batch
 * prefetches the blocks of the keys ahead.  A single key prefetches its block in
 * every layer.
 */
#include <math.h>

#include "core/base/assert.h"
#include "core/base/bits.h"
#include "core/base/key_hash.h"
#include "core/filter/layout.h"
#include "core/filter/scheme.h"
#include "core/schemes/blocked_kernels.h"
#include "core/schemes/blocked_model.h"

/* One step of the walk through a key's blocks: the block, and the bit positions within it. */
typedef struct Visit
{
	uint64_t positions;
	uint64_t selector;
	size_t segment; /* byte offsets within the layer */
	size_t block;
} Visit;

/* A layer's shape, in the terms that a walk needs. */
typedef struct Geometry
{
	uint64_t segments;
	uint64_t blocks; /* in a segment */
	uint32_t visits;
	uint32_t per_visit;
} Geometry;

typedef void (*BlockSet)(uint8_t *block, uint64_t positions, uint32_t count);
typedef bool (*BlockTest)(const uint8_t *block, uint64_t positions, uint32_t count);

BF_INLINE Geometry
geometry_of(const BfLayer *layer)
{
	Geometry geometry = {layer->segments, layer->bits / BF_BLOCK_BITS, 1, layer->hashes};

	/* These divisions would slow a single probe down, and are seldom needed. */
	if (layer->segments > 1)
		geometry.blocks /= layer->segments;
	if (layer->hashes > BF_MAX_BITS_PER_BLOCK)
	{
		geometry.visits = bf_blocks_per_key(layer->hashes);
		geometry.per_visit /= geometry.visits;
	}
	Assert(geometry.blocks >= 1 && geometry.visits * geometry.per_visit == layer->hashes);
	Assert(geometry.per_visit >= 1 && geometry.per_visit <= BF_MAX_BITS_PER_BLOCK);
	return geometry;
}

/* The usual shape, for which a walk is one step with no division. */
BF_INLINE bool
is_simple(const BfLayer *layer)
{
	return layer->segments == 1 && layer->hashes <= BF_MAX_BITS_PER_BLOCK;
}

BF_INLINE void
pick_block(const Geometry *geometry, Visit *visit)
{
	visit->block =
		visit->segment + bf_multiply_high(visit->selector, geometry->blocks) * BF_BLOCK_BYTES;
}

/* The same block as first_visit() picks, in one step and without needing the segments. */
BF_INLINE size_t
first_block(uint64_t bits, const BfHash *hash)
{
	return bf_multiply_high(hash->word[1], bits / BF_BLOCK_BITS) * BF_BLOCK_BYTES;
}

BF_INLINE Visit
first_visit(const Geometry *geometry, const BfHash *hash)
{
	Visit visit = {.positions = hash->word[0], .selector = hash->word[1]};

	if (geometry->segments > 1)
		visit.segment = bf_pick_segment(&visit.selector, geometry->segments) * geometry->blocks *
						BF_BLOCK_BYTES;
	pick_block(geometry, &visit);
	Assert(visit.block == first_block(geometry->segments * geometry->blocks * BF_BLOCK_BITS, hash));
	return visit;
}

BF_INLINE void
next_visit(const Geometry *geometry, Visit *visit)
{
	visit->positions = bf_mix(visit->positions + visit->selector);
	visit->selector = bf_mix(visit->selector + visit->positions);
	pick_block(geometry, visit);
}

BF_INLINE void
set_batch(Geometry geometry, uint8_t *bits, const BfHash *hashes, size_t n, BlockSet set)
{
	Visit visits[BF_BATCH];

	Assert(n <= BF_BATCH);
	for (uint32_t round = 0; round < geometry.visits; round++)
	{
		for (size_t i = 0; i < n; i++)
		{
			if (round == 0)
				visits[i] = first_visit(&geometry, &hashes[i]);
			else
				next_visit(&geometry, &visits[i]);
		}
		for (size_t i = 0; i < n; i++)
		{
			BF_LOOK_AHEAD(i, n, bf_prefetch_block(bits + visits[ahead].block));
			set(bits + visits[i].block, visits[i].positions, geometry.per_visit);
		}
	}
}

BF_INLINE bool
test_hash(const Geometry *geometry, const uint8_t *bits, const BfHash *hash, BlockTest test)
{
	Visit visit = first_visit(geometry, hash);
	bool pass = test(bits + visit.block, visit.positions, geometry->per_visit);

	for (uint32_t round = 1; round < geometry->visits && pass; round++)
	{
		next_visit(geometry, &visit);
		pass = test(bits + visit.block, visit.positions, geometry->per_visit);
	}
	return pass;
}

/* Probe for a batch.  Most absent keys fail in their first block, so only that is prefetched. */
BF_INLINE void
test_batch(Geometry geometry, const uint8_t *bits, const BfHash *hashes, size_t n, bool *found,
		   BlockTest test)
{
	for (size_t i = 0; i < n; i++)
	{
		BF_LOOK_AHEAD(i, n, bf_prefetch_block(bits + first_visit(&geometry, &hashes[ahead]).block));
		found[i] = test_hash(&geometry, bits, &hashes[i], test);
	}
}

/*
 * Probe all the layers for one key.  A filter with many layers is far too large for the
 * processor's caches, so probing them in turn would wait for memory at each.  Instead,
 * prefetch every layer's first block before looking at any.
 */
BF_INLINE bool
test_layers(const BfFilter *filter, const BfHash *hash, BlockTest test)
{
	struct
	{
		const uint8_t *block;
		uint32_t hashes;
	} first[BF_BLOCKED_MAX_LAYERS];
	uint64_t passed = 0; /* a bit for each layer */
	size_t n = 0;

	Assert(filter->header.nlayers <= BF_BLOCKED_MAX_LAYERS);
	for (BfLayer layer = {0}; bf_next_layer(filter, &layer); n++)
	{
		first[n].block = filter->data + layer.offset + first_block(layer.bits, hash);
		first[n].hashes = layer.hashes / bf_blocks_per_key(layer.hashes);
		bf_prefetch_block(first[n].block);
	}
	for (size_t i = 0; i < n; i++)
		passed |= (uint64_t) test(first[i].block, hash->word[0], first[i].hashes) << i;

	for (BfLayer layer = {0}; passed != 0 && bf_next_layer(filter, &layer); passed >>= 1)
	{
		if (passed & 1)
		{
			Geometry geometry = geometry_of(&layer);

			if (test_hash(&geometry, filter->data + layer.offset, hash, test))
				return true;
		}
	}
	return false;
}

static bool test_key_general(const BfFilter *filter, BfKeyType type, BfKey key);

/*
 * Hash and probe for one key.  The usual case, a short key in one simple layer with no
 * secret, is handled inline, without a function call.
 */
BF_INLINE bool
test_key(const BfFilter *filter, BfKeyType type, BfKey key, BlockTest test)
{
	Geometry geometry;
	BfHash hash;

	if (filter->header.nlayers > 1 || filter->header.secret.is_set || !is_simple(&filter->newest) ||
		!bf_hash_if_short(type, &key, &hash))
		return test_key_general(filter, type, key);
	geometry = geometry_of(&filter->newest);
	return test_hash(&geometry, filter->data + BF_HEADER_SIZE + BF_DESCRIPTOR_SIZE, &hash, test);
}

#ifdef BF_HAVE_AVX2
BF_TARGET_AVX2 static void
set_avx2(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n)
{
	Geometry geometry = geometry_of(layer);

	/* This compiles to a loop for each count, in which the kernel has no branch. */
#pragma GCC unroll 7
	for (uint32_t count = 1; count <= BF_MAX_BITS_PER_BLOCK; count++)
		if (count == geometry.per_visit)
			set_batch((Geometry){geometry.segments, geometry.blocks, geometry.visits, count}, bits,
					  hashes, n, bf_set_in_block_avx2);
}

BF_TARGET_AVX2 static void
test_avx2(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n, bool *found)
{
	/*
	 * With constant arguments, the first call compiles to a loop with no branches
	 * for other shapes.
	 */
	if (is_simple(layer))
		test_batch((Geometry){1, layer->bits / BF_BLOCK_BITS, 1, layer->hashes}, bits, hashes, n,
				   found, bf_test_in_block_avx2);
	else
		test_batch(geometry_of(layer), bits, hashes, n, found, bf_test_in_block_avx2);
}

BF_TARGET_AVX2 static bool
test_layers_avx2(const BfFilter *filter, const BfHash *hash)
{
	return test_layers(filter, hash, bf_test_in_block_avx2);
}

BF_TARGET_AVX2 static __attribute__((flatten)) bool
test_key_avx2(const BfFilter *filter, BfKeyType type, BfKey key)
{
	return test_key(filter, type, key, bf_test_in_block_avx2);
}
#endif

static BF_NOINLINE __attribute__((flatten)) bool
test_key_portable(const BfFilter *filter, BfKeyType type, BfKey key)
{
	return test_key(filter, type, key, bf_test_in_block);
}

static BF_NOINLINE bool
test_layers_portable(const BfFilter *filter, const BfHash *hash)
{
	return test_layers(filter, hash, bf_test_in_block);
}

static BF_NOINLINE void
set_portable(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n)
{
	set_batch(geometry_of(layer), bits, hashes, n, bf_set_in_block);
}

static BF_NOINLINE void
test_portable(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n,
			  bool *found)
{
	test_batch(geometry_of(layer), bits, hashes, n, found, bf_test_in_block);
}

static void
blocked_set(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n)
{
	BF_KERNEL(set)(layer, bits, hashes, n);
}

static void
blocked_test(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n, bool *found)
{
	BF_KERNEL(test)(layer, bits, hashes, n, found);
}

static bool
blocked_test_layers(const BfFilter *filter, const BfHash *hash)
{
	return BF_KERNEL(test_layers)(filter, hash);
}

/* Probe for any key in any shape.  This is out of line to keep test_key() small. */
static BF_NOINLINE bool
test_key_general(const BfFilter *filter, BfKeyType type, BfKey key)
{
	BfHash hash;
	bool found;

	bf_own_hash(&filter->header, type, &key, 1, &hash);
	if (filter->header.nlayers > 1)
		return blocked_test_layers(filter, &hash);
	blocked_test(&filter->newest, filter->data + filter->newest.offset, &hash, 1, &found);
	return found;
}

static bool
blocked_test_key(const BfFilter *filter, BfKeyType type, BfKey key)
{
	return BF_KERNEL(test_key)(filter, type, key);
}

static bool
blocked_test_by_fetch(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	Geometry geometry = geometry_of(layer);
	Visit visit = first_visit(&geometry, hash);

	for (uint32_t round = 0; round < geometry.visits; round++)
	{
		const uint8_t *block = fetch(value, layer->offset + visit.block, BF_BLOCK_BYTES);

		if (!bf_test_in_block(block, visit.positions, geometry.per_visit))
			return false;
		next_visit(&geometry, &visit);
	}
	return true;
}

static double
power(double base, uint32_t exponent)
{
	double result = 1;

	while (exponent-- > 0)
		result *= base;
	return result;
}

/*
 * Estimate a layer's rate and count.  The rate is exact for the bits that are set.  The
 * count is the number of keys that would be expected to set as many bits.  It is taken a
 * segment at a time, because the segments of a filter table's later layers fill unevenly.
 */
static BfEstimate
blocked_estimate(const BfLayer *layer, const uint8_t *bits)
{
	Geometry geometry = geometry_of(layer);
	double blocks = (double) geometry.blocks;
	double set_by_visit = (1 - power(1 - 1.0 / BF_BLOCK_BITS, geometry.per_visit)) / blocks;
	BfEstimate estimate = {0};
	size_t offset = 0;

	for (uint64_t segment = 0; segment < geometry.segments; segment++)
	{
		uint64_t bits_set = 0;
		double pass = 0;

		for (uint64_t block = 0; block < geometry.blocks; block++, offset += BF_BLOCK_BYTES)
		{
			uint64_t count = bf_bits_count(bits + offset, BF_BLOCK_BYTES);

			bf_poll_at(offset);
			bits_set += count;
			pass += power((double) count / BF_BLOCK_BITS, geometry.per_visit);
		}
		estimate.bits_set += bits_set;
		estimate.count += log1p(-(double) bits_set / (blocks * BF_BLOCK_BITS));
		estimate.fpp += power(pass / blocks, geometry.visits);
	}
	estimate.count /= log1p(-set_by_visit) * geometry.visits;
	estimate.fpp /= (double) geometry.segments;
	return estimate;
}

static void
size_layer(const BfHeader *header, uint32_t number, BfLayer *layer)
{
	layer->fpp = bf_blocked_layer_fpp(header, number);
	layer->hashes = bf_blocked_hashes_for(layer->fpp);
	layer->bits = bf_blocked_blocks_for(layer->capacity, layer->hashes, layer->fpp) * BF_BLOCK_BITS;
}

static bool
blocked_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	if (header->fpp < BF_BLOCKED_MIN_FPP)
		return bf_fail(error, BF_OVER_LIMIT, "false positive rate is too low", NULL,
					   "The rate is %g, and the lowest that a blocked filter offers is %g.",
					   header->fpp, BF_BLOCKED_MIN_FPP);
	size_layer(header, 1, layer);
	return true;
}

static bool
blocked_grow(const BfHeader *header, const BfLayer *full, BfLayer *next, BfError *error)
{
	size_layer(header, full->number + 1, next);
	return true;
}

static const char *
blocked_fault(const BfHeader *header, const BfLayer *layer)
{
	uint32_t visits = bf_blocks_per_key(layer->hashes);

	if (layer->bits / layer->segments % BF_BLOCK_BITS != 0)
		return "a number of bits that is not a multiple of 512";
	if (visits > BF_MAX_BLOCKS_PER_KEY || layer->hashes % visits != 0)
		return "a number of hashes other than 1 to 8, 10, 12, 14, 15, 18, 21, 24, 28, 30, 35, "
			   "36, 42, 49, 56, 63 or 70";
	if (header->growth > 0 &&
		(header->fpp < BF_BLOCKED_MIN_FPP || layer->number > BF_BLOCKED_MAX_LAYERS))
		return "growth beyond the lowest rate";
	return bf_unused_field_fault(header, layer);
}

/* A key's first block does not depend on the segments, but any others are within its segment. */
static bool
blocked_needs_segments(const BfLayer *layer)
{
	return bf_blocks_per_key(layer->hashes) > 1;
}

extern const BfScheme bf_scheme_blocked;

const BfScheme bf_scheme_blocked = {
	.name = "blocked",
	.id = 1,
	.keys = {.kind_for = bf_own_kind_for, .hash = bf_own_hash},
	.shapes = {.size = blocked_size, .fault = blocked_fault},
	.probing = {.test = blocked_test,
				.test_by_fetch = blocked_test_by_fetch,
				.estimate = blocked_estimate},
	.single_key = &(const BfSingleKeyProbing){.test_key = blocked_test_key,
											  .test_layers = blocked_test_layers},
	.bits = &(const BfBitSetting){.set = blocked_set},
	.folding =
		&(const BfFolding){.block_bits = BF_BLOCK_BITS, .needs_segments = blocked_needs_segments},
	.growth = &(const BfGrowth){.min_factor = 2, .max_factor = 16, .grow = blocked_grow},
};
