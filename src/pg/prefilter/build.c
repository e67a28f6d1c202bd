/*
 * build.c
 *		BloomBuild, which fills a join's filter from the rows that pass through it.
 *
 * For a hash join's own filter, it sits just under the Hash node, where it sees
 * the rows of every batch.  That filter may be used only while the join has a hash
 * table.  The reason is that a join may fetch one outer row before it builds.  On
 * a rescan, this node has not been reset by then, and still holds the old keys.
 *
 * For a side filter, its input is a separate scan of the source table.  Nothing runs
 * it until the scans that want the filter have shown that it is worth building.  It
 * depends on no parameter that can change, so it is built at most once in each process.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/ruleutils.h"

#include "pg/prefilter/build.h"
#include "pg/prefilter/handle.h"
#include "pg/prefilter/join_keys.h"
#include "pg/prefilter/relay.h"
#include "pg/prefilter/share.h"

#define NODE_NAME "BloomBuild"

typedef struct Column
{
	AttrNumber position;	  /* in the row, or 0 for an expression */
	ExprState *expression;	  /* NULL if a BloomBuild below computes it */
	ParamExecData *parameter; /* where an expression's value is kept */
	bool in_filter;
	BfJoinKey key;
} Column;

typedef enum Phase
{
	NOT_STARTED,
	FILLING,
	FILLED, /* with all the rows that this process will see */
	READY
} Phase;

typedef struct BuildState
{
	CustomScanState css;
	BfBuildData data;
	Column *columns;
	Phase phase;
	BfJoinFilter filter;
	BfPrefilter handle;

	/* For a join's own filter */
	HashJoinState *join;
	BfShare *share;			  /* NULL unless the hash table is shared */
	ExecProcNodeMtd run_join; /* see run_parallel_join() */

	/* For a side filter: the rows that have passed without it */
	size_t waited;
} BuildState;

static const CustomExecMethods exec_methods;

/* The BloomBuild just below a node, or NULL.  A join that has several filters stacks them. */
static BuildState *
build_below(PlanState *node)
{
	CustomScanState *below = (CustomScanState *) outerPlanState(node);

	return IsA(below, CustomScanState) && below->methods == &exec_methods ? (BuildState *) below :
																			NULL;
}

/* Tell the BloomBuilds under a join's Hash node, if it has any, which join they belong to. */
void
bf_connect_builds(HashJoinState *join)
{
	for (BuildState *build = build_below(innerPlanState(join)); build != NULL;
		 build = build_below(&build->css.ss.ps))
		build->join = join;
}

/*
 * Add one row's key to the filter.  Key expressions are computed here instead of
 * in the Hash node.  We take them in the same order and stop at the same NULL, so
 * that none raises an error that it would not have raised there.
 */
static pg_attribute_always_inline void
add_row(BuildState *state, TupleTableSlot *slot)
{
	ExprContext *context = state->css.ss.ps.ps_ExprContext;
	bool any_null = false;
	uint64 hash = 0;

	context->ecxt_outertuple = slot;
	for (Column *column = state->columns; column < state->columns + state->data.keys.count;
		 column++)
	{
		ParamExecData *parameter = column->parameter;
		bool isnull;
		Datum value;

		if (likely(column->position > 0))
			value = slot_getattr(slot, column->position, &isnull);
		else
		{
			if (column->expression != NULL)
				parameter->value = ExecEvalExpr(column->expression, context, &parameter->isnull);
			value = parameter->value;
			isnull = parameter->isnull;
		}

		if (isnull && !state->data.keeps_null_keys)
			return;
		any_null |= isnull;
		if (column->in_filter && !any_null)
			hash = bf_join_key_hash_one(&column->key, value, hash);
	}
	if (!any_null)
		bf_join_filter_add(&state->filter, hash);
}

static void
start_filter(BuildState *state)
{
	bf_join_filter_clear(&state->filter);
	bf_join_filter_init(&state->filter, state->data.expected_rows, (size_t) work_mem * 1024,
						state->css.ss.ps.state->es_query_cxt);
	state->phase = NOT_STARTED;
	state->handle.given_up = false;
}

static TupleTableSlot *
exec_build(CustomScanState *node)
{
	BuildState *state = (BuildState *) node;
	MemoryContext row_context = node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory;
	TupleTableSlot *slot = ExecProcNode(outerPlanState(node));
	MemoryContext caller_context;

	Assert(state->phase <= FILLING);
	if (unlikely(TupIsNull(slot)))
	{
		if (state->share != NULL && state->phase == FILLING)
			bf_share_publish(state->share, node->ss.ps.state->es_query_dsa, &state->filter);
		state->phase = FILLED;
		return slot;
	}

	if (unlikely(state->phase == NOT_STARTED) && state->share != NULL)
		bf_share_enlist(state->share);
	state->phase = FILLING;
	if (unlikely(!row_context->isReset))
		MemoryContextReset(row_context);
	caller_context = MemoryContextSwitchTo(row_context);
	add_row(state, slot);
	MemoryContextSwitchTo(caller_context);
	return slot;
}

static const BfJoinFilter *
finish_filter(BuildState *state)
{
	Instrumentation *counts = state->css.ss.ps.instrument;

	bf_join_filter_finish(&state->filter);

	/* EXPLAIN divides the size by loops, and a process that came too late to build has none. */
	if (counts != NULL && state->phase == FILLED)
		BF_TOTAL_BYTES(counts) += (double) (state->filter.nwords * sizeof(uint64));
	state->phase = READY;
	return &state->filter;
}

static const BfJoinFilter *
get_own_filter(BfPrefilter *handle, size_t waiting)
{
	BuildState *state = (BuildState *) handle->owner;

	if (state->join == NULL || state->join->hj_HashTable == NULL)
		return NULL;
	if (likely(state->phase == READY))
		return &state->filter;
	if (state->share == NULL)
		return state->phase == FILLED ? finish_filter(state) : NULL;

	handle->given_up =
		!bf_share_fetch(state->share, handle->owner->state->es_query_dsa, &state->filter);
	return handle->given_up ? NULL : finish_filter(state);
}

static const BfJoinFilter *
get_side_filter(BfPrefilter *handle, size_t waiting)
{
	BuildState *state = (BuildState *) handle->owner;
	MemoryContext caller_context;
	TupleTableSlot *slot;

	if (likely(state->phase == READY))
		return &state->filter;
	state->waited += waiting;
	if (state->waited <= (size_t) state->data.rows_before_build)
		return NULL;
	handle->given_up = state->data.widens_locks && IsolationIsSerializable();
	if (handle->given_up)
		return NULL;

	/* Every process must build the same bits, so size the filter by the current work_mem. */
	Assert(ScanDirectionIsForward(handle->owner->state->es_direction));
	start_filter(state);
	caller_context = MemoryContextSwitchTo(handle->owner->state->es_query_cxt);
	do
		slot = ExecProcNode(handle->owner);
	while (!TupIsNull(slot));
	MemoryContextSwitchTo(caller_context);
	return finish_filter(state);
}

static void
init_column(BuildState *state, int number)
{
	PlanState *self = &state->css.ss.ps;
	Column *column = &state->columns[number];

	column->position = state->data.keys.column[number].position;
	column->in_filter = (state->data.key_set & 1 << number) != 0;
	if (column->in_filter)
		bf_join_key_init(&column->key, &state->data.keys.column[number]);
	if (column->position > 0)
		return;

	Assert(!state->data.is_side);
	column->parameter = &self->state->es_param_exec_vals[state->data.first_parameter + number];
	if (state->data.computes_keys)
		column->expression =
			ExecInitExpr(list_nth(((CustomScan *) self->plan)->custom_exprs, number), self);
}

static void
begin_build(CustomScanState *node, EState *estate, int eflags)
{
	BuildState *state = (BuildState *) node;

	bf_relay_begin(node, eflags);
	state->data = bf_unpack_build_data((CustomScan *) node->ss.ps.plan);
	state->columns = palloc0((size_t) state->data.keys.count * sizeof(Column));
	for (int i = 0; i < state->data.keys.count; i++)
		init_column(state, i);

	state->handle.get = state->data.is_side ? get_side_filter : get_own_filter;
	state->handle.owner = &node->ss.ps;
	estate->es_param_exec_vals[state->data.handle].value = PointerGetDatum(&state->handle);
	start_filter(state);
}

static void
rescan(CustomScanState *node)
{
	start_filter((BuildState *) node);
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
	BuildState *build = (BuildState *) outerPlanState(innerPlanState(join));
	TupleTableSlot *slot = build->run_join(join);

	for (; TupIsNull(slot) && build != NULL; build = build_below(&build->css.ss.ps))
		if (build->share != NULL)
			bf_share_withdraw(build->share, join->state->es_query_dsa);
	return slot;
}

/*
 * Start using the shared filter.  The join has set its parallel function by now,
 * so the topmost BloomBuild, which is called first, can wrap it.
 */
static void
attach_share(CustomScanState *node, shm_toc *toc, void *memory)
{
	BuildState *state = (BuildState *) node;

	state->share = memory;
	if (state->join != NULL && state->join->js.ps.ExecProcNodeReal != run_parallel_join)
	{
		state->run_join = state->join->js.ps.ExecProcNodeReal;
		ExecSetExecProcNode(&state->join->js.ps, run_parallel_join);
	}
}

static Size
estimate_share(CustomScanState *node, ParallelContext *context)
{
	return sizeof(BfShare);
}

/* Without shared memory there are no workers, and the join builds a private table. */
static void
initialize_share(CustomScanState *node, ParallelContext *context, void *memory)
{
	bf_share_init(memory);
	start_filter((BuildState *) node);
	if (context->seg != NULL)
		attach_share(node, context->toc, memory);
}

/*
 * Clear the filter now.  A process that takes no part in the next build gets no
 * rescan of this node before it probes.
 */
static void
reinitialize_share(CustomScanState *node, ParallelContext *context, void *memory)
{
	bf_share_withdraw(memory, node->ss.ps.state->es_query_dsa);
	initialize_share(node, context, memory);
}

/* The shared memory is about to go. */
static void
detach_share(CustomScanState *node)
{
	BuildState *state = (BuildState *) node;

	if (state->share != NULL)
		start_filter(state);
	state->share = NULL;
}

static void
explain_build(CustomScanState *node, List *ancestors, ExplainState *es)
{
	BuildState *state = (BuildState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	List *context = set_deparse_context_plan(es->deparse_cxt, &plan->scan.plan, ancestors);
	const Instrumentation *counts = node->ss.ps.instrument;
	List *keys = NIL;

	for (int i = 0; i < state->data.keys.count; i++)
		if (state->columns[i].in_filter)
			keys = lappend(
				keys, deparse_expression(list_nth(plan->custom_exprs, i), context, true, false));
	ExplainPropertyInteger("Prefilter", NULL, state->data.id, es);
	ExplainPropertyList("Prefilter Key", keys, es);
	if (!es->analyze || counts == NULL)
		return;

	if (state->data.is_side)
		ExplainPropertyBool("Built", counts->nloops > 0, es);
	ExplainPropertyFloat("Prefilter Size", "bytes", BF_TOTAL_BYTES(counts) / Max(1, counts->nloops),
						 0, es);
	ExplainPropertyFloat("Rows Removed by Prefilter", NULL, BF_ROWS_REMOVED(counts), 0, es);
	ExplainPropertyBool("Rested", BF_ROWS_SKIPPED(counts) > 0, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = NODE_NAME,
	.BeginCustomScan = begin_build,
	.ExecCustomScan = exec_build,
	.EndCustomScan = bf_relay_end,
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
	BuildState *state = (BuildState *) newNode(sizeof(BuildState), T_CustomScanState);

	state->css.methods = &exec_methods;
	return (Node *) state;
}

const CustomScanMethods bf_build_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_state,
};
