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

/* All figures are for the whole table. */
typedef struct BfIndexSample
{
	double share;		/* of the table's pages that a scan reads; never 0 */
	double index_pages; /* that it reads */
	double likely_rows; /* a guess at the matching rows, from how the matching ranges lie */
	bool is_complete;	/* was every group asked? */
} BfIndexSample;

extern bool bf_sample_index(PlannerInfo *root, IndexOptInfo *index, List *conditions,
							BfIndexSample *sample);

#endif
