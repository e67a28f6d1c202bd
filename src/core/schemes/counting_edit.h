/*
 * counting_edit.h
 *		Change the tallies of a counting filter.
 */
#ifndef BF_COUNTING_EDIT_H
#define BF_COUNTING_EDIT_H

#include "core/schemes/counting_body.h"

/* What becomes of a fingerprint's count, given the operand's count of it. */
typedef enum BfEditOp
{
	BF_EDIT_ADD,
	BF_EDIT_SUBTRACT, /* stopping at 0 */
	BF_EDIT_LEAST
} BfEditOp;

/* The tallies that a filter is combined with.  Set just one of the pointers. */
typedef struct BfOperand
{
	const uint64_t *digests; /* ascending, one for each copy */
	const BfTally *tallies;	 /* ascending */
	size_t n;				 /* of either */
	const BfFilter *filter;	 /* of the same range */
} BfOperand;

extern bool bf_counting_edit(BfFilter *filter, BfEditOp op, BfOperand operand, BfResize resize,
							 BfError *error);

#endif
