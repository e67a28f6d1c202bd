/*
 * constants.h
 *		Estimate a constant filter once for a query.
 */
#ifndef BF_CONSTANTS_H
#define BF_CONSTANTS_H

#include "nodes/pathnodes.h"

#include "core/filter/scheme.h"

extern BfEstimate bf_constant_estimate(PlannerInfo *root, Const *filter);

#endif
