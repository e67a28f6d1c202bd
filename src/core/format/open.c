/*
 * open.c
 *		The validating reader of a filter's bytes.
 *
 * Whatever bf_filter_open() accepts is safe to probe, add to, merge and
 * export.  It does not look at the bit arrays, so its cost does not depend on
 * their size.  Bytes from outside have those checked as well.
 */
#include "core/format/open.h"

#include "core/base/bits.h"
#include "core/format/scheme_list.h"

/* Is the rate in [0, 1)?  -0 is refused, since it would give one filter two encodings. */
static bool
is_rate_or_zero(double fpp)
{
	return bf_double_to_bits(fpp) < bf_double_to_bits(1.0);
}

static const char *
header_fault(const uint8_t *data, unsigned scheme_id, const BfHeader *header)
{
	static const BfHeader empty = {0};
	uint8_t expected[BF_SECRET_HEADER_SIZE];
	bool as_expected;

	bf_write_header(expected, scheme_id == 0 ? &empty : header);
	as_expected = memcmp(data, expected, BF_HEADER_SIZE) == 0;
	if (scheme_id == 0)
		return as_expected ? NULL : "a shape but no scheme";
	if (header->scheme == NULL)
		return "a scheme that this release does not know";
	if (data[BF_MAGIC_SIZE] != expected[BF_MAGIC_SIZE])
		return "a version that only filter tables have";
	if (!as_expected)
		return "a reserved byte that is not zero";
	if (memcmp(data, expected, bf_header_size(header)) != 0)
		return "a damaged secret";
	if (header->secret.is_set && header->scheme->keys.hash != bf_own_hash)
		return "a secret, which its scheme does not take";
	if (!bf_scheme_has_kind(header->scheme, header->kind))
		return "a kind of key that its scheme does not take";
	if (header->row_signature != 0 && header->kind != BF_KIND_ROW)
		return "a row signature but no row keys";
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

/* Validate the metadata of a filter of size bytes, and set up a view of it. */
bool
bf_filter_open(BfFilter *filter, const uint8_t *data, size_t size, BfError *error)
{
	const char *fault;
	unsigned scheme_id;
	BfLayer layer = {0};

	if (!bf_frame_check_start(&bf_filter_frame, data, size, error))
		return false;
	if (size < bf_peek_header_size(data))
		return bf_frame_fail(&bf_filter_frame, error, "The data ends within the header.");

	/* The cast drops const.  It is for the caller to know whether the bytes may be changed. */
	filter->data = (uint8_t *) data;
	filter->size = size;
	scheme_id = bf_read_header(data, &filter->header);
	filter->header.scheme = bf_scheme_by_id(scheme_id);
	if ((fault = header_fault(data, scheme_id, &filter->header)) != NULL)
		return bf_frame_fail(&bf_filter_frame, error, "The header has %s.", fault);
	if (size < bf_metadata_size(&filter->header))
		return bf_frame_fail(&bf_filter_frame, error,
							 "The data ends within the layer descriptors.");

	while (bf_next_layer(filter, &layer))
	{
		if ((fault = layer_fault(&filter->header, &layer)) != NULL)
			return bf_frame_fail(&bf_filter_frame, error, "Layer %u has %s.", layer.number, fault);
		if (bf_layer_size(&layer) > size - layer.offset)
			return bf_frame_fail(&bf_filter_frame, error, "The data ends within layer %u.",
								 layer.number);
	}
	if (bf_next_offset(filter, &layer) != size)
		return bf_frame_fail(&bf_filter_frame, error, "Extra bytes follow the last layer.");
	filter->newest = layer;

	/* A caller may have fetched only bf_peek_metadata_size() bytes, so we must read no more. */
	Assert(bf_peek_metadata_size(data, size) == bf_metadata_size(&filter->header));
	return true;
}

static bool
validate(const uint8_t *data, size_t size, BfError *error)
{
	BfFilter filter = {0};
	const char *fault;

	if (!bf_filter_open(&filter, data, size, error))
		return false;

	for (BfLayer layer = {0}; bf_next_layer(&filter, &layer);)
	{
		const uint8_t *bits = data + layer.offset;

		if (bf_bits_set_beyond(bits, layer.bits))
			return bf_frame_fail(&bf_filter_frame, error, "Layer %u has bits set past its end.",
								 layer.number);
		if (filter.header.kind == BF_KIND_NONE && bf_bits_count(bits, bf_layer_size(&layer)) > 0)
			return bf_frame_fail(&bf_filter_frame, error,
								 "Bits are set, but there is no kind of key.");
	}
	if (filter.header.scheme != NULL && filter.header.scheme->copies != NULL &&
		(fault = filter.header.scheme->copies->fault(&filter)) != NULL)
		return bf_frame_fail(&bf_filter_frame, error, "It has %s.", fault);
	return true;
}

const BfFrame bf_filter_frame = {
	.magic = BF_FILTER_MAGIC,
	.version = BF_SECRET_VERSION,
	.name = "Bloom filter",
	.type_name = "bloomfilter",
	.foreign_hint = "Use bf_import() for a filter that another system wrote.",
	.header_size = BF_HEADER_SIZE,
	.validate = validate,
};
