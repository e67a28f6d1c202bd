/*
 * merge.c
 *		Union and intersection of filter values, as functions and as aggregates.
 *
 * The aggregates' state is itself a filter, and bf_union() and bf_intersect()
 * are both their transition and their combine functions.  A union of
 * counting filters grows with each input, so that state may become a pile.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/filter/merge.h"
#include "pg/base/errors.h"
#include "pg/base/pile.h"
#include "pg/filter/value.h"

PG_FUNCTION_INFO_V1(bf_union);
PG_FUNCTION_INFO_V1(bf_intersect);
PG_FUNCTION_INFO_V1(bf_is_compatible);
PG_FUNCTION_INFO_V1(bf_union_agg_final);

/* Merge "from" into "into", which must be ours to change.  Neither may be the empty filter. */
static Datum
merge_into(BfFilter *into, const BfFilter *from, BfMergeOp op)
{
	BfError error;

	if (!bf_filter_merge(into, from, op, bf_resize_value, &error))
		bf_raise(&error);
	return bf_value_datum(into);
}

static Datum
unite(Datum older, Datum newer)
{
	BfFilter into;
	BfFilter from;

	bf_value_copy(&into, older);
	bf_value_read(&from, newer);
	return merge_into(&into, &from, BF_UNION);
}

static Datum
merge(FunctionCallInfo fcinfo, BfMergeOp op)
{
	bool aggregating = AggCheckCallContext(fcinfo, NULL) != 0;
	Datum state = PG_GETARG_DATUM(0);
	BfFilter into;
	BfFilter from;

	/* The empty filter leaves a union unchanged, and makes an intersection empty. */
	bf_value_read(&from, PG_GETARG_DATUM(1));
	if (from.header.scheme == NULL)
		return PG_GETARG_DATUM(op == BF_UNION ? 0 : 1);

	if (aggregating && op == BF_UNION && from.header.scheme->tallies != NULL &&
		bf_needs_pile(state, from.size))
		return bf_pile_add(fcinfo, from.data - VARHDRSZ, unite);

	/*
	 * An aggregate's state is a copy that nothing else can see, so it can be changed in place.
	 * But a merge that may resize it needs a copy: if we return a new address, the executor frees
	 * the old.
	 */
	if (aggregating && from.header.scheme->tallies == NULL)
		bf_value_read(&into, state);
	else
		bf_value_copy(&into, state);
	if (into.header.scheme == NULL)
		return PG_GETARG_DATUM(op == BF_UNION ? 1 : 0);
	return merge_into(&into, &from, op);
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

/*
 * Return the union, or the empty filter if there were no rows.  If that gave NULL instead, WHERE
 * NOT bf_contains(...) would drop every row.
 */
Datum
bf_union_agg_final(PG_FUNCTION_ARGS)
{
	return PG_ARGISNULL(0) ? bf_value_empty() : bf_pile_result(PG_GETARG_DATUM(0));
}
