/*
 * tally.h
 *		The core's tally of a top-k sketch, with the server's memory, keys and errors.
 */
#ifndef BF_SKETCH_TALLY_H
#define BF_SKETCH_TALLY_H

#include "core/sketch/tally.h"
#include "pg/base/errors.h"
#include "pg/sketch/keys.h"

extern BfSketchHeader bf_topk_shape(int32 k, int64 counters);
extern BfTally *bf_tally_create(const BfSketchHeader *shape, MemoryContext context);
extern void bf_tally_add_sketch(BfTally *tally, const BfSketch *sketch);
extern Datum bf_tally_datum(const BfTally *tally);
extern Datum bf_tally_merge(const BfSketch *a, const BfSketch *b);

/* Add a key of the call's second argument. */
static pg_attribute_always_inline void
bf_tally_add_datum(BfTally *tally, FunctionCallInfo fcinfo, Datum value, uint64 weight)
{
	BfSketchKeys *keys = bf_sketch_keys(&bf_topk_type, fcinfo);
	BfKey key = bf_sketch_read_key(keys, &tally->header, value);
	uint8_t scratch[8];
	BfError error;

	if (!bf_tally_add(tally, bf_topk_key(keys->reader.type, key, scratch), weight, &error))
		bf_raise(&error);
}

#endif
