/*
 * usage.h
 *		How a query uses a probe, which a support function is not told.
 */
#ifndef BF_USAGE_H
#define BF_USAGE_H

#include "nodes/pathnodes.h"

extern bool bf_call_is_negated(PlannerInfo *root, List *arguments);
extern bool bf_may_be_join_key(PlannerInfo *root, Node *key);

#endif
