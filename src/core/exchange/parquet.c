/*
 * parquet.c
 *		Apache Parquet's split block Bloom filters.
 *
 * A key sets one bit in each of the eight 32-bit words of one block.  What is
 * hashed is the value in its column's physical type, so unlike the default
 * scheme this one tells 4-byte from 8-byte numbers, and 0 from -0.  A probe
 * converts to the filter's own width, and makes up for the zeros and NaNs.
 */
#include "core/exchange/parquet.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "core/base/assert.h"
#include "core/base/bits.h"
#include "core/base/hash.h"
#include "core/filter/layout.h"

#define BLOCK_BYTES 32
#define BLOCK_BITS 256
#define WORDS 8

/* Arrow's writer stops at 128 MiB. */
#define MAX_SIZED_BITS (UINT64_C(1) << 30)

/* The days from Parquet's epoch, 1970, to PostgreSQL's, 2000. */
#define EPOCH_DAYS 10957

/*
 * A filter's header is in Thrift's compact protocol: the byte SIZE_FIELD, the field
 * numBytes as a varint, and then header_tail, which never varies.
 */
#define SIZE_FIELD 0x15
#define MAX_VARINT_SIZE 5
static const uint8_t header_tail[] = {0x1c, 0x1c, 0, 0, 0x1c, 0x1c, 0, 0, 0x1c, 0x1c, 0, 0, 0};

/* The words of a BfHash */
enum
{
	HASH,
	RULE,
	OTHER_HASH
};

/* How a key is probed */
enum
{
	BY_HASH,
	BY_EITHER_HASH, /* a zero: the writer may have met the other one */
	ALWAYS,			/* NaN: the writer may have met any of its many patterns */
	NEVER			/* no value of the column's type is equal to it */
};

extern const BfScheme bf_scheme_parquet;

static const uint32_t salts[WORDS] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
									  0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};

static BfKind
parquet_kind_for(BfKeyType type, BfKind held)
{
	switch (type)
	{
		case BF_KEY_INT4:
			return held == BF_KIND_INT8 ? held : BF_KIND_INT4;
		case BF_KEY_INT8:
			return held == BF_KIND_INT4 ? held : BF_KIND_INT8;
		case BF_KEY_FLOAT4:
			return held == BF_KIND_FLOAT8 ? held : BF_KIND_FLOAT4;
		case BF_KEY_FLOAT8:
			return held == BF_KIND_FLOAT4 ? held : BF_KIND_FLOAT8;
		case BF_KEY_DATE:
			return BF_KIND_DATE;
		case BF_KEY_TEXT:
		case BF_KEY_BYTEA:
		case BF_KEY_UUID:
			return bf_canonical_kind(type);
		default:
			return BF_KIND_NONE;
	}
}

BF_INLINE uint64_t
hash_number(uint64_t value, size_t width)
{
	uint8_t bytes[8];

	bf_store64(bytes, value);
	return XXH64(bytes, width, 0);
}

static BfHash
hash_float(double value, size_t width)
{
	uint64_t bits = isnan(value) ? BF_NAN_BITS : bf_double_to_bits(value);
	uint64_t sign = UINT64_C(1) << (8 * width - 1);

	if (width == 4)
	{
		float narrow = isinf(value) || fabs(value) <= FLT_MAX ? (float) value : 0;
		uint32_t narrow_bits;

		if (!isnan(value) && narrow != value)
			return (BfHash){{[RULE] = NEVER}};
		memcpy(&narrow_bits, &narrow, sizeof(narrow));
		bits = isnan(value) ? 0x7fc00000 : narrow_bits;
	}
	if (value == 0)
		return (BfHash){
			{hash_number(bits, width), BY_EITHER_HASH, hash_number(bits ^ sign, width)}};
	return (BfHash){{hash_number(bits, width), isnan(value) ? ALWAYS : BY_HASH}};
}

BF_INLINE BfHash
hash_key(BfKind kind, const BfKey *key)
{
	switch (kind)
	{
		case BF_KIND_INT4:
			/* INT32 columns also hold the unsigned range, in the same four bytes. */
			if (key->integer < INT32_MIN || key->integer > UINT32_MAX)
				return (BfHash){{[RULE] = NEVER}};
			return (BfHash){{hash_number((uint64_t) key->integer, 4)}};
		case BF_KIND_INT8:
			return (BfHash){{hash_number((uint64_t) key->integer, 8)}};
		case BF_KIND_DATE:
			if (key->integer == INT32_MIN || key->integer == INT32_MAX)
				return (BfHash){{hash_number((uint64_t) key->integer, 4)}};
			return (BfHash){{hash_number((uint64_t) key->integer + EPOCH_DAYS, 4)}};
		case BF_KIND_FLOAT4:
			return hash_float(key->real, 4);
		case BF_KIND_FLOAT8:
			return hash_float(key->real, 8);
		default:
			/* xxHash tests for NULL, which leads static analysis to expect it. */
			if (key->bytes == NULL)
				__builtin_unreachable();
			return (BfHash){{XXH64(key->bytes, key->len, 0)}};
	}
}

__attribute__((flatten)) static bool
parquet_hash(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	bool all_fit = true;

	for (size_t i = 0; i < n; i++)
	{
		hashes[i] = hash_key(header->kind, &keys[i]);
		all_fit &= hashes[i].word[RULE] != NEVER;
	}
	return all_fit;
}

BF_INLINE size_t
block_offset(const BfLayer *layer, uint64_t hash)
{
	return ((hash >> 32) * (layer->bits / BLOCK_BITS) >> 32) * BLOCK_BYTES;
}

BF_INLINE uint32_t
bit_in_word(uint64_t hash, size_t word)
{
	return (uint32_t) hash * salts[word] >> 27;
}

BF_INLINE bool
test_in_block(const uint8_t *block, uint64_t hash)
{
	uint32_t all = 1;

#pragma GCC unroll 8
	for (size_t word = 0; word < WORDS; word++)
		all &= bf_load32(block + 4 * word) >> bit_in_word(hash, word);
	return all != 0;
}

BF_INLINE void
prefetch_block(const BfLayer *layer, const uint8_t *bits, const BfHash *hash)
{
	__builtin_prefetch(bits + block_offset(layer, hash->word[HASH]));
}

static void
parquet_set(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n)
{
	for (size_t i = 0; i < n; i++)
	{
		uint64_t hash = hashes[i].word[HASH];
		uint8_t *block = bits + block_offset(layer, hash);

		Assert(hashes[i].word[RULE] != NEVER);
		BF_LOOK_AHEAD(i, n, prefetch_block(layer, bits, &hashes[ahead]));
#pragma GCC unroll 8
		for (size_t word = 0; word < WORDS; word++)
			bf_store32(block + 4 * word,
					   bf_load32(block + 4 * word) | UINT32_C(1) << bit_in_word(hash, word));
	}
}

/* Probe for a key as its RULE word says.  fetch() finds the layer's blocks from "start" on. */
BF_INLINE bool
test_key(const BfLayer *layer, size_t start, const BfHash *hash, BfFetch fetch, void *value)
{
	uint64_t first = hash->word[HASH];
	uint64_t other = hash->word[OTHER_HASH];

	if (hash->word[RULE] >= ALWAYS)
		return hash->word[RULE] == ALWAYS;
	if (hash->word[RULE] == BY_EITHER_HASH &&
		test_in_block(fetch(value, start + block_offset(layer, other), BLOCK_BYTES), other))
		return true;
	return test_in_block(fetch(value, start + block_offset(layer, first), BLOCK_BYTES), first);
}

static void
parquet_test(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n, bool *found)
{
	for (size_t i = 0; i < n; i++)
	{
		BF_LOOK_AHEAD(i, n, prefetch_block(layer, bits, &hashes[ahead]));
		found[i] = test_key(layer, 0, &hashes[i], bf_fetch_in_place, (void *) bits);
	}
}

static bool
parquet_test_by_fetch(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	return test_key(layer, layer->offset, hash, fetch, value);
}

/*
 * One filter may hold 0 and the other -0, which are one key but share no bits.
 * So a filter that holds either zero is taken to hold both.  Applying that to
 * each side by itself keeps intersection associative.
 */
static void
parquet_intersect(BfKind kind, const BfLayer *layer, uint8_t *into, const uint8_t *from)
{
	size_t width = kind == BF_KIND_FLOAT4 ? 4 : 8;
	BfHash zeros[] = {hash_float(0.0, width), hash_float(-0.0, width)};
	uint32_t spared[BF_LENGTHOF(zeros)][WORDS];
	bool into_has_zero = false;
	bool from_has_zero = false;

	if (kind == BF_KIND_FLOAT4 || kind == BF_KIND_FLOAT8)
	{
		parquet_test(layer, into, zeros, 1, &into_has_zero);
		parquet_test(layer, from, zeros, 1, &from_has_zero);
	}
	if (into_has_zero)
		parquet_set(layer, into, zeros, BF_LENGTHOF(zeros));

	/*
	 * "from" is read-only, so save the bits that its two zeros would have kept,
	 * and put them back.
	 */
	for (size_t i = 0; i < BF_LENGTHOF(zeros); i++)
	{
		uint64_t hash = zeros[i].word[HASH];
		const uint8_t *block = into + block_offset(layer, hash);

		for (size_t word = 0; word < WORDS; word++)
			spared[i][word] = bf_load32(block + 4 * word) & (uint32_t) from_has_zero
																<< bit_in_word(hash, word);
	}
	bf_bits_and(into, from, bf_layer_size(layer));
	for (size_t i = 0; i < BF_LENGTHOF(zeros); i++)
	{
		uint8_t *block = into + block_offset(layer, zeros[i].word[HASH]);

		for (size_t word = 0; word < WORDS; word++)
			bf_store32(block + 4 * word, bf_load32(block + 4 * word) | spared[i][word]);
	}
}

/* Blocks fill unevenly, so the rate has to be taken block by block. */
static BfEstimate
parquet_estimate(const BfLayer *layer, const uint8_t *bits)
{
	double m = (double) layer->bits;
	BfEstimate estimate = {0};

	for (size_t offset = 0; offset < layer->bits / 8; offset += BLOCK_BYTES)
	{
		double pass = 1;

		bf_poll_at(offset);
		for (size_t word = 0; word < WORDS; word++)
		{
			int count = __builtin_popcount(bf_load32(bits + offset + 4 * word));

			estimate.bits_set += (uint64_t) count;
			pass *= count / 32.0;
		}
		estimate.fpp += pass;
	}
	estimate.fpp /= m / BLOCK_BITS;
	estimate.count = log1p(-(double) estimate.bits_set / m) / log1p(-WORDS / m);
	return estimate;
}

/* Size a filter as Arrow's writer does.  Arrow's reader requires the size to be a power of two. */
static bool
parquet_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	double unset = log(1 - pow(header->fpp, 0.125));
	double wanted = unset < 0 ? floor(-8 * (double) header->capacity / unset) : HUGE_VAL;

	layer->bits = BLOCK_BITS;
	while ((double) layer->bits < wanted && layer->bits < MAX_SIZED_BITS)
		layer->bits *= 2;
	layer->hashes = WORDS;
	return true;
}

static const char *
parquet_fault(const BfHeader *header, const BfLayer *layer)
{
	if (layer->segments != 1)
		return "more than one segment";
	if (layer->bits % BLOCK_BITS != 0)
		return "a number of bits that is not a multiple of 256";
	if (layer->hashes != WORDS)
		return "a number of hashes other than 8";
	return bf_unused_field_fault(header, layer);
}

/* Write the header, if out is not NULL, and return its size. */
static size_t
write_header(uint64_t array_bytes, uint8_t *out)
{
	uint8_t header[1 + MAX_VARINT_SIZE + sizeof(header_tail)] = {SIZE_FIELD};
	uint64_t zigzag = array_bytes * 2;
	size_t size = 1;

	Assert(array_bytes % BLOCK_BYTES == 0 && zigzag <= UINT32_MAX);
	for (; zigzag >= 0x80; zigzag >>= 7)
		header[size++] = (uint8_t) (zigzag | 0x80);
	header[size++] = (uint8_t) zigzag;
	memcpy(header + size, header_tail, sizeof(header_tail));
	size += sizeof(header_tail);
	if (out != NULL)
		memcpy(out, header, size);
	return size;
}

/*
 * Read a filter's sizes from its header, ignoring whatever follows.  Thrift could
 * spell this header in other ways, but Arrow, DuckDB and parquet-mr all write
 * these bytes.
 */
bool
bf_parquet_read_header(const uint8_t *data, size_t size, BfParquetSizes *sizes, BfError *error)
{
	uint64_t zigzag = 0;
	size_t used = 1;

	if (size < 1 || data[0] != SIZE_FIELD)
		return bf_fail_bytes(error, "parquet", "The header does not start with numBytes.");
	do
	{
		if (used == size || used > MAX_VARINT_SIZE)
			return bf_fail_bytes(error, "parquet", "The header's numBytes does not end.");
		zigzag |= (uint64_t) (data[used] & 0x7f) << (7 * (used - 1));
	} while (data[used++] & 0x80);

	if (zigzag == 0 || zigzag > UINT32_MAX || zigzag % 2 != 0 || zigzag / 2 % BLOCK_BYTES != 0)
		return bf_fail_bytes(error, "parquet",
							 "The header's numBytes is not a positive multiple of 32.");
	if (size - used < sizeof(header_tail) ||
		memcmp(data + used, header_tail, sizeof(header_tail)) != 0)
		return bf_fail_bytes(error, "parquet",
							 "The header does not go on to name BLOCK, XXHASH and UNCOMPRESSED.");
	*sizes = (BfParquetSizes){.header = used + sizeof(header_tail), .blocks = zigzag / 2};
	return true;
}

static bool
parquet_import(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize, BfError *error)
{
	BfHeader header = {.scheme = &bf_scheme_parquet, .nlayers = 1};
	BfLayer layer = {.segments = 1, .hashes = WORDS};
	BfParquetSizes sizes = {0};

	if (!bf_parquet_read_header(data, size, &sizes, error))
		return false;
	if (size - sizes.header != sizes.blocks)
		return bf_fail_bytes(error, "parquet", "The blocks need %zu bytes, but %zu are given.",
							 sizes.blocks, size - sizes.header);

	layer.bits = (uint64_t) sizes.blocks * 8;
	if (!bf_filter_allocate(filter, &header, sizes.blocks, resize, error))
		return false;
	bf_bits_copy(bf_filter_define_layer(filter, &layer), data + sizes.header, sizes.blocks);
	return true;
}

static size_t
parquet_export_size(const BfFilter *filter)
{
	return write_header(bf_layer_size(&filter->newest), NULL) + bf_layer_size(&filter->newest);
}

static void
parquet_export(const BfFilter *filter, uint8_t *out)
{
	size_t size = bf_layer_size(&filter->newest);

	bf_bits_copy(out + write_header(size, out), filter->data + filter->newest.offset, size);
}

const BfScheme bf_scheme_parquet = {
	.name = "parquet",
	.id = 5,
	.keys = {.kind_for = parquet_kind_for,
			 .hash = parquet_hash,
			 .hint =
				 "Convert the key to its Parquet column's physical type: text, bytea, int4, int8, "
				 "float4, float8, uuid or date."},
	.shapes = {.size = parquet_size, .fault = parquet_fault},
	.probing = {.test = parquet_test,
				.test_by_fetch = parquet_test_by_fetch,
				.estimate = parquet_estimate},
	.bits = &(const BfBitSetting){.set = parquet_set, .intersect = parquet_intersect},
	.folding = &(const BfFolding){.block_bits = BLOCK_BITS},
	.wire = &(const BfWireFormat){.import = parquet_import,
								  .export_size = parquet_export_size,
								  .export = parquet_export,
								  .needs_key_type = true},
};
