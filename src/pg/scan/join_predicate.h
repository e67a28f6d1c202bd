/*
 * join_predicate.h
 *		A join's filter, as a predicate.
 */
#ifndef BF_JOIN_PREDICATE_H
#define BF_JOIN_PREDICATE_H

#include "pg/prefilter/plan_data.h"
#include "pg/scan/predicate.h"

extern BfPredicate *bf_join_predicate_start(const BfFilterUse *use, bool sees_hidden_rows,
											const uint64 *returned);

#endif
