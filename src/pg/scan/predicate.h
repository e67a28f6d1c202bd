/*
 * predicate.h
 *		One test that a scan applies to its rows, of whatever kind.
 *
 * The kinds are a query's own probe of a filter, a comparison, a join's filter,
 * and a run of any other conditions, which the server's executor evaluates.
 */
#ifndef BF_PREDICATE_H
#define BF_PREDICATE_H

#include "executor/executor.h"

#include "pg/scan/batch.h"

/* How a predicate can deal with the page that comes next. */
typedef enum BfApproach
{
	BF_BY_PAGE,	  /* all rows at once, which cannot fail */
	BF_BY_ROW,	  /* one at a time */
	BF_NOT_READY, /* one at a time; it may raise an error, so later conditions must wait for it */
	BF_ALL_PASS	  /* every row passes */
} BfApproach;

typedef struct BfPredicate BfPredicate;

typedef struct BfPredicateKind
{
	/* Choose the approach for each page.  NULL for a kind that is always BF_BY_ROW. */
	BfApproach (*prepare)(BfPredicate *predicate, size_t nrows);

	/*
	 * Take the rows that fail out of the selection.  Those that cannot be tested
	 * here, such as toasted ones, move to "undecided".  May allocate.
	 */
	void (*test_page)(BfPredicate *predicate, BfBatch *batch, BfSelection *selection,
					  BfSelection *undecided);

	/* Test the context's scan tuple.  NULL for a condition, whose "qual" does that. */
	bool (*test_row)(BfPredicate *predicate);

	bool is_bloom; /* do the rows that it removes count as removed by a Bloom filter? */
} BfPredicateKind;

struct BfPredicate
{
	const BfPredicateKind *kind;
	ExprContext *context;
	ExprState *qual;
	bool has_run;		 /* has it tested a single row since the scan last started? */
	size_t rows_to_pass; /* how many more rows pass without a test */

	double cost; /* roughly in nanoseconds a row */
	double tested;
	double passed;
};

/*
 * Can an operand that is the same for every row be evaluated with no risk of a new
 * error?  A constant can.  A scalar subquery can once it has run, and any other
 * expression once it has been evaluated for a single row.
 */
static inline bool
bf_operand_is_ready(const BfPredicate *predicate, const ExprState *operand)
{
	const Param *param = (Param *) operand->expr;

	if (!IsA(param, Param))
		return IsA(param, Const) || predicate->has_run;
	return param->paramkind != PARAM_EXEC ||
		   predicate->context->ecxt_param_exec_vals[param->paramid].execPlan == NULL;
}

#endif
