/*
 * scan.h
 *		BloomScan, a sequential scan that probes filters a page at a time.
 *
 * In its plan node, custom_exprs are the scan's conditions, in the order that a
 * sequential scan would check them.  custom_private has a Boolean for each:
 * whether it can be batched.  scan.plan.qual is empty, or the executor would
 * compile those conditions a second time.
 */
#ifndef BF_SCAN_H
#define BF_SCAN_H

#include "nodes/extensible.h"

#define BF_SCAN_NAME "BloomScan"

/* The parts of [NOT] bf_contains(filter, column). */
typedef struct BfCondition
{
	FuncExpr *call;
	bool negated;
	Expr *filter; /* without any relabeling */
	Var *column;  /* likewise */
} BfCondition;

extern bool bf_enable_scan;

/* scan_plan.c */
extern void bf_scan_register(void);
extern bool bf_match_condition(Expr *clause, BfCondition *condition);

/* scan_exec.c */
extern Node *bf_scan_create_state(CustomScan *plan);

#endif
