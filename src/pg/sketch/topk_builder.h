/*
 * topk_builder.h
 *		The core's BfTopkBuilder, with the server's memory, keys and errors.
 */
#ifndef BF_SKETCH_TOPK_BUILDER_H
#define BF_SKETCH_TOPK_BUILDER_H

#include "core/sketch/topk_builder.h"
#include "pg/base/errors.h"
#include "pg/sketch/keys.h"

extern BfSketchHeader bf_topk_shape(int32 k, int64 counters);
extern BfTopkBuilder *bf_topk_builder_create(const BfSketchHeader *shape, MemoryContext context);
extern void bf_topk_builder_add_sketch(BfTopkBuilder *builder, const BfSketch *sketch);
extern Datum bf_topk_builder_datum(const BfTopkBuilder *builder);
extern Datum bf_topk_builder_merge(const BfSketch *a, const BfSketch *b);

/* Add a key of the call's second argument. */
static pg_attribute_always_inline void
bf_topk_builder_add_datum(BfTopkBuilder *builder, FunctionCallInfo fcinfo, Datum value,
						  uint64 weight)
{
	BfSketchKeys *keys = bf_sketch_keys(&bf_topk_type, fcinfo);
	BfKey key = bf_sketch_read_key(keys, &builder->header, value);
	uint8_t scratch[8];
	BfError error;

	if (!bf_topk_builder_add(builder, bf_topk_key(keys->reader.type, key, scratch), weight, &error))
		bf_raise(&error);
}

#endif
