/*
 * condition.h
 *		A condition that probes a filter, judged for a page's rows at once.
 */
#ifndef BF_CONDITION_H
#define BF_CONDITION_H

#include "nodes/execnodes.h"

#include "pg/executor/page.h"
#include "pg/filter/probe.h"

/* The parts of [NOT] bf_contains(filter, column). */
typedef struct BfCondition
{
	FuncExpr *call;
	bool negated;
	Expr *filter; /* without any relabeling */
	Var *column;  /* likewise */
} BfCondition;

typedef struct BfConditionState
{
	BfCondition condition;
	ExprState *filter;
	BfProbe probe;
} BfConditionState;

extern Expr *bf_strip_relabeling(Expr *expr);
extern bool bf_match_condition(Expr *clause, BfCondition *condition);

extern BfConditionState *bf_condition_start(const BfCondition *condition, PlanState *parent);
extern bool bf_condition_judge(BfConditionState *state, ExprContext *context, bool only_if_cheap,
							   const BfPage *page, BfSelection *passed, BfSelection *undecided);

#endif
