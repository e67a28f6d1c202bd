/*
 * send.c
 *		BloomSend, which builds the filters that the foreign scans below it send.
 *
 * Before it asks for its first row, it runs a side scan of the source, and puts a
 * bloomfilter value of each key column into a parameter.  So all the foreign
 * partitions below it share one build.  After that it only passes rows on.
 *
 * A parameter stays NULL, which filters nothing, if the source turns out to have too
 * many keys for a filter to pay.  It also does if there are none: the join will then
 * stop by itself, sooner than the remote server could read its whole table.
 *
 * The side scan is the first of the plan's custom_plans.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"
#include "utils/timestamp.h"

#include "core/filter/shrink.h"
#include "pg/aggregate/arguments.h"
#include "pg/base/errors.h"
#include "pg/prefilter/plan_data.h"
#include "pg/prefilter/relay.h"
#include "pg/prefilter/send.h"

#define NODE_NAME "BloomSend"

/* Memory for each key at the default rate, counting the copy that shrinking makes. */
#define BYTES_PER_KEY 2.5

typedef struct SendState
{
	CustomScanState css;
	BfBuildData data;
	bool has_run;
	size_t bytes; /* of all the filters, or 0 if none is sent */
} SendState;

typedef struct Column
{
	Oid type;
	BfHasher hasher;
	BfBuilder *builder;
} Column;

static void
add_string(Column *column, const char *string)
{
	bf_builder_add_row(column->builder, &column->hasher, CStringGetTextDatum(string));
}

/*
 * The remote column may be a boolean or an address that is declared as text here.
 * Casting those to text gives other strings than printing them, so add those too.
 */
static void
add_other_spellings(Column *column, const text *key)
{
	const char *chars = VARDATA_ANY(key);
	int length = bpchartruelen(unconstify(char *, chars), (int) VARSIZE_ANY_EXHDR(key));
	bool has_colon = false;
	bool has_dot = false;

	if (length == 1 && (chars[0] == 't' || chars[0] == 'f'))
		add_string(column, chars[0] == 't' ? "true" : "false");
	for (int i = 0; i < length; i++)
	{
		has_colon |= chars[i] == ':';
		has_dot |= chars[i] == '.';
		if (!isxdigit((unsigned char) chars[i]) && chars[i] != ':' && chars[i] != '.')
			return;
	}
	if (has_colon || has_dot)
		add_string(column, psprintf("%.*s/%d", length, chars, has_colon ? 128 : 32));
}

static void
add_key(Column *column, Datum key)
{
	if (column->type == NAMEOID)
		key = CStringGetTextDatum(NameStr(*DatumGetName(key)));
	if (column->hasher.reader.type == BF_KEY_TEXT)
	{
		key = PointerGetDatum(DatumGetTextPP(key));
		add_other_spellings(column, (text *) DatumGetPointer(key));
	}
	bf_builder_add_row(column->builder, &column->hasher, key);
}

/*
 * Start one key column's filter.  A filter of dates always holds infinity, which
 * stands for any remote date that is ambiguous; see joins/remote.c.
 */
static void
start_column(Column *column, Oid type, double capacity)
{
	BfSizing sizing = {.scheme = bf_default_scheme, .capacity = capacity, .fpp = BF_DEFAULT_FPP};

	column->type = type;
	bf_hasher_init(&column->hasher, type == NAMEOID ? TEXTOID : type, InvalidOid,
				   CurrentMemoryContext);
	column->builder = bf_builder_create(&sizing, CurrentMemoryContext);
	if (type == DATEOID)
		add_key(column, DateADTGetDatum(DATEVAL_NOEND));
	else if (type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		add_key(column, TimestampGetDatum(DT_NOEND));
}

/* Add the source's keys, and return how many rows had no NULL key.  Stops after most_rows + 1. */
static int
read_source(SendState *state, Column *columns)
{
	PlanState *source = linitial(state->css.custom_ps);
	ExprContext *context = state->css.ss.ps.ps_ExprContext;
	MemoryContext caller_context = CurrentMemoryContext;
	int nkeys = state->data.keys.count;
	int nrows = 0;

	while (nrows <= state->data.most_rows)
	{
		TupleTableSlot *slot;

		MemoryContextSwitchTo(context->ecxt_per_query_memory);
		slot = ExecProcNode(source);
		if (TupIsNull(slot))
			break;
		slot_getsomeattrs(slot, nkeys);
		if (memchr(slot->tts_isnull, true, (size_t) nkeys) != NULL)
			continue;
		if (!context->ecxt_per_tuple_memory->isReset)
			ResetExprContext(context);
		MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
		for (int key = 0; key < nkeys; key++)
			add_key(&columns[key], slot->tts_values[key]);
		nrows++;
	}
	MemoryContextSwitchTo(caller_context);
	return nrows;
}

/* The filter was sized for the whole source, and is cut down to the keys that it got. */
static void
set_parameter(SendState *state, int key, BfBuilder *builder)
{
	EState *estate = state->css.ss.ps.state;
	ParamExecData *parameter = &estate->es_param_exec_vals[state->data.first_parameter + key];
	BfFilter filter;
	BfFilter smaller;
	BfError error;
	Datum value = bf_builder_result(builder);
	MemoryContext caller_context;

	bf_value_read(&filter, value);
	if (!bf_filter_shrink(&smaller, &filter, BF_DEFAULT_FPP, bf_resize_value, &error))
		bf_raise(&error);
	if (smaller.data != filter.data)
		value = bf_value_datum(&smaller);

	caller_context = MemoryContextSwitchTo(estate->es_query_cxt);
	parameter->value = PointerGetDatum(PG_DETOAST_DATUM_COPY(value));
	parameter->isnull = false;
	MemoryContextSwitchTo(caller_context);
	state->bytes += smaller.size;
}

static void
build_filters(SendState *state)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, NODE_NAME, ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(scratch);
	double capacity = Min(state->data.expected_rows, work_mem * 1024.0 / BYTES_PER_KEY);
	Column columns[BF_MAX_KEYS];
	int nrows;

	for (int key = 0; key < state->data.keys.count; key++)
		start_column(&columns[key], state->data.keys.column[key].type, floor(Max(capacity, 64)));
	nrows = read_source(state, columns);
	for (int key = 0; key < state->data.keys.count && nrows > 0 && nrows <= state->data.most_rows;
		 key++)
		set_parameter(state, key, columns[key].builder);
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(scratch);
}

static TupleTableSlot *
exec_send(CustomScanState *node)
{
	SendState *state = (SendState *) node;

	if (unlikely(!state->has_run))
	{
		state->has_run = true;
		for (int key = 0; key < state->data.keys.count; key++)
			node->ss.ps.state->es_param_exec_vals[state->data.first_parameter + key].isnull = true;

		/* An EvalPlanQual recheck may see just one source row, so it builds no filter. */
		if (node->ss.ps.state->es_epq_active == NULL &&
			!(state->data.widens_locks && IsolationIsSerializable()))
			build_filters(state);
	}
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
	Plan *source = ((PlanState *) linitial(node->custom_ps))->plan;
	List *context = set_deparse_context_plan(es->deparse_cxt, source, ancestors);
	List *keys = NIL;
	ListCell *cell;

	foreach (cell, source->targetlist)
		keys = lappend(keys, deparse_expression((Node *) lfirst_node(TargetEntry, cell)->expr,
												context, true, false));
	ExplainPropertyInteger("Prefilter", NULL, state->data.id, es);
	ExplainPropertyList("Prefilter Key", keys, es);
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
	SendState *state = (SendState *) newNode(sizeof(SendState), T_CustomScanState);

	state->css.methods = &exec_methods;
	return (Node *) state;
}

const CustomScanMethods bf_send_methods = {
	.CustomName = NODE_NAME,
	.CreateCustomScanState = create_state,
};
