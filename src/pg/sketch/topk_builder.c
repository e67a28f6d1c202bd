/*
 * topk_builder.c
 *		The core's BfTopkBuilder, with the server's memory, keys and errors.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/sketch/ranking.h"
#include "pg/sketch/topk_builder.h"
#include "pg/sketch/value.h"

/* The header of a top-k sketch with no keys.  Raises an error if the sizes are not valid. */
BfSketchHeader
bf_topk_shape(int32 k, int64 counters)
{
	BfSketchHeader shape;
	BfError error;

	if (!bf_topk_plan(&shape, k, counters, &error))
		bf_raise(&error);
	return shape;
}

/* Unlike bf_resize_value(), this gives aligned memory.  A resized block stays in its context. */
static uint8_t *
resize_array(uint8_t *old, size_t size)
{
	return old != NULL ? repalloc(old, size) : palloc(size);
}

/* Start a builder with no keys, in a memory context. */
BfTopkBuilder *
bf_topk_builder_create(const BfSketchHeader *shape, MemoryContext context)
{
	MemoryContext caller_context = MemoryContextSwitchTo(context);
	BfTopkBuilder *builder = palloc(sizeof(BfTopkBuilder));

	bf_topk_builder_init(builder, shape, resize_array);
	MemoryContextSwitchTo(caller_context);
	return builder;
}

/* Merge a sketch, which must not be the empty one, into the builder, or raise an error. */
void
bf_topk_builder_add_sketch(BfTopkBuilder *builder, const BfSketch *sketch)
{
	BfError error;

	if (!bf_topk_builder_absorb(builder, sketch, &error))
		bf_raise(&error);
}

/* The builder's sketch, in the current memory context. */
Datum
bf_topk_builder_datum(const BfTopkBuilder *builder)
{
	BfSketch sketch;
	BfError error;

	if (!bf_topk_builder_to_sketch(builder, &sketch, bf_resize_value, &error))
		bf_raise(&error);
	return bf_sketch_datum(&sketch);
}

/* Merge two sketches, neither of them the empty one.  The result is in the current context. */
Datum
bf_topk_builder_merge(const BfSketch *a, const BfSketch *b)
{
	BfSketch sketch;
	BfError error;

	if (!bf_topk_merge_sketches(&sketch, a, b, resize_array, bf_resize_value, &error))
		bf_raise(&error);
	return bf_sketch_datum(&sketch);
}
