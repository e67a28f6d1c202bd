/*
 * layout.c
 *		Encode and decode a filter's metadata, and lay out new filters.
 */
#include "core/filter/layout.h"

#include <inttypes.h>

#include "core/base/bits.h"
#include "core/base/hash.h"

/* Offsets within the header */
enum
{
	HEADER_SCHEME = 5,
	HEADER_KIND = 6,
	HEADER_RESERVED = 7,
	HEADER_ROW_SIGNATURE = 8,
	HEADER_CAPACITY = 16,
	HEADER_FPP = 24,
	HEADER_GROWTH = 32,
	HEADER_NLAYERS = 36,
	HEADER_OPTIONS = 40,
	HEADER_EXTRA = 44,
	HEADER_SECRET_CHECKSUM = 48,
	HEADER_SECRET = 56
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

/* The size of the header that starts with this magic number and version. */
size_t
bf_peek_header_size(const uint8_t *data)
{
	return data[BF_MAGIC_SIZE] == BF_SECRET_VERSION ? BF_SECRET_HEADER_SIZE : BF_HEADER_SIZE;
}

/* Decode all of a header but its scheme, and return the scheme's id. */
unsigned
bf_read_header(const uint8_t *p, BfHeader *header)
{
	header->kind = (BfKind) p[HEADER_KIND];
	header->row_signature = bf_load64(p + HEADER_ROW_SIGNATURE);
	header->capacity = bf_load64(p + HEADER_CAPACITY);
	header->fpp = bf_double_from_bits(bf_load64(p + HEADER_FPP));
	header->growth = bf_load32(p + HEADER_GROWTH);
	header->nlayers = bf_load32(p + HEADER_NLAYERS);
	header->options = bf_load32(p + HEADER_OPTIONS);
	header->extra = bf_load32(p + HEADER_EXTRA);
	header->secret =
		p[BF_MAGIC_SIZE] == BF_SECRET_VERSION ? bf_secret_from(p + HEADER_SECRET) : (BfSecret){0};
	return p[HEADER_SCHEME];
}

/*
 * Encode a header, with its magic number and version, into bf_header_size() bytes.
 *
 * A secret gets a checksum of its own.  A value in a table has no other, and one wrong bit
 * of the secret would lose every key.
 */
void
bf_write_header(uint8_t *p, const BfHeader *header)
{
	static const BfFrame frame = {.magic = BF_FILTER_MAGIC};

	bf_frame_start(&frame, header->secret.is_set ? BF_SECRET_VERSION : BF_PUBLIC_VERSION, p);
	p[HEADER_SCHEME] = header->scheme != NULL ? header->scheme->id : 0;
	p[HEADER_KIND] = (uint8_t) header->kind;
	p[HEADER_RESERVED] = 0;
	bf_store64(p + HEADER_ROW_SIGNATURE, header->row_signature);
	bf_store64(p + HEADER_CAPACITY, header->capacity);
	bf_store64(p + HEADER_FPP, bf_double_to_bits(header->fpp));
	bf_store32(p + HEADER_GROWTH, header->growth);
	bf_store32(p + HEADER_NLAYERS, header->nlayers);
	bf_store32(p + HEADER_OPTIONS, header->options);
	bf_store32(p + HEADER_EXTRA, header->extra);
	if (header->secret.is_set)
	{
		bf_store64(p + HEADER_SECRET_CHECKSUM, XXH3_64bits(header->secret.bytes, BF_SECRET_SIZE));
		memcpy(p + HEADER_SECRET, header->secret.bytes, BF_SECRET_SIZE);
	}
}

/* The address of a layer's descriptor.  The index counts from 0. */
static uint8_t *
descriptor_at(const BfFilter *filter, uint32_t index)
{
	return filter->data + bf_header_size(&filter->header) + (size_t) index * BF_DESCRIPTOR_SIZE;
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
size_t
bf_next_offset(const BfFilter *filter, const BfLayer *layer)
{
	if (layer->number == 0)
		return bf_metadata_size(&filter->header);
	return layer->offset + bf_layer_size(layer);
}

/* Step to the next layer, oldest first.  Start from a zeroed BfLayer. */
bool
bf_next_layer(const BfFilter *filter, BfLayer *layer)
{
	Assert(layer->number <= filter->header.nlayers);
	if (layer->number == filter->header.nlayers)
		return false;
	layer->offset = bf_next_offset(filter, layer);
	read_descriptor(descriptor_at(filter, layer->number), layer);
	layer->number++;
	return true;
}

/*
 * How many of a filter's size bytes bf_filter_open() will read.  Only the header
 * is needed to tell.
 */
size_t
bf_peek_metadata_size(const uint8_t *data, size_t size)
{
	size_t nlayers;
	size_t metadata_size;

	if (size < BF_HEADER_SIZE)
		return size;
	nlayers = bf_load32(data + HEADER_NLAYERS);
	metadata_size =
		bf_peek_header_size(data) + (nlayers <= BF_MAX_LAYERS ? nlayers : 0) * BF_DESCRIPTOR_SIZE;
	return metadata_size < size ? metadata_size : size;
}

/* Would a filter with this header and this many bytes of bit arrays be legal? */
bool
bf_check_size(const BfHeader *header, uint64_t array_bytes, BfError *error)
{
	uint64_t size = bf_serialized_size(header, array_bytes);

	if (size <= BF_MAX_BYTES)
		return true;
	return bf_fail(error, BF_OVER_LIMIT, "Bloom filter is too large",
				   "Use a lower capacity or a higher rate, split the keys among several "
				   "filters, or use a filter table.",
				   "The %s filter would take %" PRIu64 " bytes, and the limit is %" PRIu64 ".",
				   header->scheme->name, size, BF_MAX_BYTES);
}

/* Make the empty filter, which has no scheme and no layers. */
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
	size_t metadata_size = bf_metadata_size(header);

	if (!bf_check_size(header, array_bytes, error))
		return false;
	*filter = (BfFilter){.header = *header, .size = metadata_size + array_bytes};
	filter->data = resize(NULL, filter->size);
	bf_write_header(filter->data, &filter->header);
	bf_bits_clear(filter->data + metadata_size, array_bytes);
	return true;
}

/* Describe the layer after the newest, and return its bit array. */
uint8_t *
bf_filter_define_layer(BfFilter *filter, const BfLayer *layer)
{
	size_t offset = bf_next_offset(filter, &filter->newest);
	uint32_t number = filter->newest.number + 1;

	Assert(number <= filter->header.nlayers && offset + bf_layer_size(layer) <= filter->size);
	Assert(number < filter->header.nlayers || offset + bf_layer_size(layer) == filter->size);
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
	size_t metadata_size = bf_metadata_size(&header);
	size_t array_bytes = filter->size - metadata_size;

	header.nlayers++;
	if (!bf_check_size(&header, array_bytes + bf_layer_size(layer), error))
		return false;

	filter->header = header;
	filter->size += BF_DESCRIPTOR_SIZE + bf_layer_size(layer);
	filter->data = resize(filter->data, filter->size);
	memmove(filter->data + metadata_size + BF_DESCRIPTOR_SIZE, filter->data + metadata_size,
			array_bytes);
	filter->newest.offset += BF_DESCRIPTOR_SIZE;
	bf_bits_clear(bf_filter_define_layer(filter, layer), bf_layer_size(layer));
	return true;
}

/* Take away the newest of several layers.  The filter's memory stays as large as it was. */
void
bf_filter_drop_layer(BfFilter *filter)
{
	size_t metadata_size = bf_metadata_size(&filter->header) - BF_DESCRIPTOR_SIZE;

	Assert(filter->header.nlayers > 1);
	filter->header.nlayers--;
	filter->size = filter->newest.offset - BF_DESCRIPTOR_SIZE;
	memmove(filter->data + metadata_size, filter->data + metadata_size + BF_DESCRIPTOR_SIZE,
			filter->size - metadata_size);
	for (BfLayer layer = {0}; bf_next_layer(filter, &layer);)
		filter->newest = layer;
	bf_filter_sync(filter);
}

/* Write the view's header and newest layer back to the bytes. */
void
bf_filter_sync(BfFilter *filter)
{
	bf_write_header(filter->data, &filter->header);
	if (filter->newest.number > 0)
		write_descriptor(descriptor_at(filter, filter->newest.number - 1), &filter->newest);
}
