/*
 * subms.c
 *		Filters of the Rust crate subms-bloom-filter (its base BloomFilter).
 *
 * Its form is m, k and a word count as big-endian 32-bit numbers, and then the
 * big-endian 64-bit words.
 */
#include <inttypes.h>

#include "core/exchange/classic.h"

#define HEADER_SIZE 12
#define BITS_PER_KEY 10
#define HASHES 7

extern const BfScheme bf_scheme_subms;

/* FNV-1a, split into a base and an odd step. */
static bool
subms_hash(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	for (size_t i = 0; i < n; i++)
	{
		uint64_t hash = UINT64_C(0xcbf29ce484222325);

		for (size_t j = 0; j < keys[i].len; j++)
			hash = (hash ^ keys[i].bytes[j]) * UINT64_C(0x100000001b3);
		hashes[i] = (BfHash){{hash & UINT32_MAX, hash >> 32 | 1}};
	}
	return true;
}

/* The sum wraps at 32 bits before it is reduced. */
BF_INLINE uint64_t
subms_sequence(const BfHash *hash, uint32_t i)
{
	return (hash->word[0] + i * hash->word[1]) & UINT32_MAX;
}

static void
subms_set(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n)
{
	bf_classic_set(subms_sequence, layer->bits, layer->hashes, bits, hashes, n);
}

static void
subms_test(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n, bool *found)
{
	bf_classic_test(subms_sequence, layer->bits, layer->hashes, bits, hashes, n, found);
}

static bool
subms_test_by_fetch(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	return bf_classic_test_by_fetch(subms_sequence, layer->bits, layer, hash, fetch, value);
}

static bool
subms_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	if (header->fpp != BF_DEFAULT_FPP)
		return bf_fail(error, BF_BAD_ARGUMENT, "scheme subms has only one false positive rate",
					   "Leave the rate at its default, or use bf_create_exact().",
					   "The rate is %g, but subms always uses 10 bits a key, for about 0.0082.",
					   header->fpp);
	if (header->capacity > UINT32_MAX / BITS_PER_KEY)
		return bf_fail(error, BF_OVER_LIMIT, "Bloom filter capacity is too large", NULL,
					   "The capacity is %" PRIu64 ", and the limit for subms is %" PRIu32 ".",
					   header->capacity, UINT32_MAX / BITS_PER_KEY);

	layer->bits = header->capacity * BITS_PER_KEY;
	if (layer->bits < 64)
		layer->bits = 64;
	layer->hashes = HASHES;
	return true;
}

/* The crate holds m in 32 bits.  Our limit on a value's size ensures that it fits. */
_Static_assert(BF_MAX_BYTES * 8 <= UINT32_MAX, "a subms filter's m must fit 32 bits");

static bool
subms_import(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize, BfError *error)
{
	uint32_t m;
	uint64_t words;
	uint8_t *bits;

	if (size < HEADER_SIZE)
		return bf_fail_bytes(error, "subms", "The header needs %d bytes, but %zu are given.",
							 HEADER_SIZE, size);
	m = bf_load32_be(data);
	words = bf_load32_be(data + 8);
	if (words != bf_words_for_bits(m))
		return bf_fail_bytes(error, "subms",
							 "The header gives %" PRIu64 " words for %" PRIu32 " bits.", words, m);
	if (size - HEADER_SIZE != words * 8)
		return bf_fail_bytes(error, "subms", "The words need %" PRIu64 " bytes, but %zu are given.",
							 words * 8, size - HEADER_SIZE);
	if (m % 64 != 0 && bf_load64_be(data + size - 8) >> (m % 64) != 0)
		return bf_fail_bytes(error, "subms", "Bits are set past the end of the filter.");

	bits = bf_classic_allocate(filter, &bf_scheme_subms, m, bf_load32_be(data + 4), resize, error);
	if (bits == NULL)
		return false;
	bf_bits_copy_swapped(bits, data + HEADER_SIZE, size - HEADER_SIZE);
	return true;
}

static size_t
subms_export_size(const BfFilter *filter)
{
	return HEADER_SIZE + bf_layer_size(&filter->newest);
}

static void
subms_export(const BfFilter *filter, uint8_t *out)
{
	const BfLayer *layer = &filter->newest;

	bf_store32_be(out, (uint32_t) layer->bits);
	bf_store32_be(out + 4, layer->hashes);
	bf_store32_be(out + 8, (uint32_t) bf_words_for_bits(layer->bits));
	bf_bits_copy_swapped(out + HEADER_SIZE, filter->data + layer->offset, bf_layer_size(layer));
}

const BfScheme bf_scheme_subms = {
	.name = "subms",
	.id = 3,
	.keys = {.kind_for = bf_classic_kind_for, .hash = subms_hash, .hint = BF_CLASSIC_KEY_HINT},
	.shapes = {.size = subms_size, .fault = bf_classic_fault},
	.probing = {.test = subms_test,
				.test_by_fetch = subms_test_by_fetch,
				.estimate = bf_classic_estimate},
	.bits = &(const BfBitSetting){.set = subms_set},
	.wire = &(const BfWireFormat){.import = subms_import,
								  .export_size = subms_export_size,
								  .export = subms_export},
};
