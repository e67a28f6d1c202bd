/*
 * stored_rows.h
 *		Read every row version that is stored in some of a table's pages.
 */
#ifndef BF_INDEX_STORED_ROWS_H
#define BF_INDEX_STORED_ROWS_H

#include "storage/bufmgr.h"

#include "pg/index/storage/filler.h"

extern void bf_fill_with_stored_rows(BfFiller *filler, Relation table, Relation index,
									 BfRanges ranges, BufferAccessStrategy strategy);

#endif
