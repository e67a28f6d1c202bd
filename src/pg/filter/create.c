/*
 * create.c
 *		Size filters, and make ones that have no keys.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/exchange/cuckoo.h"
#include "core/format/scheme_list.h"
#include "pg/base/errors.h"
#include "pg/filter/create.h"
#include "pg/filter/value.h"

PG_FUNCTION_INFO_V1(bf_create);
PG_FUNCTION_INFO_V1(bf_create_exact);
PG_FUNCTION_INFO_V1(bf_create_cuckoo);
PG_FUNCTION_INFO_V1(bf_clear);
PG_FUNCTION_INFO_V1(bf_estimate_size);

#define NREMEMBERED 61

/* The scheme or variant that a text argument names.  Raises an error if there is none. */
const BfScheme *
bf_scheme_argument(Datum name)
{
	text *string = DatumGetTextPP(name);
	BfError error;
	const BfScheme *scheme =
		bf_scheme_by_name(VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string), &error);

	if (scheme == NULL)
		bf_raise(&error);
	return scheme;
}

/*
 * The shape for a capacity and rate, or an error.  Sizing takes tens of
 * microseconds, which would be most of the cost of a small group in an aggregate,
 * so recent results are remembered.
 */
BfShape
bf_shape(const BfScheme *scheme, double capacity, double fpp, int32 growth)
{
	static struct Remembered
	{
		const BfScheme *scheme; /* as asked for, which may be a variant of the shape's scheme */
		double capacity;
		double fpp;
		BfShape shape;
	} remembered[NREMEMBERED];

	struct Remembered *slot = &remembered[bf_double_to_bits(capacity) % NREMEMBERED];
	BfShape shape;
	BfError error;

	if (slot->scheme != scheme || slot->capacity != capacity || slot->fpp != fpp ||
		slot->shape.header.growth != (uint32) growth)
	{
		if (!bf_shape_for_capacity(&shape, scheme, capacity, fpp, growth, &error))
			bf_raise(&error);
		*slot = (struct Remembered){scheme, capacity, fpp, shape};
	}
	return slot->shape;
}

/* Make a filter with no keys in the current memory context, or raise an error. */
void
bf_create_value(BfFilter *filter, const BfShape *shape)
{
	BfError error;

	if (!bf_filter_create(filter, shape, bf_resize_value, &error))
		bf_raise(&error);
}

Datum
bf_create(PG_FUNCTION_ARGS)
{
	BfShape shape = bf_shape(bf_scheme_argument(PG_GETARG_DATUM(2)), PG_GETARG_FLOAT8(0),
							 PG_GETARG_FLOAT8(1), PG_GETARG_INT32(3));
	BfFilter filter;

	bf_create_value(&filter, &shape);
	return bf_value_datum(&filter);
}

Datum
bf_create_exact(PG_FUNCTION_ARGS)
{
	BfShape shape;
	BfFilter filter;
	BfError error;

	if (!bf_shape_exact(&shape, bf_scheme_argument(PG_GETARG_DATUM(2)), PG_GETARG_INT64(0),
						PG_GETARG_INT32(1), &error))
		bf_raise(&error);
	bf_create_value(&filter, &shape);
	return bf_value_datum(&filter);
}

Datum
bf_create_cuckoo(PG_FUNCTION_ARGS)
{
	BfCuckooOptions options = {.capacity = PG_GETARG_FLOAT8(0),
							   .bucket_size = PG_GETARG_INT32(1),
							   .max_iterations = PG_GETARG_INT32(2),
							   .growth = PG_GETARG_INT32(3)};
	BfShape shape;
	BfFilter filter;
	BfError error;

	if (!bf_cuckoo_shape(&shape, options, &error))
		bf_raise(&error);
	bf_create_value(&filter, &shape);
	return bf_value_datum(&filter);
}

Datum
bf_clear(PG_FUNCTION_ARGS)
{
	BfFilter model;
	BfFilter filter;
	BfError error;

	bf_value_read_metadata(&model, PG_GETARG_DATUM(0));
	if (!bf_filter_create_like(&filter, &model, bf_resize_value, &error))
		bf_raise(&error);
	return bf_value_datum(&filter);
}

/* Return a filter's size without making it, even if it would be too large to be a value. */
Datum
bf_estimate_size(PG_FUNCTION_ARGS)
{
	BfShape shape = bf_shape(bf_scheme_argument(PG_GETARG_DATUM(2)), PG_GETARG_FLOAT8(0),
							 PG_GETARG_FLOAT8(1), 0);
	BfLayer full = bf_shape_full_layer(&shape);
	Datum values[] = {
		Int64GetDatum((int64) full.bits),
		Int32GetDatum((int32) full.hashes),
		Int64GetDatum((int64) bf_serialized_size(&shape.header, bf_layer_size(&full))),
	};
	bool nulls[lengthof(values)] = {false};

	return bf_result_row(fcinfo, values, nulls);
}
