/*
 * merge.h
 *		Union and intersection.
 */
#ifndef BF_MERGE_H
#define BF_MERGE_H

#include "core/filter/layout.h"

typedef enum BfMergeOp
{
	BF_UNION,
	BF_INTERSECTION
} BfMergeOp;

extern bool bf_check_mergeable(const BfFilter *a, const BfFilter *b, BfError *error);
extern bool bf_filter_merge(BfFilter *into, const BfFilter *from, BfMergeOp op, BfError *error);

#endif
