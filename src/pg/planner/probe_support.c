/*
 * probe_support.c
 *		Tell the planner what a probe costs, and how many rows pass it.
 *
 * An estimate that is too low can cost orders of magnitude, as it invites
 * nested loops, while one that is too high costs little.  So unless we know
 * better, a condition is estimated to keep every row, and the query gets the
 * plan that it would have had without it.
 *
 * That is also the right answer for a prefilter, known or not.  It removes only
 * rows that its join would remove, and the join's estimate counts those already.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "pg/filter/probe.h"
#include "pg/filter/value.h"
#include "pg/planner/constants.h"
#include "pg/planner/usage.h"
#include "pg/scan/key_columns.h"

PG_FUNCTION_INFO_V1(bf_contains_support);
PG_FUNCTION_INFO_V1(bf_guess_support);

/* How some of a column's sampled values fare against a filter. */
typedef struct Sample
{
	double total; /* their frequencies, or if they have none their number */
	double passed;
} Sample;

static Sample
probe_statistics(BfProbe *probe, Datum filter, VariableStatData *column, int kind)
{
	int flags = ATTSTATSSLOT_VALUES | (kind == STATISTIC_KIND_MCV ? ATTSTATSSLOT_NUMBERS : 0);
	Sample sample = {0, 0};
	AttStatsSlot slot;

	if (!get_attstatsslot(&slot, column->statsTuple, kind, InvalidOid, flags))
		return sample;

	for (int i = 0; i < slot.nvalues && getBaseType(slot.valuetype) == probe->hasher.reader.typid;
		 i++)
	{
		double weight = slot.nnumbers > 0 ? slot.numbers[i] : 1;
		bool found;

		/* Planning must not fail on a value that the query might never meet. */
		if (bf_key_count_safe(&probe->hasher.reader, &slot.values[i], 1) == 0)
			continue;
		bf_probe(probe, filter, &slot.values[i], 1, &found);
		sample.total += weight;
		sample.passed += found ? weight : 0;
	}
	free_attstatsslot(&slot);
	return sample;
}

/* The selectivity with which the condition keeps every row: 1, or 0 if the call is under a NOT. */
static Selectivity
keep_every_row(const SupportRequestSelectivity *request)
{
	return bf_call_is_negated(request->root, request->args) ? 0 : 1;
}

/*
 * Estimate the share of rows that pass a constant filter.  The column's most
 * common values are simply probed.  For the other values, the filter's count gives
 * an upper bound, which is reached if all its keys are in the column.  Often few
 * are, so the histogram's bounds are probed too, as a sample.
 */
static Selectivity
known_selectivity(const SupportRequestSelectivity *request, Const *filter, Node *key)
{
	Datum value = filter->constvalue;
	VariableStatData column;
	BfEstimate estimate = bf_constant_estimate(request->root, filter);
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
	{
		ReleaseVariableStats(column);
		return keep_every_row(request);
	}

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

/*
 * Estimate a probe's selectivity.  Only a constant filter is examined: running a stable function
 * to get the filter could take as long as the query.
 */
static Selectivity
selectivity(const SupportRequestSelectivity *request)
{
	Const *filter = linitial(request->args);
	Node *key = lsecond(request->args);

	if (!IsA(filter, Const) || filter->constisnull || bf_may_be_join_key(request->root, key))
		return keep_every_row(request);
	return known_selectivity(request, filter, key);
}

/* A probe costs cpu_operator_cost for the hash, and as much again for each layer. */
static Cost
cost_per_row(const Node *call)
{
	BfFilter filter = {.header.nlayers = 1};

	if (call != NULL && IsA(call, FuncExpr))
	{
		const Const *argument = linitial(((const FuncExpr *) call)->args);

		if (IsA(argument, Const) && !argument->constisnull)
			bf_value_read_metadata(&filter, argument->constvalue);
	}
	return (1 + Max(1, filter.header.nlayers)) * cpu_operator_cost;
}

/* The x of "CASE WHEN x IS NULL THEN NULL ELSE concat(x) END", or NULL for any other expression. */
static Expr *
printed_value(const CaseExpr *text)
{
	const CaseWhen *when;
	const NullTest *test;
	const FuncExpr *print;

	if (!IsA(text, CaseExpr) || text->arg != NULL || list_length(text->args) != 1)
		return NULL;
	when = linitial(text->args);
	test = (NullTest *) when->expr;
	print = (FuncExpr *) text->defresult;
	if (!IsA(test, NullTest) || test->nulltesttype != IS_NULL || !IsA(test->arg, Var) ||
		!IsA(when->result, Const) || !((Const *) when->result)->constisnull ||
		!IsA(print, FuncExpr) || print->funcid != F_CONCAT)
		return NULL;
	return equal(print->args, list_make1(test->arg)) ? test->arg : NULL;
}

/*
 * When another server sends us a join's filter, its query casts each key to text and back, in
 * case it has the column's type wrong.  If the type is right, return the bare column, which can
 * be probed in batches.
 */
static Expr *
without_round_trip(Expr *key)
{
	Oid type = exprType((Node *) key);
	Expr *text = IsA(key, CoerceViaIO) ? ((CoerceViaIO *) key)->arg : key;
	Expr *column = printed_value((CaseExpr *) bf_strip_relabeling(text));

	if (column == NULL)
		return key;
	if (type == TEXTOID &&
		(exprType((Node *) column) == TEXTOID || exprType((Node *) column) == VARCHAROID))
		return column;
	if (type != INT2OID && type != INT4OID && type != INT8OID && type != NUMERICOID &&
		type != UUIDOID)
		return key;
	return exprType((Node *) column) == type ? column : key;
}

Datum
bf_contains_support(PG_FUNCTION_ARGS)
{
	Node *node = (Node *) PG_GETARG_POINTER(0);

	if (IsA(node, SupportRequestSimplify))
	{
		/* The planner passes the @> operator to us as a call, so returning a call replaces it. */
		FuncExpr *call = ((SupportRequestSimplify *) node)->fcall;
		List *arguments = list_make2(linitial(call->args), without_round_trip(lsecond(call->args)));

		PG_RETURN_POINTER(makeFuncExpr(call->funcid, BOOLOID, arguments, InvalidOid,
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

/*
 * The support function of the probes of arrays and filter tables.  They are taken
 * to keep every row.
 */
Datum
bf_guess_support(PG_FUNCTION_ARGS)
{
	SupportRequestSelectivity *request = (SupportRequestSelectivity *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestSelectivity))
		PG_RETURN_POINTER(NULL);
	request->selectivity = keep_every_row(request);
	PG_RETURN_POINTER(request);
}
