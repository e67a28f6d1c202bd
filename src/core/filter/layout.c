/*
 * layout.c
 *		Read and write a filter's head.
 *
 * Whatever bf_filter_open() accepts is safe to probe, add to, merge and
 * export.  It does not look at the bit arrays, so its cost does not depend on
 * their size.
 */
#include "core/filter/layout.h"

#include <inttypes.h>

#include "core/base/bits.h"
#include "core/filter/scheme.h"

#define FORM "serialized"

static const uint8_t magic[4] = {'B', 'L', 'M', 'F'};

/* Offsets within the header */
enum
{
	HEADER_VERSION = 4,
	HEADER_SCHEME = 5,
	HEADER_KIND = 6,
	HEADER_RESERVED = 7,
	HEADER_FINGERPRINT = 8,
	HEADER_CAPACITY = 16,
	HEADER_FPP = 24,
	HEADER_GROWTH = 32,
	HEADER_NLAYERS = 36,
	HEADER_OPTIONS = 40,
	HEADER_EXTRA = 44
};

/* Offsets within a descriptor */
enum
{
	LAYER_BITS = 0,
	LAYER_SEGMENTS = 8,
	LAYER_CAPACITY = 16,
	LAYER_COUNT = 24,
	LAYER_FPP = 32,
	LAYER_EXTRA = 40,
	LAYER_HASHES = 48,
	LAYER_OPTIONS = 52
};

static void
read_header(const uint8_t *p, BfHeader *header)
{
	header->scheme = bf_scheme_by_id(p[HEADER_SCHEME]);
	header->kind = (BfKind) p[HEADER_KIND];
	header->fingerprint = bf_load64(p + HEADER_FINGERPRINT);
	header->capacity = bf_load64(p + HEADER_CAPACITY);
	header->fpp = bf_double_from_bits(bf_load64(p + HEADER_FPP));
	header->growth = bf_load32(p + HEADER_GROWTH);
	header->nlayers = bf_load32(p + HEADER_NLAYERS);
	header->options = bf_load32(p + HEADER_OPTIONS);
	header->extra = bf_load32(p + HEADER_EXTRA);
}

static void
write_header(uint8_t *p, const BfHeader *header)
{
	memcpy(p, magic, sizeof(magic));
	p[HEADER_VERSION] = BF_FORMAT_VERSION;
	p[HEADER_SCHEME] = header->scheme != NULL ? header->scheme->id : 0;
	p[HEADER_KIND] = (uint8_t) header->kind;
	p[HEADER_RESERVED] = 0;
	bf_store64(p + HEADER_FINGERPRINT, header->fingerprint);
	bf_store64(p + HEADER_CAPACITY, header->capacity);
	bf_store64(p + HEADER_FPP, bf_double_to_bits(header->fpp));
	bf_store32(p + HEADER_GROWTH, header->growth);
	bf_store32(p + HEADER_NLAYERS, header->nlayers);
	bf_store32(p + HEADER_OPTIONS, header->options);
	bf_store32(p + HEADER_EXTRA, header->extra);
}

static void
read_descriptor(const uint8_t *p, BfLayer *layer)
{
	layer->bits = bf_load64(p + LAYER_BITS);
	layer->segments = bf_load64(p + LAYER_SEGMENTS);
	layer->capacity = bf_load64(p + LAYER_CAPACITY);
	layer->count = bf_load64(p + LAYER_COUNT);
	layer->fpp = bf_double_from_bits(bf_load64(p + LAYER_FPP));
	layer->extra = bf_load64(p + LAYER_EXTRA);
	layer->hashes = bf_load32(p + LAYER_HASHES);
	layer->options = bf_load32(p + LAYER_OPTIONS);
}

static void
write_descriptor(uint8_t *p, const BfLayer *layer)
{
	bf_store64(p + LAYER_BITS, layer->bits);
	bf_store64(p + LAYER_SEGMENTS, layer->segments);
	bf_store64(p + LAYER_CAPACITY, layer->capacity);
	bf_store64(p + LAYER_COUNT, layer->count);
	bf_store64(p + LAYER_FPP, bf_double_to_bits(layer->fpp));
	bf_store64(p + LAYER_EXTRA, layer->extra);
	bf_store32(p + LAYER_HASHES, layer->hashes);
	bf_store32(p + LAYER_OPTIONS, layer->options);
}

/* Where the bit array of the layer after this one starts. */
static size_t
next_offset(const BfFilter *filter, const BfLayer *layer)
{
	if (layer->number == 0)
		return bf_head_size(filter->header.nlayers);
	return layer->offset + bf_layer_size(layer);
}

/* Step to the next layer, oldest first.  Start from a zeroed BfLayer. */
bool
bf_next_layer(const BfFilter *filter, BfLayer *layer)
{
	if (layer->number == filter->header.nlayers)
		return false;
	layer->offset = next_offset(filter, layer);
	read_descriptor(filter->data + bf_head_size(layer->number), layer);
	layer->number++;
	return true;
}

/*
 * The magic number and the version are all that later formats promise to
 * keep, so they are judged before anything else.
 */
bool
bf_check_version(const uint8_t *data, size_t size, BfError *error)
{
	if (size <= HEADER_VERSION || memcmp(data, magic, sizeof(magic)) != 0 ||
		data[HEADER_VERSION] == 0)
		return bf_fail(error, BF_BAD_BYTES, "invalid " FORM " Bloom filter",
					   "Use bf_import() for a filter that another system wrote.",
					   "The data does not start with the magic number and a format version.");
	if (data[HEADER_VERSION] > BF_FORMAT_VERSION)
		return bf_fail_newer_version("Bloom filter", data[HEADER_VERSION], BF_FORMAT_VERSION,
									 error);
	return true;
}

/*
 * How many of a filter's size bytes bf_filter_open() will look at, judging by
 * the header alone.
 */
size_t
bf_peek_head_size(const uint8_t *data, size_t size)
{
	uint32_t nlayers = size >= BF_HEADER_SIZE ? bf_load32(data + HEADER_NLAYERS) : 0;
	size_t head_size = bf_head_size(nlayers <= BF_MAX_LAYERS ? nlayers : 0);

	return head_size < size ? head_size : size;
}

/* In [0, 1), and not -0, which would give one filter two spellings. */
static bool
is_rate_or_zero(double fpp)
{
	return bf_double_to_bits(fpp) < bf_double_to_bits(1.0);
}

static const char *
header_fault(const uint8_t *data, const BfHeader *header)
{
	static const BfHeader empty = {0};
	uint8_t empty_bytes[BF_HEADER_SIZE];

	if (data[HEADER_SCHEME] == 0)
	{
		write_header(empty_bytes, &empty);
		return memcmp(data, empty_bytes, BF_HEADER_SIZE) != 0 ? "a shape but no scheme" : NULL;
	}
	if (header->scheme == NULL)
		return "a scheme that this release does not know";
	if (data[HEADER_RESERVED] != 0)
		return "a reserved byte that is not zero";
	if (!bf_scheme_has_kind(header->scheme, header->kind))
		return "a kind of key that its scheme does not take";
	if (header->fingerprint != 0 && header->kind != BF_KIND_ROW)
		return "a row fingerprint but no row keys";
	if (header->capacity > BF_MAX_CAPACITY || !is_rate_or_zero(header->fpp))
		return "a capacity or rate out of range";
	if (!bf_scheme_allows_growth(header->scheme, header->growth))
		return "a growth factor out of range";
	if (header->nlayers < 1 || header->nlayers > (header->growth > 0 ? BF_MAX_LAYERS : 1))
		return "a number of layers out of range";
	return NULL;
}

static const char *
layer_fault(const BfHeader *header, const BfLayer *layer)
{
	if (layer->capacity > BF_MAX_CAPACITY || !is_rate_or_zero(layer->fpp))
		return "a capacity or rate out of range";
	if (bf_counts_keys(header) ? layer->capacity == 0 || layer->count > BF_MAX_CAPACITY :
								 layer->count != 0)
		return "a capacity or key count out of range";
	return bf_shape_fault(header, layer);
}

/* Validate the head of a filter of size bytes, and set up a view of it. */
bool
bf_filter_open(BfFilter *filter, const uint8_t *data, size_t size, BfError *error)
{
	const char *fault;
	BfLayer layer = {0};

	if (!bf_check_version(data, size, error))
		return false;
	if (size < BF_HEADER_SIZE)
		return bf_fail_bytes(error, FORM, "The data ends within the header.");

	/* The view is as writable as the bytes; that is for the caller to know. */
	filter->data = (uint8_t *) data;
	filter->size = size;
	read_header(data, &filter->header);
	if ((fault = header_fault(data, &filter->header)) != NULL)
		return bf_fail_bytes(error, FORM, "The header has %s.", fault);
	if (size < bf_head_size(filter->header.nlayers))
		return bf_fail_bytes(error, FORM, "The data ends within the layer descriptors.");

	while (bf_next_layer(filter, &layer))
	{
		if ((fault = layer_fault(&filter->header, &layer)) != NULL)
			return bf_fail_bytes(error, FORM, "Layer %u has %s.", layer.number, fault);
		if (bf_layer_size(&layer) > size - layer.offset)
			return bf_fail_bytes(error, FORM, "The data ends within layer %u.", layer.number);
	}
	if (next_offset(filter, &layer) != size)
		return bf_fail_bytes(error, FORM, "Extra bytes follow the last layer.");
	filter->newest = layer;
	return true;
}

/* Would a filter with this header and this many bytes of bit arrays be legal? */
bool
bf_check_size(const BfHeader *header, uint64_t array_bytes, BfError *error)
{
	uint64_t size = bf_serialized_size(header->nlayers, array_bytes);

	if (size <= BF_MAX_BYTES)
		return true;
	return bf_fail(error, BF_OVER_LIMIT, "Bloom filter is too large",
				   "Use a lower capacity or a higher rate, split the keys among several "
				   "filters, or use a filter table.",
				   "The %s filter would take %" PRIu64 " bytes, and the limit is %" PRIu64 ".",
				   header->scheme->name, size, BF_MAX_BYTES);
}

/* Make the filter that has no shape. */
void
bf_filter_make_empty(BfFilter *filter, BfResize resize)
{
	*filter = (BfFilter){.data = resize(NULL, BF_HEADER_SIZE), .size = BF_HEADER_SIZE};
	bf_filter_sync(filter);
}

/*
 * Make a filter with all bits clear.  The caller must go on to define each of
 * the header's layers, whose sizes must add up to array_bytes.
 */
bool
bf_filter_allocate(BfFilter *filter, const BfHeader *header, uint64_t array_bytes, BfResize resize,
				   BfError *error)
{
	size_t head_size = bf_head_size(header->nlayers);

	if (!bf_check_size(header, array_bytes, error))
		return false;
	*filter = (BfFilter){.header = *header, .size = head_size + array_bytes};
	filter->data = resize(NULL, filter->size);
	write_header(filter->data, &filter->header);
	bf_bits_clear(filter->data + head_size, array_bytes);
	return true;
}

/* Describe the layer after the newest, and return its bit array. */
uint8_t *
bf_filter_define_layer(BfFilter *filter, const BfLayer *layer)
{
	size_t offset = next_offset(filter, &filter->newest);
	uint32_t number = filter->newest.number + 1;

	filter->newest = *layer;
	filter->newest.number = number;
	filter->newest.offset = offset;
	bf_filter_sync(filter);
	return filter->data + offset;
}

/* Enlarge a filter by an empty layer.  On failure it is left as it was. */
bool
bf_filter_append_layer(BfFilter *filter, const BfLayer *layer, BfResize resize, BfError *error)
{
	BfHeader header = filter->header;
	size_t head_size = bf_head_size(header.nlayers++);
	size_t array_bytes = filter->size - head_size;

	if (!bf_check_size(&header, array_bytes + bf_layer_size(layer), error))
		return false;

	filter->header = header;
	filter->size += BF_DESCRIPTOR_SIZE + bf_layer_size(layer);
	filter->data = resize(filter->data, filter->size);
	memmove(filter->data + head_size + BF_DESCRIPTOR_SIZE, filter->data + head_size, array_bytes);
	filter->newest.offset += BF_DESCRIPTOR_SIZE;
	bf_bits_clear(bf_filter_define_layer(filter, layer), bf_layer_size(layer));
	return true;
}

/* Write the view's header and newest layer back to the bytes. */
void
bf_filter_sync(BfFilter *filter)
{
	write_header(filter->data, &filter->header);
	if (filter->newest.number > 0)
		write_descriptor(filter->data + bf_head_size(filter->newest.number - 1), &filter->newest);
}
