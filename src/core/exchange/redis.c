/*
 * redis.c
 *		RedisBloom's filters, as BF.SCANDUMP writes them on a little-endian server.
 *
 * A link of a Redis chain is a layer here.  Everything in Redis's header is
 * kept, so that a filter goes back exactly as it came and grows as it would
 * have there:
 *
 *		header.options	the LEGACY_ flags
 *		header.extra	the expansion that a NONSCALING filter records but ignores
 *		layer.options	n2: if not 0, positions are taken modulo 2^n2
 *		layer.extra		the bits per entry, as a double
 */
#include "core/exchange/redis.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/assert.h"
#include "core/exchange/classic.h"

/* These have only Redis's 15 digits, because the rounding decides k at a rate of a power of two. */
#define LN2 0.693147180559945
#define LN2_SQUARED 0.480453013918201

#define MAX_FPP 0.25
#define DEFAULT_EXPANSION 2
#define MAX_CHUNK_SIZE ((size_t) 16 * 1024 * 1024)

/* Redis's options.  The first two are set unless a filter is very old. */
#define OPTION_NO_ROUNDING 1U
#define OPTION_HASH64 4U
#define OPTION_NONSCALING 8U

/* Our flags are the inverses of Redis's first two, so that header.options is usually 0. */
#define LEGACY_ROUNDING OPTION_NO_ROUNDING
#define LEGACY_HASH32 OPTION_HASH64
#define LEGACY_MASK (LEGACY_ROUNDING | LEGACY_HASH32)

/* Offsets within Redis's header */
enum
{
	CHAIN_COUNT = 0,
	CHAIN_NLINKS = 8,
	CHAIN_OPTIONS = 12,
	CHAIN_EXPANSION = 16,
	CHAIN_SIZE = 20
};

/* Offsets within each link that follows it */
enum
{
	LINK_BYTES = 0,
	LINK_BITS = 8,
	LINK_COUNT = 16,
	LINK_ERROR = 24,
	LINK_BITS_PER_ENTRY = 32,
	LINK_HASHES = 40,
	LINK_CAPACITY = 44,
	LINK_N2 = 52,
	LINK_SIZE = 53
};

extern const BfScheme bf_scheme_redis;

/* MurmurHash2, the 32-bit hash of filters that have LEGACY_HASH32. */
static uint32_t
murmur32(const uint8_t *p, size_t len, uint32_t seed)
{
	uint32_t hash = seed ^ (uint32_t) len;

	for (; len >= 4; p += 4, len -= 4)
	{
		uint32_t word = bf_load32(p) * BF_MURMUR32_M;

		hash = (hash * BF_MURMUR32_M) ^ ((word ^ word >> 24) * BF_MURMUR32_M);
	}
	if (len > 0)
		hash = (hash ^ (uint32_t) bf_load_partial(p, len)) * BF_MURMUR32_M;
	hash = (hash ^ hash >> 13) * BF_MURMUR32_M;
	return hash ^ hash >> 15;
}

static bool
redis_hash(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	for (size_t i = 0; i < n; i++)
	{
		if (header->options & LEGACY_HASH32)
		{
			uint32_t base = murmur32(keys[i].bytes, keys[i].len, 0x9747b28c);

			hashes[i] = (BfHash){{base, murmur32(keys[i].bytes, keys[i].len, base)}};
		}
		else
		{
			uint64_t base = bf_murmur64(keys[i].bytes, keys[i].len, BF_MURMUR64_M);

			hashes[i] = (BfHash){{base, bf_murmur64(keys[i].bytes, keys[i].len, base)}};
		}
	}
	return true;
}

BF_INLINE uint64_t
redis_sequence(const BfHash *hash, uint32_t i)
{
	return hash->word[0] + i * hash->word[1];
}

static uint64_t
modulus(const BfLayer *layer)
{
	return layer->options > 0 ? UINT64_C(1) << layer->options : layer->bits;
}

static void
redis_set(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n)
{
	Assert(modulus(layer) <= layer->bits);
	bf_classic_set(redis_sequence, modulus(layer), layer->hashes, bits, hashes, n);
}

static void
redis_test(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n, bool *found)
{
	Assert(modulus(layer) <= layer->bits);
	bf_classic_test(redis_sequence, modulus(layer), layer->hashes, bits, hashes, n, found);
}

static bool
redis_test_by_fetch(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	return bf_classic_test_by_fetch(redis_sequence, modulus(layer), layer, hash, fetch, value);
}

/* Shape a link from its capacity and error rate. */
static void
size_link(const BfHeader *header, BfLayer *link)
{
	double bits_per_entry = -(log(link->fpp) / LN2_SQUARED);
	double bits = (double) link->capacity * bits_per_entry;

	link->extra = bf_double_to_bits(bits_per_entry);
	link->hashes = (uint32_t) ceil(LN2 * bits_per_entry);
	if (header->options & LEGACY_ROUNDING)
	{
		link->options = (uint32_t) ilogb(fmax(1, bits)) + 1;
		link->bits = UINT64_C(1) << link->options;
		link->capacity += (uint64_t) (floor((double) link->bits - bits) / bits_per_entry);
	}
	else
		link->bits = (uint64_t) fmax(1, bits);
	link->bits = bf_words_for_bits(link->bits) * 64;
}

/* Fail if the header's capacity is more than Redis allows. */
bool
bf_redis_check_capacity(const BfHeader *header, BfError *error)
{
	if (header->capacity <= BF_REDIS_MAX_CAPACITY)
		return true;
	return bf_fail(error, BF_OVER_LIMIT, "Bloom filter capacity is too large", NULL,
				   "The capacity is %" PRIu64 ", and the limit for %s is %d.", header->capacity,
				   header->scheme->name, BF_REDIS_MAX_CAPACITY);
}

/* Size the first layer as Redis's BF.RESERVE does. */
static bool
redis_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	if (!bf_redis_check_capacity(header, error))
		return false;

	header->fpp = fmin(header->fpp, MAX_FPP);
	header->extra = header->growth == 0 ? DEFAULT_EXPANSION : 0;
	layer->fpp = header->growth == 0 ? header->fpp : header->fpp * 0.5;
	if (layer->fpp == 0)
		return bf_fail(error, BF_OVER_LIMIT, "false positive rate is too low", NULL,
					   "Half of %g is zero.", header->fpp);
	size_link(header, layer);
	return true;
}

/* Make up the rate and capacity from which Redis would have got this m and k. */
static void
redis_complete(BfHeader *header, BfLayer *layer)
{
	double bits_per_entry = (layer->hashes - 0.5) / LN2;

	header->extra = DEFAULT_EXPANSION;
	header->capacity = layer->capacity = (uint64_t) fmax(1, (double) layer->bits / bits_per_entry);
	header->fpp = layer->fpp = exp(-bits_per_entry * LN2_SQUARED);
	layer->extra = bf_double_to_bits(bits_per_entry);
}

static bool
redis_grow(const BfHeader *header, const BfLayer *full, BfLayer *next, BfError *error)
{
	next->fpp = full->fpp * 0.5;
	if (next->fpp == 0)
		return bf_fail(error, BF_OVER_LIMIT, "Bloom filter cannot grow further",
					   "Rebuild it with a larger capacity or growth factor.",
					   "After %u links, the redis error rate cannot be halved again.",
					   full->number);
	size_link(header, next);
	return true;
}

/*
 * Check a link's shape.  Redis refuses to load a link that fails these checks, so we
 * refuse it too, and every filter that we hold can be exported.
 */
static const char *
redis_fault(const BfHeader *header, const BfLayer *layer)
{
	if ((header->options & ~LEGACY_MASK) != 0 || (header->growth > 0 && header->extra != 0))
		return "options that Redis does not write";
	if (layer->segments != 1)
		return "more than one segment";
	if (layer->bits % 8 != 0)
		return "a number of bits that is not a multiple of 8";
	if (!(layer->fpp > 0 && layer->fpp < 1))
		return "an error rate outside (0, 1)";
	if (layer->hashes != ceil(LN2 * bf_double_from_bits(layer->extra)))
		return "a number of hashes that does not follow from its bits per entry";
	if (layer->options > 63 || modulus(layer) > layer->bits)
		return "a power of two larger than its size";
	if (layer->capacity < 1 || layer->capacity > BF_MAX_CAPACITY || layer->count > BF_MAX_CAPACITY)
		return "a capacity or count out of range";
	return NULL;
}

static size_t
chain_header_size(uint32_t nlinks)
{
	return CHAIN_SIZE + (size_t) nlinks * LINK_SIZE;
}

static BfLayer
read_link(const uint8_t *p)
{
	return (BfLayer){
		.bits = bf_load64(p + LINK_BITS),
		.segments = 1,
		.capacity = bf_load64(p + LINK_CAPACITY),
		.count = bf_load64(p + LINK_COUNT),
		.fpp = bf_double_from_bits(bf_load64(p + LINK_ERROR)),
		.extra = bf_load64(p + LINK_BITS_PER_ENTRY),
		.hashes = bf_load32(p + LINK_HASHES),
		.options = p[LINK_N2],
	};
}

static void
write_link(uint8_t *p, const BfLayer *link)
{
	bf_store64(p + LINK_BYTES, link->bits / 8);
	bf_store64(p + LINK_BITS, link->bits);
	bf_store64(p + LINK_COUNT, link->count);
	bf_store64(p + LINK_ERROR, bf_double_to_bits(link->fpp));
	bf_store64(p + LINK_BITS_PER_ENTRY, link->extra);
	bf_store32(p + LINK_HASHES, link->hashes);
	bf_store64(p + LINK_CAPACITY, link->capacity);
	p[LINK_N2] = (uint8_t) link->options;
}

static bool
read_chain_header(const uint8_t *data, size_t size, BfHeader *header, BfError *error)
{
	uint32_t options;
	uint32_t expansion;
	BfLayer first;

	if (size < CHAIN_SIZE)
		return bf_fail_bytes(error, "redis", "The data ends within the header, after %zu bytes.",
							 size);
	header->nlayers = bf_load32(data + CHAIN_NLINKS);
	options = bf_load32(data + CHAIN_OPTIONS);
	expansion = bf_load32(data + CHAIN_EXPANSION);

	if (header->nlayers < 1 || header->nlayers > BF_MAX_LAYERS)
		return bf_fail_bytes(error, "redis", "The header gives %" PRIu32 " links.",
							 header->nlayers);
	if (size < chain_header_size(header->nlayers))
		return bf_fail_bytes(error, "redis", "The data ends within the header, after %zu bytes.",
							 size);
	if ((options & ~(LEGACY_MASK | OPTION_NONSCALING)) != 0)
		return bf_fail_bytes(error, "redis", "No Redis command writes the options %" PRIu32 ".",
							 options);

	header->options = ~options & LEGACY_MASK;
	if (options & OPTION_NONSCALING)
	{
		if (header->nlayers > 1)
			return bf_fail_bytes(error, "redis", "It is NONSCALING but has several links.");
		header->extra = expansion;
	}
	else if (expansion == 0 || !bf_scheme_allows_growth(header->scheme, expansion))
		return bf_fail_bytes(error, "redis", "The expansion is %" PRIu32 ".", expansion);
	else
		header->growth = expansion;

	first = read_link(data + CHAIN_SIZE);
	header->capacity = first.capacity;
	header->fpp = header->growth == 0 ? first.fpp : first.fpp * 2;
	if (header->fpp >= 1)
		header->fpp = 0;
	return true;
}

/* Check the links against the header and the data, and add their sizes to *array_bytes. */
static bool
check_links(const uint8_t *data, size_t size, const BfHeader *header, uint64_t *array_bytes,
			BfError *error)
{
	uint64_t left = size - chain_header_size(header->nlayers);
	uint64_t count = 0;

	for (uint32_t i = 0; i < header->nlayers; i++)
	{
		const uint8_t *p = data + chain_header_size(i);
		BfLayer link = read_link(p);
		const char *fault = bf_shape_fault(header, &link);

		if (fault == NULL && bf_load64(p + LINK_BYTES) != link.bits / 8)
			fault = "sizes in bits and in bytes that disagree";
		if (fault != NULL)
			return bf_fail_bytes(error, "redis", "Link %" PRIu32 " has %s.", i + 1, fault);
		if (link.bits / 8 > left)
			return bf_fail(error, BF_BAD_BYTES, "invalid redis Bloom filter",
						   "Join every chunk from BF.SCANDUMP, in order.",
						   "The data ends within link %" PRIu32 ": a chunk is missing or cut.",
						   i + 1);
		left -= link.bits / 8;
		count += link.count;
		*array_bytes += bf_layer_size(&link);
	}
	if (left > 0)
		return bf_fail_bytes(error, "redis", "Extra bytes follow the last link.");
	if (count != bf_load64(data + CHAIN_COUNT))
		return bf_fail_bytes(error, "redis",
							 "The total count is not the sum of the links' counts.");
	return true;
}

static bool
redis_import(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize, BfError *error)
{
	BfHeader header = {.scheme = &bf_scheme_redis, .kind = BF_KIND_BYTES};
	uint64_t array_bytes = 0;
	const uint8_t *array;

	if (!read_chain_header(data, size, &header, error) ||
		!check_links(data, size, &header, &array_bytes, error) ||
		!bf_filter_allocate(filter, &header, array_bytes, resize, error))
		return false;

	array = data + chain_header_size(header.nlayers);
	for (uint32_t i = 0; i < header.nlayers; i++)
	{
		BfLayer link = read_link(data + chain_header_size(i));

		bf_bits_copy(bf_filter_define_layer(filter, &link), array, link.bits / 8);
		array += link.bits / 8;
	}
	return true;
}

/* The size of an export: a header of the given size, and then each layer's bits / 8 bytes. */
size_t
bf_redis_export_size(const BfFilter *filter, size_t header_size)
{
	size_t size = header_size;

	for (BfLayer link = {0}; bf_next_layer(filter, &link);)
		size += link.bits / 8;
	return size;
}

static size_t
redis_export_size(const BfFilter *filter)
{
	return bf_redis_export_size(filter, chain_header_size(filter->header.nlayers));
}

static void
redis_export(const BfFilter *filter, uint8_t *out)
{
	const BfHeader *header = &filter->header;
	uint8_t *array = out + chain_header_size(header->nlayers);
	uint64_t count = 0;

	for (BfLayer link = {0}; bf_next_layer(filter, &link);)
	{
		write_link(out + chain_header_size(link.number - 1), &link);
		bf_bits_copy(array, filter->data + link.offset, link.bits / 8);
		array += link.bits / 8;
		count += link.count;
	}
	bf_store64(out + CHAIN_COUNT, count);
	bf_store32(out + CHAIN_NLINKS, header->nlayers);
	bf_store32(out + CHAIN_OPTIONS,
			   (~header->options & LEGACY_MASK) | (header->growth == 0 ? OPTION_NONSCALING : 0));
	bf_store32(out + CHAIN_EXPANSION, header->growth == 0 ? header->extra : header->growth);
}

/*
 * Step to the next chunk of an export, or return false after the last.  The header
 * is one chunk, and no other spans two links.  An iterator is one more than the
 * number of array bytes up to the end of its chunk.
 */
bool
bf_redis_next_chunk(const BfFilter *filter, size_t header_size, BfChunk *chunk)
{
	size_t link_end = header_size;

	if (chunk->iterator == 0)
	{
		*chunk = (BfChunk){.iterator = 1, .size = link_end};
		return true;
	}

	chunk->offset += chunk->size;
	for (BfLayer link = {0}; bf_next_layer(filter, &link);)
	{
		link_end += link.bits / 8;
		if (chunk->offset < link_end)
		{
			chunk->size = link_end - chunk->offset;
			if (chunk->size > MAX_CHUNK_SIZE)
				chunk->size = MAX_CHUNK_SIZE;
			chunk->iterator += chunk->size;
			return true;
		}
	}
	return false;
}

static bool
redis_next_chunk(const BfFilter *filter, BfChunk *chunk)
{
	return bf_redis_next_chunk(filter, chain_header_size(filter->header.nlayers), chunk);
}

const BfScheme bf_scheme_redis = {
	.name = "redis",
	.id = 4,
	.keys = {.kind_for = bf_classic_kind_for, .hash = redis_hash, .hint = BF_CLASSIC_KEY_HINT},
	.shapes = {.size = redis_size, .complete = redis_complete, .fault = redis_fault},
	.probing = {.test = redis_test,
				.test_by_fetch = redis_test_by_fetch,
				.estimate = bf_classic_estimate},
	.bits = &(const BfBitSetting){.set = redis_set, .counts_keys = true},
	.growth =
		&(const BfGrowth){.min_factor = 1, .max_factor = BF_REDIS_MAX_GROWTH, .grow = redis_grow},
	.wire = &(const BfWireFormat){.import = redis_import,
								  .export_size = redis_export_size,
								  .export = redis_export,
								  .next_chunk = redis_next_chunk},
};
