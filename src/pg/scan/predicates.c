/*
 * predicates.c
 *		All the tests that one node applies to its rows, as one list.
 *
 * On each page, the predicates that can test all rows at once go first, starting
 * with the one that has been removing the most rows for its cost.  The others are
 * then tested for each row that is left, in the order of a sequential scan.  An
 * expensive predicate is also run row by row, if earlier conditions remove enough
 * rows to make that cheaper.
 *
 * So a condition never sees a row that a sequential scan would have kept from it,
 * unless it cannot fail.
 *
 * Costs come from the planner, and from counting the bytes that are hashed.  No
 * clock is read, so the same data always gives the same order.
 *
 * The node's instrumentation counts the rows that Bloom filters removed in
 * nfiltered2, and those that other conditions removed in nfiltered1.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/ruleutils.h"

#include "pg/scan/comparison.h"
#include "pg/scan/join_predicate.h"
#include "pg/scan/predicates.h"
#include "pg/scan/probe_predicate.h"

/* Rough costs in nanoseconds a row, like a predicate's own */
#define FETCH_COST 25	 /* putting a row in a slot */
#define OPERATOR_COST 15 /* the least that a test of a single row takes */

/* Counts are halved at this many rows, so that they follow changes in the data. */
#define MEMORY_ROWS 16384

static const BfPredicateKind ordinary_kind = {0};

static void
append(BfPredicates *predicates, BfPredicate *predicate)
{
	predicate->context = predicates->node->ps.ps_ExprContext;
	predicates->all[predicates->count++] = predicate;
}

static void
append_ordinary(BfPredicates *predicates, List *clauses)
{
	BfPredicate *predicate;
	QualCost cost;

	if (clauses == NIL)
		return;
	cost_qual_eval(&cost, clauses, NULL);
	predicate = palloc0(sizeof(BfPredicate));
	predicate->kind = &ordinary_kind;
	predicate->qual = ExecInitQual(clauses, &predicates->node->ps);
	predicate->cost = OPERATOR_COST * cost.per_tuple / Max(cpu_operator_cost, 1e-9);
	append(predicates, predicate);
}

/*
 * Make a predicate that tests whole pages, or return NULL if the clause no longer
 * qualifies, as after ALTER FUNCTION.  JIT is turned off for its expressions,
 * because too few rows reach them to repay compiling.
 */
static BfPredicate *
start_batchable(Expr *clause, PlanState *parent)
{
	int jit_flags = parent->state->es_jit_flags;
	BfPredicate *predicate;

	parent->state->es_jit_flags = 0;
	predicate = bf_probe_predicate_start(clause, parent);
	if (predicate == NULL)
		predicate = bf_comparison_start(clause, parent);
	if (predicate != NULL)
		predicate->qual = ExecInitQual(list_make1(clause), parent);
	parent->state->es_jit_flags = jit_flags;
	return predicate;
}

/*
 * Make the predicates for the node's conditions and join filters.  The conditions are kept in
 * custom_exprs, because the executor would compile them a second time if they were in "qual".
 */
static pg_noinline void
compile(BfPredicates *predicates)
{
	ScanState *node = predicates->node;
	CustomScan *plan = (CustomScan *) node->ps.plan;
	MemoryContext caller_context = MemoryContextSwitchTo(node->ps.state->es_query_cxt);
	size_t room =
		(size_t) list_length(plan->custom_exprs) + (size_t) list_length(predicates->data.filters);
	List *run = NIL;
	ListCell *cell;

	Assert(plan->scan.plan.qual == NIL);
	predicates->all = palloc(room * sizeof(BfPredicate *));
	predicates->pending = palloc(room * sizeof(BfPredicate *));
	predicates->ranked = palloc(room * sizeof(BfPredicate *));

	foreach (cell, plan->custom_exprs)
	{
		BfPredicate *predicate =
			list_member_int(predicates->data.batchable, foreach_current_index(cell)) ?
				start_batchable(lfirst(cell), &node->ps) :
				NULL;
		List **shown = predicate != NULL && predicate->kind->is_bloom ? &predicates->probes :
																		&predicates->other_clauses;

		*shown = lappend(*shown, lfirst(cell));
		if (predicate == NULL)
		{
			run = lappend(run, lfirst(cell));
			continue;
		}
		append_ordinary(predicates, run);
		append(predicates, predicate);
		run = NIL;
	}
	append_ordinary(predicates, run);

	foreach (cell, predicates->data.filters)
		append(predicates, bf_join_predicate_start(lfirst(cell), predicates->data.hides_rows,
												   &predicates->returned));
	MemoryContextSwitchTo(caller_context);
}

/*
 * Set up a node's predicates.  Most of a table's partitions may never be read, so simple
 * conditions are compiled only when the first row comes.  Any others are compiled now, when
 * the server would check the right to call their functions, and link in their subqueries.
 */
BfPredicates *
bf_predicates_start(ScanState *node)
{
	CustomScan *plan = (CustomScan *) node->ps.plan;
	BfPredicates *predicates = palloc0(sizeof(BfPredicates));

	predicates->node = node;
	predicates->data = bf_unpack_scan_data(plan);
	if (!predicates->data.compiles_late)
		compile(predicates);
	return predicates;
}

static inline void
compile_if_needed(BfPredicates *predicates)
{
	if (unlikely(predicates->all == NULL))
		compile(predicates);
}

/*
 * Prepare for a rescan.  Parameters may have changed, so an operand that was evaluated before
 * could now raise an error.
 */
void
bf_predicates_rescan(BfPredicates *predicates)
{
	for (int i = 0; i < predicates->count; i++)
		predicates->all[i]->has_run = false;
}

/* The share of rows that pass.  It is a half until there are counts, and never quite 0 or 1. */
static double
pass_rate(const BfPredicate *predicate)
{
	return (predicate->passed + 0.5) / (predicate->tested + 1);
}

/* The cost of removing one row. */
static double
rank(const BfPredicate *predicate)
{
	return predicate->cost / (1 - pass_rate(predicate));
}

static void
insert_by_rank(BfPredicate **ranked, int count, BfPredicate *predicate)
{
	for (; count > 0 && rank(ranked[count - 1]) > rank(predicate); count--)
		ranked[count] = ranked[count - 1];
	ranked[count] = predicate;
}

/* Divide the predicates between "ranked" and "pending".  Returns how many are ranked. */
static int
arrange(BfPredicates *predicates, size_t nrows)
{
	double spent = FETCH_COST; /* the cost per row of the pending predicates so far */
	double left = 1;		   /* the share of rows that pass them */
	bool held_back = false;
	int nranked = 0;

	predicates->npending = 0;
	for (int i = 0; i < predicates->count; i++)
	{
		BfPredicate *predicate = predicates->all[i];
		BfApproach approach = BF_BY_ROW;
		double cost_ahead;
		double cost_behind;

		if (predicate->tested > MEMORY_ROWS)
		{
			predicate->tested /= 2;
			predicate->passed /= 2;
		}
		if (predicate->kind->prepare != NULL && !(held_back && predicate->qual != NULL))
			approach = predicate->kind->prepare(predicate, nrows);
		held_back |= approach == BF_NOT_READY;

		cost_ahead = predicate->cost + pass_rate(predicate) * spent;
		cost_behind = spent + left * (predicate->cost + OPERATOR_COST);
		if (approach == BF_BY_PAGE && cost_ahead <= cost_behind)
			insert_by_rank(predicates->ranked, nranked++, predicate);
		else if (approach != BF_ALL_PASS)
		{
			predicates->pending[predicates->npending++] = predicate;
			spent += left * predicate->cost;
			left *= pass_rate(predicate);
		}
	}
	return nranked;
}

static inline void
count_rows(BfPredicates *predicates, BfPredicate *predicate, size_t tested, size_t passed)
{
	predicate->tested += (double) tested;
	predicate->passed += (double) passed;
	if (predicate->kind->is_bloom)
		InstrCountFiltered2(predicates->node, (double) (tested - passed));
	else
		InstrCountFiltered1(predicates->node, (double) (tested - passed));
}

/* Give a BfOutcome for each row of the page, and set the pending predicates. */
void
bf_predicates_test_page(BfPredicates *predicates, BfBatch *batch, uint8 *outcomes)
{
	MemoryContext caller_context =
		MemoryContextSwitchTo(predicates->node->ps.ps_ExprContext->ecxt_per_tuple_memory);
	size_t nrows = (size_t) batch->page.nrows;
	int nranked;
	BfSelection selection;
	BfSelection undecided;

	compile_if_needed(predicates);
	nranked = arrange(predicates, nrows);
	bf_page_select_all(&batch->page, &selection);
	undecided.count = 0;
	for (int i = 0; i < nranked && selection.count > 0; i++)
	{
		BfPredicate *predicate = predicates->ranked[i];
		size_t before = selection.count + undecided.count;

		predicate->kind->test_page(predicate, batch, &selection, &undecided);
		count_rows(predicates, predicate, before - undecided.count, selection.count);
	}

	Assert(selection.count + undecided.count <= nrows);
	memset(outcomes, selection.count == nrows ? BF_PASSED : BF_FAILED, nrows);
	for (size_t i = 0; i < selection.count && selection.count < nrows; i++)
		outcomes[selection.rows[i]] = BF_PASSED;
	for (size_t i = 0; i < undecided.count; i++)
		outcomes[undecided.rows[i]] = BF_UNDECIDED;
	MemoryContextSwitchTo(caller_context);
}

/* Test a row against the predicates that the test of its page left undone. */
bool
bf_predicates_test_row(BfPredicates *predicates, TupleTableSlot *slot, BfOutcome outcome)
{
	BfPredicate **open;
	int nopen;

	Assert(outcome != BF_FAILED);
	compile_if_needed(predicates);
	open = outcome == BF_PASSED ? predicates->pending : predicates->all;
	nopen = outcome == BF_PASSED ? predicates->npending : predicates->count;
	predicates->node->ps.ps_ExprContext->ecxt_scantuple = slot;
	for (int i = 0; i < nopen; i++)
	{
		BfPredicate *predicate = open[i];
		bool passes;

		if (predicate->rows_to_pass > 0)
		{
			predicate->rows_to_pass--;
			continue;
		}
		passes = predicate->qual != NULL ? ExecQual(predicate->qual, predicate->context) :
										   predicate->kind->test_row(predicate);
		predicate->has_run = true;
		count_rows(predicates, predicate, 1, passes);
		if (!passes)
			return false;
	}
	return true;
}

/* Test a row that is not part of a page, and count it as returned if it passes. */
bool
bf_predicates_test_single_row(BfPredicates *predicates, TupleTableSlot *slot)
{
	ExprContext *context = predicates->node->ps.ps_ExprContext;
	bool passes;

	if (!context->ecxt_per_tuple_memory->isReset)
		ResetExprContext(context);
	passes = bf_predicates_test_row(predicates, slot, BF_UNDECIDED);
	predicates->returned += passes;
	return passes;
}

/* As in "Prefilters: 1 on (customer_id), 2 on (year, month)". */
static void
explain_filters(const BfPredicates *predicates, List *context, ExplainState *es)
{
	Index table = ((Scan *) predicates->node->ps.plan)->scanrelid;
	List *items = NIL;
	ListCell *cell;

	foreach (cell, predicates->data.filters)
	{
		const BfFilterUse *use = lfirst(cell);
		List *columns = NIL;

		for (int i = 0; i < use->keys.count; i++)
			columns = lappend(columns, makeVar(table > 0 ? (int) table : OUTER_VAR,
											   use->keys.column[i].position,
											   use->keys.column[i].type, -1, InvalidOid, 0));
		items = lappend(items,
						psprintf("%d on (%s)", use->id,
								 deparse_expression((Node *) columns, context, table == 0, false)));
	}
	if (items != NIL)
		ExplainPropertyList("Prefilters", items, es);
}

static void
explain_clauses(const char *label, List *clauses, List *context, ExplainState *es)
{
	if (clauses != NIL)
		ExplainPropertyText(
			label,
			deparse_expression((Node *) make_ands_explicit(clauses), context, es->verbose, false),
			es);
}

/*
 * Show the predicates in EXPLAIN, like a sequential scan's "Filter" and "Rows
 * Removed by Filter".
 */
void
bf_predicates_explain(BfPredicates *predicates, List *ancestors, ExplainState *es)
{
	PlanState *node = &predicates->node->ps;
	List *context = set_deparse_context_plan(es->deparse_cxt, node->plan, ancestors);

	/* Under row-level security, show no counts: they would reveal facts about hidden rows. */
	const NodeInstrumentation *counts =
		es->analyze && !predicates->data.hides_rows ? node->instrument : NULL;

	compile_if_needed(predicates);
	explain_filters(predicates, context, es);
	explain_clauses("Filter", predicates->other_clauses, context, es);
	if (counts != NULL && predicates->other_clauses != NIL)
		ExplainPropertyFloat("Rows Removed by Filter", NULL,
							 counts->nfiltered1 / Max(1, counts->nloops), 0, es);
	explain_clauses("Bloom Filter", predicates->probes, context, es);
	if (counts != NULL && (predicates->probes != NIL || predicates->data.filters != NIL))
		ExplainPropertyFloat("Rows Removed by Bloom Filter", NULL,
							 counts->nfiltered2 / Max(1, counts->nloops), 0, es);
}
