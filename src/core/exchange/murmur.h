/*
 * murmur.h
 *		MurmurHash3 x64 128 with a seed of 0, which Go's library and Guava use.
 *
 * The steps are apart so that Go's second hash, of the key and one more byte,
 * can share the work of its first.
 */
#ifndef BF_MURMUR_H
#define BF_MURMUR_H

#include "core/base/bytes.h"
#include "core/base/hash.h"

#define BF_MURMUR_C1 UINT64_C(0x87c37b91114253d5)
#define BF_MURMUR_C2 UINT64_C(0x4cf5ad432745937f)

typedef struct BfMurmur
{
	uint64_t a;
	uint64_t b;
} BfMurmur;

BF_INLINE uint64_t
bf_rotate(uint64_t x, int by)
{
	return x << by | x >> (64 - by);
}

BF_INLINE BfMurmur
bf_murmur_tail(BfMurmur state, uint64_t low, uint64_t high)
{
	state.a ^= bf_rotate(low * BF_MURMUR_C1, 31) * BF_MURMUR_C2;
	state.b ^= bf_rotate(high * BF_MURMUR_C2, 33) * BF_MURMUR_C1;
	return state;
}

BF_INLINE BfMurmur
bf_murmur_block(BfMurmur state, uint64_t low, uint64_t high)
{
	BfMurmur mixed = bf_murmur_tail(state, low, high);

	state.a = (bf_rotate(mixed.a, 27) + state.b) * 5 + 0x52dce729;
	state.b = (bf_rotate(mixed.b, 31) + state.a) * 5 + 0x38495ab5;
	return state;
}

BF_INLINE void
bf_murmur_finish(BfMurmur state, size_t len, uint64_t *out)
{
	uint64_t a = (state.a ^ len) + (state.b ^ len);
	uint64_t b = bf_mix((state.b ^ len) + a);

	out[0] = bf_mix(a) + b;
	out[1] = out[0] + b;
}

/* Take in a key's whole blocks of 16 bytes, and load the rest for bf_murmur_tail(). */
BF_INLINE BfMurmur
bf_murmur_start(const uint8_t *p, size_t len, uint64_t *low, uint64_t *high)
{
	BfMurmur state = {0, 0};

	for (; len >= 16; p += 16, len -= 16)
		state = bf_murmur_block(state, bf_load64(p), bf_load64(p + 8));
	*low = len < 8 ? bf_load_partial(p, len) : bf_load64(p);
	*high = len < 8 ? 0 : bf_load_partial(p + 8, len - 8);
	return state;
}

#endif
