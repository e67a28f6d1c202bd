/*
 * search.h
 *		Find the ranges of a group that may meet a condition.
 */
#ifndef BF_INDEX_SEARCH_H
#define BF_INDEX_SEARCH_H

#include "core/index/tree.h"
#include "pg/index/storage/directory.h"

typedef struct BfSearch
{
	Relation index;
	const BfGroup *group;
	bool *damaged;	  /* as for bf_read_index_page() */
	int64 pages_read; /* a running count */
} BfSearch;

extern BfRanges bf_search_group(BfSearch *search, BfTree *tree, BfRanges ranges);

#endif
