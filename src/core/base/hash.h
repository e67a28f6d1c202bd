/*
 * hash.h
 *		xxHash, compiled in, and the bit mixer that stretches a hash.
 *
 * Stored filters depend on every value computed here.
 */
#ifndef BF_HASH_H
#define BF_HASH_H

#include <stdint.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#if XXH_VERSION_NUMBER < 800
#error "xxHash 0.8.0 or later is required: XXH3 gave other values before it"
#endif

/*
 * MurmurHash3's finalizer: a permutation of the 64-bit values in which each
 * input bit flips each output bit about half the time.
 */
static inline uint64_t
bf_mix(uint64_t x)
{
	x = (x ^ (x >> 33)) * UINT64_C(0xff51afd7ed558ccd);
	x = (x ^ (x >> 33)) * UINT64_C(0xc4ceb9fe1a85ec53);
	return x ^ (x >> 33);
}

#endif
