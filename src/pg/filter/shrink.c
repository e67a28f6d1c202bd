/*
 * shrink.c
 *		Make filter values smaller.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/filter/shrink.h"
#include "pg/base/errors.h"
#include "pg/filter/value.h"

PG_FUNCTION_INFO_V1(bf_shrink);
PG_FUNCTION_INFO_V1(bf_shrink_to);

/* Handing back the argument's toast pointer lets an UPDATE keep a value that did not change. */
static Datum
result_datum(Datum argument, const BfFilter *filter, const BfFilter *result)
{
	return result->data == filter->data ? argument : bf_value_datum(result);
}

Datum
bf_shrink(PG_FUNCTION_ARGS)
{
	BfFilter filter;
	BfFilter result;
	BfError error;
	double fpp;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();

	bf_value_read(&filter, PG_GETARG_DATUM(0));
	if (!PG_ARGISNULL(1))
		fpp = PG_GETARG_FLOAT8(1);
	else
		fpp = filter.header.fpp > 0 ? filter.header.fpp : BF_DEFAULT_FPP;
	if (!bf_filter_shrink(&result, &filter, fpp, bf_resize_value, &error))
		bf_raise(&error);
	return result_datum(PG_GETARG_DATUM(0), &filter, &result);
}

Datum
bf_shrink_to(PG_FUNCTION_ARGS)
{
	BfFilter filter;
	BfFilter result;
	BfError error;

	bf_value_read(&filter, PG_GETARG_DATUM(0));
	if (!bf_filter_shrink_to(&result, &filter, PG_GETARG_INT64(1), bf_resize_value, &error))
		bf_raise(&error);
	return result_datum(PG_GETARG_DATUM(0), &filter, &result);
}
