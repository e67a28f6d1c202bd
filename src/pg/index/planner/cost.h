/*
 * cost.h
 *		Estimate the cost of a scan of an index.
 */
#ifndef BF_INDEX_COST_H
#define BF_INDEX_COST_H

#include "nodes/pathnodes.h"

extern void bf_index_estimate_cost(PlannerInfo *root, IndexPath *path, double loops,
								   Cost *startup_cost, Cost *total_cost, Selectivity *selectivity,
								   double *correlation, double *index_pages);

#endif
