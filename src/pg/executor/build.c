/*
 * build.c
 *		BloomBuild, which fills a filter from the rows on their way into a hash table.
 *
 * It sits just under the Hash node, so it sees the rows of every batch, and
 * passes each on untouched.
 *
 * The filter may be used only while the join has a hash table.  A join fetches
 * one probe row before it builds, and a rescan that will rebuild the table does
 * not reach this node until after that.
 *
 * Under a Parallel Hash each process sees only some of the rows.  It publishes
 * its share before it tells the Hash node that there are no more, and the join
 * does not probe until every process that took part has done that.  Each then
 * puts together a filter of its own from all the shares.
 *
 * Only a node's instrumentation comes back from parallel workers, so the
 * filter's figures are kept in its spare counters.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/spin.h"
#include "utils/dsa.h"
#include "utils/ruleutils.h"

#include "pg/executor/build.h"
#include "pg/executor/join_keys.h"
#include "pg/executor/key_source.h"

#define NODE_NAME "BloomBuild"

#define ROWS_REMOVED(counts) ((counts)->nfiltered1)
#define ROWS_RESTED(counts) ((counts)->nfiltered2)
#define TOTAL_BYTES(counts) ((counts)->ntuples2) /* over all loops */

/* One process's keys: the words of its filter if it has any yet, and then its buffered hashes. */
typedef struct Share
{
	dsa_pointer next;
	size_t nwords;
	size_t nhashes;
	uint64 data[FLEXIBLE_ARRAY_MEMBER];
} Share;

typedef struct Shared
{
	slock_t lock;
	dsa_pointer shares;
	size_t max_bytes; /* the leader's, as all must size their filters alike */
	bool incomplete;  /* there was no memory for one */
} Shared;

typedef struct Column
{
	AttrNumber position; /* in the row, or 0 if it takes the expression */
	ExprState *expression;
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

struct BfBuildState
{
	CustomScanState css;
	Column *columns;
	int ncolumns;
	Phase phase;
	size_t max_bytes;
	BfJoinFilter filter;
	HashJoinState *join; /* NULL when a changed row is rechecked, which needs no filter */
	Shared *shared;		 /* NULL unless the hash table is shared */
	dsa_pointer own_share;
};

static void *
private_item(const BfBuildState *state, int item)
{
	return list_nth(((CustomScan *) state->css.ss.ps.plan)->custom_private, item);
}

int
bf_build_id(const BfBuildState *build)
{
	return intVal(private_item(build, BF_BUILD_ID));
}

void
bf_build_set_join(BfBuildState *build, HashJoinState *join)
{
	build->join = join;
}

/*
 * Keys are evaluated in the Hash node's order and up to the first NULL, which
 * matches nothing, so that none can raise an error that it would not.
 */
static pg_attribute_always_inline void
add_row(BfBuildState *state, TupleTableSlot *slot)
{
	ExprContext *context = state->css.ss.ps.ps_ExprContext;
	uint64 hash = 0;

	context->ecxt_outertuple = slot;
	for (Column *column = state->columns; column < state->columns + state->ncolumns; column++)
	{
		bool isnull;
		Datum value = column->position > 0 ? slot_getattr(slot, column->position, &isnull) :
											 ExecEvalExpr(column->expression, context, &isnull);

		if (isnull)
			return;
		if (column->in_filter)
			hash = bf_join_key_hash_one(&column->key, value, hash);
	}
	bf_join_filter_add(&state->filter, hash);
}

static void
publish_share(BfBuildState *state)
{
	const BfJoinFilter *filter = &state->filter;
	dsa_area *area = state->css.ss.ps.state->es_query_dsa;
	size_t size = sizeof(Share) + (filter->nwords + filter->nhashes) * sizeof(uint64);
	Share *share;

	state->own_share = dsa_allocate_extended(area, size, DSA_ALLOC_NO_OOM);
	if (!DsaPointerIsValid(state->own_share))
	{
		state->shared->incomplete = true;
		return;
	}

	share = dsa_get_address(area, state->own_share);
	share->nwords = filter->nwords;
	share->nhashes = filter->nhashes;
	if (filter->nwords > 0)
		memcpy(share->data, filter->words, filter->nwords * sizeof(uint64));
	if (filter->nhashes > 0)
		memcpy(share->data + filter->nwords, filter->hashes, filter->nhashes * sizeof(uint64));

	SpinLockAcquire(&state->shared->lock);
	share->next = state->shared->shares;
	state->shared->shares = state->own_share;
	SpinLockRelease(&state->shared->lock);
}

/* The join's barrier has made the list final, and visible to us. */
static void
collect_shares(BfBuildState *state)
{
	const Share *share;

	for (dsa_pointer next = state->shared->shares; DsaPointerIsValid(next); next = share->next)
	{
		share = dsa_get_address(state->css.ss.ps.state->es_query_dsa, next);
		if (next == state->own_share)
			continue;
		if (share->nwords > 0)
			bf_join_filter_add_words(&state->filter, share->data);
		for (size_t i = 0; i < share->nhashes; i++)
			bf_join_filter_add(&state->filter, share->data[share->nwords + i]);
	}
}

static TupleTableSlot *
exec_build(CustomScanState *node)
{
	BfBuildState *state = (BfBuildState *) node;
	MemoryContext row_context = node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory;
	TupleTableSlot *slot = ExecProcNode(outerPlanState(node));
	MemoryContext caller_context;

	if (unlikely(TupIsNull(slot)))
	{
		if (state->shared != NULL && state->phase == FILLING)
			publish_share(state);
		state->phase = FILLED;
		return slot;
	}

	state->phase = FILLING;
	if (unlikely(!row_context->isReset))
		MemoryContextReset(row_context);
	caller_context = MemoryContextSwitchTo(row_context);
	add_row(state, slot);
	MemoryContextSwitchTo(caller_context);
	return slot;
}

static pg_noinline void
make_ready(BfBuildState *state)
{
	Instrumentation *counts = state->css.ss.ps.instrument;

	if (state->shared != NULL)
		collect_shares(state);
	bf_join_filter_finish(&state->filter);

	/* A process that came too late to build has no loop to count the size in. */
	if (counts != NULL && state->phase == FILLED)
		TOTAL_BYTES(counts) += (double) (state->filter.nwords * sizeof(uint64));
	state->phase = READY;
}

/* For a scan under the join's probe side: the filter, or NULL if every row must pass for now. */
const BfJoinFilter *
bf_build_filter(BfBuildState *build)
{
	if (build->join == NULL || build->join->hj_HashTable == NULL)
		return NULL;
	if (unlikely(build->phase != READY))
	{
		if (build->shared != NULL ? build->shared->incomplete : build->phase != FILLED)
			return NULL;
		make_ready(build);
	}
	return &build->filter;
}

/* Rows that the filter removed, and rows that went by while it was rested. */
void
bf_build_count_rows(BfBuildState *build, size_t removed, size_t rested)
{
	Instrumentation *counts = build->css.ss.ps.instrument;

	if (counts == NULL)
		return;
	ROWS_REMOVED(counts) += (double) removed;
	ROWS_RESTED(counts) += (double) rested;
}

static void
init_column(BfBuildState *state, int number, Expr *key)
{
	Column *column = &state->columns[number];
	Oid opno = list_nth_oid(private_item(state, BF_BUILD_OPERATORS), number);
	Expr *bare = bf_strip_relabeling(key);

	if (IsA(bare, Var))
		column->position = ((Var *) bare)->varattno;
	else
		column->expression = ExecInitExpr(key, &state->css.ss.ps);
	column->in_filter = OidIsValid(opno);
	if (column->in_filter)
		bf_join_key_init(&column->key, opno,
						 list_nth_oid(private_item(state, BF_BUILD_COLLATIONS), number),
						 BF_BUILD_SIDE);
}

/* The filter may take as much memory as the hash table. */
static void
init_filter(BfBuildState *state, size_t max_bytes)
{
	state->max_bytes = max_bytes;
	bf_join_filter_init(&state->filter, intVal(private_item(state, BF_BUILD_ROWS)), max_bytes,
						state->css.ss.ps.state->es_query_cxt);
}

static void
begin_build(CustomScanState *node, EState *estate, int eflags)
{
	BfBuildState *state = (BfBuildState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	PlanState *input = ExecInitNode(outerPlan(plan), estate, eflags);

	/* Our rows are the input's own. */
	outerPlanState(node) = input;
	node->ss.ps.ps_ResultTupleDesc = ExecGetResultType(input);
	node->ss.ps.resultops = ExecGetResultSlotOps(input, &node->ss.ps.resultopsfixed);
	node->ss.ps.resultopsset = true;

	state->ncolumns = list_length(plan->custom_exprs);
	state->columns = palloc0((size_t) state->ncolumns * sizeof(Column));
	for (int i = 0; i < state->ncolumns; i++)
		init_column(state, i, list_nth(plan->custom_exprs, i));
	init_filter(state, get_hash_memory_limit());
}

static void
end_build(CustomScanState *node)
{
	ExecEndNode(outerPlanState(node));
}

static void
start_again(BfBuildState *state)
{
	bf_join_filter_clear(&state->filter);
	state->phase = NOT_STARTED;
	state->own_share = InvalidDsaPointer;
}

static void
rescan(CustomScanState *node)
{
	start_again((BfBuildState *) node);
	if (outerPlanState(node)->chgParam == NULL)
		ExecReScan(outerPlanState(node));
}

static Size
estimate_shared(CustomScanState *node, ParallelContext *context)
{
	return sizeof(Shared);
}

/* Without shared memory there are no workers, and the join builds a private table. */
static void
initialize_shared(CustomScanState *node, ParallelContext *context, void *memory)
{
	BfBuildState *state = (BfBuildState *) node;
	Shared *shared = memory;

	*shared = (Shared){.shares = InvalidDsaPointer, .max_bytes = state->max_bytes};
	SpinLockInit(&shared->lock);
	state->shared = context->seg != NULL ? shared : NULL;
	start_again(state);
}

/* If this process takes no part in the next build, it will not be rescanned before it probes. */
static void
reinitialize_shared(CustomScanState *node, ParallelContext *context, void *memory)
{
	dsa_area *area = node->ss.ps.state->es_query_dsa;
	Shared *shared = memory;

	while (DsaPointerIsValid(shared->shares))
	{
		dsa_pointer first = shared->shares;

		shared->shares = ((Share *) dsa_get_address(area, first))->next;
		dsa_free(area, first);
	}
	initialize_shared(node, context, memory);
}

static void
join_shared(CustomScanState *node, shm_toc *toc, void *memory)
{
	BfBuildState *state = (BfBuildState *) node;

	state->shared = memory;
	init_filter(state, state->shared->max_bytes);
}

/* The shared memory is about to go. */
static void
leave_shared(CustomScanState *node)
{
	BfBuildState *state = (BfBuildState *) node;

	if (state->shared != NULL)
		start_again(state);
	state->shared = NULL;
}

static void
explain_build(CustomScanState *node, List *ancestors, ExplainState *es)
{
	BfBuildState *state = (BfBuildState *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	List *context = set_deparse_context_plan(es->deparse_cxt, &plan->scan.plan, ancestors);
	const Instrumentation *counts = node->ss.ps.instrument;
	List *keys = NIL;

	for (int i = 0; i < state->ncolumns; i++)
		if (state->columns[i].in_filter)
			keys = lappend(
				keys, deparse_expression(list_nth(plan->custom_exprs, i), context, true, false));
	ExplainPropertyInteger("Prefilter", NULL, bf_build_id(state), es);
	ExplainPropertyList("Prefilter Key", keys, es);
	if (!es->analyze || counts == NULL)
		return;

	ExplainPropertyFloat("Prefilter Size", "bytes", TOTAL_BYTES(counts) / Max(1, counts->nloops), 0,
						 es);
	ExplainPropertyFloat("Rows Removed by Prefilter", NULL, ROWS_REMOVED(counts), 0, es);
	ExplainPropertyBool("Rested", ROWS_RESTED(counts) > 0, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = NODE_NAME,
	.BeginCustomScan = begin_build,
	.ExecCustomScan = exec_build,
	.EndCustomScan = end_build,
	.ReScanCustomScan = rescan,
	.EstimateDSMCustomScan = estimate_shared,
	.InitializeDSMCustomScan = initialize_shared,
	.ReInitializeDSMCustomScan = reinitialize_shared,
	.InitializeWorkerCustomScan = join_shared,
	.ShutdownCustomScan = leave_shared,
	.ExplainCustomScan = explain_build,
};

/* NULL if the node is of another kind. */
BfBuildState *
bf_as_build(PlanState *node)
{
	if (IsA(node, CustomScanState) && ((CustomScanState *) node)->methods == &exec_methods)
		return (BfBuildState *) node;
	return NULL;
}

static Node *
create_state(CustomScan *plan)
{
	BfBuildState *state = (BfBuildState *) newNode(sizeof(BfBuildState), T_CustomScanState);

	state->css.methods = &exec_methods;
	return (Node *) state;
}

const CustomScanMethods bf_build_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_state,
};
