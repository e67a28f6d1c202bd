/*
 * sample.h
 *		Ask an index, while planning, how much of its table some conditions would read.
 */
#ifndef BF_INDEX_SAMPLE_H
#define BF_INDEX_SAMPLE_H

#include "nodes/pathnodes.h"

/* An index condition whose operand is known */
typedef struct BfKnownCondition
{
	int column;		/* counted from 0 */
	Expr *clause;	/* an OpExpr, a ScalarArrayOpExpr or a NullTest */
	Const *operand; /* NULL for a NullTest */
} BfKnownCondition;

/* The estimates for a scan, scaled up from the sampled groups to the whole table */
typedef struct BfIndexSample
{
	double share;		/* of the table's pages that a scan reads; never 0 */
	double index_pages; /* index pages that a scan reads */
	double likely_rows; /* a guess: one per matching range, more for adjacent ranges */
	bool is_complete;	/* was every group asked, about every value of each IN list? */
} BfIndexSample;

/* Return the operator of an OpExpr or ScalarArrayOpExpr. */
static inline Oid
bf_operator_of(const Expr *clause)
{
	return IsA(clause, OpExpr) ? ((OpExpr *) clause)->opno : ((ScalarArrayOpExpr *) clause)->opno;
}

/* Return the right side of an index condition, or NULL if it is a NullTest. */
static inline Node *
bf_operand_of(const Expr *clause)
{
	if (IsA(clause, NullTest))
		return NULL;
	return lsecond(IsA(clause, OpExpr) ? ((OpExpr *) clause)->args :
										 ((ScalarArrayOpExpr *) clause)->args);
}

extern bool bf_sample_index(PlannerInfo *root, IndexOptInfo *index, List *conditions,
							BfIndexSample *sample);

#endif
