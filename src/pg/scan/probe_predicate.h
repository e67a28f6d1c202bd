/*
 * probe_predicate.h
 *		A query's own probe of a filter, as a predicate that tests whole pages.
 */
#ifndef BF_PROBE_PREDICATE_H
#define BF_PROBE_PREDICATE_H

#include "pg/scan/predicate.h"

/* The parts of [NOT] bf_contains(filter, key), where the key is a column or a ROW() of them. */
typedef struct BfProbeClause
{
	FuncExpr *call;
	bool negated;
	Expr *filter;  /* without any relabeling */
	List *columns; /* a Var for each of the key's columns */
} BfProbeClause;

extern bool bf_match_probe(Expr *clause, BfProbeClause *parts);
extern BfPredicate *bf_probe_predicate_start(Expr *clause, PlanState *parent);

#endif
