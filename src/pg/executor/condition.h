/*
 * condition.h
 *		A condition that probes a filter, judged for a page's rows at once.
 */
#ifndef BF_CONDITION_H
#define BF_CONDITION_H

#include "nodes/execnodes.h"

#include "pg/executor/key_source.h"
#include "pg/filter/probe.h"

/* The parts of [NOT] bf_contains(filter, key), where the key is a column or a ROW() of them. */
typedef struct BfCondition
{
	FuncExpr *call;
	bool negated;
	Expr *filter;  /* without any relabeling */
	List *columns; /* a Var for each of the key's */
} BfCondition;

typedef struct BfConditionState
{
	BfCondition condition;
	ExprState *filter;
	List *columns; /* their numbers */
	BfProbe probe;
} BfConditionState;

extern bool bf_match_condition(Expr *clause, BfCondition *condition);

extern BfConditionState *bf_condition_start(const BfCondition *condition, PlanState *parent);
extern bool bf_condition_judge(BfConditionState *state, ExprContext *context, bool only_if_cheap,
							   const BfPage *page, BfSelection *passed, BfSelection *undecided);

#endif
