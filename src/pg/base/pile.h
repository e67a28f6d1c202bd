/*
 * pile.h
 *		The state of an aggregate whose merges rewrite the whole value.
 */
#ifndef BF_PILE_H
#define BF_PILE_H

#include "fmgr.h"

/* Merge two values into a new, plain one in the current memory context, or raise an error. */
typedef Datum (*BfMergeValues)(Datum older, Datum newer);

extern bool bf_needs_pile(Datum state, size_t input_size);
extern Datum bf_pile_add(FunctionCallInfo fcinfo, const void *input, BfMergeValues merge);
extern Datum bf_pile_result(Datum state);

#endif
