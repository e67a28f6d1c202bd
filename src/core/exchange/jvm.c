/*
 * jvm.c
 *		What the schemes guava and spark have in common.
 *
 * Spark's filter descends from Guava's.  Both take a key's positions from an
 * arithmetic sequence, size their arrays alike, and end their forms with the
 * same array: a big-endian 32-bit count, and that many big-endian 64-bit words.
 */
#include "core/exchange/jvm.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/assert.h"

#define COUNT_SIZE 4

/*
 * These are the BfSequence functions for the three BfJvmRules.  Java has no unsigned
 * numbers, so each either inverts a negative sum or masks off its sign bit.
 */
BF_INLINE uint64_t
signed_32(const BfHash *hash, uint32_t i)
{
	uint64_t pair = hash->word[BF_JVM_PAIR];
	uint32_t sum = (uint32_t) pair + (i + 1) * (uint32_t) (pair >> 32);

	return sum ^ -(sum >> 31);
}

BF_INLINE uint64_t
masked_64(const BfHash *hash, uint32_t i)
{
	return (hash->word[BF_JVM_START] + i * hash->word[BF_JVM_STEP]) & INT64_MAX;
}

BF_INLINE uint64_t
signed_64(const BfHash *hash, uint32_t i)
{
	uint64_t sum = hash->word[BF_JVM_START] + (i + 1) * hash->word[BF_JVM_STEP];

	return sum ^ -(sum >> 63);
}

/* Call a function of classic.h with the layer's rule, which is thus inlined into its loops. */
#define WITH_RULE(layer, function, ...) \
	((layer)->options == BF_JVM_SIGNED_32 ? function(signed_32, (layer)->bits, __VA_ARGS__) : \
	 (layer)->options == BF_JVM_MASKED_64 ? function(masked_64, (layer)->bits, __VA_ARGS__) : \
											function(signed_64, (layer)->bits, __VA_ARGS__))

/* BfBitSetting.set, by the BfJvmRule in the layer's options. */
void
bf_jvm_set(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n)
{
	Assert(layer->options >= BF_JVM_SIGNED_32 && layer->options <= BF_JVM_SIGNED_64);
	WITH_RULE(layer, bf_classic_set, layer->hashes, bits, hashes, n);
}

/* BfProbing.test, by the BfJvmRule in the layer's options. */
void
bf_jvm_test(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n, bool *found)
{
	WITH_RULE(layer, bf_classic_test, layer->hashes, bits, hashes, n, found);
	for (size_t i = 0; i < n; i++)
		found[i] &= !hashes[i].word[BF_JVM_NO_EQUAL];
}

/* BfProbing.test_by_fetch, by the BfJvmRule in the layer's options. */
bool
bf_jvm_test_by_fetch(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	return !hash->word[BF_JVM_NO_EQUAL] &&
		   WITH_RULE(layer, bf_classic_test_by_fetch, layer, hash, fetch, value);
}

/*
 * Estimate a layer's count and rate.  The 32-bit rule reaches only the first 2^31 bits,
 * so any others are left out: counting them would make the filter look emptier than it
 * is.
 */
BfEstimate
bf_jvm_estimate(const BfLayer *layer, const uint8_t *bits)
{
	BfLayer reached = *layer;

	if (layer->options == BF_JVM_SIGNED_32 && layer->bits > UINT64_C(1) << 31)
		reached.bits = UINT64_C(1) << 31;
	return bf_classic_estimate(&reached, bits);
}

/* Set layer->bits for the capacity and rate.  *unrounded gets that before rounding to words. */
bool
bf_jvm_size(const BfHeader *header, BfLayer *layer, uint64_t *unrounded, BfError *error)
{
	*unrounded = (uint64_t) (-(double) header->capacity * log(header->fpp) / (BF_LN2 * BF_LN2));
	layer->bits = bf_words_for_bits(*unrounded) * 64;
	if (layer->bits > 0)
		return true;
	return bf_fail(error, BF_BAD_ARGUMENT, "false positive rate is too high for this capacity",
				   "Use a lower rate or a larger capacity.",
				   "With a capacity of %" PRIu64
				   " and a rate of %g, a %s filter would have no bits.",
				   header->capacity, header->fpp, header->scheme->name);
}

/* The checks of a shape that both schemes share.  Each checks its options itself. */
const char *
bf_jvm_fault(const BfHeader *header, const BfLayer *layer)
{
	if (layer->segments != 1)
		return "more than one segment";
	if (layer->bits % 64 != 0)
		return "a number of bits that is not a multiple of 64";
	if (header->extra != 0 || layer->extra != 0)
		return "options that its scheme does not have";
	return NULL;
}

/*
 * Import the array with which both formats end.  The layer need have only its
 * hashes and its rule.
 */
bool
bf_jvm_import(BfFilter *filter, const BfHeader *header, BfLayer layer, const uint8_t *array,
			  size_t size, BfResize resize, BfError *error)
{
	const char *name = header->scheme->name;
	const char *fault;
	int32_t words;

	if (size < COUNT_SIZE)
		return bf_fail_bytes(error, name, "The data ends within the header.");
	words = (int32_t) bf_load32_be(array);
	size -= COUNT_SIZE;
	if (words < 1)
		return bf_fail_bytes(error, name, "The header gives %" PRId32 " words.", words);
	if (size != (uint64_t) words * 8)
		return bf_fail_bytes(error, name, "The words need %" PRIu64 " bytes, but %zu are given.",
							 (uint64_t) words * 8, size);

	layer.bits = (uint64_t) words * 64;
	layer.segments = 1;
	if ((fault = bf_shape_fault(header, &layer)) != NULL)
		return bf_fail_bytes(error, name, "It has %s: m is %" PRIu64 " and k is %" PRId32 ".",
							 fault, layer.bits, (int32_t) layer.hashes);
	if (!bf_filter_allocate(filter, header, size, resize, error))
		return false;
	bf_bits_copy_swapped(bf_filter_define_layer(filter, &layer), array + COUNT_SIZE, size);
	return true;
}

/* The bytes that bf_jvm_write_array() writes. */
size_t
bf_jvm_array_size(const BfFilter *filter)
{
	return COUNT_SIZE + bf_layer_size(&filter->newest);
}

/* Write the number of words and then the words, all big-endian. */
void
bf_jvm_write_array(const BfFilter *filter, uint8_t *out)
{
	const BfLayer *layer = &filter->newest;

	Assert(filter->header.nlayers == 1 && layer->bits % 64 == 0);
	bf_store32_be(out, (uint32_t) (layer->bits / 64));
	bf_bits_copy_swapped(out + COUNT_SIZE, filter->data + layer->offset, bf_layer_size(layer));
}
