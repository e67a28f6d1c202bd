/*
 * contains.h
 *		The function that BloomScan recognizes in a condition.
 */
#ifndef BF_CONTAINS_H
#define BF_CONTAINS_H

#include "fmgr.h"

extern PGDLLEXPORT Datum bf_contains(PG_FUNCTION_ARGS);

#endif
