/*
 * constants.c
 *		Estimate a constant filter once for a query.
 *
 * The planner repeats a table's conditions for each of its partitions.  The
 * copies of a constant all point to the same bytes, which stay in place while
 * the query is planned, so the address tells which filter has been met before.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/float.h"

#include "core/filter/summary.h"
#include "pg/filter/value.h"
#include "pg/planner/constants.h"

/* Reading all of a larger filter could take longer than the query. */
#define MAX_COUNTED_SIZE ((size_t) 32 * 1024 * 1024)

/* What is known of one filter at one level of a query.  It is freed with the planner's memory. */
typedef struct Constant
{
	dlist_node node;
	MemoryContextCallback on_free;
	const PlannerInfo *root;
	Datum value;
	BfEstimate estimate;
} Constant;

/* The Constants are kept in a list, since the planner has no place for an extension's own data. */
static dlist_head constants = DLIST_STATIC_INIT(constants);

static void
forget_constant(void *constant)
{
	dlist_delete(&((Constant *) constant)->node);
}

/*
 * Estimate a filter's count of keys and its false-positive rate.  One that is too large to read
 * is given an infinite count, and the rate that it was created for.
 */
static BfEstimate
estimate_filter(Datum value)
{
	BfFilter filter;
	BfEstimate estimate;

	bf_value_read_metadata(&filter, value);
	if (filter.size > MAX_COUNTED_SIZE)
		return (BfEstimate){.count = get_float8_infinity(), .fpp = filter.header.fpp};

	bf_value_read(&filter, value);
	estimate = bf_filter_summarize(&filter).estimate;
	if (filter.data - VARHDRSZ != (uint8_t *) DatumGetPointer(value))
		pfree(filter.data - VARHDRSZ);
	return estimate;
}

/* The estimated count and rate of a constant filter, which must not be NULL. */
BfEstimate
bf_constant_estimate(PlannerInfo *root, Const *filter)
{
	Datum value = filter->constvalue;
	Constant *constant;
	dlist_iter iterator;

	dlist_foreach (iterator, &constants)
	{
		constant = dlist_container(Constant, node, iterator.cur);
		if (constant->root == root && constant->value == value)
			return constant->estimate;
	}

	constant = palloc(sizeof(Constant));
	*constant = (Constant){.on_free = {forget_constant, constant},
						   .root = root,
						   .value = value,
						   .estimate = estimate_filter(value)};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &constant->on_free);
	dlist_push_head(&constants, &constant->node);
	return constant->estimate;
}
