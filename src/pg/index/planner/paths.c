/*
 * paths.c
 *		Add paths that use the index for derived conditions.
 *
 * The server has already made the paths for the operators of our classes.  Here we make bitmap
 * paths for conditions that only imply such an operator (derive.c).  Each is a lossy
 * IndexClause, as the server makes for LIKE on a B-tree.  So the query's own condition is the
 * one that is estimated, and the one that rows are tested with.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"

#include "pg/index/planner/cost.h"
#include "pg/index/planner/derive.h"
#include "pg/index/planner/paths.h"
#include "pg/index/planner/rivals.h"
#include "pg/index/planner/sample.h"

static set_rel_pathlist_hook_type next_pathlist_hook = NULL;

static bool
is_ours(const IndexOptInfo *index)
{
	return index->amcostestimate == bf_index_estimate_cost && bf_index_is_usable(index);
}

/* Test whether a clause is "column op operand" with an operator of the column's own class. */
static bool
is_served_directly(PlannerInfo *root, IndexOptInfo *index, int column, Expr *clause)
{
	Node *operand;

	if (!bf_column_serves(index, column, clause, false))
		return false;
	operand = bf_operand_of(clause);
	return !bms_is_member((int) index->rel->relid, pull_varnos(root, operand)) &&
		   !contain_volatile_functions(operand);
}

/*
 * Test whether a condition may be used as an index condition.  It must not be pseudoconstant,
 * and it may be evaluated ahead of a row-level security policy only if it is leakproof.
 */
static bool
may_be_index_condition(RestrictInfo *condition, RelOptInfo *rel)
{
	return !condition->pseudoconstant && restriction_is_securely_promotable(condition, rel);
}

/*
 * Return the IndexClauses for those of the conditions that an index serves, in order of column.
 * Sets *any_derived if one of them is derived.
 */
static List *
match_conditions(PlannerInfo *root, IndexOptInfo *index, List *conditions, bool *any_derived)
{
	List *result = NIL;
	ListCell *cell;

	for (int column = 0; column < index->nkeycolumns; column++)
	{
		foreach (cell, conditions)
		{
			RestrictInfo *condition = lfirst(cell);
			IndexClause *match;
			Expr *derived = NULL;

			if (!IsA(condition, RestrictInfo) || !may_be_index_condition(condition, index->rel) ||
				bf_exact_index_serves(index->rel, condition->clause) ||
				(!is_served_directly(root, index, column, condition->clause) &&
				 (derived = bf_derive_condition(root, index, column, condition->clause)) == NULL))
				continue;
			match = makeNode(IndexClause);
			match->rinfo = condition;
			match->lossy = derived != NULL;
			match->indexquals =
				list_make1(match->lossy ? make_simple_restrictinfo(root, derived) : condition);
			match->indexcol = (AttrNumber) column;
			result = lappend(result, match);
			*any_derived |= match->lossy;
		}
	}
	return result;
}

static Path *
make_index_path(PlannerInfo *root, IndexOptInfo *index, List *clauses, Relids outer, double loops)
{
	return (Path *) create_index_path(root, index, clauses, NIL, NIL, NIL, ForwardScanDirection,
									  false, outer, loops, false);
}

static void
add_heap_path(PlannerInfo *root, RelOptInfo *rel, Path *bitmap, Relids outer, double loops)
{
	add_path(rel, (Path *) create_bitmap_heap_path(root, rel, bitmap, outer, loops, 0));
	if (rel->consider_parallel && bms_is_empty(outer))
		create_partial_bitmap_paths(root, rel, bitmap);
}

/* Add a path for an OR, if one of our indexes serves each arm and some arm is derived. */
static void
add_or_path(PlannerInfo *root, RelOptInfo *rel, List *indexes, const RestrictInfo *condition)
{
	bool any_derived = false;
	List *arm_indexes = NIL;
	List *arm_clauses = NIL;
	List *paths = NIL;
	ListCell *arm;
	ListCell *cell;

	foreach (arm, ((BoolExpr *) condition->orclause)->args)
	{
		List *conditions =
			is_andclause(lfirst(arm)) ? ((BoolExpr *) lfirst(arm))->args : list_make1(lfirst(arm));
		List *clauses = NIL;

		foreach (cell, indexes)
			if ((clauses = match_conditions(root, lfirst(cell), conditions, &any_derived)) != NIL)
				break;
		if (clauses == NIL)
			return;
		arm_indexes = lappend(arm_indexes, lfirst(cell));
		arm_clauses = lappend(arm_clauses, clauses);
	}
	if (!any_derived)
		return;
	for (int i = 0; i < list_length(arm_clauses); i++)
		paths = lappend(paths, make_index_path(root, list_nth(arm_indexes, i),
											   list_nth(arm_clauses, i), rel->lateral_relids, 1));
	add_heap_path(root, rel, (Path *) create_bitmap_or_path(root, rel, paths), rel->lateral_relids,
				  1);
}

/* Add a nested loop's inner path, if an index condition can be derived from a join condition. */
static void
add_join_path(PlannerInfo *root, IndexOptInfo *index, RestrictInfo *condition)
{
	RelOptInfo *rel = index->rel;
	bool any_derived = false;
	Relids outer;
	List *clauses;
	int relid;

	if (!join_clause_is_movable_to(condition, rel) ||
		match_conditions(root, index, list_make1(condition), &any_derived) == NIL || !any_derived)
		return;
	outer = bms_union(bms_difference(condition->clause_relids, rel->relids), rel->lateral_relids);
	if (!bms_get_singleton_member(outer, &relid) || root->simple_rel_array[relid] == NULL)
		return;
	clauses = match_conditions(root, index, lappend(list_copy(index->indrestrictinfo), condition),
							   &any_derived);
	add_heap_path(
		root, rel,
		make_index_path(root, index, clauses, outer, Max(1, root->simple_rel_array[relid]->rows)),
		outer, Max(1, root->simple_rel_array[relid]->rows));
}

static void
add_derived_paths(PlannerInfo *root, RelOptInfo *rel, List *indexes)
{
	ListCell *index_cell;
	ListCell *cell;

	foreach (index_cell, indexes)
	{
		IndexOptInfo *index = lfirst(index_cell);
		bool any_derived = false;
		List *clauses = match_conditions(root, index, index->indrestrictinfo, &any_derived);

		if (any_derived)
			add_heap_path(root, rel, make_index_path(root, index, clauses, rel->lateral_relids, 1),
						  rel->lateral_relids, 1);
		foreach (cell, rel->joininfo)
			add_join_path(root, index, lfirst(cell));
	}
	foreach (cell, rel->baserestrictinfo)
		if (restriction_is_or_clause(lfirst(cell)) && may_be_index_condition(lfirst(cell), rel))
			add_or_path(root, rel, indexes, lfirst(cell));
}

static List *
our_indexes(const RelOptInfo *rel)
{
	List *indexes = NIL;
	ListCell *cell;

	foreach (cell, rel->indexlist)
		if (is_ours(lfirst(cell)))
			indexes = lappend(indexes, lfirst(cell));
	return indexes;
}

/*
 * Test whether the table has a custom scan path.  The extension that added it may keep some rows
 * outside the heap, where a bitmap scan would miss them.
 */
static bool
has_custom_path(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->pathlist)
		if (IsA(lfirst(cell), CustomPath))
			return true;
	return false;
}

/*
 * Correct a parent table's row estimate.  The planner summed its children's estimates before
 * cost.c lowered them.  The Append path was built afterwards, so it has the right sum.
 */
static void
update_parent_rows(RelOptInfo *rel)
{
	const AppendPath *append = linitial(rel->pathlist);
	ListCell *cell;

	if (!IsA(append, AppendPath) || append->path.param_info != NULL ||
		append->path.rows >= rel->rows)
		return;
	foreach (cell, append->subpaths)
	{
		if (our_indexes(((Path *) lfirst(cell))->parent) != NIL)
		{
			rel->rows = append->path.rows;
			return;
		}
	}
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	List *indexes = our_indexes(rel);

	if (rte->inh && rel->pathlist != NIL)
		update_parent_rows(rel);
	else if (indexes != NIL && !rte->inh && rte->tablesample == NULL && !IS_DUMMY_REL(rel) &&
			 !has_custom_path(rel))
		add_derived_paths(root, rel, indexes);

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);
}

/* Install the planner hook.  Call this once, when the library is loaded. */
void
bf_install_index_path_hook(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_paths;
}
