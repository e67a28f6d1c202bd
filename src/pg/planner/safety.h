/*
 * safety.h
 *		Find the conditions that are safe to test on more rows than the plan would.
 */
#ifndef BF_SAFETY_H
#define BF_SAFETY_H

#include "nodes/pathnodes.h"

extern Oid bf_operator_family(Oid opno, Oid access_method);
extern bool bf_function_is_compiled(Oid function);

extern bool bf_has_hidden_rows(const PlannerInfo *root, const RelOptInfo *rel);
extern List *bf_add_batchable_comparisons(List *batchable, List *clauses);
extern bool bf_expression_can_fail(Node *expression);

#endif
