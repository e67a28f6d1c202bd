/*
 * partitions.h
 *		BloomSkip, which keeps an Append from scanning partitions that a join cannot match.
 */
#ifndef BF_PARTITIONS_H
#define BF_PARTITIONS_H

#include "nodes/extensible.h"

extern const CustomScanMethods bf_skip_methods;

extern bool bf_is_skipped(const PlanState *scan);

#endif
