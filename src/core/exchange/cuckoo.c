/*
 * cuckoo.c
 *		Redis's cuckoo filters: their shapes, and the form that CF.SCANDUMP writes.
 *
 * A key's two buckets lead to each other, and a layer's entries fit the layers
 * before it, only if every number of buckets is a power of two.  Redis loads a
 * filter for which that is false, and then loses keys.  We refuse it.
 */
#include "core/exchange/cuckoo.h"

#include <inttypes.h>

#include "core/exchange/classic.h"
#include "core/exchange/cuckoo_slots.h"
#include "core/exchange/redis.h"

#define DEFAULT_BUCKET_SIZE 2
#define MAX_BUCKET_SIZE 255
#define DEFAULT_ITERATIONS 20
#define MAX_ITERATIONS 65535

/* Offsets within Redis's header */
enum
{
	DUMP_ITEMS = 0,
	DUMP_BUCKETS = 8,
	DUMP_DELETES = 16,
	DUMP_NLAYERS = 24,
	DUMP_BUCKET_SIZE = 32,
	DUMP_ITERATIONS = 34,
	DUMP_GROWTH = 36,
	DUMP_HEADER_SIZE = 38
};

static bool
cuckoo_hash(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	for (size_t i = 0; i < n; i++)
		hashes[i] = (BfHash){{0, bf_murmur64(keys[i].bytes, keys[i].len, 0)}};
	return true;
}

static bool
cuckoo_test_by_fetch(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	return bf_cuckoo_count(layer, hash, fetch, value) > 0;
}

/* Round up to a power of two.  0 stays 0. */
static uint64_t
round_up(uint64_t number)
{
	return number <= 1 ? number : UINT64_C(1) << (64 - __builtin_clzll(number - 1));
}

/* The slots in the layer with this number, from 1; or 0 if they could not fit in a value. */
static uint64_t
slots_in_layer(const BfHeader *header, uint32_t number)
{
	uint64_t slots = round_up(header->capacity / header->options) * header->options;

	for (; number > 1 && header->growth > 1 && slots <= BF_MAX_BYTES; number--)
		slots *= header->growth;
	return slots <= BF_MAX_BYTES ? slots : 0;
}

/* Check a header's options.  Returns NULL or a phrase, as BfShapeRules.fault does. */
static const char *
options_fault(const BfHeader *header)
{
	if (header->options < 1 || header->options > MAX_BUCKET_SIZE)
		return "a bucket size outside 1 to 255";
	if (header->extra < 1 || header->extra > MAX_ITERATIONS)
		return "a number of iterations outside 1 to 65535";
	if (header->growth != round_up(header->growth) || header->growth > BF_REDIS_MAX_GROWTH)
		return "a growth factor that is not a power of two up to 32768";
	return NULL;
}

static const char *
cuckoo_fault(const BfHeader *header, const BfLayer *layer)
{
	const char *fault = options_fault(header);

	if (fault != NULL)
		return fault;
	if (header->fpp != 0 || layer->fpp != 0 || layer->segments != 1 ||
		layer->hashes != BF_CUCKOO_HASHES || layer->options != header->options ||
		(layer->number < header->nlayers && (layer->count != 0 || layer->extra != 0)))
		return "options that its scheme does not have";
	if (layer->capacity != slots_in_layer(header, layer->number) ||
		layer->bits != layer->capacity * 8)
		return "a size that does not follow from its capacity and growth";
	return NULL;
}

static const char *
cuckoo_contents_fault(const BfFilter *filter)
{
	size_t start = bf_metadata_size(&filter->header);

	if (bf_cuckoo_slots_used(filter->data + start, filter->size - start) != filter->newest.count)
		return "a count of keys that is not the number of slots in use";
	return NULL;
}

static void
cuckoo_clear(BfLayer *layer)
{
	layer->extra = 0;
}

/* Check the options and shape the first layer, as Redis's CF.RESERVE does. */
static bool
reserve(BfHeader *header, BfLayer *layer, int64_t bucket_size, int64_t max_iterations,
		BfError *error)
{
	const char *fault;

	header->fpp = 0;
	header->growth = (uint32_t) round_up(header->growth);
	header->options = (uint64_t) bucket_size <= UINT32_MAX ? (uint32_t) bucket_size : 0;
	header->extra = (uint64_t) max_iterations <= UINT32_MAX ? (uint32_t) max_iterations : 0;
	fault = options_fault(header);
	if (fault == NULL && header->capacity < (uint64_t) 2 * header->options)
		fault = "fewer than two buckets";
	if (fault != NULL)
		return bf_fail(error, BF_BAD_ARGUMENT, "scheme cannot hold a Bloom filter of this shape",
					   NULL,
					   "With a capacity of %" PRIu64 ", a bucket size of %" PRId64 " and %" PRId64
					   " iterations, a cuckoo filter would have %s.",
					   header->capacity, bucket_size, max_iterations, fault);
	*layer = bf_cuckoo_layer(round_up(header->capacity / header->options) * header->options,
							 header->options);
	return bf_redis_check_capacity(header, error);
}

static bool
cuckoo_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	if (header->fpp != BF_DEFAULT_FPP)
		return bf_fail(
			error, BF_BAD_ARGUMENT, "a cuckoo filter cannot be given a false positive rate",
			"Leave the rate at its default, or use the scheme \"counting\".",
			"The rate is %g, but the fingerprints of a cuckoo filter always have 8 bits.",
			header->fpp);
	return reserve(header, layer, DEFAULT_BUCKET_SIZE, DEFAULT_ITERATIONS, error);
}

/* Shape a cuckoo filter as CF.RESERVE would, or fail if the options are out of range. */
bool
bf_cuckoo_shape(BfShape *shape, BfCuckooOptions options, BfError *error)
{
	return bf_shape_start(shape, &bf_scheme_cuckoo, options.capacity, BF_DEFAULT_FPP,
						  options.growth, error) &&
		   reserve(&shape->header, &shape->layer, options.bucket_size, options.max_iterations,
				   error);
}

static bool
read_dump_header(const uint8_t *data, size_t size, BfHeader *header, BfError *error)
{
	uint64_t buckets;
	uint64_t nlayers;
	const char *fault;

	if (size < DUMP_HEADER_SIZE)
		return bf_fail(
			error, BF_BAD_BYTES, "invalid cuckoo Bloom filter",
			"CF.SCANDUMP gives nothing for a filter without keys. Use bf_create_cuckoo() for that.",
			"The data ends within the header, after %zu bytes.", size);
	buckets = bf_load64(data + DUMP_BUCKETS);
	nlayers = bf_load64(data + DUMP_NLAYERS);
	header->options = (uint32_t) bf_load_partial(data + DUMP_BUCKET_SIZE, 2);
	header->extra = (uint32_t) bf_load_partial(data + DUMP_ITERATIONS, 2);
	header->growth = (uint32_t) bf_load_partial(data + DUMP_GROWTH, 2);

	if ((fault = options_fault(header)) != NULL)
		return bf_fail_bytes(error, "cuckoo", "It has %s.", fault);
	if (buckets < 1 || buckets > UINT32_MAX || buckets != round_up(buckets))
		return bf_fail_bytes(error, "cuckoo", "The header gives %" PRIu64 " buckets.", buckets);
	if (nlayers < 1 || nlayers > (header->growth > 0 ? BF_MAX_LAYERS : 1))
		return bf_fail_bytes(error, "cuckoo", "The header gives %" PRIu64 " sub-filters.", nlayers);
	header->capacity = buckets * header->options;
	header->nlayers = (uint32_t) nlayers;
	return true;
}

/* Check the sub-filters against the header, and add their padded sizes to *array_bytes. */
static bool
check_dump(const uint8_t *data, size_t size, const BfHeader *header, uint64_t *array_bytes,
		   BfError *error)
{
	uint64_t left = size - DUMP_HEADER_SIZE;
	uint64_t slots = header->capacity;

	for (uint32_t number = 1; number <= header->nlayers; number++, slots *= header->growth)
	{
		if (slots > left)
			return bf_fail(
				error, BF_BAD_BYTES, "invalid cuckoo Bloom filter",
				"Join every chunk from CF.SCANDUMP, in order.",
				"The data ends within sub-filter %" PRIu32 ": a chunk is missing or cut.", number);
		left -= slots;
		*array_bytes += bf_words_for_bits(slots * 8) * 8;
	}
	if (left > 0)
		return bf_fail_bytes(error, "cuckoo", "Extra bytes follow the last sub-filter.");
	if (bf_cuckoo_slots_used(data + DUMP_HEADER_SIZE, size - DUMP_HEADER_SIZE) !=
		bf_load64(data + DUMP_ITEMS))
		return bf_fail(error, BF_BAD_BYTES, "invalid cuckoo Bloom filter",
					   "Dump the filter while nothing writes to it.",
					   "The count of keys is not the number of slots in use.");
	return true;
}

static bool
cuckoo_import(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize, BfError *error)
{
	BfHeader header = {.scheme = &bf_scheme_cuckoo, .kind = BF_KIND_BYTES};
	uint64_t array_bytes = 0;
	size_t offset = DUMP_HEADER_SIZE;

	if (!read_dump_header(data, size, &header, error) ||
		!check_dump(data, size, &header, &array_bytes, error) ||
		!bf_filter_allocate(filter, &header, array_bytes, resize, error))
		return false;

	for (uint32_t number = 1; number <= header.nlayers; number++)
	{
		BfLayer layer = bf_cuckoo_layer(slots_in_layer(&header, number), header.options);

		bf_bits_copy(bf_filter_define_layer(filter, &layer), data + offset, layer.capacity);
		offset += layer.capacity;
	}
	filter->newest.count = bf_load64(data + DUMP_ITEMS);
	filter->newest.extra = bf_load64(data + DUMP_DELETES);
	bf_filter_sync(filter);
	return true;
}

static size_t
cuckoo_export_size(const BfFilter *filter)
{
	return bf_redis_export_size(filter, DUMP_HEADER_SIZE);
}

static void
cuckoo_export(const BfFilter *filter, uint8_t *out)
{
	const BfHeader *header = &filter->header;

	bf_store64(out + DUMP_ITEMS, filter->newest.count);
	bf_store64(out + DUMP_BUCKETS, slots_in_layer(header, 1) / header->options);
	bf_store64(out + DUMP_DELETES, filter->newest.extra);
	bf_store64(out + DUMP_NLAYERS, header->nlayers);
	bf_store16(out + DUMP_BUCKET_SIZE, (uint16_t) header->options);
	bf_store16(out + DUMP_ITERATIONS, (uint16_t) header->extra);
	bf_store16(out + DUMP_GROWTH, (uint16_t) header->growth);

	out += DUMP_HEADER_SIZE;
	for (BfLayer layer = {0}; bf_next_layer(filter, &layer); out += layer.capacity)
		bf_bits_copy(out, filter->data + layer.offset, layer.capacity);
}

static bool
cuckoo_next_chunk(const BfFilter *filter, BfChunk *chunk)
{
	return bf_redis_next_chunk(filter, DUMP_HEADER_SIZE, chunk);
}

const BfScheme bf_scheme_cuckoo = {
	.name = "cuckoo",
	.id = 7,
	.keys = {.kind_for = bf_classic_kind_for, .hash = cuckoo_hash, .hint = BF_CLASSIC_KEY_HINT},
	.shapes = {.size = cuckoo_size, .fault = cuckoo_fault},
	.probing = {.test = bf_cuckoo_test,
				.test_by_fetch = cuckoo_test_by_fetch,
				.estimate = bf_cuckoo_estimate},
	.copies = &(const BfCopyKeeping){.add = bf_cuckoo_add,
									 .remove = bf_cuckoo_remove,
									 .count = bf_cuckoo_count,
									 .clear = cuckoo_clear,
									 .fault = cuckoo_contents_fault},
	.growth = &(const BfGrowth){.min_factor = 1, .max_factor = BF_REDIS_MAX_GROWTH},
	.wire = &(const BfWireFormat){.import = cuckoo_import,
								  .export_size = cuckoo_export_size,
								  .export = cuckoo_export,
								  .next_chunk = cuckoo_next_chunk},
};
