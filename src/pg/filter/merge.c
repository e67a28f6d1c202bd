/*
 * merge.c
 *		Union and intersection of filter values, as functions and as aggregates.
 *
 * The aggregates' state is itself a filter, and bf_union() and bf_intersect()
 * are both their transition and their combine functions.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/filter/merge.h"
#include "pg/base/errors.h"
#include "pg/filter/value.h"

PG_FUNCTION_INFO_V1(bf_union);
PG_FUNCTION_INFO_V1(bf_intersect);
PG_FUNCTION_INFO_V1(bf_is_compatible);
PG_FUNCTION_INFO_V1(bf_union_agg_final);

static Datum
merge(FunctionCallInfo fcinfo, BfMergeOp op)
{
	BfFilter into;
	BfFilter from;
	BfError error;

	/*
	 * An aggregate's state is a copy that nothing else can see, so it can be changed
	 * in place.  It cannot be resized: the executor frees it if we return another.
	 */
	if (AggCheckCallContext(fcinfo, NULL))
	{
		bf_value_read(&into, PG_GETARG_DATUM(0));
		if (into.header.scheme != NULL && into.header.scheme->tallies != NULL)
			bf_value_copy(&into, PG_GETARG_DATUM(0));
	}
	else
		bf_value_copy(&into, PG_GETARG_DATUM(0));
	bf_value_read(&from, PG_GETARG_DATUM(1));

	/* The empty filter is as 0 is to + and *. */
	if (into.header.scheme == NULL)
		return PG_GETARG_DATUM(op == BF_UNION ? 1 : 0);
	if (from.header.scheme == NULL)
		return PG_GETARG_DATUM(op == BF_UNION ? 0 : 1);

	if (!bf_filter_merge(&into, &from, op, bf_resize_value, &error))
		bf_raise(&error);
	return bf_value_datum(&into);
}

Datum
bf_union(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0) && PG_ARGISNULL(1))
		PG_RETURN_NULL();
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		return PG_GETARG_DATUM(PG_ARGISNULL(0) ? 1 : 0);
	return merge(fcinfo, BF_UNION);
}

Datum
bf_intersect(PG_FUNCTION_ARGS)
{
	return merge(fcinfo, BF_INTERSECTION);
}

Datum
bf_is_compatible(PG_FUNCTION_ARGS)
{
	BfFilter a;
	BfFilter b;
	BfError error;

	bf_value_read_metadata(&a, PG_GETARG_DATUM(0));
	bf_value_read_metadata(&b, PG_GETARG_DATUM(1));
	PG_RETURN_BOOL(bf_check_mergeable(&a, &b, &error));
}

/* With NULL for no rows, WHERE NOT bf_contains(...) would drop every row. */
Datum
bf_union_agg_final(PG_FUNCTION_ARGS)
{
	return PG_ARGISNULL(0) ? bf_value_empty() : PG_GETARG_DATUM(0);
}
