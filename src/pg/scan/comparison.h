/*
 * comparison.h
 *		A comparison or other simple condition, as a predicate that tests whole pages.
 */
#ifndef BF_COMPARISON_H
#define BF_COMPARISON_H

#include "pg/scan/predicate.h"

extern bool bf_is_comparison(Expr *clause);
extern BfPredicate *bf_comparison_start(Expr *clause, PlanState *parent);

#endif
