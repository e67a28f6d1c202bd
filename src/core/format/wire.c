/*
 * wire.c
 *		The form in which a scheme's filters are imported and exported.
 */
#include "core/format/wire.h"

#include "core/format/open.h"

static bool
import_serialized(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize,
				  BfError *error)
{
	uint8_t *copy = bf_deserialize(&bf_filter_frame, data, size, resize, error);

	return copy != NULL && bf_filter_open(filter, copy, size - BF_CHECKSUM_SIZE, error);
}

static size_t
serialized_size(const BfFilter *filter)
{
	return filter->size + BF_CHECKSUM_SIZE;
}

static void
export_serialized(const BfFilter *filter, uint8_t *out)
{
	bf_serialize(filter->data, filter->size, out);
}

/* A scheme's format for import and export.  For our own schemes, that is the serialized form. */
const BfWireFormat *
bf_wire_format(const BfScheme *scheme)
{
	static const BfWireFormat serialized = {
		.import = import_serialized, .export_size = serialized_size, .export = export_serialized};

	return scheme->wire != NULL ? scheme->wire : &serialized;
}
