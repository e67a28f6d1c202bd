/*
 * barrier.h
 *		Find the tables of a security-barrier view that the planner has flattened.
 */
#ifndef BF_BARRIER_H
#define BF_BARRIER_H

#include "nodes/pathnodes.h"

extern bool bf_may_be_in_flattened_barrier(const PlannerInfo *root, const RelOptInfo *rel);

#endif
