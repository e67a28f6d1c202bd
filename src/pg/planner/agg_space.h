/*
 * agg_space.h
 *		Tell the planner how much memory a group of one of our aggregates takes.
 */
#ifndef BF_AGG_SPACE_H
#define BF_AGG_SPACE_H

#include "fmgr.h"
#include "nodes/pathnodes.h"

/* The bytes for a group of so many rows, given the call's arguments as TargetEntry nodes. */
typedef double (*BfGroupMemory)(PlannerInfo *root, List *arguments, double rows);

extern Datum bf_declare_agg_space(FunctionCallInfo fcinfo, BfGroupMemory estimate);

extern bool bf_known_argument(List *arguments, int position, Datum *value);

#endif
