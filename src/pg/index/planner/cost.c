/*
 * cost.c
 *		Estimate the cost of a scan of an index.
 *
 * The cost is mostly that of reading the ranges that match.  For a constant, we ask the index
 * how many do (sample.c).  A key that is not known until the query runs is taken to be the
 * column's commonest, since a mistake the other way can read the whole table many times over.
 *
 * The planner assumes that the rows an index returns are scattered, about one to a page, but we
 * return whole pages.  So we report the row count that makes it expect the right number of
 * pages, and add the cost of rechecking the other rows on those pages ourselves.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include <math.h>

#include "catalog/pg_statistic.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"
#include "utils/spccache.h"

#include "core/index/sizing.h"
#include "pg/index/classes/class.h"
#include "pg/index/planner/cost.h"
#include "pg/index/planner/rivals.h"
#include "pg/index/planner/sample.h"

/*
 * The share of the table that we expect to read when nothing is known of a key, and the only
 * other plan is a sequential scan.  Being wrong then costs little, and being right saves much.
 */
#define HOPED_SHARE 0.02

/*
 * For a pattern, array or jsonb condition, a selectivity up to this may be just the server's
 * default, and so tells us nothing about the key.
 */
#define LARGEST_DEFAULT 0.01

/*
 * We never lower a table's row estimate below this.  A key that is absent now may have been
 * inserted by the time that a cached plan runs.
 */
#define FEWEST_ROWS 100

typedef struct Estimate
{
	PlannerInfo *root;
	IndexOptInfo *index;
	double table_rows;
	double rows_per_range;
	double ngroups;
	double rows_wanted; /* from bf_rows_wanted_in_order() */

	double share;		/* of the table's pages that the scan reads */
	double index_pages; /* index pages that the scan reads */
	double likely_rows; /* rows expected to meet the conditions */
} Estimate;

/* What statistics say of an index column */
typedef struct ColumnStatistics
{
	bool exist;
	double commonest; /* the share of rows that have its commonest key, or 0 if none is common */
	double order;	  /* correlation to the 16th power: near 0 unless almost sorted */
} ColumnStatistics;

/* Return the largest of the numbers in one slot of a column's statistics, ignoring signs. */
static double
largest_number(HeapTuple statistics, int slot_kind)
{
	AttStatsSlot slot;
	double largest = 0;

	if (!get_attstatsslot(&slot, statistics, slot_kind, InvalidOid, ATTSTATSSLOT_NUMBERS))
		return 0;
	for (int i = 0; i < slot.nnumbers; i++)
		largest = Max(largest, fabsf(slot.numbers[i]));
	free_attstatsslot(&slot);
	return largest;
}

/*
 * Read an index column's statistics: those of its whole values if "is_equality" is set, and
 * otherwise those of their elements.
 */
static ColumnStatistics
read_statistics(const Estimate *estimate, int column, bool is_equality)
{
	ColumnStatistics result = {0};
	VariableStatData data;

	examine_variable(estimate->root,
					 (Node *) list_nth_node(TargetEntry, estimate->index->indextlist, column)->expr,
					 (int) estimate->index->rel->relid, &data);
	if (HeapTupleIsValid(data.statsTuple))
	{
		result.commonest = largest_number(data.statsTuple,
										  is_equality ? STATISTIC_KIND_MCV : STATISTIC_KIND_MCELEM);
		result.exist = is_equality || result.commonest > 0;
		if (is_equality)
			result.order = pow(largest_number(data.statsTuple, STATISTIC_KIND_CORRELATION), 16);
	}
	ReleaseVariableStats(data);
	return result;
}

/* Test whether a condition is a join's, and one that a hash join or merge join could do. */
static bool
is_equijoin(const RestrictInfo *condition)
{
	return condition->can_join &&
		   (OidIsValid(condition->hashjoinoperator) || condition->mergeopfamilies != NIL);
}

/* Add one condition's effect to the estimate, using the table's statistics and not the index. */
static void
add_from_statistics(Estimate *estimate, const IndexClause *condition, bool is_constant)
{
	Expr *clause = linitial_node(RestrictInfo, condition->indexquals)->clause;
	bool is_equality =
		IsA(clause, NullTest) ||
		get_op_opfamily_strategy(bf_operator_of(clause),
								 estimate->index->opfamily[condition->indexcol]) == BF_EQUAL;
	bool is_join = bms_membership(condition->rinfo->clause_relids) == BMS_MULTIPLE;
	ColumnStatistics statistics = read_statistics(estimate, condition->indexcol, is_equality);
	Selectivity rows = clause_selectivity(estimate->root, (Node *) condition->rinfo,
										  (int) estimate->index->rel->relid, JOIN_INNER, NULL);
	double nkeys = IsA(clause, ScalarArrayOpExpr) ?
					   bf_estimate_array_length(estimate->root, bf_operand_of(clause)) :
					   1;
	double share;

	/*
	 * A join that cannot be hashed or merged would otherwise scan the whole table for each outer
	 * row.  We cannot do much worse than that, so we ignore the statistics.
	 */
	if (is_join && !is_equijoin(condition->rinfo))
		statistics.exist = false;
	else if (is_constant && !is_equality)
		statistics.exist = rows > LARGEST_DEFAULT;
	else if (!is_constant)
		rows = Max(rows, Min(1, nkeys * statistics.commonest));

	if (statistics.exist)
	{
		/* A partial index has only some of the rows. */
		double indexed = rows * Min(1, estimate->index->tuples / estimate->table_rows);
		double scattered = 1 - pow(1 - indexed, estimate->rows_per_range);
		double in_order = indexed + nkeys * estimate->rows_per_range / estimate->table_rows;

		share = statistics.order * Min(in_order, scattered) + (1 - statistics.order) * scattered;
	}
	else if (is_equijoin(condition->rinfo) || estimate->rows_wanted > 0 ||
			 bf_other_index_may_serve(estimate->index))
		share = 1;
	else
		share = HOPED_SHARE;

	estimate->share *= share;
	estimate->likely_rows *= rows;
	estimate->index_pages += nkeys * estimate->ngroups;
}

static void
scale_paths(List *paths, double factor, double most_rows)
{
	ListCell *cell;

	foreach (cell, paths)
	{
		Path *path = lfirst(cell);

		path->rows = clamp_row_est(path->param_info == NULL ? path->rows * factor :
															  Min(path->rows, most_rows));
	}
}

/*
 * Lower the table's row estimate to what the sample of the index shows.  The paths made so far
 * are corrected too, since the server has no hook between estimating rows and making paths.
 *
 * For a rare array element, say, the server may expect thousands of rows.  It would then answer
 * ORDER BY with LIMIT by reading another index in order, expecting to stop soon, and read all
 * of it.  In such a query we use twice our guess at the matching rows.  Elsewhere we count
 * every row of the ranges that are expected to match, since too low an estimate leads to bad
 * join plans.
 */
static void
limit_rows(const Estimate *estimate, const BfIndexSample *sample)
{
	RelOptInfo *rel = estimate->index->rel;
	double rows = sample->share * estimate->table_rows;
	ListCell *cell;

	if (estimate->rows_wanted > 0)
		rows = Min(rows, 2 * sample->likely_rows);
	rows = clamp_row_est(Max(rows, FEWEST_ROWS));
	if (rows >= rel->rows)
		return;

	scale_paths(rel->pathlist, rows / rel->rows, rows);
	scale_paths(rel->partial_pathlist, rows / rel->rows, rows);
	foreach (cell, rel->ppilist)
		lfirst_node(ParamPathInfo, cell)->ppi_rows =
			Min(lfirst_node(ParamPathInfo, cell)->ppi_rows, rows);
	rel->rows = rows;
}

/*
 * Add to the estimate the effect of conditions whose operands are known, by sampling the index
 * if possible.  "clauses" has their IndexClauses, and "known" their BfKnownConditions.
 */
static void
add_constants(Estimate *estimate, List *clauses, List *known)
{
	RelOptInfo *rel = estimate->index->rel;
	bool limits_rows = bf_index_is_usable(estimate->index);
	List *restrictions = NIL;
	BfIndexSample sample;
	ListCell *cell;

	if (!bf_sample_index(estimate->root, estimate->index, known, &sample))
	{
		foreach (cell, clauses)
			add_from_statistics(estimate, lfirst(cell), true);
		return;
	}

	/* An arm of an OR does not limit the table's rows. */
	foreach (cell, clauses)
	{
		restrictions = lappend(restrictions, lfirst_node(IndexClause, cell)->rinfo);
		limits_rows &= list_member_ptr(rel->baserestrictinfo, llast(restrictions));
	}

	/*
	 * The matching rows may all be in groups that the sample skipped.  If they are many, the
	 * table's statistics will show it, so use those when they give a larger share.
	 */
	if (!sample.is_complete)
	{
		Selectivity rows = clauselist_selectivity(estimate->root, restrictions, (int) rel->relid,
												  JOIN_INNER, NULL);

		if (rows > Max(LARGEST_DEFAULT, sample.share) && estimate->index->indpred == NIL)
		{
			sample.share = rows;
			sample.likely_rows = rows * estimate->table_rows;
		}
	}

	estimate->share *= sample.share;
	estimate->likely_rows *= Min(1, sample.likely_rows / estimate->table_rows);
	estimate->index_pages += sample.index_pages;
	if (limits_rows)
		limit_rows(estimate, &sample);
}

static void
add_conditions(Estimate *estimate, List *conditions)
{
	List *constant_clauses = NIL;
	List *known = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		IndexClause *condition = lfirst(cell);
		Expr *clause = linitial_node(RestrictInfo, condition->indexquals)->clause;
		Node *operand = bf_operand_of(clause);
		BfKnownCondition *constant;

		if (operand == NULL && ((NullTest *) clause)->nulltesttype == IS_NOT_NULL)
			continue;
		if (bf_exact_index_serves(estimate->index->rel, condition->rinfo->clause))
			continue;
		if (operand != NULL &&
			!IsA(operand = estimate_expression_value(estimate->root, operand), Const))
		{
			add_from_statistics(estimate, condition, false);
			continue;
		}
		constant = palloc(sizeof(BfKnownCondition));
		*constant = (BfKnownCondition){condition->indexcol, clause, (Const *) operand};
		known = lappend(known, constant);
		constant_clauses = lappend(constant_clauses, condition);
	}
	if (known != NIL)
		add_constants(estimate, constant_clauses, known);
}

/*
 * Return a factor of at least 1 by which to raise a path's cost.  It is above 1 where a row
 * estimate that is too low would make this path look better than a hash join or an ordered scan.
 */
static double
handicap(const Estimate *estimate, const IndexPath *path)
{
	double wanted = estimate->rows_wanted;
	ListCell *cell;

	/*
	 * A hash join's cost hardly depends on the number of outer rows, and ours grows with it.  So
	 * we cost this path for the most outer rows that are plausible, rather than the estimate.
	 */
	foreach (cell, path->indexclauses)
		if (path->path.param_info != NULL && is_equijoin(lfirst_node(IndexClause, cell)->rinfo))
			return bf_outer_rows_margin(estimate->root, path->path.param_info->ppi_req_outer);

	/* If more rows match than the planner expects, a scan in order stops that much sooner. */
	if (wanted > 0)
		return Max(1, Max(wanted, estimate->likely_rows) / Max(wanted, estimate->index->rel->rows));
	return 1;
}

/*
 * Estimate the cost and selectivity of an index path (amcostestimate).  The selectivity is
 * chosen to give the right number of table pages, not of matching rows.  This may also lower
 * the table's estimated rows.
 */
void
bf_index_estimate_cost(PlannerInfo *root, IndexPath *path, double loops, Cost *startup_cost,
					   Cost *total_cost, Selectivity *selectivity, double *correlation,
					   double *index_pages)
{
	IndexOptInfo *index = path->indexinfo;
	double table_pages = Max(1, index->rel->pages);
	double table_rows = Max(1, index->rel->tuples);

	/* Ranges get wider towards the end of the table.  Take the width at its middle as the mean. */
	double range_pages = bf_range_width(index->rel->pages / 2);
	Estimate estimate = {root,
						 index,
						 table_rows,
						 .rows_per_range = table_rows / table_pages * range_pages,
						 .ngroups = log2(1 + Min(table_pages, BF_GRID_LANES)) +
									table_pages / (BF_GRID_LANES * range_pages),
						 .rows_wanted = bf_rows_wanted_in_order(root, index->rel),
						 .share = 1,
						 .index_pages = 1,
						 .likely_rows = table_rows};
	QualCost recheck = {0};
	double page_cost;
	double pages;
	ListCell *cell;

	add_conditions(&estimate, path->indexclauses);
	foreach (cell, path->indexclauses)
	{
		QualCost cost;

		cost_qual_eval_node(&cost, (Node *) lfirst_node(IndexClause, cell)->rinfo, root);
		recheck.per_tuple += cost.per_tuple;
	}

	pages = estimate.share * table_pages;
	*index_pages = estimate.index_pages;
	get_tablespace_page_costs(index->reltablespace, &page_cost, NULL);
	*startup_cost =
		index_other_operands_eval_cost(root, get_quals_from_indexclauses(path->indexclauses));
	*total_cost = *startup_cost + *index_pages * 50 * cpu_operator_cost +
				  index_pages_fetched(*index_pages * loops, index->pages, index->pages, root) *
					  page_cost / loops +
				  estimate.share * table_rows * (cpu_tuple_cost + recheck.per_tuple);

	/*
	 * Apply the handicap to our own cost and to that of the table's pages.  The server adds the
	 * plain cost of those pages later, so only the excess is added here.
	 */
	*total_cost += (handicap(&estimate, path) - 1) * (*total_cost + pages * page_cost);

	/* Invert the server's rows-to-pages formula, so that the server will arrive at "pages". */
	*selectivity = Min(1, 2 * table_pages * pages / (2 * table_pages - pages) / table_rows);
	*correlation = 0;
}
