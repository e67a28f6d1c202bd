/*
 * go.c
 *		Filters of the Go library github.com/bits-and-blooms/bloom/v3.
 *
 * Its binary form is m, k and a bit set, and a bit set is its length and its
 * words, all as big-endian 64-bit numbers.  Its JSON form holds the bit set in
 * base64.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/exchange/classic.h"
#include "core/exchange/json.h"
#include "core/exchange/murmur.h"

#define PARAMETERS_SIZE 16 /* m and k */
#define LENGTH_SIZE 8

#define JSON_PREFIX "{\"m\":%" PRIu64 ",\"k\":%" PRIu32 ",\"b\":\""
#define JSON_SUFFIX "\"}"

extern const BfScheme bf_scheme_go;

/* A bit set that is being imported.  It is read from "binary" if that is set, else "base64". */
typedef struct BitSet
{
	const uint8_t *binary;
	BfJson base64;
	size_t size;
} BitSet;

/* The hashes of the key, and of the key followed by a byte of 1, in one pass. */
static bool
go_hash(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	for (size_t i = 0; i < n; i++)
	{
		size_t left = keys[i].len % 16;
		uint64_t low;
		uint64_t high;
		BfMurmur state = bf_murmur_start(keys[i].bytes, keys[i].len, &low, &high);

		bf_murmur_finish(bf_murmur_tail(state, low, high), keys[i].len, &hashes[i].word[0]);

		if (left < 8)
			low |= UINT64_C(1) << (8 * left);
		else
			high |= UINT64_C(1) << (8 * (left - 8));
		state = left == 15 ? bf_murmur_block(state, low, high) : bf_murmur_tail(state, low, high);
		bf_murmur_finish(state, keys[i].len + 1, &hashes[i].word[2]);
	}
	return true;
}

BF_INLINE uint64_t
go_sequence(const BfHash *hash, uint32_t i)
{
	return hash->word[i % 2] + i * hash->word[2 + (i + 1) / 2 % 2];
}

static void
go_set(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n)
{
	bf_classic_set(go_sequence, layer->bits, layer->hashes, bits, hashes, n);
}

static void
go_test(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n, bool *found)
{
	bf_classic_test(go_sequence, layer->bits, layer->hashes, bits, hashes, n, found);
}

static bool
go_test_by_fetch(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	return bf_classic_test_by_fetch(go_sequence, layer->bits, layer, hash, fetch, value);
}

/* Size a filter as the library's NewWithEstimates() does. */
static bool
go_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	double n = (double) header->capacity;
	double m = fmax(1, ceil(-n * log(header->fpp) / (BF_LN2 * BF_LN2)));

	layer->bits = (uint64_t) m;
	layer->hashes = (uint32_t) fmax(1, ceil(BF_LN2 * m / n));
	return true;
}

static void
read_bit_set(const BitSet *set, size_t offset, uint8_t *out, size_t size)
{
	if (set->binary != NULL)
		bf_bits_copy(out, set->binary + offset, size);
	else
		bf_base64_decode(set->base64, offset, out, size);
}

/*
 * Make a filter from m, k and a bit set.  The library's FromWithM() allows a bit set of
 * another length than m: missing bits count as 0, and surplus ones are never consulted.
 * Its bitset.LittleEndian() changes the byte order of the bit set but not of m and k, so
 * we take the order in which the stated length fits the data.
 */
static bool
import_bit_set(BfFilter *filter, uint64_t m, uint64_t k, const BitSet *set, BfResize resize,
			   BfError *error)
{
	uint8_t word[8];
	size_t size = set->size - LENGTH_SIZE;
	uint64_t length;
	bool big_endian;
	uint8_t *bits;

	read_bit_set(set, 0, word, LENGTH_SIZE);
	big_endian = bf_words_for_bits(bf_load64_be(word)) == size / 8;
	length = big_endian ? bf_load64_be(word) : bf_load64(word);
	if (size % 8 != 0 || bf_words_for_bits(length) != size / 8)
		return bf_fail_bytes(error, "go",
							 "A bit set of %" PRIu64 " bits needs %" PRIu64
							 " bytes, but %zu are given.",
							 bf_load64_be(word), bf_words_for_bits(bf_load64_be(word)) * 8, size);

	if (length % 64 != 0)
	{
		read_bit_set(set, size, word, 8);
		if ((big_endian ? bf_load64_be(word) : bf_load64(word)) >> (length % 64) != 0)
			return bf_fail_bytes(error, "go", "Bits are set past the end of the bit set.");
	}

	if ((bits = bf_classic_allocate(filter, &bf_scheme_go, m, k, resize, error)) == NULL)
		return false;
	if (length > m)
		size = bf_layer_size(&filter->newest);
	read_bit_set(set, LENGTH_SIZE, bits, size);
	if (big_endian)
		bf_bits_copy_swapped(bits, bits, size);
	if (bf_bits_set_beyond(bits, m))
		bf_store64(bits + size - 8, bf_load64(bits + size - 8) & ~(UINT64_MAX << (m % 64)));
	return true;
}

static bool
go_import(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize, BfError *error)
{
	BitSet set = {0};

	if (size < PARAMETERS_SIZE + LENGTH_SIZE)
		return bf_fail_bytes(error, "go", "The header needs %d bytes, but %zu are given.",
							 PARAMETERS_SIZE + LENGTH_SIZE, size);
	set.binary = data + PARAMETERS_SIZE;
	set.size = size - PARAMETERS_SIZE;
	return import_bit_set(filter, bf_load64_be(data), bf_load64_be(data + 8), &set, resize, error);
}

static size_t
bit_set_size(const BfFilter *filter)
{
	return LENGTH_SIZE + bf_layer_size(&filter->newest);
}

static void
write_bit_set(const BfFilter *filter, uint8_t *out)
{
	const BfLayer *layer = &filter->newest;

	bf_store64_be(out, layer->bits);
	bf_bits_copy_swapped(out + LENGTH_SIZE, filter->data + layer->offset, bf_layer_size(layer));
}

static size_t
go_export_size(const BfFilter *filter)
{
	return PARAMETERS_SIZE + bit_set_size(filter);
}

static void
go_export(const BfFilter *filter, uint8_t *out)
{
	bf_store64_be(out, filter->newest.bits);
	bf_store64_be(out + 8, filter->newest.hashes);
	write_bit_set(filter, out + PARAMETERS_SIZE);
}

/* Read an object with the members m, k and b, once each and in any order. */
static bool
read_members(BfJson *json, uint64_t *m, uint64_t *k, BfJson *b)
{
	bool have_m = false;
	bool have_k = false;
	bool have_b = false;

	for (int i = 0; i < 3; i++)
	{
		if (!bf_json_token(json, i == 0 ? "{" : ","))
			return false;
		if (bf_json_token(json, "\"m\""))
			have_m = bf_json_token(json, ":") && bf_json_number(json, m);
		else if (bf_json_token(json, "\"k\""))
			have_k = bf_json_token(json, ":") && bf_json_number(json, k);
		else if (bf_json_token(json, "\"b\""))
			have_b = bf_json_token(json, ":") && bf_json_string(json, b);
	}
	return have_m && have_k && have_b && bf_json_token(json, "}") && bf_json_end(json);
}

static bool
go_import_json(BfFilter *filter, const uint8_t *text, size_t len, BfResize resize, BfError *error)
{
	BfJson json = {text, text + len};
	uint64_t m = 0;
	uint64_t k = 0;
	BitSet set = {0};

	if (!read_members(&json, &m, &k, &set.base64))
		return bf_fail_bytes(error, "go",
							 "The JSON form is an object with the whole numbers \"m\" and \"k\", "
							 "the string \"b\", and nothing else.");
	if (!bf_base64_measure(set.base64, &set.size) || set.size < LENGTH_SIZE)
		return bf_fail_bytes(error, "go", "The JSON member \"b\" is not a bit set in base64.");
	return import_bit_set(filter, m, k, &set, resize, error);
}

static size_t
go_export_json_size(const BfFilter *filter)
{
	int prefix = snprintf(NULL, 0, JSON_PREFIX, filter->newest.bits, filter->newest.hashes);

	return (size_t) prefix + bf_base64_length(bit_set_size(filter)) + strlen(JSON_SUFFIX);
}

static void
go_export_json(const BfFilter *filter, uint8_t *out)
{
	size_t size = bit_set_size(filter);
	size_t total = go_export_json_size(filter);
	uint8_t *end = out + total - strlen(JSON_SUFFIX);

	snprintf((char *) out, total, JSON_PREFIX, filter->newest.bits, filter->newest.hashes);
	write_bit_set(filter, end - size);
	bf_base64_encode(end - size, size, end - bf_base64_length(size));
	memcpy(end, JSON_SUFFIX, sizeof(JSON_SUFFIX) - 1);
}

const BfScheme bf_scheme_go = {
	.name = "go",
	.id = 2,
	.keys = {.kind_for = bf_classic_kind_for, .hash = go_hash, .hint = BF_CLASSIC_KEY_HINT},
	.shapes = {.size = go_size, .fault = bf_classic_fault},
	.probing = {.test = go_test,
				.test_by_fetch = go_test_by_fetch,
				.estimate = bf_classic_estimate},
	.bits = &(const BfBitSetting){.set = go_set},
	.wire = &(const BfWireFormat){.import = go_import,
								  .export_size = go_export_size,
								  .export = go_export},
	.json = &(const BfWireFormat){.import = go_import_json,
								  .export_size = go_export_json_size,
								  .export = go_export_json},
};
