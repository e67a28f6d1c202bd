/*
 * tables.c
 *		What the planner knows of a table, and the finished plan no longer shows.
 *
 * We need a table's row-level security, security barriers, indexes and size.  Each table is
 * examined while it is planned, and is matched to the plan's range table afterwards.  A table
 * that was not examined is never filtered.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "parser/parsetree.h"

#include "pg/joins/plan/tables.h"
#include "pg/planner/barrier.h"
#include "pg/planner/safety.h"
#include "pg/scan/page.h"

/* Record what the planner knows of a table.  Call this while it is being planned. */
BfPlannedTable *
bf_examine_table(PlannerInfo *root, RelOptInfo *rel)
{
	BfPlannedTable *table = palloc0(sizeof(BfPlannedTable));
	const AppendRelInfo *child = IS_OTHER_REL(rel) ? root->append_rel_array[rel->relid] : NULL;

	table->root = root;
	table->rel = rel;
	table->relid = table->named_relid = planner_rt_fetch(rel->relid, root)->relid;
	for (; child != NULL && OidIsValid(child->parent_reloid);
		 child = root->append_rel_array[child->parent_relid])
	{
		table->named_relid = child->parent_reloid;
		table->parents = lappend_oid(table->parents, child->parent_reloid);
	}
	table->in_flattened_barrier = bf_may_be_in_flattened_barrier(root, rel);
	table->is_heap = bf_is_heap(table->relid);
	table->hides_rows = bf_has_hidden_rows(root, rel);
	return table;
}

/*
 * A table's index in the planner's final range table, or 0.  The entries there are shallow
 * copies, so we recognize the table's by the address of its "eref".  Tables that were planned
 * together are adjacent, so the search starts after the last one found.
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
 * Return the examined tables by their index in the plan's range table, with NULL for any other
 * entry.  Another extension may have planned the statement several times, or handed us a copy
 * of the plan, so we use the last planning whose range table equals the plan's.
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
	if (!table->is_heap)
		return "the table is not stored as a heap";
	return NULL;
}
