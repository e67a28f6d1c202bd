/*
 * spark.c
 *		Filters of Apache Spark's org.apache.spark.util.sketch.BloomFilter.
 *
 * The form that writeTo() gives is the version, k and (from version 2) the
 * seed as big-endian 32-bit numbers, and then the array of jvm.c.  The seed is
 * kept as the header's options, so filters that differ in it do not merge.
 *
 * A new filter has version 1, which every release of Spark reads.  The variant
 * spark_v2 makes the filter that Spark 4.1 would, so that the two can be merged.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/base/assert.h"
#include "core/exchange/jvm.h"

/* Offsets within the form */
enum
{
	FORM_VERSION = 0,
	FORM_HASHES = 4,
	FORM_SEED = 8
};

/* The defaults of spark.sql.optimizer.runtime.bloomFilter.maxNumItems and maxNumBits */
#define DATAFRAME_MAX_KEYS UINT64_C(4000000)
#define DATAFRAME_MAX_BITS (UINT64_C(1) << 26)

extern const BfScheme bf_scheme_spark;
extern const BfScheme bf_scheme_spark_v2;

/* Spark widens every integer to a long. */
static BfKind
spark_kind_for(BfKeyType type, BfKind held)
{
	return bf_key_type_is_whole_number(type) ? BF_KIND_INT8 : bf_classic_kind_for(type, held);
}

BF_INLINE uint32_t
rotate(uint32_t x, int by)
{
	return x << by | x >> (32 - by);
}

BF_INLINE uint32_t
absorb(uint32_t state, uint32_t word)
{
	return rotate(state ^ rotate(word * 0xcc9e2d51, 15) * 0x1b873593, 13) * 5 + 0xe6546b64;
}

/*
 * MurmurHash3 x86 32, but for the bytes after the last whole word: Spark takes
 * each of those as a word of its own, with its sign extended.
 */
BF_INLINE uint32_t
murmur32(const uint8_t *bytes, size_t len, uint32_t state)
{
	size_t i = 0;

	for (; i + 4 <= len; i += 4)
		state = absorb(state, bf_load32(bytes + i));
	for (; i < len; i++)
		state = absorb(state, (uint32_t) (int8_t) bytes[i]);

	state ^= (uint32_t) len;
	state = (state ^ state >> 16) * 0x85ebca6b;
	state = (state ^ state >> 13) * 0xc2b2ae35;
	return state ^ state >> 16;
}

BF_INLINE uint32_t
hash_key(BfKind kind, const BfKey *key, uint32_t seed)
{
	uint8_t number[8];

	if (kind != BF_KIND_INT8)
		return murmur32(key->bytes, key->len, seed);
	bf_store64(number, (uint64_t) key->integer);
	return murmur32(number, sizeof(number), seed);
}

/*
 * A key's first hash is the seed of its second, and must be waited for.  Taking
 * all the first ones before the second lets the processor overlap several keys.
 */
static bool
spark_hash(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	for (size_t i = 0; i < n; i++)
		hashes[i].word[BF_JVM_PAIR] = hash_key(header->kind, &keys[i], header->options);
	for (size_t i = 0; i < n; i++)
	{
		uint32_t first = (uint32_t) hashes[i].word[BF_JVM_PAIR];
		uint32_t second = hash_key(header->kind, &keys[i], first);

		/* Version 2 reads both as signed. */
		hashes[i] = (BfHash){{[BF_JVM_PAIR] = first | (uint64_t) second << 32,
							  [BF_JVM_START] = (uint64_t) (int32_t) first * INT32_MAX,
							  [BF_JVM_STEP] = (uint64_t) (int32_t) second}};
	}
	return true;
}

static uint32_t
hashes_for(uint64_t keys, uint64_t unrounded_bits)
{
	return (uint32_t) fmax(1, round((double) unrounded_bits / (double) keys * BF_LN2));
}

static void
spark_complete(BfHeader *header, BfLayer *layer)
{
	layer->options = BF_JVM_SIGNED_32;
}

/* Size a filter as Spark's BloomFilter.create() does. */
static bool
spark_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	uint64_t unrounded;

	if (!bf_jvm_size(header, layer, &unrounded, error))
		return false;
	layer->hashes = hashes_for(header->capacity, unrounded);
	spark_complete(header, layer);
	return true;
}

/* Make the shape that of a version 2 spark filter.  The seed stays at Spark's default of 0. */
static void
v2_complete(BfHeader *header, BfLayer *layer)
{
	header->scheme = &bf_scheme_spark;
	layer->options = BF_JVM_SIGNED_64;
}

/*
 * Size a filter as Spark 4.1's DataFrame.stat.bloomFilter() does.  That caps the numbers
 * of keys and bits before it derives k from them.
 */
static bool
v2_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	uint64_t keys = header->capacity < DATAFRAME_MAX_KEYS ? header->capacity : DATAFRAME_MAX_KEYS;
	uint64_t unrounded;

	if (!bf_jvm_size(header, layer, &unrounded, error))
		return false;
	if (unrounded > DATAFRAME_MAX_BITS)
		layer->bits = unrounded = DATAFRAME_MAX_BITS;
	layer->hashes = hashes_for(keys, unrounded);
	v2_complete(header, layer);
	return true;
}

/* Refuse a stored filter that has this variant's id, since we never write one. */
static const char *
v2_fault(const BfHeader *header, const BfLayer *layer)
{
	return "a scheme that this release does not know";
}

static const char *
spark_fault(const BfHeader *header, const BfLayer *layer)
{
	if (layer->options != BF_JVM_SIGNED_32 && layer->options != BF_JVM_SIGNED_64)
		return "options that its scheme does not have";
	if (layer->options == BF_JVM_SIGNED_32 && header->options != 0)
		return "a seed, which version 1 does not have";
	return bf_jvm_fault(header, layer);
}

static uint32_t
version_of(const BfFilter *filter)
{
	return filter->newest.options == BF_JVM_SIGNED_32 ? 1 : 2;
}

/* The bytes before the array. */
static size_t
prefix_size(uint32_t version)
{
	return version == 2 ? FORM_SEED + 4 : FORM_SEED;
}

static void
spark_name_options(const BfFilter *filter, char *buffer, size_t size)
{
	snprintf(buffer, size, "version %" PRIu32 ", seed %" PRId32, version_of(filter),
			 (int32_t) filter->header.options);
}

static bool
spark_import(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize, BfError *error)
{
	BfHeader header = {.scheme = &bf_scheme_spark, .nlayers = 1};
	BfLayer layer = {.options = BF_JVM_SIGNED_32};
	uint32_t version = size >= FORM_HASHES ? bf_load32_be(data + FORM_VERSION) : 0;
	size_t prefix = prefix_size(version);

	if (size < prefix)
		return bf_fail_bytes(error, "spark", "The data ends within the header.");
	if (version != 1 && version != 2)
		return bf_fail_bytes(error, "spark",
							 "The version is %" PRId32 ", but only 1 and 2 are known.",
							 (int32_t) version);
	layer.hashes = bf_load32_be(data + FORM_HASHES);
	if (version == 2)
	{
		layer.options = BF_JVM_SIGNED_64;
		header.options = bf_load32_be(data + FORM_SEED);
	}
	return bf_jvm_import(filter, &header, layer, data + prefix, size - prefix, resize, error);
}

static size_t
spark_export_size(const BfFilter *filter)
{
	return prefix_size(version_of(filter)) + bf_jvm_array_size(filter);
}

static void
spark_export(const BfFilter *filter, uint8_t *out)
{
	uint32_t version = version_of(filter);

	Assert(filter->header.scheme == &bf_scheme_spark);
	Assert(version == 2 || filter->header.options == 0);
	bf_store32_be(out + FORM_VERSION, version);
	bf_store32_be(out + FORM_HASHES, filter->newest.hashes);
	if (version == 2)
		bf_store32_be(out + FORM_SEED, filter->header.options);
	bf_jvm_write_array(filter, out + prefix_size(version));
}

static const BfBitSetting spark_bits = {.set = bf_jvm_set};

static const BfWireFormat spark_wire = {.import = spark_import,
										.export_size = spark_export_size,
										.export = spark_export,
										.needs_key_type = true};

#define SPARK_PARTS \
	.keys = {.kind_for = spark_kind_for, \
			 .hash = spark_hash, \
			 .hint = "Convert the key to what Spark was given: text, bytea or an integer."}, \
	.probing = {.test = bf_jvm_test, \
				.test_by_fetch = bf_jvm_test_by_fetch, \
				.estimate = bf_jvm_estimate}, \
	.bits = &spark_bits, .wire = &spark_wire

const BfScheme bf_scheme_spark = {
	.name = "spark",
	.id = 9,
	.shapes = {.size = spark_size,
			   .complete = spark_complete,
			   .fault = spark_fault,
			   .name_options = spark_name_options},
	SPARK_PARTS,
};

const BfScheme bf_scheme_spark_v2 = {
	.name = "spark_v2",
	.id = BF_FIRST_VARIANT_ID,
	.shapes = {.size = v2_size, .complete = v2_complete, .fault = v2_fault},
	SPARK_PARTS,
};
