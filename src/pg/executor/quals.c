/*
 * quals.c
 *		All the conditions of a scan that reads a page at a time.
 *
 * The batched conditions judge a whole page first.  The ordinary ones are then
 * evaluated for each row that is left, along with any batched ones that could
 * not decide, all in the order of a sequential scan.
 *
 * A dear probe that comes after an ordinary condition is not batched, since
 * that condition might have spared most rows from it.
 *
 * The node's instrumentation counts the rows that ordinary conditions removed
 * in nfiltered1, and those that batched ones removed in nfiltered2.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "utils/ruleutils.h"

#include "pg/executor/quals.h"

/* A condition that can be batched, or a run of ordinary ones. */
typedef struct Step
{
	ExprState *qual;
	BfConditionState *batched; /* or NULL */
} Step;

struct BfQuals
{
	ScanState *node;
	List *ordinary_clauses;
	List *batched_clauses;
	int nsteps;
	Step steps[FLEXIBLE_ARRAY_MEMBER];
};

/* Few rows come to a batched condition's own expressions, so JIT would not repay its cost. */
static void
add_batched_step(BfQuals *quals, Expr *clause, const BfCondition *condition)
{
	PlanState *parent = &quals->node->ps;
	int jit_flags = parent->state->es_jit_flags;
	Step *step = &quals->steps[quals->nsteps++];

	parent->state->es_jit_flags = 0;
	step->qual = ExecInitQual(list_make1(clause), parent);
	step->batched = bf_condition_start(condition, parent);
	parent->state->es_jit_flags = jit_flags;
	quals->batched_clauses = lappend(quals->batched_clauses, clause);
}

static void
add_ordinary_step(BfQuals *quals, List *clauses)
{
	if (clauses == NIL)
		return;
	quals->steps[quals->nsteps++].qual = ExecInitQual(clauses, &quals->node->ps);
	quals->ordinary_clauses = list_concat(quals->ordinary_clauses, clauses);
}

BfQuals *
bf_quals_start(List *clauses, List *batched, ScanState *node)
{
	BfQuals *quals = palloc0(sizeof(BfQuals) + (size_t) list_length(clauses) * sizeof(Step));
	List *run = NIL;

	quals->node = node;
	for (int i = 0; i < list_length(clauses); i++)
	{
		Expr *clause = list_nth(clauses, i);
		BfCondition condition;

		/* ALTER FUNCTION can make a call unrecognizable after it was planned. */
		if (boolVal(list_nth(batched, i)) && bf_match_condition(clause, &condition))
		{
			add_ordinary_step(quals, run);
			add_batched_step(quals, clause, &condition);
			run = NIL;
		}
		else
			run = lappend(run, clause);
	}
	add_ordinary_step(quals, run);
	return quals;
}

/*
 * Give a BfVerdict for each of a page's rows.  Those that are not selected
 * fail.  The selection is used up.
 */
void
bf_quals_judge_page(BfQuals *quals, const BfPage *page, BfSelection *selection, uint8 *verdicts)
{
	ExprContext *context = quals->node->ps.ps_ExprContext;
	MemoryContext caller_context = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	BfVerdict verdict = BF_PASSED;
	bool after_ordinary = false;
	bool all_selected;
	BfSelection undecided;

	undecided.count = 0;
	for (Step *step = quals->steps; step < quals->steps + quals->nsteps; step++)
	{
		if (step->batched == NULL)
			after_ordinary = true;
		else if (selection->count > 0 && !bf_condition_judge(step->batched, context, after_ordinary,
															 page, selection, &undecided))
		{
			verdict = BF_UNDECIDED;
			break;
		}
	}

	all_selected = selection->count == (size_t) page->nrows;
	memset(verdicts, all_selected ? (int) verdict : BF_FAILED, (size_t) page->nrows);
	for (size_t i = 0; i < selection->count && !all_selected; i++)
		verdicts[selection->rows[i]] = (uint8) verdict;
	for (size_t i = 0; i < undecided.count; i++)
		verdicts[undecided.rows[i]] = BF_UNDECIDED;
	MemoryContextSwitchTo(caller_context);
}

/* Is there any need to call bf_quals_check_row() for a row that has BF_PASSED? */
bool
bf_quals_check_rows(const BfQuals *quals)
{
	return quals->ordinary_clauses != NIL;
}

/* Evaluate whichever conditions the verdict, which is not BF_FAILED, leaves open. */
bool
bf_quals_check_row(BfQuals *quals, TupleTableSlot *slot, BfVerdict verdict)
{
	ExprContext *context = quals->node->ps.ps_ExprContext;

	context->ecxt_scantuple = slot;
	for (Step *step = quals->steps; step < quals->steps + quals->nsteps; step++)
	{
		if ((step->batched != NULL && verdict == BF_PASSED) || ExecQual(step->qual, context))
			continue;
		if (step->batched == NULL)
			InstrCountFiltered1(quals->node, 1);
		else
			InstrCountFiltered2(quals->node, 1);
		return false;
	}
	return true;
}

static void
explain_clauses(PlanState *node, const char *label, List *clauses, List *ancestors,
				ExplainState *es)
{
	List *context = set_deparse_context_plan(es->deparse_cxt, node->plan, ancestors);

	if (clauses != NIL)
		ExplainPropertyText(
			label,
			deparse_expression((Node *) make_ands_explicit(clauses), context, es->verbose, false),
			es);
}

/*
 * In the manner of a sequential scan's "Filter" and "Rows Removed by Filter".
 * Rows that a join's filter removed count as removed by a Bloom filter.
 */
void
bf_quals_explain(BfQuals *quals, bool has_prefilters, List *ancestors, ExplainState *es)
{
	PlanState *node = &quals->node->ps;
	const Instrumentation *counts = es->analyze ? node->instrument : NULL;

	explain_clauses(node, "Filter", quals->ordinary_clauses, ancestors, es);
	if (counts != NULL && quals->ordinary_clauses != NIL)
		ExplainPropertyFloat("Rows Removed by Filter", NULL,
							 counts->nfiltered1 / Max(1, counts->nloops), 0, es);
	explain_clauses(node, "Bloom Filter", quals->batched_clauses, ancestors, es);
	if (counts != NULL && (quals->batched_clauses != NIL || has_prefilters))
		ExplainPropertyFloat("Rows Removed by Bloom Filter", NULL,
							 counts->nfiltered2 / Max(1, counts->nloops), 0, es);
}
