/*
 * node.c
 *		A finished plan, as a tree that can be walked in either direction.
 *
 * The server has no walker for plans, and each type of node keeps its inputs and
 * expressions in fields of its own.  This is the one file that knows which.  The plan
 * is walked once, to make a BfNode for each of its nodes, and the later steps use those.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "nodes/extensible.h"

#include "pg/joins/plan/node.h"

/* Is this an index scan, an index-only scan or a bitmap heap scan? */
bool
bf_is_index_scan(const Plan *plan)
{
	return IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan) || IsA(plan, BitmapHeapScan);
}

/* Is this TimescaleDB's Append for the chunks of a hypertable? */
bool
bf_is_chunk_append(const Plan *plan)
{
	return IsA(plan, CustomScan) &&
		   strcmp(((const CustomScan *) plan)->methods->CustomName, "ChunkAppend") == 0;
}

/* Does this node return the rows of each of its inputs, with the same columns? */
bool
bf_is_append(const Plan *plan)
{
	return IsA(plan, Append) || IsA(plan, MergeAppend) || bf_is_chunk_append(plan);
}

/* Does this node read all of its input before it returns a row? */
bool
bf_reads_all_input_first(const Plan *plan)
{
	return IsA(plan, Sort) || IsA(plan, Hash) ||
		   (IsA(plan, Agg) && (((const Agg *) plan)->aggstrategy == AGG_HASHED ||
							   ((const Agg *) plan)->aggstrategy == AGG_PLAIN));
}

/* The inputs that a node has besides its outer and inner ones. */
static List *
listed_inputs(Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((MergeAppend *) plan)->mergeplans;
		case T_BitmapAnd:
			return ((BitmapAnd *) plan)->bitmapplans;
		case T_BitmapOr:
			return ((BitmapOr *) plan)->bitmapplans;
		case T_CustomScan:
			return ((CustomScan *) plan)->custom_plans;
		default:
			return NIL;
	}
}

/* The expressions that a node has besides its output and its filter. */
static void *
further_expressions(const Plan *plan)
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

/* Everything that a node evaluates, as nested lists for an expression walker. */
List *
bf_node_expressions(const Plan *plan)
{
	return list_make3(plan->targetlist, plan->qual, further_expressions(plan));
}

static BfRunLength
run_length_of_input(const BfNode *node, bool is_inner)
{
	const Plan *plan = node->plan;

	if (bf_reads_all_input_first(plan))
		return BF_RUNS_TO_END;
	if (IsA(plan, Limit) || IsA(plan, MergeJoin) || (IsA(plan, NestLoop) && is_inner))
		return BF_MAY_STOP_EARLY;
	return node->run_length;
}

static void survey(BfStatement *statement, BfNode *node);

static void
add_input(BfStatement *statement, BfNode *node, Plan **slot)
{
	bool is_inner = slot == &innerPlan(node->plan);
	bool loops = is_inner && (IsA(node->plan, NestLoop) || IsA(node->plan, RecursiveUnion));
	BfNode *input;

	if (*slot == NULL)
		return;
	input = palloc(sizeof(BfNode));
	*input = (BfNode){.plan = *slot,
					  .slot = slot,
					  .parent = node,
					  .may_run_again = node->may_run_again || loops,
					  .run_length = run_length_of_input(node, is_inner)};
	node->inputs = lappend(node->inputs, input);
	survey(statement, input);
	node->is_partial |= input->is_partial;
}

static void
survey(BfStatement *statement, BfNode *node)
{
	Plan *plan = node->plan;
	ListCell *cell;

	check_stack_depth();
	statement->last_node_id = Max(statement->last_node_id, plan->plan_node_id);
	statement->initplans = list_concat(statement->initplans, plan->initPlan);

	add_input(statement, node,
			  IsA(plan, SubqueryScan) ? &((SubqueryScan *) plan)->subplan : &outerPlan(plan));
	add_input(statement, node, &innerPlan(plan));
	foreach (cell, listed_inputs(plan))
		add_input(statement, node, (Plan **) &lfirst(cell));
	node->is_partial =
		plan->parallel_aware || (node->is_partial && !IsA(plan, Gather) && !IsA(plan, GatherMerge));

	if (IsA(plan, RecursiveUnion))
		statement->recursions = lappend(statement->recursions, plan);
	if (IsA(plan, HashJoin) || IsA(plan, MergeJoin) || IsA(plan, NestLoop))
		statement->joins = lappend(statement->joins, node);
}

static BfNode *
survey_top(BfStatement *statement, Plan **slot, bool may_run_again, BfRunLength run_length)
{
	BfNode *node = palloc(sizeof(BfNode));

	*node = (BfNode){
		.plan = *slot, .slot = slot, .may_run_again = may_run_again, .run_length = run_length};
	survey(statement, node);
	return node;
}

/*
 * Find the executor parameters that keep one value throughout the statement.  These hold the
 * results of uncorrelated subqueries and CTEs that depend on no changing parameter.
 */
static void
find_constant_params(BfStatement *statement)
{
	Bitmapset *constants = NULL;
	int before;
	ListCell *cell;
	ListCell *param;

	do
	{
		before = bms_num_members(constants);
		foreach (cell, statement->initplans)
		{
			const SubPlan *initplan = lfirst(cell);
			const Plan *top = list_nth(statement->plan->subplans, initplan->plan_id - 1);

			if (bms_is_subset(top->extParam, constants))
				foreach (param, initplan->setParam)
					constants = bms_add_member(constants, lfirst_int(param));
		}
	} while (bms_num_members(constants) > before);
	statement->constant_params = constants;
}

/* Fill in a statement from its plan, except for its tables and has_effects. */
void
bf_survey_plan(BfStatement *statement)
{
	PlannedStmt *plan = statement->plan;
	ListCell *cell;

	statement->root = survey_top(statement, &plan->planTree, false, BF_RUNS_IF_FETCH_ALL);
	foreach (cell, plan->subplans)
	{
		const Plan *top = lfirst(cell);
		BfNode *node = NULL;

		if (top != NULL)
			node =
				survey_top(statement, (Plan **) &lfirst(cell),
						   !bms_is_empty(top->extParam) ||
							   bms_is_member(foreach_current_index(cell) + 1, plan->rewindPlanIDs),
						   BF_MAY_STOP_EARLY);
		statement->subplans = lappend(statement->subplans, node);
	}
	find_constant_params(statement);
}

/* Is the test true of this node or of any below it?  Subplans are not searched. */
bool
bf_any_node(const BfNode *node, BfNodeTest test, void *context)
{
	ListCell *cell;

	check_stack_depth();
	if (test(node, context))
		return true;
	foreach (cell, node->inputs)
		if (bf_any_node(lfirst(cell), test, context))
			return true;
	return false;
}

/* As bf_any_node(), for the whole statement and its subplans. */
bool
bf_visit_nodes(const BfStatement *statement, BfNodeTest test, void *context)
{
	ListCell *cell;

	foreach (cell, statement->subplans)
		if (lfirst(cell) != NULL && bf_any_node(lfirst(cell), test, context))
			return true;
	return bf_any_node(statement->root, test, context);
}
