/*
 * tally.c
 *		The core's tally of a top-k sketch, with the server's memory, keys and errors.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/sketch/ranking.h"
#include "pg/sketch/tally.h"
#include "pg/sketch/value.h"

BfSketchHeader
bf_topk_shape(int32 k, int64 counters)
{
	BfSketchHeader shape;
	BfError error;

	if (!bf_topk_plan(&shape, k, counters, &error))
		bf_raise(&error);
	return shape;
}

/* Unlike bf_resize_value(), this aligns.  A block that grows stays in its memory context. */
static uint8_t *
resize_array(uint8_t *old, size_t size)
{
	return old != NULL ? repalloc(old, size) : palloc(size);
}

BfTally *
bf_tally_create(const BfSketchHeader *shape, MemoryContext context)
{
	MemoryContext caller_context = MemoryContextSwitchTo(context);
	BfTally *tally = palloc(sizeof(BfTally));

	bf_tally_init(tally, shape, resize_array);
	MemoryContextSwitchTo(caller_context);
	return tally;
}

void
bf_tally_add_sketch(BfTally *tally, const BfSketch *sketch)
{
	BfError error;

	if (!bf_tally_absorb(tally, sketch, &error))
		bf_raise(&error);
}

/* The tally's sketch, in the current memory context. */
Datum
bf_tally_datum(const BfTally *tally)
{
	BfSketch sketch;
	BfError error;

	if (!bf_tally_to_sketch(tally, &sketch, bf_resize_value, &error))
		bf_raise(&error);
	return bf_sketch_datum(&sketch);
}

/* The merge of two sketches that have shapes, in the current memory context. */
Datum
bf_tally_merge(const BfSketch *a, const BfSketch *b)
{
	BfSketch sketch;
	BfError error;

	if (!bf_topk_merge_sketches(&sketch, a, b, resize_array, bf_resize_value, &error))
		bf_raise(&error);
	return bf_sketch_datum(&sketch);
}
