/*
 * relay.c
 *		Common code for those of our nodes that pass their input's rows on unchanged.
 *
 * The input is the node's outer plan, rather than one of its custom_plans, so
 * that EXPLAIN can follow a column through the node.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"

#include "pg/prefilter/relay.h"

/* A target list that refers to each of a node's columns. */
List *
bf_same_columns(const Plan *plan, int varno)
{
	List *entries = NIL;
	ListCell *cell;

	foreach (cell, plan->targetlist)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst(cell));

		entry->expr = (Expr *) makeVarFromTargetEntry(varno, entry);
		entries = lappend(entries, entry);
	}
	return entries;
}

/* Make a node to go above "input" in a finished plan, with the same columns and estimates. */
CustomScan *
bf_relay_plan(Plan *input, const CustomScanMethods *methods, int node_id)
{
	CustomScan *relay = makeNode(CustomScan);
	Plan *plan = &relay->scan.plan;

	Assert(!input->async_capable);
	*plan = *input;
	NodeSetTag(plan, T_CustomScan);
	plan->plan_node_id = node_id;
	plan->parallel_aware = false;
	plan->qual = plan->initPlan = NIL;
	plan->lefttree = input;
	plan->righttree = NULL;

	/* With an output that is just its scan tuple, the executor compiles no projection. */
	relay->custom_scan_tlist = bf_same_columns(input, OUTER_VAR);
	plan->targetlist = bf_same_columns(input, INDEX_VAR);
	relay->methods = methods;
	bf_account_for_disabled_input(relay);
	return relay;
}

/* Allocate a node's state, which is a struct of this size that starts with a CustomScanState. */
Node *
bf_relay_state(size_t size, const CustomExecMethods *methods)
{
	CustomScanState *state = (CustomScanState *) newNode(size, T_CustomScanState);

	state->methods = methods;
	return (Node *) state;
}

/* Set up a node's input.  The node returns the input's own slots. */
void
bf_relay_begin(CustomScanState *node, int eflags)
{
	PlanState *self = &node->ss.ps;
	PlanState *input = ExecInitNode(outerPlan(self->plan), self->state, eflags);

	Assert((eflags & EXEC_FLAG_BACKWARD) == 0);
	Assert((eflags & EXEC_FLAG_MARK) == 0 || node->methods->MarkPosCustomScan != NULL);
	outerPlanState(node) = input;
	self->ps_ResultTupleDesc = ExecGetResultType(input);
	self->resultops = ExecGetResultSlotOps(input, &self->resultopsfixed);
	self->resultopsset = true;
}

/* Rescan the input, unless a changed parameter will make it rescan itself. */
void
bf_relay_rescan(CustomScanState *node)
{
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

/* Shut down a node's input. */
void
bf_relay_end(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
}
