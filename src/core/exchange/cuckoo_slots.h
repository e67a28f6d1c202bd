/*
 * cuckoo_slots.h
 *		Find, place and remove the fingerprints of a cuckoo filter.
 *
 * A sub-filter of Redis's is a layer here: a power of two of buckets, each of a
 * few one-byte slots.  A slot holds a fingerprint, or 0 if it is free.
 *
 *		layer.options	the slots in a bucket
 *		header.extra	how many evictions an add may try
 *		layer.count		in the newest layer: the slots in use in all layers
 *		layer.extra		in the newest layer: the removals since the last compaction
 */
#ifndef BF_CUCKOO_SLOTS_H
#define BF_CUCKOO_SLOTS_H

#include "core/filter/layout.h"

/* A key has two buckets in each layer. */
#define BF_CUCKOO_HASHES 2

static inline BfLayer
bf_cuckoo_layer(uint64_t slots, uint32_t bucket_size)
{
	return (BfLayer){.bits = slots * 8,
					 .segments = 1,
					 .capacity = slots,
					 .hashes = BF_CUCKOO_HASHES,
					 .options = bucket_size};
}

extern void bf_cuckoo_test(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes,
						   size_t n, bool *found);
extern uint64_t bf_cuckoo_count(const BfLayer *layer, const BfHash *hash, BfFetch fetch,
								void *value);
extern uint64_t bf_cuckoo_slots_used(const uint8_t *slots, size_t n);
extern BfEstimate bf_cuckoo_estimate(const BfLayer *layer, const uint8_t *bits);

extern bool bf_cuckoo_add(BfFilter *filter, uint64_t *digests, size_t n, BfResize resize,
						  BfError *error);
extern bool bf_cuckoo_remove(BfFilter *filter, uint64_t *digests, size_t n, BfResize resize,
							 BfError *error);

#endif
