/*
 * cms.c
 *		The SQL functions on count-min sketches.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "core/base/bits.h"
#include "core/sketch/cms.h"
#include "pg/base/errors.h"
#include "pg/keys/array.h"
#include "pg/sketch/keys.h"
#include "pg/sketch/value.h"

PG_FUNCTION_INFO_V1(bf_cms_create);
PG_FUNCTION_INFO_V1(bf_cms_create_exact);
PG_FUNCTION_INFO_V1(bf_cms_add);
PG_FUNCTION_INFO_V1(bf_cms_add_all);
PG_FUNCTION_INFO_V1(bf_cms_count);
PG_FUNCTION_INFO_V1(bf_cms_count_each);
PG_FUNCTION_INFO_V1(bf_cms_merge);
PG_FUNCTION_INFO_V1(bf_cms_merge_agg_final);
PG_FUNCTION_INFO_V1(bf_cms_info);

static Datum
create(const BfSketchHeader *header)
{
	BfSketch sketch = bf_cms_allocate(header, bf_resize_value);

	return bf_sketch_datum(&sketch);
}

Datum
bf_cms_create(PG_FUNCTION_ARGS)
{
	BfSketchHeader header;
	BfError error;

	if (!bf_cms_plan(&header, PG_GETARG_FLOAT8(0), PG_GETARG_FLOAT8(1), &error))
		bf_raise(&error);
	return create(&header);
}

Datum
bf_cms_create_exact(PG_FUNCTION_ARGS)
{
	BfSketchHeader header;
	BfError error;

	if (!bf_cms_plan_exact(&header, PG_GETARG_INT32(0), PG_GETARG_INT32(1), &error))
		bf_raise(&error);
	return create(&header);
}

/* Make a view of an argument safe to change.  Detoasting may have made a copy already. */
static void
unshare(BfSketch *sketch, Datum argument)
{
	const uint8_t *shared = sketch->data;

	if (VARATT_IS_EXTENDED(DatumGetPointer(argument)))
		return;
	sketch->data = bf_resize_value(NULL, sketch->size);
	bf_bits_copy(sketch->data, shared, sketch->size);
}

static Datum
add_keys(FunctionCallInfo fcinfo, const Datum *values, size_t n, uint64 weight)
{
	BfSketch sketch;
	BfError error;

	bf_sketch_require_argument(&bf_cms_type, fcinfo);
	if (n == 0)
		return PG_GETARG_DATUM(0);
	sketch = bf_sketch_read(&bf_cms_type, PG_GETARG_DATUM(0));
	bf_sketch_require_shape(&bf_cms_type, &sketch);
	unshare(&sketch, PG_GETARG_DATUM(0));

	for (size_t i = 0; i < n; i++)
	{
		BfHash hash;

		CHECK_FOR_INTERRUPTS();
		bf_sketch_hash_key(bf_sketch_keys(&bf_cms_type, fcinfo), &sketch.header, values[i], &hash);
		if (!bf_sketch_add_to_total(&sketch.header, weight, &error))
			bf_raise(&error);
		bf_cms_increment(&sketch, &hash, weight);
	}
	bf_sketch_store_header(&sketch);
	return bf_sketch_datum(&sketch);
}

Datum
bf_cms_add(PG_FUNCTION_ARGS)
{
	uint64 weight;
	bool has_key = bf_sketch_weight(fcinfo, 2, &weight);

	return add_keys(fcinfo, &PG_GETARG_DATUM(1), has_key ? 1 : 0, weight);
}

Datum
bf_cms_add_all(PG_FUNCTION_ARGS)
{
	BfKeyArray keys = PG_ARGISNULL(1) ? (BfKeyArray){0} : bf_key_array(PG_GETARG_DATUM(1));

	return add_keys(fcinfo, keys.values, keys.nvalues, 1);
}

/* Estimate the count of each key.  Once the sketch is cached, its size does not affect the time. */
static void
count_keys(FunctionCallInfo fcinfo, const Datum *values, size_t n, Datum *counts)
{
	BfSketchKeys *keys = bf_sketch_keys(&bf_cms_type, fcinfo);
	BfSlicer slicer;
	BfSketch sketch = bf_sketch_view(&bf_cms_type, &keys->site, PG_GETARG_DATUM(0), &slicer);
	BfFetch fetch =
		bf_sketch_prefers_slices(&sketch, &slicer, n * sketch.header.depth) ? bf_cache_fetch : NULL;

	for (size_t i = 0; i < n; i++)
	{
		BfHash hash;

		CHECK_FOR_INTERRUPTS();
		bf_sketch_hash_key(keys, &sketch.header, values[i], &hash);
		counts[i] = Int64GetDatum((int64) bf_cms_estimate(&sketch, &hash, fetch, &slicer));
	}
	bf_cache_end_slices(&slicer);
}

Datum
bf_cms_count(PG_FUNCTION_ARGS)
{
	Datum count;

	count_keys(fcinfo, &PG_GETARG_DATUM(1), 1, &count);
	return count;
}

/* The result has the dimensions of the array of keys, and a NULL for each NULL key. */
Datum
bf_cms_count_each(PG_FUNCTION_ARGS)
{
	BfKeyArray keys = bf_key_array(PG_GETARG_DATUM(1));
	Datum *counts = palloc(keys.nelements * sizeof(Datum));

	if (keys.nvalues > 0)
		count_keys(fcinfo, keys.values, keys.nvalues, counts);
	for (size_t i = keys.nelements, next = keys.nvalues; i-- > 0;)
		counts[i] = keys.nulls[i] ? 0 : counts[--next];
	PG_RETURN_ARRAYTYPE_P(construct_md_array(counts, keys.nulls, ARR_NDIM(keys.array),
											 ARR_DIMS(keys.array), ARR_LBOUND(keys.array), INT8OID,
											 sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

static void
merge_into(BfSketch *into, const BfSketch *from)
{
	BfError error;

	if (!bf_cms_merge_into(into, from, &error))
		bf_raise(&error);
}

static Datum
merge(FunctionCallInfo fcinfo, const BfSketch *second)
{
	BfSketch result = bf_sketch_read(&bf_cms_type, PG_GETARG_DATUM(0));
	BfSketchHeader shape;
	BfError error;

	if (!bf_sketch_has_shape(&result.header))
		return PG_GETARG_DATUM(1);
	if (!bf_cms_plan_merge(&shape, &result.header, &second->header, &error))
		bf_raise(&error);

	/*
	 * If the shape changes, start a new sketch.  Otherwise merge into a copy of the first
	 * argument, or in place if it is an aggregate's state, which nothing else can see.
	 */
	if (shape.width != result.header.width || shape.depth != result.header.depth)
	{
		BfSketch first = result;

		result = bf_cms_allocate(&shape, bf_resize_value);
		merge_into(&result, &first);
	}
	else if (!AggCheckCallContext(fcinfo, NULL))
		unshare(&result, PG_GETARG_DATUM(0));
	merge_into(&result, second);
	return bf_sketch_datum(&result);
}

Datum
bf_cms_merge(PG_FUNCTION_ARGS)
{
	return bf_sketch_merge(&bf_cms_type, fcinfo, merge);
}

Datum
bf_cms_merge_agg_final(PG_FUNCTION_ARGS)
{
	return PG_ARGISNULL(0) ? bf_sketch_empty(&bf_cms_type) : PG_GETARG_DATUM(0);
}

Datum
bf_cms_info(PG_FUNCTION_ARGS)
{
	BfSketch sketch = bf_sketch_read_header(&bf_cms_type, PG_GETARG_DATUM(0));

	return bf_sketch_info(fcinfo, &sketch, bf_cms_max_error(&sketch.header));
}
