/*
 * send.c
 *		BloomSend, which gives a join's filter to the foreign scans below it.
 *
 * The remote query of each such scan has a parameter for each key column.  Before this
 * node asks for its first row, it gets the filter's bloomfilter values and puts them in
 * those parameters.  After that it only passes rows on.  If there are no values in
 * time, the parameters are NULL, which filters nothing.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "commands/explain.h"
#include "executor/executor.h"
#include "port/pg_bitutils.h"

#include "pg/prefilter/handle.h"
#include "pg/prefilter/relay.h"
#include "pg/prefilter/send.h"

#define NODE_NAME "BloomSend"

typedef struct SendState
{
	CustomScanState css;
	BfBuildData data;
	bool has_run;
	size_t bytes; /* of all the values, or 0 if none is sent */
} SendState;

/*
 * Put the filter's values in the remote queries' parameters.  Doing this once is enough,
 * because a filter is sent only if it is the same for every rescan.
 */
static void
set_parameters(SendState *state)
{
	EState *estate = state->css.ss.ps.state;
	BfPrefilter *prefilter = bf_prefilter_find(estate, state->data.handle);
	const Datum *values =
		prefilter != NULL && bf_prefilter_demand(prefilter) != NULL ? prefilter->sent_values : NULL;

	for (int i = 0; i < pg_popcount32((uint32) state->data.key_set); i++)
	{
		ParamExecData *parameter = &estate->es_param_exec_vals[state->data.first_parameter + i];

		parameter->isnull = values == NULL;
		if (values == NULL)
			continue;
		parameter->value = PointerGetDatum(PG_DETOAST_DATUM_COPY(values[i]));
		state->bytes += VARSIZE(DatumGetPointer(parameter->value)) - VARHDRSZ;
	}
}

static TupleTableSlot *
exec_send(CustomScanState *node)
{
	SendState *state = (SendState *) node;

	if (unlikely(!state->has_run))
		set_parameters(state);
	state->has_run = true;
	return ExecProcNode(outerPlanState(node));
}

static void
begin_send(CustomScanState *node, EState *estate, int eflags)
{
	bf_relay_begin(node, eflags);
	((SendState *) node)->data = bf_unpack_build_data((CustomScan *) node->ss.ps.plan);
}

static void
explain_send(CustomScanState *node, List *ancestors, ExplainState *es)
{
	SendState *state = (SendState *) node;

	ExplainPropertyInteger("Prefilter", NULL, state->data.id, es);
	if (!es->analyze)
		return;
	ExplainPropertyBool("Sent", state->bytes > 0, es);
	ExplainPropertyInteger("Prefilter Size", "bytes", (int64) state->bytes, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = NODE_NAME,
	.BeginCustomScan = begin_send,
	.ExecCustomScan = exec_send,
	.EndCustomScan = bf_relay_end,
	.ReScanCustomScan = bf_relay_rescan,
	.ExplainCustomScan = explain_send,
};

static Node *
create_state(CustomScan *plan)
{
	return bf_relay_state(sizeof(SendState), &exec_methods);
}

const CustomScanMethods bf_send_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_state,
};
