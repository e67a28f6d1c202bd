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

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "pg/joins/sound/effects.h"

static bool
subplan_has_effects(const BfStatement *statement, int plan_id)
{
	return bf_tree_has_effects(statement, list_nth(statement->subplans, plan_id - 1));
}

/*
 * Does the expression run a subquery that has effects?  A Param that an InitPlan sets counts,
 * since the InitPlan runs only when its result is first needed.
 */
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

/*
 * Does this foreign scan lock remote rows?  Rows that the statement is to lock or write are
 * locked as soon as they are fetched.
 */
static bool
locks_remote_rows(const PlannedStmt *statement, const ForeignScan *scan)
{
	ListCell *cell;

	foreach (cell, statement->rowMarks)
		if (lfirst_node(PlanRowMark, cell)->strength != LCS_NONE &&
			bms_is_member((int) lfirst_node(PlanRowMark, cell)->rti, scan->fs_relids))
			return true;
	for (int table = -1; (table = bms_next_member(scan->fs_relids, table)) >= 0;)
		if (bf_writes_table(statement, table))
			return true;
	return false;
}

static bool
has_effects(const BfNode *node, void *context)
{
	const BfStatement *statement = context;
	const Plan *plan = node->plan;

	if (IsA(plan, LockRows) || IsA(plan, ModifyTable))
		return true;
	if (IsA(plan, CteScan) && subplan_has_effects(statement, ((const CteScan *) plan)->ctePlanId))
		return true;
	if (IsA(plan, ForeignScan) && locks_remote_rows(statement->plan, (const ForeignScan *) plan))
		return true;
	return bf_expression_has_effects(statement, bf_node_expressions(plan));
}

/* Does the node itself have effects, not counting its inputs? */
bool
bf_node_has_effects(const BfStatement *statement, const BfNode *node)
{
	return statement->has_effects && has_effects(node, unconstify(BfStatement *, statement));
}

/* Does the node, or any node below it, have effects? */
bool
bf_tree_has_effects(const BfStatement *statement, const BfNode *node)
{
	return statement->has_effects &&
		   bf_any_node(node, has_effects, unconstify(BfStatement *, statement));
}

/* Set statement->has_effects.  The statement's nodes must already have been collected. */
void
bf_find_effects(BfStatement *statement)
{
	statement->has_effects = true;
	statement->has_effects = bf_visit_nodes(statement, has_effects, statement);
}
