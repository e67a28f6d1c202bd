/*
 * redis.h
 *		What Redis's Bloom and cuckoo filters have in common.
 */
#ifndef BF_SCHEME_REDIS_H
#define BF_SCHEME_REDIS_H

#include "core/filter/layout.h"

#define BF_REDIS_MAX_CAPACITY (1 << 30)
#define BF_REDIS_MAX_GROWTH 32768

#define BF_MURMUR64_M UINT64_C(0xc6a4a7935bd1e995)
#define BF_MURMUR32_M UINT32_C(0x5bd1e995)

/* MurmurHash64A */
BF_INLINE uint64_t
bf_murmur64(const uint8_t *p, size_t len, uint64_t seed)
{
	uint64_t hash = seed ^ (len * BF_MURMUR64_M);

	for (; len >= 8; p += 8, len -= 8)
	{
		uint64_t word = bf_load64(p) * BF_MURMUR64_M;

		hash = (hash ^ ((word ^ word >> 47) * BF_MURMUR64_M)) * BF_MURMUR64_M;
	}
	if (len > 0)
		hash = (hash ^ bf_load_partial(p, len)) * BF_MURMUR64_M;
	hash = (hash ^ hash >> 47) * BF_MURMUR64_M;
	return hash ^ hash >> 47;
}

extern bool bf_redis_check_capacity(const BfHeader *header, BfError *error);

extern size_t bf_redis_export_size(const BfFilter *filter, size_t header_size);
extern bool bf_redis_next_chunk(const BfFilter *filter, size_t header_size, BfChunk *chunk);

#endif
