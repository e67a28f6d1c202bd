/*
 * check.c
 *		BloomCheck, which applies joins' filters to the rows of another node.
 *
 * It serves where there is no page to test, as above an index scan.  Testing rows
 * one by one pays only if something expensive is about to be done with them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/prefilter/relay.h"
#include "pg/scan/check.h"
#include "pg/scan/predicates.h"

#define NODE_NAME "BloomCheck"

typedef struct CheckState
{
	CustomScanState css;
	BfPredicates *predicates;
} CheckState;

static void
begin_check(CustomScanState *node, EState *estate, int eflags)
{
	bf_relay_begin(node, eflags);
	((CheckState *) node)->predicates = bf_predicates_start(&node->ss);
}

/* The input checks for interrupts. */
static TupleTableSlot *
exec_check(CustomScanState *node)
{
	BfPredicates *predicates = ((CheckState *) node)->predicates;

	for (;;)
	{
		TupleTableSlot *slot = ExecProcNode(outerPlanState(node));

		if (TupIsNull(slot))
			return slot;
		if (!node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory->isReset)
			ResetExprContext(node->ss.ps.ps_ExprContext);
		if (bf_predicates_test_row(predicates, slot, BF_UNDECIDED))
		{
			predicates->returned++;
			return slot;
		}
	}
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
