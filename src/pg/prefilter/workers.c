/*
 * workers.c
 *		BloomShare, which brings a filter from the leader to the workers of a Gather.
 *
 * If a join is above a Gather and its target is below, the filter is built in the
 * leader, and the workers do not have its BloomBuild.  This node goes directly under
 * the Gather and passes rows on unchanged.  In the leader it puts the filter into
 * shared memory.  In a worker it stands in for the BloomBuild, so the scans find the
 * filter in the usual place.
 *
 * The leader asks for the filter just before it launches the workers.  If the filter
 * is not ready then, they start without it and pick it up when it is.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/parallel.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "pg/prefilter/relay.h"
#include "pg/prefilter/share.h"
#include "pg/prefilter/workers.h"

#define NODE_NAME "BloomShare"

/* In shared memory */
typedef struct Mailbox
{
	BfShare share;
	pg_atomic_uint32 is_full;
	bool was_in_time; /* the leader's answer from bf_prefilter_demand() */
} Mailbox;

typedef struct ShareState
{
	CustomScanState css;
	BfBuildData data;
	Mailbox *mailbox; /* NULL unless there is shared memory */
	dsa_area *area;

	/* In a worker */
	BfPrefilter handle;
	BfJoinFilter filter;
} ShareState;

/* Give a finished filter to the workers that have been launched without it. */
void
bf_offer_to_workers(BfPrefilter *prefilter, const BfJoinFilter *filter)
{
	ListCell *cell;

	foreach (cell, prefilter->shares)
	{
		ShareState *state = lfirst(cell);

		if (state->mailbox == NULL || pg_atomic_read_u32(&state->mailbox->is_full) != 0)
			continue;
		bf_share_publish_whole(&state->mailbox->share, state->area, filter);
		pg_atomic_write_u32(&state->mailbox->is_full, 1);
	}
}

static Size
estimate_mailbox(CustomScanState *node, ParallelContext *context)
{
	return sizeof(Mailbox);
}

/* In the leader, before each launch of the workers: publish the filter if it is ready. */
static void
open_mailbox(CustomScanState *node, ParallelContext *context, void *memory)
{
	ShareState *state = (ShareState *) node;
	EState *estate = node->ss.ps.state;
	BfPrefilter *prefilter = bf_prefilter_find(estate, state->data.handle);
	Mailbox *mailbox = memory;
	const BfJoinFilter *filter;

	state->mailbox = NULL;
	bf_share_init(&mailbox->share);
	pg_atomic_init_u32(&mailbox->is_full, 0);
	mailbox->was_in_time = prefilter != NULL && bf_prefilter_demand(prefilter) != NULL;
	if (prefilter == NULL || context->seg == NULL)
		return;

	state->mailbox = mailbox;
	state->area = estate->es_query_dsa;
	prefilter->shares = list_append_unique_ptr(prefilter->shares, state);
	if ((filter = prefilter->peek(prefilter)) != NULL)
		bf_offer_to_workers(prefilter, filter);
}

static void
reopen_mailbox(CustomScanState *node, ParallelContext *context, void *memory)
{
	bf_share_withdraw(&((Mailbox *) memory)->share, node->ss.ps.state->es_query_dsa);
	open_mailbox(node, context, memory);
}

/* Stop using the mailbox, because the shared memory is about to be released. */
static void
close_mailbox(CustomScanState *node)
{
	((ShareState *) node)->mailbox = NULL;
}

static const BfJoinFilter *
peek_in_worker(BfPrefilter *handle)
{
	ShareState *state = (ShareState *) handle->owner;

	if (likely(handle->generation > 0))
		return &state->filter;
	if (state->mailbox == NULL || pg_atomic_read_u32(&state->mailbox->is_full) == 0)
		return NULL;

	/* Every process must test the same bits, so the copy is not resized. */
	bf_share_fetch(&state->mailbox->share, state->area, &state->filter);
	if (state->filter.ranges != NULL)
		bf_key_ranges_finish(state->filter.ranges);
	handle->generation++;
	return &state->filter;
}

static const BfJoinFilter *
request_in_worker(BfPrefilter *handle, size_t waiting)
{
	return peek_in_worker(handle);
}

static void
start_in_worker(CustomScanState *node, shm_toc *toc, void *memory)
{
	ShareState *state = (ShareState *) node;
	const BfBuildData *data = &state->data;
	EState *estate = node->ss.ps.state;

	state->mailbox = memory;
	state->area = estate->es_query_dsa;
	bf_join_filter_init(&state->filter, data->expected_rows, bf_ordered_column(data),
						(size_t) work_mem * 1024, estate->es_query_cxt);
	state->handle = (BfPrefilter){.peek = peek_in_worker,
								  .request = request_in_worker,
								  .owner = &node->ss.ps,
								  .was_demanded = true,
								  .was_in_time = state->mailbox->was_in_time};
	estate->es_param_exec_vals[data->handle].value = PointerGetDatum(&state->handle);
}

static void
begin_share(CustomScanState *node, EState *estate, int eflags)
{
	bf_relay_begin(node, eflags);
	((ShareState *) node)->data = bf_unpack_build_data((CustomScan *) node->ss.ps.plan);
}

static TupleTableSlot *
exec_share(CustomScanState *node)
{
	return ExecProcNode(outerPlanState(node));
}

static void
explain_share(CustomScanState *node, List *ancestors, ExplainState *es)
{
	ExplainPropertyInteger("Shared Prefilter", NULL, ((ShareState *) node)->data.id, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = NODE_NAME,
	.BeginCustomScan = begin_share,
	.ExecCustomScan = exec_share,
	.EndCustomScan = bf_relay_end,
	.ReScanCustomScan = bf_relay_rescan,
	.EstimateDSMCustomScan = estimate_mailbox,
	.InitializeDSMCustomScan = open_mailbox,
	.ReInitializeDSMCustomScan = reopen_mailbox,
	.InitializeWorkerCustomScan = start_in_worker,
	.ShutdownCustomScan = close_mailbox,
	.ExplainCustomScan = explain_share,
};

static Node *
create_state(CustomScan *plan)
{
	return bf_relay_state(sizeof(ShareState), &exec_methods);
}

const CustomScanMethods bf_share_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_state,
};
