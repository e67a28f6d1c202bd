/*
 * scan.c
 *		Execute BloomScan.
 *
 * Probing row by row pays the executor's cost for every row, and a cache miss
 * that nothing hides.  This node is an ordinary heap scan that, on reaching a
 * page, probes for the keys of all its visible rows at once.  Then it skips the
 * rows that failed.  The filters are those of its own conditions, and those of
 * any hash joins above it.
 *
 * BloomFeed is the same node under a BloomAgg, to which it hands each page's
 * qualifying rows together.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "pg/executor/quals.h"
#include "pg/executor/scan.h"

typedef struct BloomScanState
{
	CustomScanState css;
	BfQuals *quals;
	BfPrefilters *prefilters; /* or NULL */
	bool checks_rows;		  /* is there anything to check in a row that the batch passed? */

	/* The page that was last judged, a BfVerdict for each of its rows, and the scan's place. */
	BfPage page;
	uint8 verdicts[BF_PAGE_ROWS];
	int row;

	/* For a BloomFeed */
	BfPageSink sink;
	void *sink_arg;
} BloomScanState;

static pg_noinline void
judge_page(BloomScanState *state)
{
	BfSelection selection;

	bf_page_select_all(&state->page, &selection);
	if (state->prefilters != NULL)
		bf_prefilters_judge_page(state->prefilters, &state->page, &selection);
	bf_quals_judge_page(state->quals, &state->page, &selection, state->verdicts);
}

/* Move to the last of the failed rows that come next on this page. */
static pg_noinline void
skip_failed_rows(BloomScanState *state, int direction)
{
	int end = direction > 0 ? state->page.nrows - 1 : 0;
	int row = state->row;

	while (row != end && state->verdicts[row + direction] == BF_FAILED)
		row += direction;
	InstrCountFiltered2(state, abs(row - state->row));
	bf_page_skip_to(&state->page, row);
	state->row = row;
}

static inline bool
is_on_page(const BloomScanState *state, int row)
{
	return (unsigned) row < (unsigned) state->page.nrows;
}

static pg_noinline bool
check_row(BloomScanState *state, TupleTableSlot *slot, BfVerdict verdict)
{
	if (verdict != BF_FAILED && !bf_quals_check_row(state->quals, slot, verdict))
		return false;
	if (verdict != BF_FAILED &&
		(state->prefilters == NULL || bf_prefilters_check_row(state->prefilters, slot)))
		return true;
	InstrCountFiltered2(state, 1);
	return false;
}

static pg_attribute_always_inline TupleTableSlot *
fetch_row(BloomScanState *state)
{
	ScanState *node = &state->css.ss;
	ScanDirection direction = node->ps.state->es_direction;
	TupleTableSlot *slot = node->ss_ScanTupleSlot;

	if (unlikely(node->ss_currentScanDesc == NULL))
		node->ss_currentScanDesc =
			table_beginscan(node->ss_currentRelation, node->ps.state->es_snapshot, 0, NULL);

	for (;;)
	{
		BfVerdict verdict = BF_UNDECIDED;

		CHECK_FOR_INTERRUPTS();
		if (!node->ps.ps_ExprContext->ecxt_per_tuple_memory->isReset)
			ResetExprContext(node->ps.ps_ExprContext);

		/* A direction is 1 or -1. */
		if (is_on_page(state, state->row + direction) &&
			state->verdicts[state->row + direction] == BF_FAILED)
			skip_failed_rows(state, direction);
		if (!table_scan_getnextslot(node->ss_currentScanDesc, direction, slot))
		{
			state->page.nrows = 0;
			return NULL;
		}

		state->row += direction;
		if (likely(is_on_page(state, state->row)))
			verdict = state->verdicts[state->row];
		else if (bf_page_read(&state->page, node->ss_currentScanDesc, &state->row))
		{
			judge_page(state);
			verdict = state->verdicts[state->row];
		}

		if ((verdict == BF_PASSED && !state->checks_rows) || check_row(state, slot, verdict))
			return slot;
	}
}

static TupleTableSlot *
next_row(ScanState *node)
{
	return fetch_row((BloomScanState *) node);
}

/* A row that was changed concurrently belongs to no page that was judged. */
static bool
recheck_row(ScanState *node, TupleTableSlot *slot)
{
	return bf_quals_check_row(((BloomScanState *) node)->quals, slot, BF_UNDECIDED);
}

static TupleTableSlot *
exec_scan(CustomScanState *node)
{
	return ExecScan(&node->ss, next_row, recheck_row);
}

/* The same, where no row can need rechecking.  It spares each row three calls. */
static TupleTableSlot *
exec_directly(PlanState *node)
{
	TupleTableSlot *slot = fetch_row((BloomScanState *) node);

	if (slot == NULL || node->ps_ProjInfo == NULL)
		return slot;
	node->ps_ExprContext->ecxt_scantuple = slot;
	return ExecProject(node->ps_ProjInfo);
}

/* Select the row that the scan is on, and the page's later rows that qualify. */
static void
take_rest_of_page(BloomScanState *state, BfSelection *selection)
{
	ScanState *node = &state->css.ss;
	int nrows = state->page.nrows;
	size_t count = 0;
	int failed = 0;

	selection->rows[count++] = (uint16) state->row;
	for (int row = state->row + 1; row < nrows; row++)
	{
		BfVerdict verdict = state->verdicts[row];
		bool qualifies = verdict != BF_FAILED;

		failed += !qualifies;
		if (qualifies && (verdict == BF_UNDECIDED || state->checks_rows))
		{
			ResetExprContext(node->ps.ps_ExprContext);
			bf_page_skip_to(&state->page, row - 1);
			table_scan_getnextslot(node->ss_currentScanDesc, ForwardScanDirection,
								   node->ss_ScanTupleSlot);
			qualifies = check_row(state, node->ss_ScanTupleSlot, verdict);
		}
		selection->rows[count] = (uint16) row;
		count += qualifies;
	}
	selection->count = count;
	state->row = nrows - 1;
	bf_page_skip_to(&state->page, state->row);
	InstrCountFiltered2(state, failed);
}

/* Hand every page to the sink.  Rows are returned only if the heap does not list them. */
static TupleTableSlot *
exec_feed(PlanState *node)
{
	BloomScanState *state = (BloomScanState *) node;
	TupleTableSlot *slot;

	while ((slot = exec_directly(node)) != NULL && state->page.nrows > 0)
	{
		BfSelection selection;

		take_rest_of_page(state, &selection);
		state->sink(state->sink_arg, &state->page, &selection);
		if (node->instrument != NULL)
			InstrUpdateTupleCount(node->instrument, (double) selection.count);
	}
	return slot;
}

bool
bf_is_feed(const PlanState *node)
{
	return IsA(node, CustomScanState) && ((CustomScan *) node->plan)->methods == &bf_feed_methods;
}

/* While a changed row is being rechecked, it returns its rows like any scan. */
void
bf_feed_connect(PlanState *node, BfPageSink sink, void *arg)
{
	BloomScanState *state = (BloomScanState *) node;

	state->sink = sink;
	state->sink_arg = arg;
	if (node->state->es_epq_active == NULL)
		ExecSetExecProcNode(node, exec_feed);
}

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
	BloomScanState *state = (BloomScanState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	Relation table = node->ss.ss_currentRelation;
	List *prefilters = list_nth(plan->custom_private, BF_SCAN_PREFILTERS);

	/* The executor compiled the projection for a virtual slot; start again. */
	node->ss.ps.subPlan = NIL;
	ExecInitScanTupleSlot(estate, &node->ss, RelationGetDescr(table), table_slot_callbacks(table));
	ExecAssignScanProjectionInfo(&node->ss);

	if (estate->es_epq_active == NULL)
		node->ss.ps.ExecProcNode = exec_directly;

	state->quals = bf_quals_start(plan->custom_exprs,
								  list_nth(plan->custom_private, BF_SCAN_BATCHED), &node->ss);
	if (prefilters != NIL)
		state->prefilters = bf_prefilters_start(prefilters, &node->ss);
	state->checks_rows = bf_quals_check_rows(state->quals) ||
						 (prefilters != NIL && bf_prefilters_check_rows(state->prefilters));
}

static void
end_scan(CustomScanState *node)
{
	if (node->ss.ss_currentScanDesc != NULL)
		table_endscan(node->ss.ss_currentScanDesc);
}

static void
rescan(CustomScanState *node)
{
	((BloomScanState *) node)->page.nrows = 0;
	if (node->ss.ss_currentScanDesc != NULL)
		table_rescan(node->ss.ss_currentScanDesc, NULL);
	ExecScanReScan(&node->ss);
}

static Size
estimate_shared(CustomScanState *node, ParallelContext *context)
{
	return table_parallelscan_estimate(node->ss.ss_currentRelation, node->ss.ps.state->es_snapshot);
}

static void
join_shared(CustomScanState *node, shm_toc *toc, void *shared)
{
	node->ss.ss_currentScanDesc = table_beginscan_parallel(node->ss.ss_currentRelation, shared);
}

static void
initialize_shared(CustomScanState *node, ParallelContext *context, void *shared)
{
	table_parallelscan_initialize(node->ss.ss_currentRelation, shared,
								  node->ss.ps.state->es_snapshot);
	join_shared(node, context->toc, shared);
}

static void
reinitialize_shared(CustomScanState *node, ParallelContext *context, void *shared)
{
	table_parallelscan_reinitialize(node->ss.ss_currentRelation, shared);
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *es)
{
	BloomScanState *state = (BloomScanState *) node;

	if (state->prefilters != NULL)
		bf_prefilters_explain(state->prefilters, es);
	bf_quals_explain(state->quals, state->prefilters != NULL, ancestors, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = BF_SCAN_NAME,
	.BeginCustomScan = begin_scan,
	.ExecCustomScan = exec_scan,
	.EndCustomScan = end_scan,
	.ReScanCustomScan = rescan,
	.EstimateDSMCustomScan = estimate_shared,
	.InitializeDSMCustomScan = initialize_shared,
	.ReInitializeDSMCustomScan = reinitialize_shared,
	.InitializeWorkerCustomScan = join_shared,
	.ExplainCustomScan = explain_scan,
};

/* NULL if the node is of another kind, or serves no join. */
BfPrefilters *
bf_scan_prefilters(PlanState *node)
{
	if (IsA(node, CustomScanState) && ((CustomScanState *) node)->methods == &exec_methods)
		return ((BloomScanState *) node)->prefilters;
	return NULL;
}

static Node *
create_state(CustomScan *plan)
{
	BloomScanState *state = (BloomScanState *) newNode(sizeof(BloomScanState), T_CustomScanState);

	state->css.methods = &exec_methods;
	return (Node *) state;
}

const CustomScanMethods bf_scan_methods = {
	.CustomName = BF_SCAN_NAME,
	.CreateCustomScanState = create_state,
};

const CustomScanMethods bf_feed_methods = {
	.CustomName = "BloomFeed",
	.CreateCustomScanState = create_state,
};
