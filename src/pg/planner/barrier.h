/*
 * barrier.h
 *		Find the tables that are inside a security-barrier view.
 */
#ifndef BF_BARRIER_H
#define BF_BARRIER_H

#include "nodes/pathnodes.h"

extern bool bf_may_be_in_flattened_barrier(const PlannerInfo *root, const RelOptInfo *rel);
extern bool bf_is_in_barrier_subquery(const PlannerInfo *root);

#endif
