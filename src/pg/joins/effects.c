/*
 * effects.c
 *		Find the parts of a plan that have side effects.
 *
 * A part has effects if it calls a volatile function, locks rows or writes them,
 * whether itself or through a subquery or CTE.  A filter must not change how many
 * rows reach such a part.
 *
 * Few statements have any effects, so the whole is checked once, and these
 * functions answer at once if it has none.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "pg/joins/effects.h"

static bool
subplan_has_effects(const BfStatement *statement, int plan_id)
{
	return bf_plan_has_effects(statement, list_nth(statement->plan->subplans, plan_id - 1));
}

/* An uncorrelated subquery is run when its result is first needed, which might be never. */
static bool
runs_subplan_with_effects(Node *node, void *context)
{
	const BfStatement *statement = context;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) && subplan_has_effects(statement, ((SubPlan *) node)->plan_id))
		return true;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		foreach (cell, statement->initplans)
			if (list_member_int(lfirst_node(SubPlan, cell)->setParam, ((Param *) node)->paramid))
				return subplan_has_effects(statement, lfirst_node(SubPlan, cell)->plan_id);
	return expression_tree_walker(node, runs_subplan_with_effects, context);
}

/*
 * Does an expression, or a list of them, call a volatile function or run a
 * subquery with effects?
 */
bool
bf_expression_has_effects(const BfStatement *statement, void *expression)
{
	return statement->has_effects &&
		   (contain_volatile_functions(expression) ||
			runs_subplan_with_effects(expression, unconstify(BfStatement *, statement)));
}

/* The expressions that a node has besides its output and its filter. */
static void *
further_expressions(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_NestLoop:
			return ((Join *) plan)->joinqual;
		case T_HashJoin:
			return list_make2(((Join *) plan)->joinqual, ((HashJoin *) plan)->hashclauses);
		case T_MergeJoin:
			return list_make2(((Join *) plan)->joinqual, ((MergeJoin *) plan)->mergeclauses);
		case T_Result:
			return ((Result *) plan)->resconstantqual;
		case T_Limit:
			return list_make2(((Limit *) plan)->limitOffset, ((Limit *) plan)->limitCount);
		case T_WindowAgg:
			return list_make2(((WindowAgg *) plan)->startOffset, ((WindowAgg *) plan)->endOffset);
		case T_IndexScan:
			return list_make2(((IndexScan *) plan)->indexqual, ((IndexScan *) plan)->indexorderby);
		case T_IndexOnlyScan:
			return list_make2(((IndexOnlyScan *) plan)->indexqual,
							  ((IndexOnlyScan *) plan)->indexorderby);
		case T_BitmapIndexScan:
			return ((BitmapIndexScan *) plan)->indexqual;
		case T_TidScan:
			return ((TidScan *) plan)->tidquals;
		case T_TidRangeScan:
			return ((TidRangeScan *) plan)->tidrangequals;
		case T_SampleScan:
			return ((SampleScan *) plan)->tablesample;
		case T_FunctionScan:
			return ((FunctionScan *) plan)->functions;
		case T_TableFuncScan:
			return ((TableFuncScan *) plan)->tablefunc;
		case T_ValuesScan:
			return ((ValuesScan *) plan)->values_lists;
		case T_ForeignScan:
			return ((ForeignScan *) plan)->fdw_exprs;
		case T_CustomScan:
			return list_make2(((CustomScan *) plan)->custom_exprs,
							  ((CustomScan *) plan)->custom_scan_tlist);
		default:
			return NULL;
	}
}

/* A foreign table's rows are locked as they are fetched, if they are to be locked or written. */
static bool
locks_remote_rows(const PlannedStmt *statement, const ForeignScan *scan)
{
	ListCell *cell;

	foreach (cell, statement->rowMarks)
		if (lfirst_node(PlanRowMark, cell)->strength != LCS_NONE &&
			bms_is_member((int) lfirst_node(PlanRowMark, cell)->rti, scan->fs_relids))
			return true;
	foreach (cell, statement->resultRelations)
		if (bms_is_member(lfirst_int(cell), scan->fs_relids))
			return true;
	return false;
}

/* Does the node itself have effects, not counting its inputs? */
bool
bf_node_has_effects(const BfStatement *statement, Plan *plan)
{
	if (!statement->has_effects)
		return false;
	if (IsA(plan, LockRows) || IsA(plan, ModifyTable))
		return true;
	if (IsA(plan, CteScan) && subplan_has_effects(statement, ((CteScan *) plan)->ctePlanId))
		return true;

	if (IsA(plan, ForeignScan) && locks_remote_rows(statement->plan, (ForeignScan *) plan))
		return true;
	return bf_expression_has_effects(
		statement, list_make3(plan->targetlist, plan->qual, further_expressions(plan)));
}

/* Does the node, or any node below it, have effects? */
bool
bf_plan_has_effects(const BfStatement *statement, Plan *plan)
{
	ListCell *cell;

	if (!statement->has_effects)
		return false;
	check_stack_depth();
	foreach (cell, bf_plan_children(plan))
		if (bf_plan_has_effects(statement, lfirst(cell)))
			return true;
	return bf_node_has_effects(statement, plan);
}

/* Set the statement's has_effects.  Its initplans must have been found. */
void
bf_find_effects(BfStatement *statement)
{
	bool found;
	ListCell *cell;

	statement->has_effects = true;
	found = bf_plan_has_effects(statement, statement->plan->planTree);
	foreach (cell, statement->plan->subplans)
		found = found || (lfirst(cell) != NULL && bf_plan_has_effects(statement, lfirst(cell)));
	statement->has_effects = found;
}
