/*
 * scan.h
 *		BloomScan, a sequential scan that tests a page's rows at once.
 */
#ifndef BF_SCAN_H
#define BF_SCAN_H

#include "nodes/extensible.h"

#include "pg/scan/batch.h"

#define BF_SCAN_NAME "BloomScan"

/* Receives the qualifying rows of a page from a BloomFeed.  There is always at least one. */
typedef void (*BfPageSink)(void *arg, BfBatch *batch, const BfSelection *rows);

extern const CustomScanMethods bf_scan_methods;
extern const CustomScanMethods bf_feed_methods;

extern bool bf_is_feed(const PlanState *node);
extern void bf_feed_connect(PlanState *node, BfPageSink sink, void *arg);

#endif
