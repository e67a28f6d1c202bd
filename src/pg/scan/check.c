/*
 * check.c
 *		BloomCheck, which applies joins' filters to the rows of another node.
 *
 * It serves where there is no page to test, as above an index scan.  Testing rows
 * one by one pays only if something expensive is about to be done with them, such
 * as fetching them for an index's entries.
 *
 * A BloomCheck above a join may have no filter to apply.  It is then there only to hold the
 * BloomBuilds of the join's second scans, as its custom_plans.  It never runs or rescans them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/prefilter/relay.h"
#include "pg/scan/check.h"
#include "pg/scan/index_entries.h"
#include "pg/skip/partitions.h"

#define NODE_NAME "BloomCheck"

typedef struct CheckState
{
	CustomScanState css;
	BfPredicates *predicates;
	TupleTableSlot *entry; /* NULL unless it tests the entries of an index */
} CheckState;

/*
 * Set up the node.  Index entries are not tested in an EvalPlanQual recheck, because only the
 * server's own loop for the index scan can do a recheck.
 */
static void
begin_check(CustomScanState *node, EState *estate, int eflags)
{
	CheckState *state = (CheckState *) node;
	ListCell *cell;

	bf_relay_begin(node, eflags);
	foreach (cell, ((CustomScan *) node->ss.ps.plan)->custom_plans)
		if (!IsA(lfirst(cell), Result)) /* see bf_account_for_disabled_input() */
			node->custom_ps = lappend(node->custom_ps, ExecInitNode(lfirst(cell), estate, eflags));
	state->predicates = bf_predicates_start(&node->ss);
	if (bf_tests_entries(&state->predicates->data) && estate->es_epq_active == NULL)
		state->entry = bf_entry_slot(castNode(IndexScanState, outerPlanState(node)));
}

/* Return the next row that passes.  The loop relies on its input to check for interrupts. */
static TupleTableSlot *
exec_check(CustomScanState *node)
{
	CheckState *state = (CheckState *) node;
	TupleTableSlot *slot;

	if (state->entry != NULL && !bf_is_skipped(outerPlanState(node)))
		return bf_next_passing_row((IndexScanState *) outerPlanState(node), state->predicates,
								   state->entry);
	do
		slot = ExecProcNode(outerPlanState(node));
	while (!TupIsNull(slot) && !bf_predicates_test_single_row(state->predicates, slot));
	return slot;
}

/*
 * Mark and restore go straight to the input.  After a restore, a row that passed untested may
 * be tested and dropped, or the reverse.  Either is harmless, since the join that owns the
 * filter drops that row anyway.
 */
static void
mark_position(CustomScanState *node)
{
	ExecMarkPos(outerPlanState(node));
}

static void
restore_position(CustomScanState *node)
{
	ExecRestrPos(outerPlanState(node));
}

static void
end_check(CustomScanState *node)
{
	ListCell *cell;

	foreach (cell, node->custom_ps)
		ExecEndNode(lfirst(cell));
	bf_relay_end(node);
}

static void
explain_check(CustomScanState *node, List *ancestors, ExplainState *es)
{
	bf_predicates_explain(((CheckState *) node)->predicates, ancestors, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = NODE_NAME,
	.BeginCustomScan = begin_check,
	.ExecCustomScan = exec_check,
	.EndCustomScan = end_check,
	.ReScanCustomScan = bf_relay_rescan,
	.MarkPosCustomScan = mark_position,
	.RestrPosCustomScan = restore_position,
	.ExplainCustomScan = explain_check,
};

static Node *
create_state(CustomScan *plan)
{
	return bf_relay_state(sizeof(CheckState), &exec_methods);
}

const CustomScanMethods bf_check_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_state,
};
