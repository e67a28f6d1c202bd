/*
 * derive.h
 *		Find a condition that the index serves, and that follows from one that it does not.
 */
#ifndef BF_INDEX_DERIVE_H
#define BF_INDEX_DERIVE_H

#include "nodes/pathnodes.h"

extern Expr *bf_derive_condition(PlannerInfo *root, IndexOptInfo *index, int column, Expr *clause);

#endif
