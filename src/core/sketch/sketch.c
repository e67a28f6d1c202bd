/*
 * sketch.c
 *		Read, write and merge the header of a sketch.  docs/format.md has the layout.
 */
#include "core/sketch/sketch.h"

#include <inttypes.h>

enum
{
	AT_KIND = 5,
	AT_PADDING = 6, /* two bytes */
	AT_ROW_SIGNATURE = 8,
	AT_TOTAL = 16,
	AT_WIDTH = 24,
	AT_DEPTH = 28,
	AT_MAX_ERROR = 32,
	AT_NHELD = 40,
	AT_LAST_PADDING = 44
};

static bool
is_consistent(const BfSketchType *type, const BfSketchHeader *header, size_t body_size)
{
	if (header->kind > BF_KIND_MACADDR || header->total > INT64_MAX ||
		(header->kind == BF_KIND_NONE && header->total != 0) ||
		(header->kind != BF_KIND_ROW && header->row_signature != 0))
		return false;
	if (bf_sketch_has_shape(header))
		return type->allows(header, body_size);
	return header->kind == BF_KIND_NONE && header->depth == 0 && header->max_error == 0 &&
		   header->nheld == 0 && body_size == 0;
}

/*
 * Validate a sketch's header and set up a view.  The rest of the size bytes need
 * not be in memory.
 */
bool
bf_sketch_open(const BfSketchType *type, BfSketch *sketch, const uint8_t *data, size_t size,
			   BfError *error)
{
	if (!bf_frame_check_start(&type->frame, data, size, error))
		return false;
	if (size < BF_SKETCH_HEADER_SIZE)
		return bf_frame_fail(&type->frame, error, "The data ends within the header.");

	sketch->data = (uint8_t *) data;
	sketch->size = size;
	sketch->header = (BfSketchHeader){.kind = data[AT_KIND],
									  .row_signature = bf_load64(data + AT_ROW_SIGNATURE),
									  .total = bf_load64(data + AT_TOTAL),
									  .width = bf_load32(data + AT_WIDTH),
									  .depth = bf_load32(data + AT_DEPTH),
									  .max_error = bf_load64(data + AT_MAX_ERROR),
									  .nheld = bf_load32(data + AT_NHELD)};
	if (bf_load_partial(data + AT_PADDING, 2) != 0 || bf_load32(data + AT_LAST_PADDING) != 0 ||
		!is_consistent(type, &sketch->header, size - BF_SKETCH_HEADER_SIZE))
		return bf_frame_fail(&type->frame, error,
							 "The header has a field out of range, or does not match the size.");
	return true;
}

/* Write a view's header to its stored bytes.  Call this after changing the header. */
void
bf_sketch_store_header(BfSketch *sketch)
{
	const BfSketchHeader *header = &sketch->header;

	sketch->data[AT_KIND] = (uint8_t) header->kind;
	bf_store64(sketch->data + AT_ROW_SIGNATURE, header->row_signature);
	bf_store64(sketch->data + AT_TOTAL, header->total);
	bf_store32(sketch->data + AT_WIDTH, header->width);
	bf_store32(sketch->data + AT_DEPTH, header->depth);
	bf_store64(sketch->data + AT_MAX_ERROR, header->max_error);
	bf_store32(sketch->data + AT_NHELD, header->nheld);
}

/* Allocate a sketch and write its header.  The body is left for the caller to fill. */
BfSketch
bf_sketch_create(const BfSketchType *type, const BfSketchHeader *header, size_t body_size,
				 BfResize resize)
{
	BfSketch sketch = {.header = *header, .size = BF_SKETCH_HEADER_SIZE + body_size};

	sketch.data = resize(NULL, sketch.size);
	memset(sketch.data, 0, BF_SKETCH_HEADER_SIZE);
	bf_frame_start(&type->frame, 1, sketch.data);
	bf_sketch_store_header(&sketch);
	return sketch;
}

/* Report that adding this weight would overflow the total.  Returns false. */
bool
bf_sketch_fail_total(const BfSketchHeader *header, uint64_t weight, BfError *error)
{
	return bf_fail(error, BF_OVERFLOW, "total of a sketch is out of range for type bigint",
				   "Give the weights in a larger unit.",
				   "The total is %" PRIu64 ", and %" PRIu64 " was to be added.", header->total,
				   weight);
}

/* The header of a sketch with no keys, and the smaller width and depth of the two given. */
BfSketchHeader
bf_sketch_merged_shape(const BfSketchHeader *a, const BfSketchHeader *b)
{
	return (BfSketchHeader){.width = a->width < b->width ? a->width : b->width,
							.depth = a->depth < b->depth ? a->depth : b->depth};
}

/* Check that two sketches hold the same kind of key, and work out the result's kind and total. */
bool
bf_sketch_merge_headers(BfSketchHeader *into, const BfSketchHeader *from, BfError *error)
{
	Assert(bf_sketch_has_shape(into) && bf_sketch_has_shape(from));
	if (into->kind == BF_KIND_NONE)
	{
		into->kind = from->kind;
		into->row_signature = from->row_signature;
	}
	else if (from->kind != BF_KIND_NONE &&
			 (into->kind != from->kind || into->row_signature != from->row_signature))
		return bf_fail(
			error, BF_BAD_ARGUMENT, "cannot merge sketches that hold different kinds of key",
			"Cast the keys of both sketches, and the fields of rows, to the same types.",
			"The first holds %s keys. The second holds %s keys%s.", bf_kind_name(into->kind),
			bf_kind_name(from->kind), into->kind == from->kind ? " with other fields" : "");
	return bf_sketch_add_to_total(into, from->total, error);
}
