/*
 * build.c
 *		BloomBuild, which fills a join's filter from the rows that pass through it.
 *
 * The node sits at the top of the source, the side of the join that gives the keys, under any
 * Hash, Sort or Materialize there.  The filter is ready once the last row has gone by.  Under a
 * Hash that is usually soon enough.  Otherwise the source is read early, when the target (the
 * nodes that apply the filter) asks for the filter.
 *
 * If the rows that the join reads cannot fill the filter, the node's input is a second scan of
 * one table instead.  That scan runs only at the target's request, and its rows are discarded.
 *
 * Under a Parallel Hash, each process sees some of the rows, and the filter is put
 * together in shared memory.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/parallel.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/ruleutils.h"

#include "pg/prefilter/build.h"
#include "pg/prefilter/early.h"
#include "pg/prefilter/join_keys.h"
#include "pg/prefilter/relay.h"
#include "pg/prefilter/sent_values.h"
#include "pg/prefilter/share.h"
#include "pg/prefilter/stats.h"
#include "pg/prefilter/workers.h"

#define NODE_NAME "BloomBuild"

/* The most memory for a filter that is copied to workers, since shared memory is often scarce. */
#define MAX_SHARED_BYTES ((size_t) 16 * 1024 * 1024)

typedef struct Column
{
	AttrNumber position;   /* in the row, or 0 for an expression */
	ExprState *expression; /* or NULL */
	bool in_filter;
	BfJoinKey key;
} Column;

typedef enum Phase
{
	NOT_STARTED,
	FILLING,
	FILLED, /* under a Parallel Hash: our keys are published, but the others' are not fetched */
	READY,
	WITHDRAWN /* no filter: the source was empty (see needs_keys), or the parallel join is over */
} Phase;

typedef struct BuildState
{
	CustomScanState css;
	BfBuildData data;
	Column *columns;
	Phase phase;
	BfJoinFilter filter;
	BfSentValues *sent; /* NULL unless there are rows for a remote server */
	BfPrefilter handle;

	BfEarlyReader *early;	   /* NULL if rows only pass through */
	TupleTableSlot *first_row; /* the first row, while its key is not yet added; or NULL */
	bool is_reading;		   /* is its input running, further down the stack? */

	/* From bf_connect_builds() */
	JoinState *join;
	PlanState *top; /* the join's child on this node's side */

	/* Under a Parallel Hash */
	BfShare *share;
	ExecProcNodeMtd run_join; /* the join's own function, which run_parallel_join() wraps */
} BuildState;

static const CustomExecMethods exec_methods;

static bool
is_build(const PlanState *node)
{
	return IsA(node, CustomScanState) && ((const CustomScanState *) node)->methods == &exec_methods;
}

static void
connect_side(JoinState *join, PlanState *top)
{
	PlanState *node = top;

	while (IsA(node, HashState) || IsA(node, SortState) || IsA(node, MaterialState))
		node = outerPlanState(node);

	/* A source that has several filters has a stack of BloomBuilds. */
	for (const PlanState *topmost = node; is_build(node); node = outerPlanState(node))
	{
		BuildState *state = (BuildState *) node;

		state->join = join;
		state->top = top;
		if (state->early != NULL)
			state->early->parent_copies_rows = node == topmost && node != top;
	}
}

/* Tell the BloomBuilds on both sides of a join, if it has any, which join they belong to. */
void
bf_connect_builds(JoinState *join)
{
	connect_side(join, outerPlanState(join));
	connect_side(join, innerPlanState(join));
}

/*
 * Add one row's key to the filter.  Key expressions are computed in the join's order,
 * and we stop at the first NULL, so none raises an error that it would not in the join.
 */
static pg_attribute_always_inline void
add_key(BuildState *state, TupleTableSlot *slot)
{
	ExprContext *context = state->css.ss.ps.ps_ExprContext;
	Datum keys[BF_MAX_KEYS];
	uint64 hash = 0;

	context->ecxt_outertuple = slot;
	for (int i = 0; i < state->data.keys.count; i++)
	{
		Column *column = &state->columns[i];
		bool isnull;

		keys[i] = likely(column->position > 0) ? slot_getattr(slot, column->position, &isnull) :
												 ExecEvalExpr(column->expression, context, &isnull);
		if (isnull)
			return;
		if (column->in_filter)
			hash = bf_join_key_hash_one(&column->key, keys[i], hash);
	}
	bf_join_filter_add(&state->filter, hash);
	if (unlikely(state->filter.ranges != NULL))
		bf_key_ranges_add(state->filter.ranges, keys[state->data.ordered_key]);
	if (unlikely(state->sent != NULL))
		bf_sent_values_add(state->sent, keys);
}

static void
add_row(BuildState *state, TupleTableSlot *slot)
{
	MemoryContext row_context = state->css.ss.ps.ps_ExprContext->ecxt_per_tuple_memory;
	MemoryContext caller_context;

	if (unlikely(!row_context->isReset))
		MemoryContextReset(row_context);
	caller_context = MemoryContextSwitchTo(row_context);
	add_key(state, slot);
	MemoryContextSwitchTo(caller_context);
}

static void
empty_filter(BuildState *state)
{
	bf_join_filter_clear(&state->filter);
	if (state->sent != NULL)
		bf_sent_values_free(state->sent);
	state->sent = NULL;
	state->first_row = NULL;
	state->phase = NOT_STARTED;
	state->handle.was_demanded = false;
	state->handle.sent_values = NULL;
	if (state->early != NULL)
		bf_early_start(state->early);
}

static void
start_filling(BuildState *state, TupleTableSlot *first_row)
{
	state->first_row = first_row;
	if (state->share != NULL)
		bf_share_enlist(state->share);
	if (state->data.most_sent_rows > 0)
		state->sent = bf_sent_values_start(&state->data, state->css.ss.ps.state->es_query_cxt);
	state->phase = FILLING;
}

static void
finish_filter(BuildState *state)
{
	NodeInstrumentation *counts = state->css.ss.ps.instrument;

	bf_join_filter_finish(&state->filter);
	if (state->sent != NULL)
		state->handle.sent_values = bf_sent_values_finish(state->sent);

	/*
	 * EXPLAIN divides this total by the node's loops.  A process that came too late to help
	 * build has no loop, so it must add no size.
	 */
	if (counts != NULL && (state->share == NULL || state->phase == FILLED))
		BF_TOTAL_BYTES(counts) += (double) (state->filter.nwords * sizeof(uint64));
	bf_join_counts[BF_FILTERS_BUILT] += !state->data.is_uncounted;
	state->phase = READY;
	state->handle.generation++;
	bf_offer_to_workers(&state->handle, &state->filter);
}

static void
reach_end(BuildState *state)
{
	if (state->share != NULL)
	{
		if (state->phase == FILLING)
			bf_share_publish_part(state->share, state->css.ss.ps.state->es_query_dsa,
								  &state->filter);
		state->phase = FILLED;
	}
	else if (state->phase == NOT_STARTED && state->data.needs_keys)
		state->phase = WITHDRAWN;
	else
		finish_filter(state);
}

/*
 * Get the input's next row, and add its key.  The first row's key is added only at the next
 * call, so its slot must stay unchanged until then.  The reason is that a hash join fetches
 * one outer row before it builds, and never computes that row's key if its hash table is
 * empty.
 */
static TupleTableSlot *
read_row(PlanState *node)
{
	BuildState *state = (BuildState *) node;
	TupleTableSlot *slot;

	if (unlikely(state->phase > FILLING))
		return NULL;
	if (unlikely(state->first_row != NULL))
		add_row(state, state->first_row);
	state->first_row = NULL;

	state->is_reading = true;
	slot = ExecProcNode(outerPlanState(node));
	state->is_reading = false;
	if (unlikely(TupIsNull(slot)))
	{
		reach_end(state);
		return NULL;
	}
	if (likely(state->phase == FILLING))
		add_row(state, slot);
	else
		start_filling(state, slot);
	return slot;
}

static TupleTableSlot *
exec_build(CustomScanState *node)
{
	BuildState *state = (BuildState *) node;

	if (state->early == NULL || state->data.is_second_scan)
		return read_row(&node->ss.ps);
	return bf_early_next_row(state->early);
}

/*
 * When a parameter changes, the executor puts off rescanning a node until it is next
 * run.  The target can ask before that, while this node still has the old keys.  So
 * carry out any such rescan between the join and here now.
 */
static void
catch_up_with_rescans(BuildState *state)
{
	for (PlanState *node = state->top; node != NULL; node = outerPlanState(node))
	{
		if (unlikely(node->chgParam != NULL))
		{
			MemoryContext caller_context = MemoryContextSwitchTo(node->state->es_query_cxt);

			ExecReScan(node);
			MemoryContextSwitchTo(caller_context);
		}
		if (node == &state->css.ss.ps)
			break;
	}
}

static const BfJoinFilter *
peek_filter(BfPrefilter *handle)
{
	BuildState *state = (BuildState *) handle->owner;

	/* A parallel join runs its outer side only when every process has published its keys. */
	if (state->share != NULL && state->phase < READY)
	{
		Assert(castNode(HashJoinState, state->join)->hj_HashTable != NULL);
		if (bf_share_fetch(state->share, handle->owner->state->es_query_dsa, &state->filter))
			finish_filter(state);
		else
			state->phase = WITHDRAWN;
	}
	else if (state->share == NULL)
		catch_up_with_rescans(state);
	return state->phase == READY ? &state->filter : NULL;
}

/*
 * Return the filter, reading the source early if the budget allows.  If each side of a join
 * filters the other, the request can come while this node is itself reading its input.  Such a
 * request gets no filter.
 */
static const BfJoinFilter *
request_filter(BfPrefilter *handle, size_t waiting)
{
	BuildState *state = (BuildState *) handle->owner;

	if (peek_filter(handle) == NULL && state->early != NULL && !state->is_reading)
		bf_early_request(state->early, waiting);
	return state->phase == READY ? &state->filter : NULL;
}

static void
init_columns(BuildState *state)
{
	PlanState *self = &state->css.ss.ps;

	state->columns = palloc0((size_t) state->data.keys.count * sizeof(Column));
	for (int i = 0; i < state->data.keys.count; i++)
	{
		Column *column = &state->columns[i];

		column->position = state->data.keys.column[i].position;
		column->in_filter = (state->data.key_set & 1 << i) != 0;
		if (column->in_filter)
			bf_join_key_init(&column->key, &state->data.keys.column[i]);
		if (column->position == 0)
			column->expression =
				ExecInitExpr(list_nth(((CustomScan *) self->plan)->custom_exprs, i), self);
	}
}

/* Read a row of a second scan through ExecProcNode(), so that EXPLAIN shows that the node ran. */
static TupleTableSlot *
read_second_scan(PlanState *node)
{
	return ExecProcNode(node);
}

static void
init_early_reading(BuildState *state)
{
	PlanState *self = &state->css.ss.ps;

	state->early = palloc0(sizeof(BfEarlyReader));
	state->early->owner = self;
	state->early->data = &state->data;
	state->early->read_row = state->data.is_second_scan ? read_second_scan : read_row;
	state->early->slot =
		ExecInitExtraTupleSlot(self->state, ExecGetResultType(self), &TTSOpsMinimalTuple);

	/* The node may now return a row in that slot or in the input's, so its slot type varies. */
	self->resultopsfixed = false;
}

static void
begin_build(CustomScanState *node, EState *estate, int eflags)
{
	BuildState *state = (BuildState *) node;
	const BfBuildData *data = &state->data;
	size_t max_bytes = (size_t) work_mem * 1024;

	bf_relay_begin(node, eflags);
	state->data = bf_unpack_build_data((CustomScan *) node->ss.ps.plan);
	init_columns(state);
	bf_join_filter_init(&state->filter, data->expected_rows, bf_ordered_column(data),
						data->is_shared ? Min(max_bytes, MAX_SHARED_BYTES) : max_bytes,
						estate->es_query_cxt);

	/* An EvalPlanQual recheck uses no filter, and must see its input anew each time. */
	if ((data->budget.timing != BF_READ_NEVER || data->keeps_rows) && estate->es_epq_active == NULL)
		init_early_reading(state);
	state->handle = (BfPrefilter){peek_filter, request_filter, &node->ss.ps};
	empty_filter(state);
	if (estate->es_epq_active == NULL)
		estate->es_param_exec_vals[data->handle].value = PointerGetDatum(&state->handle);
}

static void
end_build(CustomScanState *node)
{
	BuildState *state = (BuildState *) node;

	if (state->early != NULL)
		bf_early_end(state->early);
	bf_relay_end(node);
}

static void
rescan(CustomScanState *node)
{
	BuildState *state = (BuildState *) node;

	if (state->early != NULL && state->data.keeps_rows && node->ss.ps.chgParam == NULL)
	{
		bf_early_rewind(state->early);
		return;
	}
	empty_filter(state);
	bf_relay_rescan(node);
}

/*
 * Wraps a parallel join's own function, to free the shared filter when the join
 * ends.  Nothing else tells a node that the join above it is over.  Once one
 * process has run out of outer rows, no other still needs to fetch the filter.
 */
static TupleTableSlot *
run_parallel_join(PlanState *join)
{
	PlanState *node = outerPlanState(innerPlanState(join));
	TupleTableSlot *slot = ((BuildState *) node)->run_join(join);

	for (; TupIsNull(slot) && is_build(node); node = outerPlanState(node))
		if (((BuildState *) node)->share != NULL)
			bf_share_withdraw(((BuildState *) node)->share, join->state->es_query_dsa);
	return slot;
}

/*
 * Start using the shared filter.  The join has chosen its parallel function by now,
 * so the topmost BloomBuild, which is called first, can wrap it.
 */
static void
attach_share(CustomScanState *node, shm_toc *toc, void *memory)
{
	BuildState *state = (BuildState *) node;

	Assert(state->early == NULL);
	state->share = memory;
	if (state->join->ps.ExecProcNodeReal != run_parallel_join)
	{
		state->run_join = state->join->ps.ExecProcNodeReal;
		ExecSetExecProcNode(&state->join->ps, run_parallel_join);
	}
}

static Size
estimate_share(CustomScanState *node, ParallelContext *context)
{
	return sizeof(BfShare);
}

/*
 * Set up the shared filter.  If there is no shared memory segment, there are no workers and the
 * join builds a private hash table, so the filter stays private too.
 */
static void
initialize_share(CustomScanState *node, ParallelContext *context, void *memory)
{
	bf_share_init(memory);
	empty_filter((BuildState *) node);
	if (context->seg != NULL)
		attach_share(node, context->toc, memory);
}

/*
 * Reset the shared filter for another build.  This also empties the process's own filter,
 * because a process that takes no part in the next build never rescans this node.
 */
static void
reinitialize_share(CustomScanState *node, ParallelContext *context, void *memory)
{
	bf_share_withdraw(memory, node->ss.ps.state->es_query_dsa);
	initialize_share(node, context, memory);
}

/* Stop using the shared filter, because the shared memory is about to be released. */
static void
detach_share(CustomScanState *node)
{
	BuildState *state = (BuildState *) node;

	if (state->share != NULL)
		empty_filter(state);
	state->share = NULL;
}

static void
explain_counts(const BuildState *state, ExplainState *es)
{
	const NodeInstrumentation *counts = state->css.ss.ps.instrument;
	double removed = BF_REMOVED_COUNT(counts);
	double paused = BF_PAUSED_COUNT(counts);
	ListCell *cell;

	/* Workers that get the filter from a BloomShare count their rows there. */
	foreach (cell, state->handle.shares)
	{
		removed += BF_REMOVED_COUNT(((PlanState *) lfirst(cell))->instrument);
		paused += BF_PAUSED_COUNT(((PlanState *) lfirst(cell))->instrument);
	}
	if (state->data.is_side)
		ExplainPropertyBool("Built", BF_TOTAL_BYTES(counts) > 0, es);
	ExplainPropertyFloat("Prefilter Size", "bytes", BF_TOTAL_BYTES(counts) / Max(1, counts->nloops),
						 0, es);
	ExplainPropertyFloat("Rows Removed by Prefilter", NULL, removed, 0, es);
	ExplainPropertyBool("Rested", paused > 0, es);
}

static void
explain_build(CustomScanState *node, List *ancestors, ExplainState *es)
{
	BuildState *state = (BuildState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	List *context = set_deparse_context_plan(es->deparse_cxt, &plan->scan.plan, ancestors);
	List *keys = NIL;

	for (int i = 0; i < state->data.keys.count; i++)
		if (state->columns[i].in_filter)
			keys = lappend(
				keys, deparse_expression(list_nth(plan->custom_exprs, i), context, true, false));
	ExplainPropertyInteger("Prefilter", NULL, state->data.id, es);
	ExplainPropertyList("Prefilter Key", keys, es);
	if (es->analyze && node->ss.ps.instrument != NULL)
		explain_counts(state, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = NODE_NAME,
	.BeginCustomScan = begin_build,
	.ExecCustomScan = exec_build,
	.EndCustomScan = end_build,
	.ReScanCustomScan = rescan,
	.EstimateDSMCustomScan = estimate_share,
	.InitializeDSMCustomScan = initialize_share,
	.ReInitializeDSMCustomScan = reinitialize_share,
	.InitializeWorkerCustomScan = attach_share,
	.ShutdownCustomScan = detach_share,
	.ExplainCustomScan = explain_build,
};

static Node *
create_state(CustomScan *plan)
{
	return bf_relay_state(sizeof(BuildState), &exec_methods);
}

const CustomScanMethods bf_build_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_state,
};
