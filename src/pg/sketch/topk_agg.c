/*
 * topk_agg.c
 *		The support functions of bf_topk_agg(), whose state is a BfTopkBuilder.
 *
 * A parallel worker sends its builder as an ordinary sketch.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/sketch/topk_builder.h"
#include "pg/sketch/value.h"

PG_FUNCTION_INFO_V1(bf_topk_agg_transition);
PG_FUNCTION_INFO_V1(bf_topk_agg_final);
PG_FUNCTION_INFO_V1(bf_topk_agg_serialize);
PG_FUNCTION_INFO_V1(bf_topk_agg_combine);

/* The transition function's arguments, of which the last two are optional */
enum
{
	ARG_STATE,
	ARG_KEY,
	ARG_K,
	ARG_WEIGHT,
	ARG_COUNTERS
};

static pg_noinline BfTopkBuilder *
start_group(FunctionCallInfo fcinfo, int32 k, int64 counters)
{
	BfSketchHeader shape = bf_topk_shape(k, counters);
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "aggregate function called in non-aggregate context");
	return bf_topk_builder_create(&shape, context);
}

/* The state's builder, which is started if this is the group's first row. */
static inline BfTopkBuilder *
builder_for(FunctionCallInfo fcinfo, int32 k, int64 counters)
{
	BfTopkBuilder *builder = (BfTopkBuilder *) PG_GETARG_POINTER(ARG_STATE);

	if (unlikely(PG_ARGISNULL(ARG_STATE)))
		return start_group(fcinfo, k, counters);
	if (unlikely((uint32) k != builder->header.k || counters != builder->header.counters))
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			 errmsg("sizing arguments of bf_topk_agg must be the same for every row of a group"),
			 errdetail("One row has k %u and counters %u. Another has %d and %lld.",
					   builder->header.k, builder->header.counters, k, (long long) counters)));
	return builder;
}

Datum
bf_topk_agg_transition(PG_FUNCTION_ARGS)
{
	int32 k = PG_GETARG_INT32(ARG_K);
	bool has_counters = PG_NARGS() > ARG_COUNTERS && !PG_ARGISNULL(ARG_COUNTERS);
	BfTopkBuilder *builder;
	uint64 weight;

	if (unlikely(PG_ARGISNULL(ARG_K)))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("k must not be null")));
	builder = builder_for(
		fcinfo, k, has_counters ? PG_GETARG_INT32(ARG_COUNTERS) : bf_topk_default_counters(k));
	if (bf_sketch_weight(fcinfo, ARG_WEIGHT, &weight))
		bf_topk_builder_add_datum(builder, fcinfo, PG_GETARG_DATUM(ARG_KEY), weight);
	PG_RETURN_POINTER(builder);
}

Datum
bf_topk_agg_final(PG_FUNCTION_ARGS)
{
	const BfTopkBuilder *builder = (BfTopkBuilder *) PG_GETARG_POINTER(ARG_STATE);

	if (PG_ARGISNULL(ARG_STATE) || builder->header.kind == BF_KIND_NONE)
		return bf_sketch_empty(&bf_topk_type);
	return bf_topk_builder_datum(builder);
}

Datum
bf_topk_agg_serialize(PG_FUNCTION_ARGS)
{
	return bf_topk_builder_datum((BfTopkBuilder *) PG_GETARG_POINTER(ARG_STATE));
}

/* The second argument is still a sketch: bf_agg_deserialize() hands it on as it is. */
Datum
bf_topk_agg_combine(PG_FUNCTION_ARGS)
{
	BfSketch sketch;
	BfTopkBuilder *builder;

	if (PG_ARGISNULL(1))
	{
		fcinfo->isnull = PG_ARGISNULL(ARG_STATE);
		return PG_GETARG_DATUM(ARG_STATE);
	}
	sketch = bf_sketch_read(&bf_topk_type, PG_GETARG_DATUM(1));
	builder = builder_for(fcinfo, (int32) sketch.header.k, sketch.header.counters);
	bf_topk_builder_add_sketch(builder, &sketch);
	PG_RETURN_POINTER(builder);
}
