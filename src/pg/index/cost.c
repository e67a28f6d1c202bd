/*
 * cost.c
 *		Estimate the cost of a scan of an index.
 *
 * The server takes the rows that an index returns to be scattered, a page or so each.
 * Ours come as whole pages.  So we report as many rows as make it expect the right
 * number of pages, and charge for rechecking the rest of those pages' rows ourselves.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include <math.h>

#include "access/genam.h"
#include "catalog/pg_statistic.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/spccache.h"
#include "utils/syscache.h"

#include "pg/index/columns.h"
#include "pg/index/method.h"

/*
 * With no statistics to say that a key is common, we take it to be rare.  Being wrong costs
 * little more than a sequential scan, and being right saves nearly all of it.
 */
#define HOPED_SHARE 0.02

/* The share of a filter's bits that are set */
#define BITS_SET 0.42

/*
 * A stand-in for the index's own rate.  It is good enough for counting keys, and reading the
 * real one would take as long as a look-up.
 */
static const BfIndexRate any_rate = {12, 0.5F};

typedef struct Estimate
{
	PlannerInfo *root;
	IndexOptInfo *index;
	BfIndexColumns *columns; /* NULL for a hypothetical index */
	double fpp;
	double rows_per_range;

	double share;	/* of the table that is read */
	double lookups; /* keys that are looked up in each group */
} Estimate;

/*
 * Return whether the planner has statistics for an index column.  *order is set to the
 * square of the column's correlation: 1 if its values are in ascending or descending order
 * in the table, and 0 if they are in random order or it is not known.
 */
static bool
read_statistics(const Estimate *estimate, int column, double *order)
{
	const IndexOptInfo *index = estimate->index;
	AttrNumber number = (AttrNumber) index->indexkeys[column];
	HeapTuple statistics = SearchSysCache3(
		STATRELATTINH,
		ObjectIdGetDatum(number > 0 ? planner_rt_fetch(index->rel->relid, estimate->root)->relid :
									  index->indexoid),
		Int16GetDatum(number > 0 ? number : column + 1), BoolGetDatum(false));
	AttStatsSlot slot;

	*order = 0;
	if (!HeapTupleIsValid(statistics))
		return false;
	if (get_attstatsslot(&slot, statistics, STATISTIC_KIND_CORRELATION, InvalidOid,
						 ATTSTATSSLOT_NUMBERS))
	{
		*order = slot.numbers[0] * slot.numbers[0];
		free_attstatsslot(&slot);
	}
	ReleaseSysCache(statistics);

	/* The planner ignores the statistics of a partial index's expressions. */
	return number > 0 || index->indpred == NIL;
}

/*
 * Get the keys that a condition looks for.  Returns false if they cannot be known while
 * planning, as when the operand is not a constant or the index is hypothetical.
 */
static bool
find_keys(const Estimate *estimate, const OpExpr *clause, int column, BfIndexKeys *keys)
{
	ScanKeyData condition = {.sk_attno = (AttrNumber) (column + 1)};
	Const *operand;
	int strategy;
	Oid type;

	if (estimate->columns == NULL || !IsA(clause, OpExpr))
		return false;
	operand = (Const *) estimate_expression_value(estimate->root, lsecond(clause->args));
	if (!IsA(operand, Const) || operand->constisnull)
		return false;
	get_op_opfamily_properties(clause->opno, estimate->index->opfamily[column], false, &strategy,
							   &type, &condition.sk_subtype);
	condition.sk_strategy = (StrategyNumber) strategy;
	condition.sk_argument = operand->constvalue;
	*keys = bf_condition_keys(estimate->columns, &condition);
	return true;
}

/* Update the estimate's "share" and "lookups" for one index condition. */
static void
add_condition(Estimate *estimate, RestrictInfo *condition, int column)
{
	Expr *clause = condition->clause;
	Selectivity rows = clause_selectivity(estimate->root, (Node *) condition,
										  (int) estimate->index->rel->relid, JOIN_INNER, NULL);
	double order;
	bool is_known = read_statistics(estimate, column, &order);
	double scattered;
	double lookups = 1;
	double fpp = estimate->fpp;
	BfIndexKeys keys;

	if (IsA(clause, NullTest) && ((NullTest *) clause)->nulltesttype == IS_NOT_NULL)
		return;
	if (IsA(clause, ScalarArrayOpExpr))
		lookups =
			bf_estimate_array_length(estimate->root, lsecond(((ScalarArrayOpExpr *) clause)->args));
	else if (find_keys(estimate, (OpExpr *) clause, column, &keys))
	{
		if (keys.overflowed)
			return;
		lookups = keys.any ? (double) keys.count : 1;

		/* A few n-grams can be in a range by chance. */
		if (keys.count > 0 && !keys.any)
			fpp = Max(fpp, pow(BITS_SET, bf_index_key_hashes(keys.keys[0]) * (double) keys.count));
	}

	/* For patterns, arrays and documents, an estimate of 1% or less may be only a default. */
	if (estimate->columns != NULL && estimate->columns->column[column].kind != &bf_scalar_kind)
	{
		is_known &= rows > 0.01;
		order = 0;
	}

	/* A partial index has only some of the rows. */
	rows *= estimate->index->tuples / Max(1, estimate->index->rel->tuples);
	scattered = 1 - pow(1 - Min(rows, 1), estimate->rows_per_range);
	if (!is_known)
		scattered = Min(scattered, HOPED_SHARE);

	/* Even if the rows are in order, each key reads at least one whole range. */
	rows += lookups * estimate->rows_per_range / Max(1, estimate->index->rel->tuples);
	estimate->share *=
		Min(1, order * Min(rows, scattered) + (1 - order) * scattered + lookups * fpp);
	estimate->lookups += lookups;
}

/*
 * Estimate the cost and selectivity of an index path (amcostestimate).  The selectivity is
 * chosen to give the right number of table pages, not of matching rows; see the top of this
 * file.
 */
void
bf_index_estimate_cost(PlannerInfo *root, IndexPath *path, double loops, Cost *startup_cost,
					   Cost *total_cost, Selectivity *selectivity, double *correlation,
					   double *index_pages)
{
	IndexOptInfo *index = path->indexinfo;
	double table_pages = Max(1, index->rel->pages);
	double table_rows = Max(1, index->rel->tuples);

	/* Ranges widen along the table, and this is about where they have their mean width. */
	BfGroupShape shape = bf_group_shape(index->rel->pages / 2, 0, any_rate);
	double groups = log2(1 + Min(table_pages, BF_GRID_LANES)) +
					table_pages / (BF_GRID_LANES * shape.range_pages);
	Estimate estimate = {
		root, index, .rows_per_range = table_rows / table_pages * shape.range_pages, .share = 1};
	List *conditions = get_quals_from_indexclauses(path->indexclauses);
	QualCost recheck;
	double page_cost;
	double pages;
	ListCell *clause_cell;
	ListCell *cell;

	if (!index->hypothetical)
	{
		Relation relation = index_open(index->indexoid, NoLock);

		estimate.columns = bf_index_columns(relation, any_rate);
		estimate.fpp = bf_index_fpp(relation);
		index_close(relation, NoLock);
	}
	foreach (clause_cell, path->indexclauses)
		foreach (cell, lfirst_node(IndexClause, clause_cell)->indexquals)
			add_condition(&estimate, lfirst(cell), lfirst_node(IndexClause, clause_cell)->indexcol);

	*index_pages = 1 + groups * estimate.lookups;
	get_tablespace_page_costs(index->reltablespace, &page_cost, NULL);
	cost_qual_eval(&recheck, conditions, root);
	*startup_cost = index_other_operands_eval_cost(root, conditions);
	*total_cost = *startup_cost + *index_pages * 50 * cpu_operator_cost +
				  index_pages_fetched(*index_pages * loops, index->pages, index->pages, root) *
					  page_cost / loops +
				  estimate.share * table_rows * (cpu_tuple_cost + recheck.per_tuple);

	/* The inverse of the server's formula for the pages that some rows lie in */
	pages = estimate.share * table_pages;
	*selectivity = Min(1, 2 * table_pages * pages / (2 * table_pages - pages) / table_rows);
	*correlation = 0;
}
