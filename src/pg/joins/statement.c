/*
 * statement.c
 *		A finished plan that is being prefiltered, and the shape of its nodes.
 */
#include "postgres.h"

#include "pg/joins/statement.h"

/* The inputs of an Append or a Merge Append, and otherwise NIL. */
List *
bf_branches_of(Plan *plan)
{
	if (IsA(plan, Append))
		return ((Append *) plan)->appendplans;
	return IsA(plan, MergeAppend) ? ((MergeAppend *) plan)->mergeplans : NIL;
}

/* All the inputs of a node, but not its subplans.  The server has no walker for plans. */
List *
bf_plan_children(Plan *plan)
{
	List *children = NIL;

	if (outerPlan(plan) != NULL)
		children = lappend(children, outerPlan(plan));
	if (innerPlan(plan) != NULL)
		children = lappend(children, innerPlan(plan));
	switch (nodeTag(plan))
	{
		case T_BitmapAnd:
			return ((BitmapAnd *) plan)->bitmapplans;
		case T_BitmapOr:
			return ((BitmapOr *) plan)->bitmapplans;
		case T_SubqueryScan:
			return list_make1(((SubqueryScan *) plan)->subplan);
		case T_CustomScan:
			return list_concat(children, ((CustomScan *) plan)->custom_plans);
		default:
			return list_concat(children, bf_branches_of(plan));
	}
}

/* Is this an index scan, an index-only scan or a bitmap heap scan? */
bool
bf_is_index_scan(const Plan *plan)
{
	return IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan);
}
