/*
 * bulk.h
 *		Add and remove any number of keys, in one ordered pass over a filter table.
 */
#ifndef BF_TABLE_BULK_H
#define BF_TABLE_BULK_H

#include "pg/table/table.h"

typedef struct BfBulkWrite BfBulkWrite;

extern BfBulkWrite *bf_bulk_begin(BfTable *table);
extern void bf_bulk_put(BfBulkWrite *bulk, BfShortHash hash, int64 copies);
extern void bf_bulk_finish(BfBulkWrite *bulk);

#endif
