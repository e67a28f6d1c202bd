/*
 * support.c
 *		Tell the planner what bf_contains() costs, and how many rows pass it.
 */
#include "postgres.h"

#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "core/summary.h"
#include "probe.h"
#include "value.h"

PG_FUNCTION_INFO_V1(bf_contains_support);

/*
 * For a filter that is not known yet.  A prefilter is only worth writing when
 * few rows match: say one in a hundred, and as many false positives again.
 */
#define DEFAULT_SELECTIVITY 0.02

/* Reading all of a larger filter could take longer than the query. */
#define MAX_COUNTED_SIZE ((size_t) 32 * 1024 * 1024)

/* How some of a column's sampled values fare against a filter. */
typedef struct Sample
{
	double total; /* their frequencies, or if they have none their number */
	double passed;
} Sample;

/* The planner asks once for each partition, and keeps its constants in place meanwhile. */
typedef struct Remembered
{
	Datum value;
	BfEstimate estimate;
	MemoryContextCallback on_reset;
	const PlannerGlobal *planner;
} Remembered;

static Remembered *last_estimate;

static Sample
probe_statistics(BfProbe *probe, Datum filter, VariableStatData *column, int kind)
{
	int flags = ATTSTATSSLOT_VALUES | (kind == STATISTIC_KIND_MCV ? ATTSTATSSLOT_NUMBERS : 0);
	Sample sample = {0, 0};
	AttStatsSlot slot;

	if (!get_attstatsslot(&slot, column->statsTuple, kind, InvalidOid, flags))
		return sample;

	for (int i = 0; i < slot.nvalues && getBaseType(slot.valuetype) == probe->keys.typid; i++)
	{
		double weight = slot.nnumbers > 0 ? slot.numbers[i] : 1;
		bool found;

		/* Planning must not fail on a value that the query might never meet. */
		if (!bf_key_cannot_fail(&probe->keys, slot.values[i]))
			continue;
		bf_probe(probe, filter, &slot.values[i], 1, &found);
		sample.total += weight;
		sample.passed += found ? weight : 0;
	}
	free_attstatsslot(&slot);
	return sample;
}

static void
forget_estimate(void *arg)
{
	last_estimate = NULL;
}

/* A filter that is too large to count is left to the column's statistics. */
static BfEstimate
estimate_filter(const PlannerInfo *root, Datum value)
{
	BfFilter filter;
	Remembered *remembered;

	if (last_estimate != NULL && last_estimate->value == value &&
		last_estimate->planner == root->glob)
		return last_estimate->estimate;

	bf_value_read_head(&filter, value);
	if (filter.size > MAX_COUNTED_SIZE)
		return (BfEstimate){.count = get_float8_infinity(), .fpp = filter.header.fpp};

	bf_value_read(&filter, value);
	remembered = palloc(sizeof(Remembered));
	*remembered =
		(Remembered){value, bf_filter_summarize(&filter).estimate, {forget_estimate}, root->glob};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &remembered->on_reset);
	last_estimate = remembered;
	if (filter.data - VARHDRSZ != (uint8_t *) DatumGetPointer(value))
		pfree(filter.data - VARHDRSZ);
	return remembered->estimate;
}

/*
 * The most common values are simply looked up.  For the rest, the filter's
 * count gives a ceiling, which is reached if all its keys are in the column.
 * Often few are, and the histogram's bounds are a sample that shows it.
 */
static Selectivity
known_selectivity(const SupportRequestSelectivity *request, Datum value, Node *key)
{
	VariableStatData column;
	BfEstimate estimate = estimate_filter(request->root, value);
	BfProbe probe;
	bool guessed;
	double matches;
	double others = 1; /* the share of rows that are neither NULL nor common */
	Selectivity passes;
	Sample common = {0, 0};
	Sample spread = {0, 0};

	examine_variable(request->root, key, request->varRelid, &column);
	matches = Min(1, estimate.count / get_variable_numdistinct(&column, &guessed));
	if (guessed && estimate.count > 0)
		matches = DEFAULT_SELECTIVITY / 2;

	bf_probe_init(&probe, exprType(key), request->inputcollid, CurrentMemoryContext);
	if (HeapTupleIsValid(column.statsTuple))
	{
		others -= ((Form_pg_statistic) GETSTRUCT(column.statsTuple))->stanullfrac;

		/* An estimate must not reveal values that the user may not read. */
		if (statistic_proc_security_check(&column, request->funcid) &&
			bf_probe_suits(&probe, value))
		{
			common = probe_statistics(&probe, value, &column, STATISTIC_KIND_MCV);
			spread = probe_statistics(&probe, value, &column, STATISTIC_KIND_HISTOGRAM);
		}
	}
	ReleaseVariableStats(column);

	passes = matches + (1 - matches) * estimate.fpp;
	passes = Min(passes, Max(estimate.fpp, (spread.passed + 1) / (spread.total + 1)));
	passes = common.passed + Max(0, others - common.total) * passes;
	CLAMP_PROBABILITY(passes);
	return passes;
}

static Selectivity
selectivity(const SupportRequestSelectivity *request)
{
	Node *filter = estimate_expression_value(request->root, linitial(request->args));

	if (!IsA(filter, Const))
		return DEFAULT_SELECTIVITY;
	if (((Const *) filter)->constisnull)
		return 0;
	return known_selectivity(request, ((Const *) filter)->constvalue, lsecond(request->args));
}

/* One operator's worth for the hash, and one for each layer. */
static Cost
cost_per_row(const Node *call)
{
	BfFilter filter = {.header.nlayers = 1};

	if (call != NULL && IsA(call, FuncExpr))
	{
		const Const *argument = linitial(((const FuncExpr *) call)->args);

		if (IsA(argument, Const) && !argument->constisnull)
			bf_value_read_head(&filter, argument->constvalue);
	}
	return (1 + Max(1, filter.header.nlayers)) * cpu_operator_cost;
}

Datum
bf_contains_support(PG_FUNCTION_ARGS)
{
	Node *node = (Node *) PG_GETARG_POINTER(0);

	if (IsA(node, SupportRequestSimplify))
	{
		/* A use of @> is presented as a call, so returning that rewrites it as one. */
		FuncExpr *call = ((SupportRequestSimplify *) node)->fcall;

		PG_RETURN_POINTER(makeFuncExpr(call->funcid, BOOLOID, call->args, InvalidOid,
									   call->inputcollid, COERCE_EXPLICIT_CALL));
	}
	if (IsA(node, SupportRequestSelectivity))
	{
		SupportRequestSelectivity *request = (SupportRequestSelectivity *) node;

		request->selectivity = selectivity(request);
		PG_RETURN_POINTER(request);
	}
	if (IsA(node, SupportRequestCost))
	{
		SupportRequestCost *request = (SupportRequestCost *) node;

		request->startup = 0;
		request->per_tuple = cost_per_row(request->node);
		PG_RETURN_POINTER(request);
	}
	PG_RETURN_POINTER(NULL);
}
