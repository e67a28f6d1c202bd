/*
 * classic.h
 *		What the schemes that scatter a key over the whole array have in common.
 *
 * They differ in how a hash becomes a sequence of numbers, each of which is
 * then reduced modulo the array's size.  The loops are inlined into each scheme
 * along with its sequence.
 */
#ifndef BF_CLASSIC_H
#define BF_CLASSIC_H

#include "core/base/assert.h"
#include "core/base/bits.h"
#include "core/filter/layout.h"

#define BF_LN2 0.6931471805599453

#define BF_CLASSIC_KEY_HINT \
	"Encode the key as the other system does, for example with key::text or int8send(key)."

/* Return the i-th number of a key's sequence, before it is reduced to a bit position. */
typedef uint64_t (*BfSequence)(const BfHash *hash, uint32_t i);

extern BfKind bf_classic_kind_for(BfKeyType type, BfKind held);
extern const char *bf_classic_fault(const BfHeader *header, const BfLayer *layer);
extern BfEstimate bf_classic_estimate(const BfLayer *layer, const uint8_t *bits);
extern uint8_t *bf_classic_allocate(BfFilter *filter, const BfScheme *scheme, uint64_t bits,
									uint64_t hashes, BfResize resize, BfError *error);

/*
 * x % modulus, given UINT64_MAX / modulus.  The quotient that the reciprocal
 * gives is right or one too small, for any x.
 */
BF_INLINE uint64_t
bf_reduce(uint64_t x, uint64_t modulus, uint64_t reciprocal)
{
	uint64_t rest = x - bf_multiply_high(x, reciprocal) * modulus;

	Assert(reciprocal == UINT64_MAX / modulus && rest / 2 < modulus);
	return rest >= modulus ? rest - modulus : rest;
}

BF_INLINE void
bf_classic_set(BfSequence sequence, uint64_t modulus, uint32_t k, uint8_t *bits,
			   const BfHash *hashes, size_t n)
{
	uint64_t reciprocal = UINT64_MAX / modulus;
	uint64_t positions[BF_BATCH];

	Assert(n <= BF_BATCH);
	for (uint32_t round = 0; round < k; round++)
	{
		for (size_t i = 0; i < n; i++)
			positions[i] = bf_reduce(sequence(&hashes[i], round), modulus, reciprocal);
		for (size_t i = 0; i < n; i++)
		{
			BF_LOOK_AHEAD(i, n, __builtin_prefetch(bits + positions[ahead] / 8));
			bf_bit_set(bits, positions[i]);
		}
	}
}

/*
 * Test one position of every key that is still in the running, and then the
 * next.  Each round halves the absent keys, without a branch that depends on a
 * bit, so the cache misses of a round overlap.
 */
BF_INLINE void
bf_classic_test(BfSequence sequence, uint64_t modulus, uint32_t k, const uint8_t *bits,
				const BfHash *hashes, size_t n, bool *found)
{
	uint64_t reciprocal = UINT64_MAX / modulus;
	uint64_t positions[BF_BATCH];
	uint16_t running[BF_BATCH] = {0};

	Assert(n <= BF_BATCH);
	for (size_t i = 0; i < n; i++)
	{
		running[i] = (uint16_t) i;
		found[i] = false;
	}
	for (uint32_t round = 0; round < k && n > 0; round++)
	{
		size_t kept = 0;

		for (size_t i = 0; i < n; i++)
			positions[i] = bf_reduce(sequence(&hashes[running[i]], round), modulus, reciprocal);
		for (size_t i = 0; i < n; i++)
		{
			BF_LOOK_AHEAD(i, n, __builtin_prefetch(bits + positions[ahead] / 8));
			running[kept] = running[i];
			kept += bf_bit_test(bits, positions[i]);
		}
		n = kept;
	}
	for (size_t i = 0; i < n; i++)
		found[running[i]] = true;
}

extern bool bf_classic_test_by_fetch(BfSequence sequence, uint64_t modulus, const BfLayer *layer,
									 const BfHash *hash, BfFetch fetch, void *value);

#endif
