/*
 * workers.h
 *		BloomShare, which brings a filter from the leader to the workers of a Gather.
 */
#ifndef BF_PREFILTER_WORKERS_H
#define BF_PREFILTER_WORKERS_H

#include "nodes/extensible.h"

#include "pg/prefilter/handle.h"

extern const CustomScanMethods bf_share_methods;

extern void bf_offer_to_workers(BfPrefilter *prefilter, const BfJoinFilter *filter);

#endif
