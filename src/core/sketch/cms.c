/*
 * cms.c
 *		The count-min sketch of Cormode and Muthukrishnan (2005).
 *
 * The body is depth rows of width 64-bit counters.  A key adds its weight to
 * one counter in each row, and its estimate is the least of those.  In one row,
 * other keys add more than e / width of the total with probability under 1 / e,
 * so in all rows with probability under e^-depth.
 *
 * Raising only the least counters ("conservative update") would err less, but
 * the bytes would depend on the order of the keys, and a merge would no longer
 * equal the sketch of all the rows.
 *
 * A key's column is its hash scaled to the width, and does not depend on the
 * depth.  So leaving out the last rows, or adding up each run of neighbouring
 * counters, gives exactly the smaller sketch of the same keys.
 */
#include "core/sketch/cms.h"

#include <inttypes.h>

#include "core/base/bits.h"
#include "core/base/hash.h"

#define EULER 2.718281828459045
#define COUNTER_SIZE 8

static const uint64_t max_counters =
	(BF_MAX_BYTES - BF_SKETCH_HEADER_SIZE - BF_CHECKSUM_SIZE) / COUNTER_SIZE;

/*
 * Make a header of this shape, or fail if the sketch would be too large.  The width is a double
 * because a tiny error rate can need a width that no integer type holds.
 */
static bool
plan(BfSketchHeader *header, double width, uint32_t depth, BfError *error)
{
	if (depth > BF_CMS_MAX_DEPTH || width * depth > (double) max_counters)
		return bf_fail(error, BF_OVER_LIMIT, "count-min sketch would be too large",
					   "Allow a larger error, or ask for a smaller width or depth.",
					   "It would have width %.15g and depth %" PRIu32
					   ". The limits are a depth of %d, and %" PRIu64 " for width times depth.",
					   width, depth, BF_CMS_MAX_DEPTH, max_counters);
	*header = (BfSketchHeader){.width = (uint32_t) width, .depth = depth};
	return true;
}

/*
 * Make the header of a sketch with no keys, from its error and confidence.  Sketches made on
 * different machines must get the same width and depth to merge, so this avoids libm's log().
 */
bool
bf_cms_plan(BfSketchHeader *header, double rate, double confidence, BfError *error)
{
	uint32_t depth = 1;
	double failure = 1 / EULER;

	if (!(rate > 0 && rate < 1))
		return bf_fail(error, BF_BAD_ARGUMENT, "error must be greater than 0 and less than 1",
					   "The error is a fraction of the total, such as 0.001.", "The error is %g.",
					   rate);
	if (!(confidence > 0 && confidence < 1))
		return bf_fail(error, BF_BAD_ARGUMENT, "confidence must be greater than 0 and less than 1",
					   "The confidence is a probability, such as 0.99.", "The confidence is %g.",
					   confidence);
	for (; failure > 1 - confidence; depth++)
		failure /= EULER;
	return plan(header, __builtin_ceil(EULER / rate), depth, error);
}

/* Make the header of a sketch with no keys, from its width and depth. */
bool
bf_cms_plan_exact(BfSketchHeader *header, int32_t width, int32_t depth, BfError *error)
{
	if (width < 1 || depth < 1)
		return bf_fail(error, BF_BAD_ARGUMENT, "width and depth must be at least 1", NULL,
					   "The width is %" PRId32 " and the depth is %" PRId32 ".", width, depth);
	return plan(header, width, (uint32_t) depth, error);
}

/* The number of bytes that a sketch's counters take. */
size_t
bf_cms_body_size(const BfSketchHeader *header)
{
	return (size_t) header->width * header->depth * COUNTER_SIZE;
}

/* The bound on an estimate's error: e / width of the total, rounded down, and at most the total. */
uint64_t
bf_cms_max_error(const BfSketchHeader *header)
{
	if (header->width < EULER)
		return header->total;
	return (uint64_t) (EULER / header->width * (double) header->total);
}

/* Make a sketch with all counters 0.  The header must have a nonzero width and depth. */
BfSketch
bf_cms_allocate(const BfSketchHeader *header, BfResize resize)
{
	BfSketch sketch = bf_sketch_create(&bf_cms_type, header, bf_cms_body_size(header), resize);

	Assert(bf_sketch_has_shape(header));
	bf_bits_clear(sketch.data + BF_SKETCH_HEADER_SIZE, bf_cms_body_size(header));
	return sketch;
}

/*
 * Return the offset of a key's counter in a row.  Without bf_mix(), two keys that collided in two
 * rows would tend to collide in all, and further rows would gain little.
 */
static inline size_t
counter_offset(const BfHash *hash, uint32_t width, uint32_t row)
{
	uint64_t column = bf_multiply_high(bf_mix(hash->word[0] + row * hash->word[1]), width);

	Assert(column < width);
	return BF_SKETCH_HEADER_SIZE + ((size_t) row * width + (size_t) column) * COUNTER_SIZE;
}

/*
 * Add a weight to the counters of a key, hashed as in key_hash.h.  The caller
 * updates the total.  Counters wrap, so a negated weight takes a key out again.
 */
void
bf_cms_increment(BfSketch *sketch, const BfHash *hash, uint64_t weight)
{
	/* Use local copies, or the compiler would reload these after each store to a counter. */
	const BfSketch view = *sketch;
	const BfHash key = {{hash->word[0], hash->word[1]}};

	for (uint32_t row = 0; row < view.header.depth; row++)
	{
		uint8_t *counter = view.data + counter_offset(&key, view.header.width, row);

		bf_store64(counter, bf_load64(counter) + weight);
	}
}

/*
 * Estimate a key's count.  With a fetch function, only the sketch's header need be
 * in memory; otherwise pass NULL.  The answer is at most the total, even if the
 * body is damaged.
 */
uint64_t
bf_cms_estimate(const BfSketch *sketch, const BfHash *hash, BfFetch fetch, void *value)
{
	uint64_t least = sketch->header.total;

	for (uint32_t row = 0; row < sketch->header.depth; row++)
	{
		size_t offset = counter_offset(hash, sketch->header.width, row);
		uint64_t count =
			bf_load64(fetch != NULL ? fetch(value, offset, COUNTER_SIZE) : sketch->data + offset);

		least = count < least ? count : least;
	}
	return least;
}

/* Add the body of a sketch of the same width, and at least the same depth. */
void
bf_cms_add_counters(BfSketch *into, const uint8_t *body)
{
	uint8_t *counters = into->data + BF_SKETCH_HEADER_SIZE;
	size_t size = bf_cms_body_size(&into->header);

	for (size_t i = 0; i < size; i += COUNTER_SIZE)
	{
		bf_poll_at(i);
		bf_store64(counters + i, bf_load64(counters + i) + bf_load64(body + i));
	}
}

/* Add the counters of a sketch that is a whole number of times as wide. */
static void
add_wider_counters(BfSketch *into, const BfSketch *from)
{
	uint32_t factor = from->header.width / into->header.width;
	const uint8_t *theirs = from->data + BF_SKETCH_HEADER_SIZE;
	size_t step = 0;

	for (size_t offset = BF_SKETCH_HEADER_SIZE; offset < into->size; offset += COUNTER_SIZE)
	{
		uint64_t sum = bf_load64(into->data + offset);

		for (uint32_t i = 0; i < factor; i++, step++)
		{
			bf_sketch_poll(step);
			sum += bf_load64(theirs + step * COUNTER_SIZE);
		}
		bf_store64(into->data + offset, sum);
	}
}

/* Find the shape of the merge of two sketches, if they can be merged. */
bool
bf_cms_plan_merge(BfSketchHeader *shape, const BfSketchHeader *a, const BfSketchHeader *b,
				  BfError *error)
{
	*shape = bf_sketch_merged_shape(a, b);
	if (a->width % shape->width == 0 && b->width % shape->width == 0)
		return true;
	return bf_fail(error, BF_BAD_ARGUMENT, "cannot merge count-min sketches of these widths",
				   "Build both sketches with the same error, or with widths of which one divides "
				   "the other.",
				   "The first has width %" PRIu32 ", and the second has width %" PRIu32 ".",
				   a->width, b->width);
}

/* Merge one sketch into another, which must have the shape that bf_cms_plan_merge() gives. */
bool
bf_cms_merge_into(BfSketch *into, const BfSketch *from, BfError *error)
{
	Assert(from->header.width % into->header.width == 0);
	Assert(from->header.depth >= into->header.depth);
	if (!bf_sketch_merge_headers(&into->header, &from->header, error))
		return false;
	if (from->header.width == into->header.width)
		bf_cms_add_counters(into, from->data + BF_SKETCH_HEADER_SIZE);
	else
		add_wider_counters(into, from);
	bf_sketch_store_header(into);
	return true;
}

static bool
allows(const BfSketchHeader *header, size_t body_size)
{
	return header->depth >= 1 && header->depth <= BF_CMS_MAX_DEPTH &&
		   (uint64_t) header->width * header->depth <= max_counters &&
		   body_size == bf_cms_body_size(header) && header->max_error == 0 && header->nheld == 0;
}

static bool
adds_up_to(const uint8_t *counters, uint32_t width, uint64_t total)
{
	for (size_t i = 0; i < width; i++)
	{
		bf_sketch_poll(i);
		if (__builtin_sub_overflow(total, bf_load64(counters + i * COUNTER_SIZE), &total))
			return false;
	}
	return total == 0;
}

static bool
validate(const uint8_t *data, size_t size, BfError *error)
{
	BfSketch sketch;

	if (!bf_sketch_open(&bf_cms_type, &sketch, data, size, error))
		return false;
	for (size_t row = 0; row < sketch.header.depth; row++)
		if (!adds_up_to(data + BF_SKETCH_HEADER_SIZE + row * sketch.header.width * COUNTER_SIZE,
						sketch.header.width, sketch.header.total))
			return bf_frame_fail(&bf_cms_type.frame, error,
								 "The counters of row %zu do not add up to the total.", row + 1);
	return true;
}

const BfSketchType bf_cms_type = {
	.frame = {.magic = {'B', 'L', 'M', 'C'},
			  .version = 1,
			  .name = "count-min sketch",
			  .type_name = "bf_cms",
			  .header_size = BF_SKETCH_HEADER_SIZE,
			  .validate = validate},
	.allows = allows,
};
