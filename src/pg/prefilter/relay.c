/*
 * relay.c
 *		Common code for BloomBuild, BloomCheck and BloomSend, which pass rows on unchanged.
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

/* A node to put above one of a finished plan.  It has the same columns and estimates. */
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

/*
 * Set up the side filters that a node holds, which are BloomBuilds in its
 * custom_plans.  It never runs or rescans them: the scans that want a filter do,
 * through its handle.
 */
void
bf_begin_side_filters(CustomScanState *node, int eflags)
{
	ListCell *cell;

	foreach (cell, ((CustomScan *) node->ss.ps.plan)->custom_plans)
		if (!IsA(lfirst(cell), Result)) /* see bf_account_for_disabled_input() */
			node->custom_ps = lappend(node->custom_ps, ExecInitNode(lfirst(cell), node->ss.ps.state,
																	eflags & ~EXEC_FLAG_REWIND));
}

/* Shut down what bf_begin_side_filters() set up. */
void
bf_end_side_filters(CustomScanState *node)
{
	ListCell *cell;

	foreach (cell, node->custom_ps)
		ExecEndNode(lfirst(cell));
}

/* Set up a node's input and side filters.  The node returns its input's own slots. */
void
bf_relay_begin(CustomScanState *node, int eflags)
{
	PlanState *self = &node->ss.ps;
	PlanState *input = ExecInitNode(outerPlan(self->plan), self->state, eflags);

	Assert((eflags & (EXEC_FLAG_MARK | EXEC_FLAG_BACKWARD)) == 0);
	outerPlanState(node) = input;
	self->ps_ResultTupleDesc = ExecGetResultType(input);
	self->resultops = ExecGetResultSlotOps(input, &self->resultopsfixed);
	self->resultopsset = true;
	bf_begin_side_filters(node, eflags);
}

/* Rescan the input, unless a changed parameter will make it rescan itself. */
void
bf_relay_rescan(CustomScanState *node)
{
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

/* Shut down a node's input and side filters. */
void
bf_relay_end(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
	bf_end_side_filters(node);
}
