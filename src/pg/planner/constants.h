/*
 * constants.h
 *		Work on a constant filter that is done once for a query.
 */
#ifndef BF_CONSTANTS_H
#define BF_CONSTANTS_H

#include "nodes/pathnodes.h"

#include "core/filter/scheme.h"

extern BfEstimate bf_constant_estimate(PlannerInfo *root, Const *filter);
extern Expr *bf_constant_shared(PlannerInfo *root, Const *filter);

#endif
