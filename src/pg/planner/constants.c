/*
 * constants.c
 *		Work on a constant filter that is done once for a query.
 *
 * The planner repeats a table's conditions for each of its partitions.  The
 * copies of a constant all point to the same bytes, which stay in place while
 * the query is planned, so the address tells which filter has been met before.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "nodes/makefuncs.h"
#include "optimizer/subselect.h"
#include "utils/float.h"

#include "core/filter/summary.h"
#include "pg/filter/value.h"
#include "pg/planner/constants.h"

/* Reading all of a larger filter could take longer than the query. */
#define MAX_COUNTED_SIZE ((size_t) 32 * 1024 * 1024)

/* A partition's plan takes about this much memory in any case. */
#define MAX_REPEATED_SIZE ((size_t) 16 * 1024)

/* What is known of one filter at one level of a query.  It is freed with the planner's memory. */
typedef struct Constant
{
	dlist_node link;
	MemoryContextCallback on_free;
	const PlannerInfo *root;
	Datum value;

	bool estimated;
	BfEstimate estimate;
	Expr *parameter;
} Constant;

/* The planner has no place for an extension's own data. */
static dlist_head constants = DLIST_STATIC_INIT(constants);

static void
forget_constant(void *constant)
{
	dlist_delete(&((Constant *) constant)->link);
}

static Constant *
find_constant(PlannerInfo *root, Datum value)
{
	Constant *constant;
	dlist_iter iterator;

	dlist_foreach (iterator, &constants)
	{
		constant = dlist_container(Constant, link, iterator.cur);
		if (constant->root == root && constant->value == value)
			return constant;
	}

	constant = palloc(sizeof(Constant));
	*constant = (Constant){.on_free = {forget_constant, constant}, .root = root, .value = value};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &constant->on_free);
	dlist_push_head(&constants, &constant->link);
	return constant;
}

/* A filter that is too large to count has an infinite count, and the rate that was asked for. */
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

BfEstimate
bf_constant_estimate(PlannerInfo *root, Const *filter)
{
	Constant *constant = find_constant(root, filter->constvalue);

	if (!constant->estimated)
		constant->estimate = estimate_filter(filter->constvalue);
	constant->estimated = true;
	return constant->estimate;
}

/* Plan "(SELECT value)", and return the parameter that will hold its result. */
static Expr *
plan_scalar_subquery(PlannerInfo *root, Const *value)
{
	Query *query = makeNode(Query);
	SubLink *link = makeNode(SubLink);

	query->commandType = CMD_SELECT;
	query->jointree = makeFromExpr(NIL, NULL);
	query->targetList = list_make1(makeTargetEntry((Expr *) value, 1, NULL, false));
	link->subLinkType = EXPR_SUBLINK;
	link->subselect = (Node *) query;
	link->location = -1;
	return (Expr *) SS_process_sublinks(root, (Node *) link, false);
}

/*
 * What to put in a partition's plan in place of a constant filter.  Copying a
 * plan, as the plan cache and parallel queries do, copies a constant once for
 * each place where it stands.  So a large one becomes a scalar subquery that
 * all the partitions share.
 */
Expr *
bf_constant_shared(PlannerInfo *root, Const *filter)
{
	Constant *constant;

	if (filter->constisnull || toast_raw_datum_size(filter->constvalue) <= MAX_REPEATED_SIZE)
		return (Expr *) filter;

	constant = find_constant(root, filter->constvalue);
	if (constant->parameter == NULL)
		constant->parameter = plan_scalar_subquery(root, filter);
	return copyObject(constant->parameter);
}
