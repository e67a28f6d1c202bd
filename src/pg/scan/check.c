/*
 * check.c
 *		BloomCheck, which applies joins' filters to the rows of another node.
 *
 * It serves where there is no page to test, as above an index scan.  Testing rows
 * one by one pays only if something expensive is about to be done with them, such
 * as fetching them for an index's entries.
 *
 * Above an Append it may have no filter to apply, and only hold the branches' side filter.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/snapmgr.h"

#include "pg/prefilter/relay.h"
#include "pg/scan/check.h"
#include "pg/scan/index_entries.h"

#define NODE_NAME "BloomCheck"

typedef struct CheckState
{
	CustomScanState css;
	BfPredicates *predicates;
	TupleTableSlot *entry; /* NULL unless it tests the entries of an index */
} CheckState;

/* In an EvalPlanQual recheck the index scan keeps its own loop, which knows how to do that. */
static void
begin_check(CustomScanState *node, EState *estate, int eflags)
{
	CheckState *state = (CheckState *) node;

	bf_relay_begin(node, eflags);
	state->predicates = bf_predicates_start(&node->ss);
	if (bf_tests_entries(&state->predicates->data) && estate->es_epq_active == NULL &&
		IsMVCCSnapshot(estate->es_snapshot))
		state->entry = bf_entry_slot(castNode(IndexScanState, outerPlanState(node)));
}

/* The input checks for interrupts. */
static TupleTableSlot *
exec_check(CustomScanState *node)
{
	CheckState *state = (CheckState *) node;
	TupleTableSlot *slot;

	if (state->entry != NULL)
		return bf_next_passing_row((IndexScanState *) outerPlanState(node), state->predicates,
								   state->entry);
	do
		slot = ExecProcNode(outerPlanState(node));
	while (!TupIsNull(slot) && !bf_predicates_test_single_row(state->predicates, slot));
	return slot;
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
	.EndCustomScan = bf_relay_end,
	.ReScanCustomScan = bf_relay_rescan,
	.ExplainCustomScan = explain_check,
};

static Node *
create_state(CustomScan *plan)
{
	CheckState *state = (CheckState *) newNode(sizeof(CheckState), T_CustomScanState);

	state->css.methods = &exec_methods;
	return (Node *) state;
}

const CustomScanMethods bf_check_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_state,
};
