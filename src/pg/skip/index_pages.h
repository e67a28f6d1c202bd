/*
 * index_pages.h
 *		Ask an index which of a table's pages may have a join's keys.
 */
#ifndef BF_INDEX_PAGES_H
#define BF_INDEX_PAGES_H

#include "nodes/execnodes.h"

#include "pg/prefilter/key_ranges.h"
#include "pg/prefilter/plan_data.h"

/* Some of a table's pages.  Each member stands for 2^shift consecutive pages. */
typedef struct BfPageSet
{
	Bitmapset *members;
	int shift;
} BfPageSet;

extern bool bf_index_can_find_keys(Oid index_family, Oid index_type, Oid key_type, Oid hash_family);
extern bool bf_find_pages(ScanState *scan, const BfFilterUse *use, const BfKeyRanges *ranges,
						  BlockNumber npages, BfPageSet *pages);

#endif
