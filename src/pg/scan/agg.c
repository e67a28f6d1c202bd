/*
 * agg.c
 *		BloomAgg, which computes bf_agg() without GROUP BY from whole pages.
 *
 * It takes the place of an Aggregate node, and runs the same input, in which the
 * sequential scans have become BloomFeeds.  These hand it a page's qualifying
 * rows directly, and return none.  So partitions, pruning and parallelism work as
 * they always do.  Any other kind of scan returns its rows, and those are added
 * one by one.
 *
 * In a parallel worker it gives each call's packed builder, as a Partial
 * Aggregate would, and the server's own node above combines them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/objectaccess.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/aggregate/arguments.h"
#include "pg/filter/value.h"
#include "pg/scan/agg.h"
#include "pg/scan/key_columns.h"
#include "pg/scan/scan.h"

typedef struct Call
{
	bool partial;
	List *sizing;  /* ExprStates */
	List *columns; /* in the input's rows */
	BfHasher hasher;
	BfBuilder *builder; /* NULL until there is a row */
} Call;

typedef struct BloomAggState
{
	CustomScanState css;
	Call *calls;
	int ncalls;
	bool done;
	MemoryContext builders;
} BloomAggState;

/* One BloomFeed, and for each call the numbers of its key's columns in that table. */
typedef struct Feed
{
	BloomAggState *state;
	List *columns;
} Feed;

/*
 * Return a call's builder, creating it on first use.  So, as in the plain aggregate, bad sizing
 * arguments raise an error only once there is a row.
 */
static BfBuilder *
builder_of(BloomAggState *state, Call *call)
{
	if (unlikely(call->builder == NULL))
	{
		NullableDatum arguments[BF_SIZING_ARGUMENTS];
		BfSizing sizing;

		for (int i = 0; i < list_length(call->sizing); i++)
			arguments[i].value = ExecEvalExpr(
				list_nth(call->sizing, i), state->css.ss.ps.ps_ExprContext, &arguments[i].isnull);
		sizing = bf_sizing_from_arguments(arguments, list_length(call->sizing));
		call->builder = bf_builder_create(&sizing, state->builders);
	}
	return call->builder;
}

static MemoryContext
enter_row_context(BloomAggState *state)
{
	ResetExprContext(state->css.ss.ps.ps_ExprContext);
	return MemoryContextSwitchTo(state->css.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
}

static void
add_keys(Call *call, const List *columns, BfBatch *batch, BfSelection *rows, BfSelection *unsafe)
{
	Datum keys[BF_PAGE_ROWS];

	bf_read_page_keys(&call->hasher.reader, columns, batch, rows, unsafe, keys);
	bf_builder_add_batch(call->builder, &call->hasher, keys, rows->count);
}

static void
add_page(void *arg, BfBatch *batch, const BfSelection *rows)
{
	const Feed *feed = arg;
	BloomAggState *state = feed->state;
	MemoryContext caller_context = enter_row_context(state);

	for (int i = 0; i < state->ncalls; i++)
	{
		Call *call = &state->calls[i];
		const List *columns = list_nth(feed->columns, i);
		BfSelection selection = *rows;
		BfSelection large;

		builder_of(state, call);
		large.count = 0;
		add_keys(call, columns, batch, &selection, &large);

		/* Add toasted values one at a time, since a page's worth could take gigabytes. */
		for (size_t j = 0; j < large.count; j++)
		{
			ResetExprContext(state->css.ss.ps.ps_ExprContext);
			selection.count = 1;
			selection.rows[0] = large.rows[j];
			add_keys(call, columns, batch, &selection, NULL);
		}
	}
	MemoryContextSwitchTo(caller_context);
}

static void
add_row(BloomAggState *state, TupleTableSlot *slot)
{
	MemoryContext caller_context = enter_row_context(state);

	for (Call *call = state->calls; call < state->calls + state->ncalls; call++)
	{
		BfBuilder *builder = builder_of(state, call);
		bool isnull;
		Datum key = bf_read_slot_key(&call->hasher.reader, call->columns, slot, &isnull);

		if (!isnull)
			bf_builder_add_row(builder, &call->hasher, key);
	}
	MemoryContextSwitchTo(caller_context);
}

/* Store each call's result.  With no rows, that is NULL if partial, or else the empty filter. */
static void
store_results(BloomAggState *state, TupleTableSlot *slot)
{
	MemoryContext caller_context = enter_row_context(state);

	ExecClearTuple(slot);
	for (int i = 0; i < state->ncalls; i++)
	{
		BfBuilder *builder = state->calls[i].builder;
		bool partial = state->calls[i].partial;

		slot->tts_isnull[i] = partial && builder == NULL;
		if (builder == NULL)
			slot->tts_values[i] = bf_value_empty();
		else
			slot->tts_values[i] =
				partial ? PointerGetDatum(bf_builder_pack(builder)) : bf_builder_result(builder);
	}
	ExecStoreVirtualTuple(slot);
	MemoryContextSwitchTo(caller_context);
}

static void
drop_builders(BloomAggState *state)
{
	for (int i = 0; i < state->ncalls; i++)
		state->calls[i].builder = NULL;
	MemoryContextReset(state->builders);
}

static TupleTableSlot *
exec_agg(CustomScanState *node)
{
	BloomAggState *state = (BloomAggState *) node;
	ExprContext *context = node->ss.ps.ps_ExprContext;
	PlanState *input = linitial(node->custom_ps);
	TupleTableSlot *slot;

	if (state->done)
		return NULL;
	for (slot = ExecProcNode(input); !TupIsNull(slot); slot = ExecProcNode(input))
		add_row(state, slot);
	state->done = true;

	context->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
	store_results(state, context->ecxt_scantuple);
	drop_builders(state);

	/* The condition is the query's HAVING. */
	if (!ExecQual(node->ss.ps.qual, context))
	{
		InstrCountFiltered1(node, 1);
		return NULL;
	}
	return node->ss.ps.ps_ProjInfo != NULL ? ExecProject(node->ss.ps.ps_ProjInfo) :
											 context->ecxt_scantuple;
}

static void
init_call(BloomAggState *state, int number)
{
	CustomScan *plan = (CustomScan *) state->css.ss.ps.plan;
	Aggref *aggref = (Aggref *) list_nth_node(TargetEntry, plan->custom_scan_tlist, number)->expr;
	Expr *key = linitial_node(TargetEntry, aggref->args)->expr;
	Call *call = &state->calls[number];
	AclResult allowed = bf_function_aclcheck(aggref->aggfnoid, GetUserId(), ACL_EXECUTE);

	if (allowed != ACLCHECK_OK)
		aclcheck_error(allowed, OBJECT_AGGREGATE, get_func_name(aggref->aggfnoid));
	InvokeFunctionExecuteHook(aggref->aggfnoid);

	call->partial = DO_AGGSPLIT_SKIPFINAL(aggref->aggsplit);
	call->sizing = ExecInitExprList(list_nth(plan->custom_exprs, number), &state->css.ss.ps);
	call->columns = list_nth(plan->custom_private, number);
	bf_hasher_init(&call->hasher, exprType((Node *) key), exprCollation((Node *) key),
				   CurrentMemoryContext);
	bf_key_reader_for_columns(&call->hasher.reader, key);
}

/* Connect a BloomFeed.  Its output list is all bare columns, so it maps keys to table columns. */
static void
connect_feed(BloomAggState *state, PlanState *node)
{
	Feed *feed = palloc0(sizeof(Feed));
	ListCell *cell;

	feed->state = state;
	for (int i = 0; i < state->ncalls; i++)
	{
		List *columns = NIL;

		foreach (cell, state->calls[i].columns)
		{
			TargetEntry *entry = list_nth(node->plan->targetlist, lfirst_int(cell) - 1);

			columns = lappend_int(columns, castNode(Var, entry->expr)->varattno);
		}
		feed->columns = lappend(feed->columns, columns);
	}
	bf_feed_connect(node, add_page, feed);
}

static void
connect_feeds(BloomAggState *state, PlanState *node)
{
	if (bf_is_feed(node))
		connect_feed(state, node);
	else if (IsA(node, AppendState))
		for (int i = 0; i < ((AppendState *) node)->as_nplans; i++)
			connect_feeds(state, ((AppendState *) node)->appendplans[i]);
}

static void
begin_agg(CustomScanState *node, EState *estate, int eflags)
{
	BloomAggState *state = (BloomAggState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;

	state->builders =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter builders", ALLOCSET_DEFAULT_SIZES);
	state->ncalls = list_length(plan->custom_scan_tlist);
	state->calls = palloc0((size_t) state->ncalls * sizeof(Call));
	for (int i = 0; i < state->ncalls; i++)
		init_call(state, i);

	node->custom_ps = list_make1(ExecInitNode(linitial(plan->custom_plans), estate, eflags));
	connect_feeds(state, linitial(node->custom_ps));
}

static void
end_agg(CustomScanState *node)
{
	ExecEndNode(linitial(node->custom_ps));
}

/* Rescan the input.  The executor does not pass changed parameters to custom_ps, so we do. */
static void
rescan(CustomScanState *node)
{
	PlanState *input = linitial(node->custom_ps);

	((BloomAggState *) node)->done = false;
	if (node->ss.ps.chgParam != NULL)
		UpdateChangedParamSet(input, node->ss.ps.chgParam);
	if (input->chgParam == NULL)
		ExecReScan(input);
}

static const CustomExecMethods exec_methods = {
	.CustomName = BF_AGG_NAME,
	.BeginCustomScan = begin_agg,
	.ExecCustomScan = exec_agg,
	.EndCustomScan = end_agg,
	.ReScanCustomScan = rescan,
};

static Node *
create_state(CustomScan *plan)
{
	BloomAggState *state = (BloomAggState *) newNode(sizeof(BloomAggState), T_CustomScanState);

	state->css.methods = &exec_methods;
	return (Node *) state;
}

const CustomScanMethods bf_agg_methods = {
	.CustomName = BF_AGG_NAME,
	.CreateCustomScanState = create_state,
};
