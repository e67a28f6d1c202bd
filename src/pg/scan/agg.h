/*
 * agg.h
 *		BloomAgg, which computes bf_agg() without GROUP BY from whole pages.
 *
 * In the plan node, custom_scan_tlist has the calls, and custom_plans the input.
 * custom_exprs has a list of each call's sizing arguments, and custom_private a
 * list of the positions of its key's columns in the input's rows.
 */
#ifndef BF_AGG_H
#define BF_AGG_H

#include "nodes/extensible.h"

#define BF_AGG_NAME "BloomAgg"

extern const CustomScanMethods bf_agg_methods;

#endif
