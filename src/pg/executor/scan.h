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

extern const CustomScanMethods bf_scan_methods;

extern BfPrefilters *bf_scan_prefilters(PlanState *node);

#endif
