/*
 * batch.h
 *		The page that a scan has reached, with the columns that were read from it.
 */
#ifndef BF_SCAN_BATCH_H
#define BF_SCAN_BATCH_H

#include "nodes/pg_list.h"

#include "pg/scan/page.h"

/* To start one, zero it and set its context. */
typedef struct BfBatch
{
	BfPage page;
	uint64 serial; /* counts the pages */
	List *columns;
	MemoryContext context;
} BfBatch;

extern bool bf_batch_start(BfBatch *batch, TableScanDesc scan, int *row);
extern bool bf_batch_read_column(BfBatch *batch, AttrNumber column, const BfSelection *selection,
								 Datum *values, bool *nulls);

#endif
