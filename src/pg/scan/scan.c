/*
 * scan.c
 *		Execute BloomScan.
 *
 * Testing row by row pays the executor's cost for every row, and each probe waits
 * for its own cache miss.  This node is an ordinary heap scan that, on reaching a
 * page, tests all its visible rows at once.  Then it skips the rows that failed.
 * The tests are its own conditions, and the filters of joins.  If the table has an
 * index on a join's key, the pages that have none of the keys are not read at all.
 *
 * BloomFeed is the same node under a BloomAgg, to which it hands each page's
 * qualifying rows together.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "pg/scan/predicates.h"
#include "pg/scan/scan.h"
#include "pg/skip/pages.h"

typedef struct BloomScanState
{
	CustomScanState css;
	BfPredicates *predicates;
	BfPageSkipper *skipper; /* NULL unless it may skip pages */

	/* The page that was last tested, a BfOutcome for each of its rows, and the scan's place. */
	BfBatch batch;
	uint8 outcomes[BF_PAGE_ROWS];
	int row;

	/* For a BloomFeed */
	BfPageSink sink;
	void *sink_arg;
} BloomScanState;

/* Move to the last of the failed rows that come next on this page. */
static pg_noinline void
skip_failed_rows(BloomScanState *state, int direction)
{
	int end = direction > 0 ? state->batch.page.nrows - 1 : 0;
	int row = state->row;

	while (row != end && state->outcomes[row + direction] == BF_FAILED)
		row += direction;
	bf_page_skip_to(&state->batch.page, row);
	state->row = row;
}

static inline bool
is_on_page(const BloomScanState *state, int row)
{
	return (unsigned) row < (unsigned) state->batch.page.nrows;
}

/* Must a row with this outcome be tested by itself? */
static inline bool
needs_testing(const BloomScanState *state, BfOutcome outcome)
{
	return outcome == BF_UNDECIDED || (outcome == BF_PASSED && state->predicates->npending > 0);
}

/*
 * Begin the heap scan.  If it may skip pages, it starts with none to read, and start_next_run()
 * gives it one run of consecutive pages after another.
 */
static pg_noinline TableScanDesc
open_table(BloomScanState *state)
{
	ScanState *node = &state->css.ss;
	TableScanDesc scan =
		table_beginscan_strat(node->ss_currentRelation, node->ps.state->es_snapshot, 0, NULL, true,
							  state->skipper == NULL);

	if (state->skipper != NULL)
		bf_limit_scan(scan, 0, 0);
	return scan;
}

static pg_noinline bool
start_next_run(BloomScanState *state)
{
	BlockNumber first;
	BlockNumber npages = bf_next_page_run(state->skipper, &first);

	Assert(ScanDirectionIsForward(state->css.ss.ps.state->es_direction));
	bf_limit_scan(state->css.ss.ss_currentScanDesc, npages > 0 ? first : 0, npages);
	return npages > 0;
}

static pg_attribute_always_inline TupleTableSlot *
fetch_row(BloomScanState *state)
{
	ScanState *node = &state->css.ss;
	ScanDirection direction = node->ps.state->es_direction;
	TupleTableSlot *slot = node->ss_ScanTupleSlot;

	if (unlikely(node->ss_currentScanDesc == NULL))
		node->ss_currentScanDesc = open_table(state);

	for (;;)
	{
		BfOutcome outcome = BF_UNDECIDED;

		CHECK_FOR_INTERRUPTS();
		if (!node->ps.ps_ExprContext->ecxt_per_tuple_memory->isReset)
			ResetExprContext(node->ps.ps_ExprContext);

		/* A direction is 1 or -1. */
		if (is_on_page(state, state->row + direction) &&
			state->outcomes[state->row + direction] == BF_FAILED)
			skip_failed_rows(state, direction);
		if (!table_scan_getnextslot(node->ss_currentScanDesc, direction, slot))
		{
			state->batch.page.nrows = 0;
			if (state->skipper != NULL && start_next_run(state))
				continue;
			return NULL;
		}

		state->row += direction;
		if (likely(is_on_page(state, state->row)))
			outcome = state->outcomes[state->row];
		else if (bf_batch_start(&state->batch, node->ss_currentScanDesc, &state->row))
		{
			bf_predicates_test_page(state->predicates, &state->batch, state->outcomes);
			outcome = state->outcomes[state->row];
		}

		if (needs_testing(state, outcome) ?
				bf_predicates_test_row(state->predicates, slot, outcome) :
				outcome == BF_PASSED)
		{
			state->predicates->returned++;
			return slot;
		}
	}
}

static TupleTableSlot *
next_row(ScanState *node)
{
	return fetch_row((BloomScanState *) node);
}

/* Recheck a concurrently changed row.  No page's test covered it, so apply every predicate. */
static bool
recheck_row(ScanState *node, TupleTableSlot *slot)
{
	return bf_predicates_test_row(((BloomScanState *) node)->predicates, slot, BF_UNDECIDED);
}

static TupleTableSlot *
exec_scan(CustomScanState *node)
{
	return ExecScan(&node->ss, next_row, recheck_row);
}

/* As exec_scan(), for when no EvalPlanQual recheck is running.  It saves three calls a row. */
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
	int nrows = state->batch.page.nrows;
	size_t count = 0;

	selection->rows[count++] = (uint16) state->row;
	for (int row = state->row + 1; row < nrows; row++)
	{
		BfOutcome outcome = state->outcomes[row];
		bool qualifies = outcome != BF_FAILED;

		if (needs_testing(state, outcome))
		{
			ResetExprContext(node->ps.ps_ExprContext);
			bf_page_skip_to(&state->batch.page, row - 1);
			table_scan_getnextslot(node->ss_currentScanDesc, ForwardScanDirection,
								   node->ss_ScanTupleSlot);
			qualifies = bf_predicates_test_row(state->predicates, node->ss_ScanTupleSlot, outcome);
		}
		selection->rows[count] = (uint16) row;
		count += qualifies;
	}
	selection->count = count;
	state->row = nrows - 1;
	bf_page_skip_to(&state->batch.page, state->row);
}

/*
 * Hand every page to the sink.  If the heap has no list of a page's rows, return
 * them one by one.
 */
static TupleTableSlot *
exec_feed(PlanState *node)
{
	BloomScanState *state = (BloomScanState *) node;
	TupleTableSlot *slot;

	while ((slot = exec_directly(node)) != NULL && state->batch.page.nrows > 0)
	{
		BfSelection selection;

		take_rest_of_page(state, &selection);
		state->sink(state->sink_arg, &state->batch, &selection);
		if (node->instrument != NULL)
			InstrUpdateTupleCount(node->instrument, (double) selection.count);
	}
	return slot;
}

/* Is this node a BloomFeed? */
bool
bf_is_feed(const PlanState *node)
{
	return IsA(node, CustomScanState) && ((CustomScan *) node->plan)->methods == &bf_feed_methods;
}

/* Make a BloomFeed hand its pages to a sink.  In an EvalPlanQual recheck it still returns rows. */
void
bf_feed_connect(PlanState *node, BfPageSink sink, void *arg)
{
	BloomScanState *state = (BloomScanState *) node;

	state->sink = sink;
	state->sink_arg = arg;
	if (node->state->es_epq_active == NULL)
		ExecSetExecProcNode(node, exec_feed);
}

/*
 * PostgreSQL 15 gives a custom scan a virtual slot, and has compiled the
 * projection for that.  Replace both.  JIT is turned off meanwhile, so that it does
 * not compile the projection a second time.
 */
static void
change_to_heap_slot(ScanState *node)
{
	EState *estate = node->ps.state;
	int jit_flags = estate->es_jit_flags;

	node->ps.subPlan = NIL;
	ExecInitScanTupleSlot(estate, node, RelationGetDescr(node->ss_currentRelation),
						  &TTSOpsBufferHeapTuple BF_NO_FLAGS);
	estate->es_jit_flags = 0;
	ExecAssignScanProjectionInfo(node);
	estate->es_jit_flags = jit_flags;
}

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
	BloomScanState *state = (BloomScanState *) node;

	Assert(node->ss.ss_currentRelation->rd_tableam == GetHeapamTableAmRoutine());
	if (!TTS_IS_BUFFERTUPLE(node->ss.ss_ScanTupleSlot))
		change_to_heap_slot(&node->ss);
	if (estate->es_epq_active == NULL)
		node->ss.ps.ExecProcNode = exec_directly;
	state->batch.context = CurrentMemoryContext;
	state->predicates = bf_predicates_start(&node->ss);
	state->skipper = bf_page_skipper_create(&node->ss, state->predicates->data.filters);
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
	BloomScanState *state = (BloomScanState *) node;

	state->batch.page.nrows = 0;
	bf_predicates_rescan(state->predicates);
	if (state->skipper != NULL)
		bf_page_skipper_rescan(state->skipper);
	if (node->ss.ss_currentScanDesc != NULL && state->skipper != NULL)
		bf_limit_scan(node->ss.ss_currentScanDesc, 0, 0);
	else if (node->ss.ss_currentScanDesc != NULL)
		table_rescan(node->ss.ss_currentScanDesc, NULL);
	ExecScanReScan(&node->ss);
}

/*
 * Size the shared memory of a parallel scan.  If the scan may skip pages, its skipper divides
 * the table among the processes.  Otherwise the heap's own parallel scan does.
 */
static Size
estimate_shared(CustomScanState *node, ParallelContext *context)
{
	if (((BloomScanState *) node)->skipper != NULL)
		return bf_page_skipper_shared_size();
	return table_parallelscan_estimate(node->ss.ss_currentRelation, node->ss.ps.state->es_snapshot);
}

static void
join_shared(CustomScanState *node, shm_toc *toc, void *shared)
{
	if (((BloomScanState *) node)->skipper != NULL)
		bf_page_skipper_attach(((BloomScanState *) node)->skipper, shared);
	else
		node->ss.ss_currentScanDesc =
			table_beginscan_parallel(node->ss.ss_currentRelation, shared BF_NO_FLAGS);
}

static void
initialize_shared(CustomScanState *node, ParallelContext *context, void *shared)
{
	if (((BloomScanState *) node)->skipper != NULL)
		bf_page_skipper_init_shared(((BloomScanState *) node)->skipper, shared);
	else
		table_parallelscan_initialize(node->ss.ss_currentRelation, shared,
									  node->ss.ps.state->es_snapshot);
	join_shared(node, context->toc, shared);
}

static void
reinitialize_shared(CustomScanState *node, ParallelContext *context, void *shared)
{
	if (((BloomScanState *) node)->skipper != NULL)
		bf_page_skipper_init_shared(((BloomScanState *) node)->skipper, shared);
	else
		table_parallelscan_reinitialize(node->ss.ss_currentRelation, shared);
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *es)
{
	BloomScanState *state = (BloomScanState *) node;

	bf_predicates_explain(state->predicates, ancestors, es);
	if (state->skipper != NULL)
		bf_page_skipper_explain(state->skipper, es);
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

static Node *
create_state(CustomScan *plan)
{
	BloomScanState *state = (BloomScanState *) newNode(sizeof(BloomScanState), T_CustomScanState);

	state->css.methods = &exec_methods;
	bf_ask_for_heap_slot(&state->css);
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
