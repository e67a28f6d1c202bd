/*
 * partitions.c
 *		BloomSkip, which keeps an Append from scanning partitions that a join cannot match.
 *
 * It goes above the Append and passes rows on unchanged.  As soon as the join's keys are
 * known, it finds the scans below it whose tables cannot have any of them, and replaces
 * the function that runs each with one that returns no row.  So it works for any kind of
 * scan and any kind of Append, and needs no knowledge of which children the server has
 * pruned or which process is to run them.
 *
 * A scan that has begun can be cut short in the same way.  That happens to the first
 * partition when a hash join fetches a row before it builds.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "commands/explain.h"
#include "executor/execPartition.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "pg/prefilter/handle.h"
#include "pg/prefilter/relay.h"
#include "pg/prefilter/stats.h"
#include "pg/skip/constraints.h"
#include "pg/skip/partitions.h"

#define NODE_NAME "BloomSkip"

typedef struct Partition
{
	const List *constraint; /* NIL if the plan node with this id is not a scan that we may skip */
	PlanState *scan;		/* NULL if the server has pruned it */
	ExecProcNodeMtd run;	/* its own function, while it is skipped; otherwise NULL */

	/*
	 * An Append runs an asynchronous scan without ExecProcNode.  Such a scan is skipped by
	 * taking this branch out of the Append's as_valid_asyncplans.  NULL for any other scan.
	 */
	AppendState *append;
	int branch;
} Partition;

typedef struct SkipState
{
	CustomScanState css;
	BfSkipData data;
	BfPrefilter *prefilter;

	/* By plan_node_id, from first_id on.  NULL until there are keys. */
	Partition *partitions;
	int first_id;
	int nids;

	bool is_settled;   /* has this run's filter been applied? */
	uint64 generation; /* of the filter that the partitions are skipped for, or 0 */
	int nskipped;
} SkipState;

typedef struct Search
{
	SkipState *state;
	AppendState *append; /* the Append whose asynchronous branch we are in, or NULL */
	int branch;
} Search;

static TupleTableSlot *
return_no_row(PlanState *scan)
{
	return NULL;
}

/*
 * Is a BloomSkip keeping this scan from running?  A node that runs the scan without
 * ExecProcNode() must check this.
 */
bool
bf_is_skipped(const PlanState *scan)
{
	return scan->ExecProcNode == return_no_row;
}

static bool
find_scans(PlanState *node, void *context)
{
	Search *search = context;
	int i = node->plan->plan_node_id - search->state->first_id;

	if (i >= 0 && i < search->state->nids)
	{
		search->state->partitions[i].scan = node;
		search->state->partitions[i].append = search->append;
		search->state->partitions[i].branch = search->branch;
	}
	if (!IsA(node, AppendState))
		return planstate_tree_walker(node, find_scans, context);

	for (int branch = 0; branch < ((AppendState *) node)->as_nplans; branch++)
	{
		AppendState *append = (AppendState *) node;
		Search below = {search->state, bms_is_member(branch, append->as_asyncplans) ? append : NULL,
						branch};

		find_scans(append->appendplans[branch], &below);
	}
	return false;
}

static void
list_partitions(SkipState *state)
{
	int last_id = 0;
	ListCell *scan;
	ListCell *constraint;

	state->first_id = PG_INT32_MAX;
	foreach (scan, state->data.scans)
	{
		state->first_id = Min(state->first_id, lfirst_int(scan));
		last_id = Max(last_id, lfirst_int(scan));
	}
	state->nids = last_id - state->first_id + 1;
	state->partitions = palloc0((size_t) state->nids * sizeof(Partition));
	forboth(scan, state->data.scans, constraint, state->data.constraints)
		state->partitions[lfirst_int(scan) - state->first_id]
			.constraint = lfirst(constraint);
	find_scans(outerPlanState(state), &(Search){state});
}

/*
 * May we skip this partition?  A scan that another join's BloomSkip has stopped is left to that
 * node, which will restore it.  An asynchronous scan can be left out only before its Append has
 * launched it, and only if the Append does not prune its list of scans at run time.
 */
static bool
can_skip(const Partition *partition)
{
	const AppendState *append = partition->append;

	return partition->constraint != NIL && partition->scan != NULL &&
		   !bf_is_skipped(partition->scan) &&
		   (append == NULL || (!append->as_begun && (append->as_prune_state == NULL ||
													 !append->as_prune_state->do_exec_prune)));
}

static void
skip_partition(Partition *partition)
{
	AppendState *append = partition->append;

	partition->run = partition->scan->ExecProcNode;
	partition->scan->ExecProcNode = return_no_row;
	if (append != NULL)
		append->as_valid_asyncplans =
			bms_del_member(append->as_valid_asyncplans, partition->branch);
}

static void
restore_partitions(SkipState *state)
{
	for (int i = 0; i < state->nids && state->nskipped > 0; i++)
	{
		Partition *partition = &state->partitions[i];
		AppendState *append = partition->append;

		if (partition->run == NULL)
			continue;
		partition->scan->ExecProcNode = partition->run;
		partition->run = NULL;
		if (append != NULL)
			append->as_valid_asyncplans =
				bms_add_member(append->as_valid_asyncplans, partition->branch);
		state->nskipped--;
	}
	state->generation = 0;
}

static void
skip_partitions(SkipState *state, const BfKeyRanges *ranges)
{
	ExprContext *context = state->css.ss.ps.ps_ExprContext;
	BfConstraintTester tester = {ranges};
	MemoryContext caller_context;

	if (state->partitions == NULL)
		list_partitions(state);

	/*
	 * skip_partition() changes a Bitmapset of the Append's.  That is safe in this short-lived
	 * context, because removing a member never allocates.
	 */
	caller_context = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	for (Partition *next = state->partitions; next < state->partitions + state->nids; next++)
	{
		if (!can_skip(next) || bf_constraint_allows_a_key(&tester, next->constraint))
			continue;
		skip_partition(next);
		state->nskipped++;
	}
	MemoryContextSwitchTo(caller_context);
	ResetExprContext(context);
	state->generation = state->prefilter->generation;
}

/*
 * Ask for the keys, and skip the partitions that they rule out.  If a rescan has not rebuilt
 * the filter, the same partitions stay skipped.
 */
static pg_noinline void
settle(SkipState *state)
{
	PlanState *self = &state->css.ss.ps;
	const BfKeyRanges *ranges;

	state->prefilter = bf_prefilter_find(self->state, state->data.use.handle);
	ranges = bf_prefilter_ranges(state->prefilter, &state->data.use);
	if (ranges == NULL || state->generation != state->prefilter->generation)
		restore_partitions(state);
	if (ranges == NULL)
		return;

	if (state->generation == 0)
		skip_partitions(state, ranges);
	state->is_settled = true;
	if (state->data.use.is_uncounted)
		return;
	bf_join_counts[BF_PARTITIONS_SKIPPED] += (uint64) state->nskipped;
	if (self->instrument != NULL)
		BF_SKIP_COUNT(self->instrument) += state->nskipped;
}

static TupleTableSlot *
exec_skip(CustomScanState *node)
{
	SkipState *state = (SkipState *) node;

	if (unlikely(!state->is_settled))
	{
		/* The Append must know of a rescan before we look at how far it has got. */
		if (outerPlanState(node)->chgParam != NULL)
			ExecReScan(outerPlanState(node));
		settle(state);
	}
	return ExecProcNode(outerPlanState(node));
}

static void
begin_skip(CustomScanState *node, EState *estate, int eflags)
{
	bf_relay_begin(node, eflags);
	((SkipState *) node)->data = bf_unpack_skip_data((CustomScan *) node->ss.ps.plan);
}

static void
rescan(CustomScanState *node)
{
	((SkipState *) node)->is_settled = false;
	bf_relay_rescan(node);
}

/* Show the partitions skipped as an average over loops, since each process skips for itself. */
static void
explain_skip(CustomScanState *node, List *ancestors, ExplainState *es)
{
	const BfFilterUse *use = &((SkipState *) node)->data.use;
	const NodeInstrumentation *counts = node->ss.ps.instrument;

	ExplainPropertyInteger("Skips by Prefilter", NULL, use->id, es);
	if (es->analyze && counts != NULL && !use->is_uncounted)
		ExplainPropertyFloat("Partitions Skipped", NULL,
							 BF_SKIP_COUNT(counts) / Max(1, counts->nloops), 0, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = NODE_NAME,
	.BeginCustomScan = begin_skip,
	.ExecCustomScan = exec_skip,
	.EndCustomScan = bf_relay_end,
	.ReScanCustomScan = rescan,
	.ExplainCustomScan = explain_skip,
};

static Node *
create_state(CustomScan *plan)
{
	return bf_relay_state(sizeof(SkipState), &exec_methods);
}

const CustomScanMethods bf_skip_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_state,
};
