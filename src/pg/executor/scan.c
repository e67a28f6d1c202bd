/*
 * scan.c
 *		Execute BloomScan.
 *
 * Probing row by row pays the executor's cost for every row, and a cache miss
 * that nothing hides.  This node is an ordinary heap scan that, on reaching a
 * page, probes for the keys of all its visible rows at once.  Then it moves the
 * heap scan's position past the rows that failed.  Visibility, predicate locks,
 * parallelism and direction are thus all left to the heap.
 *
 * Batching must raise no error that a sequential scan would not, although it
 * looks at rows which that scan's earlier conditions, or a LIMIT, might spare.
 * So it takes on only what cannot fail.  A filter that has not been computed
 * yet or is of the wrong kind, or a key that would need detoasting, leaves a
 * row undecided, and its conditions are then evaluated in the ordinary way and
 * order.  The same goes for a probe that is dear and comes after an ordinary
 * condition, which might have spared most rows from it.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "storage/buf_internals.h"
#include "utils/ruleutils.h"

#include "pg/filter/probe.h"
#include "pg/executor/scan.h"
#include "pg/filter/value.h"

typedef enum Verdict
{
	PASSED, /* every batched condition */
	UNDECIDED,
	FAILED
} Verdict;

/* A condition that can be batched, or a run of ordinary ones. */
typedef struct Step
{
	ExprState *qual;

	/* The rest is set only if it can be batched. */
	ExprState *filter;
	BfCondition condition;
	BfProbe probe;
	bool after_ordinary;
} Step;

typedef struct BloomScanState
{
	CustomScanState css;
	Step *steps;
	int nsteps;

	/* The page that was last judged, and a Verdict for each of its visible rows. */
	BlockNumber block;
	uint8 verdicts[MaxHeapTuplesPerPage];
} BloomScanState;

/* A scalar subquery runs when its value is first needed, and can fail. */
static bool
filter_is_computed(const Step *step, ExprContext *context)
{
	const Param *param = (Param *) step->condition.filter;

	return !IsA(param, Param) || param->paramkind != PARAM_EXEC ||
		   context->ecxt_param_exec_vals[param->paramid].execPlan == NULL;
}

/*
 * Pages that were read in order tend to lie in order in shared buffers, with
 * their rows in the same places.  If the next one does, return the distance to
 * it.  The tag is read without a lock, as the answer only guides prefetching.
 */
static size_t
distance_to_next_page(HeapScanDesc scan)
{
	Buffer next = scan->rs_cbuf + 1;

	if (BufferIsLocal(scan->rs_cbuf) || next > NBuffers ||
		GetBufferDescriptor((uint32) next - 1)->tag.blockNum != scan->rs_cblock + 1)
		return 0;
	return BLCKSZ;
}

static void
judge_by_filter(BloomScanState *state, HeapScanDesc scan, Step *step, Datum filter)
{
	TupleDesc descriptor = RelationGetDescr(scan->rs_base.rs_rd);
	Page page = BufferGetPage(scan->rs_cbuf);
	AttrNumber column = step->condition.column->varattno;
	const BfKeyReader *reader = &step->probe.keys;
	bool always_safe = reader->form < BF_FORM_VARLENA;
	bool safe_unless_toasted = reader->form == BF_FORM_VARLENA && !reader->convert;
	int nrows = (int) scan->rs_ntuples;
	Datum keys[MaxHeapTuplesPerPage];
	uint16 rows[MaxHeapTuplesPerPage];
	bool found[MaxHeapTuplesPerPage];
	size_t nkeys = 0;
	size_t ahead = distance_to_next_page(scan);

	for (int row = 0; row < nrows; row++)
	{
		ItemId item = PageGetItemId(page, scan->rs_vistuples[row]);
		HeapTupleData tuple;
		bool isnull;

		if (state->verdicts[row] != PASSED)
			continue;
		tuple.t_data = (HeapTupleHeader) PageGetItem(page, item);
		__builtin_prefetch((char *) item + ahead);
		__builtin_prefetch((char *) &tuple.t_data->t_hoff + ahead);
		keys[nkeys] = heap_getattr(&tuple, column, descriptor, &isnull);
		if (isnull)
			state->verdicts[row] = FAILED;
		else if (always_safe ||
				 (safe_unless_toasted ? !bf_is_toasted(DatumGetPointer(keys[nkeys])) :
										bf_key_cannot_fail(reader, keys[nkeys])))
			rows[nkeys++] = (uint16) row;
		else
			state->verdicts[row] = UNDECIDED;
	}

	if (nkeys > 0)
		bf_probe(&step->probe, filter, keys, nkeys, found);
	for (size_t i = 0; i < nkeys; i++)
		state->verdicts[rows[i]] = found[i] != step->condition.negated ? PASSED : FAILED;
}

static void
change_passed(BloomScanState *state, Verdict verdict)
{
	for (size_t row = 0; row < lengthof(state->verdicts); row++)
		if (state->verdicts[row] == PASSED)
			state->verdicts[row] = (uint8) verdict;
}

/* The heap scan's pin keeps the page's visible rows where they are. */
static void
judge_page(BloomScanState *state, HeapScanDesc scan)
{
	ExprContext *context = state->css.ss.ps.ps_ExprContext;
	MemoryContext caller_context = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

	memset(state->verdicts, PASSED, sizeof(state->verdicts));
	for (Step *step = state->steps; step < state->steps + state->nsteps; step++)
	{
		bool computed;
		bool isnull = false;
		Datum filter = 0;

		if (step->filter == NULL)
			continue;
		if ((computed = filter_is_computed(step, context)))
			filter = ExecEvalExpr(step->filter, context, &isnull);

		if (computed && !isnull && bf_probe_suits(&step->probe, filter) &&
			(!step->after_ordinary || bf_probe_is_cheap(&step->probe, filter)))
			judge_by_filter(state, scan, step, filter);
		else
		{
			change_passed(state, isnull ? FAILED : UNDECIDED);
			break;
		}
	}
	state->block = scan->rs_cblock;
	MemoryContextSwitchTo(caller_context);
}

/* Move to the last of the failed rows that come next on this page, if any do. */
static void
skip_failed_rows(BloomScanState *state, HeapScanDesc scan, int direction)
{
	int start = (int) scan->rs_cindex;
	int end = direction > 0 ? (int) scan->rs_ntuples - 1 : 0;
	int row = start;

	while (row != end && state->verdicts[row + direction] == FAILED)
		row += direction;
	if (row == start)
		return;

	scan->rs_cindex = row;
	InstrCountFiltered2(state, abs(row - start));
	if (pgstat_should_count_relation(scan->rs_base.rs_rd))
		bf_tuples_returned(scan->rs_base.rs_rd) += abs(row - start);
}

/* Evaluate whichever conditions the verdict leaves open. */
static bool
check_row(BloomScanState *state, TupleTableSlot *slot, Verdict verdict)
{
	ExprContext *context = state->css.ss.ps.ps_ExprContext;

	context->ecxt_scantuple = slot;
	for (Step *step = state->steps; step < state->steps + state->nsteps; step++)
	{
		if (step->filter == NULL)
		{
			if (!ExecQual(step->qual, context))
			{
				InstrCountFiltered1(state, 1);
				return false;
			}
		}
		else if (verdict == FAILED || (verdict == UNDECIDED && !ExecQual(step->qual, context)))
		{
			InstrCountFiltered2(state, 1);
			return false;
		}
	}
	return true;
}

static TupleTableSlot *
next_row(ScanState *node)
{
	BloomScanState *state = (BloomScanState *) node;
	EState *estate = node->ps.state;
	TupleTableSlot *slot = node->ss_ScanTupleSlot;
	HeapScanDesc scan;

	if (node->ss_currentScanDesc == NULL)
		node->ss_currentScanDesc =
			table_beginscan(node->ss_currentRelation, estate->es_snapshot, 0, NULL);
	scan = (HeapScanDesc) node->ss_currentScanDesc;

	for (;;)
	{
		Verdict verdict = UNDECIDED;

		if (state->block != InvalidBlockNumber)
			skip_failed_rows(state, scan, ScanDirectionIsBackward(estate->es_direction) ? -1 : 1);
		if (!table_scan_getnextslot(&scan->rs_base, estate->es_direction, slot))
		{
			state->block = InvalidBlockNumber;
			return NULL;
		}

		/* Only under an MVCC snapshot does the heap list a page's visible rows. */
		if (scan->rs_base.rs_flags & SO_ALLOW_PAGEMODE)
		{
			if (scan->rs_cblock != state->block)
				judge_page(state, scan);
			verdict = state->verdicts[scan->rs_cindex];
		}

		if (verdict == FAILED)
			InstrCountFiltered2(state, 1);
		else if (check_row(state, slot, verdict))
			return slot;
		ResetExprContext(node->ps.ps_ExprContext);
		CHECK_FOR_INTERRUPTS();
	}
}

/* A row that was changed concurrently belongs to no page that was judged. */
static bool
recheck_row(ScanState *node, TupleTableSlot *slot)
{
	return check_row((BloomScanState *) node, slot, UNDECIDED);
}

static TupleTableSlot *
exec_scan(CustomScanState *node)
{
	return ExecScan(&node->ss, next_row, recheck_row);
}

/* Few rows come to a batched condition's own expressions, so JIT would not repay its cost. */
static void
init_batched_step(Step *step, Expr *clause, PlanState *parent)
{
	FuncExpr *call = step->condition.call;
	int jit_flags = parent->state->es_jit_flags;

	parent->state->es_jit_flags = 0;
	step->qual = ExecInitQual(list_make1(clause), parent);
	step->filter = ExecInitExpr(step->condition.filter, parent);
	parent->state->es_jit_flags = jit_flags;
	bf_probe_init(&step->probe, exprType(lsecond(call->args)), call->inputcollid,
				  CurrentMemoryContext);
}

static void
begin_scan(CustomScanState *node, EState *estate, int eflags)
{
	BloomScanState *state = (BloomScanState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	Relation table = node->ss.ss_currentRelation;
	List *ordinary = NIL;
	bool after_ordinary = false;

	/* The executor compiled the projection for a virtual slot; start again. */
	node->ss.ps.subPlan = NIL;
	ExecInitScanTupleSlot(estate, &node->ss, RelationGetDescr(table), table_slot_callbacks(table));
	ExecAssignScanProjectionInfo(&node->ss);

	state->block = InvalidBlockNumber;
	state->steps = palloc0((size_t) list_length(plan->custom_exprs) * sizeof(Step));
	for (int i = 0; i < list_length(plan->custom_exprs); i++)
	{
		Expr *clause = list_nth(plan->custom_exprs, i);
		BfCondition condition;
		Step *step;

		/* ALTER FUNCTION can make a call unrecognizable after it was planned. */
		if (!boolVal(list_nth(plan->custom_private, i)) || !bf_match_condition(clause, &condition))
		{
			ordinary = lappend(ordinary, clause);
			after_ordinary = true;
			continue;
		}
		if (ordinary != NIL)
			state->steps[state->nsteps++].qual = ExecInitQual(ordinary, &node->ss.ps);
		ordinary = NIL;

		step = &state->steps[state->nsteps++];
		step->condition = condition;
		step->after_ordinary = after_ordinary;
		init_batched_step(step, clause, &node->ss.ps);
	}
	if (ordinary != NIL)
		state->steps[state->nsteps++].qual = ExecInitQual(ordinary, &node->ss.ps);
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
	((BloomScanState *) node)->block = InvalidBlockNumber;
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

/* Show the batched conditions, or the others, as the server shows a scan's "Filter". */
static void
explain_conditions(CustomScanState *node, bool batched, List *ancestors, ExplainState *es)
{
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	List *context = set_deparse_context_plan(es->deparse_cxt, &plan->scan.plan, ancestors);
	Instrumentation *counts = node->ss.ps.instrument;
	List *conditions = NIL;

	for (int i = 0; i < list_length(plan->custom_exprs); i++)
		if (boolVal(list_nth(plan->custom_private, i)) == batched)
			conditions = lappend(conditions, list_nth(plan->custom_exprs, i));
	if (conditions == NIL)
		return;

	ExplainPropertyText(
		batched ? "Bloom Filter" : "Filter",
		deparse_expression((Node *) make_ands_explicit(conditions), context, es->verbose, false),
		es);
	if (es->analyze && counts != NULL)
		ExplainPropertyFloat(
			batched ? "Rows Removed by Bloom Filter" : "Rows Removed by Filter", NULL,
			(batched ? counts->nfiltered2 : counts->nfiltered1) / Max(1, counts->nloops), 0, es);
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *es)
{
	explain_conditions(node, false, ancestors, es);
	explain_conditions(node, true, ancestors, es);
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

Node *
bf_scan_create_state(CustomScan *plan)
{
	BloomScanState *state = (BloomScanState *) newNode(sizeof(BloomScanState), T_CustomScanState);

	state->css.methods = &exec_methods;
	return (Node *) state;
}
