/*
 * tables.c
 *		What the planner knows of a table, and the finished plan no longer shows.
 *
 * That is row-level security, security barriers, and the conditions that an index
 * has made needless.  Each table is examined while it is planned, and is matched to
 * the plan's range table afterwards.  One that was not examined is never touched.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "pg/joins/tables.h"
#include "pg/planner/barrier.h"
#include "pg/planner/safety.h"
#include "pg/scan/page.h"

/*
 * Record what the planner knows of a table.  Call this while planning, since
 * finishing the plan renumbers the range table that the estimates depend on.
 */
BfPlannedTable *
bf_examine_table(PlannerInfo *root, RelOptInfo *rel)
{
	BfPlannedTable *table = palloc0(sizeof(BfPlannedTable));
	const AppendRelInfo *link = IS_OTHER_REL(rel) ? root->append_rel_array[rel->relid] : NULL;

	table->root = root;
	table->rel = rel;
	table->relid = table->named_relid = planner_rt_fetch(rel->relid, root)->relid;
	for (; link != NULL && OidIsValid(link->parent_reloid);
		 link = root->append_rel_array[link->parent_relid])
		table->named_relid = link->parent_reloid;
	table->in_flattened_barrier = bf_may_be_in_flattened_barrier(root, rel);
	table->hides_rows = bf_has_hidden_rows(root, rel);

	table->can_be_source = bf_find_early_conditions(root, rel, &table->early_conditions);
	table->early_rows = list_length(table->early_conditions) == list_length(rel->baserestrictinfo) ?
							rel->rows :
							rel->tuples * clauselist_selectivity(root, table->early_conditions, 0,
																 JOIN_INNER, NULL);
	return table;
}

/*
 * A table's index in the planner's final range table, or 0.  That table has a
 * shallow copy of its entry, so we recognize it by the address of its "eref".
 * Tables that were planned together are adjacent, so the search starts after the
 * last one found.
 */
static int
final_index(const BfPlannedTable *table, int last)
{
	const List *final = table->root->glob->finalrtable;
	const Alias *names = table->root->simple_rte_array[table->rel->relid]->eref;

	for (int i = 0; i < list_length(final); i++)
	{
		int index = 1 + (last + i) % list_length(final);

		if (rt_fetch(index, final)->eref == names)
			return index;
	}
	return 0;
}

/*
 * The examined tables by their index in the plan's range table, with NULL for any
 * other.  Another extension may have planned the statement several times, or handed
 * us a copy of the plan.
 */
BfPlannedTable **
bf_match_tables(List *examined, const PlannedStmt *plan)
{
	BfPlannedTable **tables =
		palloc0(((size_t) list_length(plan->rtable) + 1) * sizeof(BfPlannedTable *));
	const PlannerGlobal *chosen = NULL;
	int index = 0;
	ListCell *cell;

	for (int i = list_length(examined) - 1; i >= 0 && chosen == NULL; i--)
		if (equal(((BfPlannedTable *) list_nth(examined, i))->root->glob->finalrtable,
				  plan->rtable))
			chosen = ((BfPlannedTable *) list_nth(examined, i))->root->glob;
	foreach (cell, examined)
		if (((BfPlannedTable *) lfirst(cell))->root->glob == chosen &&
			(index = final_index(lfirst(cell), index)) > 0)
			tables[index] = lfirst(cell);
	return tables;
}

/* Is the table inside a security-barrier view?  Ask only once planning is over. */
bool
bf_is_behind_barrier(const BfPlannedTable *table)
{
	return table->in_flattened_barrier || bf_is_in_barrier_subquery(table->root);
}

/* Why a table may be neither filtered nor scanned for a filter, or NULL if it may. */
const char *
bf_table_obstacle(const BfPlannedTable *table)
{
	if (table == NULL)
		return "another extension has planned the query";
	if (bf_is_behind_barrier(table))
		return "the table is inside a security-barrier view";
	if (!bf_is_heap(table->relid))
		return "the table is not stored as a heap";
	return NULL;
}

/* The number of distinct values in a column, from its statistics or the planner's default. */
double
bf_distinct_values(const BfPlannedTable *table, AttrNumber column)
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
