/*
 * guava.c
 *		Filters of Guava's com.google.common.hash.BloomFilter.
 *
 * The form that writeTo() gives is a byte for the strategy, a byte for k, and
 * the array of jvm.c.
 *
 * Guava's funnels hash an int as 4 bytes and a long as 8, so 5 is a different
 * key in each.  A key is converted to the width that the filter holds.
 */
#include <math.h>
#include <stdio.h>

#include "core/base/assert.h"
#include "core/exchange/jvm.h"
#include "core/exchange/murmur.h"

#define PREFIX_SIZE 2
#define MAX_HASHES 255

extern const BfScheme bf_scheme_guava;

static BfKind
guava_kind_for(BfKeyType type, BfKind held)
{
	if (!bf_key_type_is_whole_number(type))
		return bf_classic_kind_for(type, held);
	if (held == BF_KIND_INT4 || held == BF_KIND_INT8)
		return held;
	return type == BF_KEY_INT4 ? BF_KIND_INT4 : BF_KIND_INT8;
}

BF_INLINE BfHash
finish_hash(BfMurmur state, uint64_t low, uint64_t high, size_t len)
{
	uint64_t halves[2];

	bf_murmur_finish(bf_murmur_tail(state, low, high), len, halves);
	return (BfHash){
		{[BF_JVM_PAIR] = halves[0], [BF_JVM_START] = halves[0], [BF_JVM_STEP] = halves[1]}};
}

BF_INLINE BfHash
hash_key(BfKind kind, const BfKey *key)
{
	BfMurmur state = {0, 0};
	uint64_t low;
	uint64_t high;

	switch (kind)
	{
		case BF_KIND_INT4:
			if (key->integer < INT32_MIN || key->integer > INT32_MAX)
				return (BfHash){{[BF_JVM_NO_EQUAL] = 1}};
			return finish_hash(state, (uint32_t) key->integer, 0, 4);
		case BF_KIND_INT8:
			return finish_hash(state, (uint64_t) key->integer, 0, 8);
		default:
			state = bf_murmur_start(key->bytes, key->len, &low, &high);
			return finish_hash(state, low, high, key->len);
	}
}

static bool
guava_hash(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	bool all_fit = true;

	for (size_t i = 0; i < n; i++)
	{
		hashes[i] = hash_key(header->kind, &keys[i]);
		all_fit &= !hashes[i].word[BF_JVM_NO_EQUAL];
	}
	return all_fit;
}

/* New filters have strategy 1. */
static void
guava_complete(BfHeader *header, BfLayer *layer)
{
	layer->options = BF_JVM_MASKED_64;
}

/*
 * Size a filter as BloomFilter.create() does in Guava 33.4.8.  Older releases derived k
 * from the number of bits, as Spark does.
 */
static bool
guava_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	uint64_t unrounded;

	guava_complete(header, layer);
	layer->hashes = (uint32_t) fmax(1, round(-log(header->fpp) / BF_LN2));
	if (layer->hashes > MAX_HASHES)
		return bf_fail(error, BF_OVER_LIMIT, "false positive rate is too low", NULL,
					   "A rate of %g takes %u hashes, and a guava filter has at most %d.",
					   header->fpp, layer->hashes, MAX_HASHES);
	return bf_jvm_size(header, layer, &unrounded, error);
}

static const char *
guava_fault(const BfHeader *header, const BfLayer *layer)
{
	if (layer->hashes > MAX_HASHES)
		return "more than 255 hashes";
	if (header->options != 0 ||
		(layer->options != BF_JVM_SIGNED_32 && layer->options != BF_JVM_MASKED_64))
		return "options that its scheme does not have";
	return bf_jvm_fault(header, layer);
}

static uint8_t
strategy(const BfFilter *filter)
{
	return filter->newest.options == BF_JVM_SIGNED_32 ? 0 : 1;
}

static void
guava_name_options(const BfFilter *filter, char *buffer, size_t size)
{
	snprintf(buffer, size, "strategy %d", strategy(filter));
}

static bool
guava_import(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize, BfError *error)
{
	BfHeader header = {.scheme = &bf_scheme_guava, .nlayers = 1};
	BfLayer layer = {0};

	if (size < PREFIX_SIZE)
		return bf_fail_bytes(error, "guava", "The data ends within the header.");
	if (data[0] > 1)
		return bf_fail_bytes(error, "guava", "The strategy is %d, but writeTo() gives only 0 or 1.",
							 data[0]);
	layer.options = data[0] == 0 ? BF_JVM_SIGNED_32 : BF_JVM_MASKED_64;
	layer.hashes = data[1];
	return bf_jvm_import(filter, &header, layer, data + PREFIX_SIZE, size - PREFIX_SIZE, resize,
						 error);
}

static size_t
guava_export_size(const BfFilter *filter)
{
	return PREFIX_SIZE + bf_jvm_array_size(filter);
}

static void
guava_export(const BfFilter *filter, uint8_t *out)
{
	Assert(filter->newest.hashes <= MAX_HASHES);
	out[0] = strategy(filter);
	out[1] = (uint8_t) filter->newest.hashes;
	bf_jvm_write_array(filter, out + PREFIX_SIZE);
}

const BfScheme bf_scheme_guava = {
	.name = "guava",
	.id = 8,
	.keys = {.kind_for = guava_kind_for,
			 .hash = guava_hash,
			 .hint =
				 "Convert the key to text, int4 or int8, or to a bytea of what its funnel writes."},
	.shapes = {.size = guava_size,
			   .complete = guava_complete,
			   .fault = guava_fault,
			   .name_options = guava_name_options},
	.probing = {.test = bf_jvm_test,
				.test_by_fetch = bf_jvm_test_by_fetch,
				.estimate = bf_jvm_estimate},
	.bits = &(const BfBitSetting){.set = bf_jvm_set},
	.wire = &(const BfWireFormat){.import = guava_import,
								  .export_size = guava_export_size,
								  .export = guava_export,
								  .needs_key_type = true},
};
