/*
 * aggregate.h
 *		The functions by which the planner recognizes bf_agg().
 */
#ifndef BF_AGGREGATE_H
#define BF_AGGREGATE_H

#include "fmgr.h"

extern PGDLLEXPORT Datum bf_agg_transition(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_agg_final(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum bf_agg_serialize(PG_FUNCTION_ARGS);

#endif
