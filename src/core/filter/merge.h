/*
 * merge.h
 *		Union and intersection.
 */
#ifndef BF_MERGE_H
#define BF_MERGE_H

#include "core/filter/layout.h"

extern bool bf_require_merging(const BfScheme *scheme, const char *message, BfError *error);
extern bool bf_check_mergeable(const BfFilter *a, const BfFilter *b, BfError *error);
extern bool bf_filter_merge(BfFilter *into, const BfFilter *from, BfMergeOp op, BfResize resize,
							BfError *error);

#endif
