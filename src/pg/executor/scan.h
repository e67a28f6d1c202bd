/*
 * scan.h
 *		BloomScan, a sequential scan that probes filters a page at a time.
 */
#ifndef BF_SCAN_H
#define BF_SCAN_H

#include "nodes/extensible.h"

#include "pg/executor/prefilters.h"

#define BF_SCAN_NAME "BloomScan"

/* The items of the plan node's custom_private. */
enum
{
	BF_SCAN_BATCHED,   /* for its conditions, as quals.h describes */
	BF_SCAN_PREFILTERS /* the joins' filters, as prefilters.h describes */
};

/* Is given at least one row at a time. */
typedef void (*BfPageSink)(void *arg, const BfPage *page, const BfSelection *rows);

extern const CustomScanMethods bf_scan_methods;
extern const CustomScanMethods bf_feed_methods;

extern BfPrefilters *bf_scan_prefilters(PlanState *node);

extern bool bf_is_feed(const PlanState *node);
extern void bf_feed_connect(PlanState *node, BfPageSink sink, void *arg);

#endif
