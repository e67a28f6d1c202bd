/*
 * estimates.c
 *		How much a filter is expected to remove, and what its target and source cost.
 *
 * Costs are in the planner's units, and come from the finished plan wherever it has them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "port/pg_bitutils.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "pg/joins/choice/estimates.h"
#include "pg/planner/scan_path.h"

/* Add up a list of BfFilteredNodes. */
BfTargetSize
bf_target_size(List *nodes)
{
	BfTargetSize size = {0};
	ListCell *cell;

	foreach (cell, nodes)
	{
		const BfFilteredNode *filtered = lfirst(cell);

		/* An Append is listed only together with the scans under it, which count its rows. */
		if (filtered->table == NULL)
			continue;
		size.rows += filtered->node->plan->plan_rows;
		size.pages += filtered->table->rel->pages;
		size.cost += bf_total_cost(filtered->node->plan);
	}
	return size;
}

/* The share of rows that meet all the conditions, from the planner's cached selectivities. */
static double
selectivity_of(List *conditions)
{
	double share = 1;
	ListCell *cell;

	foreach (cell, conditions)
		if (lfirst_node(RestrictInfo, cell)->norm_selec > 0)
			share *= lfirst_node(RestrictInfo, cell)->norm_selec;
	return share;
}

/*
 * The rows that a second scan should return.  We take the smaller of two estimates, since
 * either can be too high.  Dividing the planner's row count by the selectivity of the omitted
 * conditions is too high if that count was rounded up to one.  Multiplying the selectivities
 * of the applied conditions is too high for the two bounds of a range, which are not
 * independent.
 */
static double
rows_of_second_scan(const BfPlannedTable *table)
{
	return clamp_row_est(
		Min(table->rel->rows / selectivity_of(bf_second_scan_conditions(table, true)),
			table->rel->tuples * selectivity_of(bf_second_scan_conditions(table, false))));
}

static Cost
cost_of_keys(const BfCandidate *candidate)
{
	const BfSource *source = candidate->source;
	QualCost cost = {0};

	if (bf_key_set(&source->columns) != source->key_set)
		cost_qual_eval(&cost, candidate->join->expressions[BF_OTHER_SIDE(candidate->side)], NULL);
	return cost.per_tuple;
}

/* The size of a candidate's source, or of its second scan. */
BfSourceSize
bf_source_size(const BfCandidate *candidate)
{
	const Plan *input = candidate->source->input->plan;
	const RelOptInfo *rel;

	if (candidate->second_scan == NULL)
		return (BfSourceSize){
			input->plan_rows, bf_total_cost(input), input->plan_rows * cost_of_keys(candidate),
			input->plan_rows * (cpu_tuple_cost + seq_page_cost * input->plan_width / BLCKSZ)};
	rel = candidate->second_scan->table->rel;
	return (BfSourceSize){rows_of_second_scan(candidate->second_scan->table),
						  seq_page_cost * rel->pages + cpu_tuple_cost * rel->tuples};
}

typedef struct PageCount
{
	const BfStatement *statement;
	double pages;
} PageCount;

/*
 * Add a scan's pages to the count.  An index scan may read only part of its table, so count no
 * more pages than the scan's cost would pay for.
 */
static bool
count_pages(const BfNode *node, void *context)
{
	PageCount *count = context;
	const BfPlannedTable *table =
		bf_is_sequential_scan(node->plan) || bf_is_index_scan(node->plan) ?
			bf_table_of(count->statement, node) :
			NULL;

	if (table != NULL)
		count->pages +=
			Min(table->rel->pages, bf_total_cost(node->plan) / Max(seq_page_cost, 1e-10));
	return false;
}

/* About how many pages it takes to read a candidate's source. */
double
bf_source_pages(const BfStatement *statement, const BfCandidate *candidate)
{
	PageCount count = {statement};

	if (candidate->second_scan != NULL)
		return candidate->second_scan->table->rel->pages;
	bf_any_node(candidate->source->input, count_pages, &count);
	return count.pages;
}

/* The number of distinct values in a column, from its statistics or the planner's default. */
static double
distinct_values(const BfPlannedTable *table, AttrNumber column)
{
	HeapTuple statistics = SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(table->relid),
										   Int16GetDatum(column), BoolGetDatum(false));
	double count = DEFAULT_NUM_DISTINCT;

	if (HeapTupleIsValid(statistics))
	{
		count = ((Form_pg_statistic) GETSTRUCT(statistics))->stadistinct;
		ReleaseSysCache(statistics);
	}

	/* A negative number is a share of the rows. */
	return Max(1, count < 0 ? -count * table->rel->tuples : count);
}

/*
 * The number of distinct values of the filter's first key in the target.  Only the largest
 * partition's statistics are read, and its count is scaled up to all the rows, as if no two
 * partitions had a value in common.  That can be too high, which errs towards a filter.
 */
static double
keys_in_target(const BfCandidate *candidate)
{
	int key = pg_rightmost_one_pos32((uint32) candidate->key_set);
	const BfFilteredNode *largest = NULL;
	double tuples = 0;
	ListCell *cell;

	foreach (cell, candidate->target->nodes)
	{
		const BfFilteredNode *scan = lfirst(cell);

		if (scan->table == NULL)
			continue;
		tuples += Max(0, scan->table->rel->tuples);
		if (largest == NULL || scan->table->rel->tuples > largest->table->rel->tuples)
			largest = scan;
	}
	Assert(largest != NULL);
	return distinct_values(largest->table, largest->table_columns.column[key].position) *
		   Max(1, tuples / Max(1, largest->table->rel->tuples));
}

/*
 * The share of the target's rows that should pass the filter: the source's rows, divided by
 * the number of possible keys.  That number is the row count of the table that the source's
 * keys come from, or the target's number of distinct keys if that is greater.  The share is
 * lower if conditions or other filters remove rows from the source's table.
 */
double
bf_share_passing(const BfStatement *statement, const BfCandidate *candidate)
{
	const BfJoin *join = candidate->join;
	double rows = bf_source_size(candidate).rows;
	double all_keys = keys_in_target(candidate);
	double share = 1;
	double branch_rows = 0;
	ListCell *cell;

	if (candidate->second_scan != NULL)
		return rows / Max(all_keys, candidate->second_scan->table->rel->tuples);

	foreach (cell, bf_find_source_tables(statement, join, BF_OTHER_SIDE(candidate->side)))
	{
		const BfSourceTable *found = lfirst(cell);
		double tuples = found->table->rel->tuples;
		double left = 1 - found->scan->share_removed;

		if (found->has_every_key)
			share = Min(share, left * Min(rows, found->table->rel->rows) / Max(all_keys, tuples));
		else
			branch_rows += tuples;
	}
	return Min(share, rows / Max(all_keys, branch_rows));
}

/*
 * Will the join have read all of its source before it first runs the target?  A hash join
 * fetches a row from its outer side before it builds, if that looks cheaper.
 */
bool
bf_is_ready_at_start(const BfCandidate *candidate)
{
	const BfJoin *join = candidate->join;
	const Plan *plan = &join->plan->plan;

	if (candidate->second_scan != NULL || !candidate->source->is_blocked)
		return false;
	if (!IsA(plan, HashJoin))
		return candidate->side == BF_INNER;
	return candidate->side == BF_OUTER &&
		   (plan->parallel_aware || !bf_drops_unmatched(join, BF_INNER) ||
			outerPlan(plan)->startup_cost >= innerPlan(plan)->total_cost);
}
