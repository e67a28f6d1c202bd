/*
 * sketch.h
 *		What count-min and top-k sketches share: a header, and the rules for its fields.
 *
 * Opening a sketch checks its header and its size, and so takes constant time.
 * The body is checked when it arrives from outside, but it can be damaged on
 * disk later, so no code may rely on it for the bounds of a read or a write.
 */
#ifndef BF_SKETCH_H
#define BF_SKETCH_H

#include "core/base/frame.h"
#include "core/base/key.h"

#define BF_SKETCH_HEADER_SIZE 48

/* The empty sketch, which an aggregate of no keys returns, has zero in every field. */
typedef struct BfSketchHeader
{
	BfKind kind;			/* BF_KIND_NONE until a key is added */
	uint64_t row_signature; /* for BF_KIND_ROW, a hash of the kinds of the fields */
	uint64_t total;			/* of all weights; at most INT64_MAX */

	/* The shape is two sizes: width and depth for count-min, k and counters for top-k. */
	union
	{
		uint32_t width;
		uint32_t k;
	};
	union
	{
		uint32_t depth;
		uint32_t counters;
	};

	/* For top-k only */
	uint64_t max_error;
	uint32_t nheld;
} BfSketchHeader;

/* A view of stored bytes. */
typedef struct BfSketch
{
	BfSketchHeader header;
	uint8_t *data;
	size_t size;
} BfSketch;

typedef struct BfSketchType
{
	BfFrame frame;

	/* Can a sketch that is not the empty one have this header, and a body of this size? */
	bool (*allows)(const BfSketchHeader *header, size_t body_size);
} BfSketchType;

extern bool bf_sketch_open(const BfSketchType *type, BfSketch *sketch, const uint8_t *data,
						   size_t size, BfError *error);
extern BfSketch bf_sketch_create(const BfSketchType *type, const BfSketchHeader *header,
								 size_t body_size, BfResize resize);
extern void bf_sketch_store_header(BfSketch *sketch);
extern BfSketchHeader bf_sketch_merged_shape(const BfSketchHeader *a, const BfSketchHeader *b);
extern bool bf_sketch_merge_headers(BfSketchHeader *into, const BfSketchHeader *from,
									BfError *error);
extern bool bf_sketch_fail_total(const BfSketchHeader *header, uint64_t weight, BfError *error);

static inline bool
bf_sketch_has_shape(const BfSketchHeader *header)
{
	return header->width != 0;
}

/*
 * Add a weight to the total, or fail if that would overflow.  No counter is greater than the
 * total, so the counters need no check of their own.
 */
static inline bool
bf_sketch_add_to_total(BfSketchHeader *header, uint64_t weight, BfError *error)
{
	Assert(header->total <= INT64_MAX);
	if (weight > INT64_MAX - header->total)
		return bf_sketch_fail_total(header, weight, error);
	header->total += weight;
	return true;
}

/* Check for interrupts now and then.  Call this in step i of a loop over keys or counters. */
static inline void
bf_sketch_poll(size_t i)
{
	if (i % 4096 == 4095)
		bf_poll();
}

#endif
