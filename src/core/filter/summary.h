/*
 * summary.h
 *		What a filter's bits say about it.
 */
#ifndef BF_SUMMARY_H
#define BF_SUMMARY_H

#include "core/filter/layout.h"

typedef struct BfSummary
{
	BfHeader header;
	uint64_t bits;	 /* in all layers */
	uint32_t hashes; /* of the newest layer */
	uint64_t bytes;
	BfEstimate estimate;
} BfSummary;

extern void bf_summary_add_layer(BfSummary *summary, const BfLayer *layer, BfEstimate estimate);
extern void bf_summary_finish(BfSummary *summary);
extern BfSummary bf_filter_summarize(const BfFilter *filter);
extern bool bf_filter_simulate(const BfFilter *model, int64_t keys, int64_t probes, BfResize resize,
							   double *fpp, BfError *error);

#endif
