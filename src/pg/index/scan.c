/*
 * scan.c
 *		Find the table pages that may have rows which meet some conditions.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/relscan.h"
#include "access/table.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"

#include "pg/index/classes/columns.h"
#include "pg/index/method.h"
#include "pg/index/storage/search.h"

/* amgetbitmap must return a number of rows, which we do not know.  This is BRIN's guess. */
#define REPORTED_ROWS_PER_PAGE 10

typedef struct Scanner
{
	BfIndexColumns *columns; /* NULL until the first scan */
	MemoryContext context;	 /* for one scan */
} Scanner;

/* Start a scan (ambeginscan).  The index is not read until bf_index_get_bitmap(). */
IndexScanDesc
bf_index_begin_scan(Relation index, int nkeys, int norderbys)
{
	IndexScanDesc scan = RelationGetIndexScan(index, nkeys, norderbys);
	Scanner *scanner = palloc0(sizeof(Scanner));

	scanner->context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter scan", ALLOCSET_DEFAULT_SIZES);
	scan->opaque = scanner;
	return scan;
}

/* Set the conditions for the next scan, or keep the old ones if "keys" is NULL (amrescan). */
void
bf_index_rescan(IndexScanDesc scan, ScanKey keys, int nkeys, ScanKey orderbys, int norderbys)
{
	if (keys != NULL && scan->numberOfKeys > 0)
		memcpy(scan->keyData, keys, (size_t) scan->numberOfKeys * sizeof(ScanKeyData));
}

/* Free a scan's private state (amendscan). */
void
bf_index_end_scan(IndexScanDesc scan)
{
	Scanner *scanner = scan->opaque;

	MemoryContextDelete(scanner->context);
	if (scanner->columns != NULL)
		pfree(scanner->columns);
	pfree(scanner);
}

static int64
add_pages(TIDBitmap *bitmap, BlockNumber first_block, BlockNumber end)
{
	CHECK_FOR_INTERRUPTS();
	for (BlockNumber block = first_block; block < end; block++)
		tbm_add_page(bitmap, block);
	return end - first_block;
}

/*
 * Find the ranges of a group that match every scan key's tree, and add their table pages to the
 * bitmap.  Returns the number of pages added.
 */
static int64
add_group(IndexScanDesc scan, const BfGroup *group, BfTree *trees, BlockNumber nblocks,
		  TIDBitmap *bitmap)
{
	BfSearch search = {scan->indexRelation, group};
	BfRanges ranges = bf_all_ranges(group->shape);
	int64 npages = 0;

	for (int i = 0; i < scan->numberOfKeys; i++)
		ranges = bf_search_group(&search, &trees[i], ranges);
	for (unsigned range = 0; range < group->shape.nranges && !bf_ranges_are_empty(ranges); range++)
		if (bf_ranges_have(ranges, range))
			npages += add_pages(bitmap, bf_range_start(group, range, nblocks),
								bf_range_end(group, range, nblocks));
	return npages;
}

/* Return the table's length in pages.  A group can reach beyond it, but the bitmap must not. */
static BlockNumber
table_length(Relation index)
{
	Relation table = table_open(index->rd_index->indrelid, NoLock);
	BlockNumber nblocks = RelationGetNumberOfBlocks(table);

	table_close(table, NoLock);
	return nblocks;
}

/*
 * Add to the bitmap every table page of each range that may meet all the conditions
 * (amgetbitmap).  The pages are lossy, so the executor rechecks their rows.  Returns a guess
 * at the number of rows.
 */
int64
bf_index_get_bitmap(IndexScanDesc scan, TIDBitmap *bitmap)
{
	Relation index = scan->indexRelation;
	Scanner *scanner = scan->opaque;
	MemoryContext caller_context = MemoryContextSwitchTo(scanner->context);
	BfDirectory directory = bf_read_directory(index, 0, NULL);
	BfTree *trees = palloc((size_t) scan->numberOfKeys * sizeof(BfTree));
	BlockNumber nblocks = table_length(index);
	BlockNumber covered = 0;
	bool needs_a_key = false;
	int64 npages = 0;

	bf_count_index_scan(scan);
	if (scanner->columns == NULL)
	{
		MemoryContextSwitchTo(GetMemoryChunkContext(scanner));
		scanner->columns = bf_index_columns(index, directory.rate, directory.format_version);
		MemoryContextSwitchTo(scanner->context);
	}
	for (int i = 0; i < scan->numberOfKeys; i++)
	{
		trees[i] = bf_new_tree();
		trees[i].root = bf_condition_term(scanner->columns, &scan->keyData[i], &trees[i]);
		needs_a_key |= trees[i].root != BF_ANY_ROW;
	}
	MemoryContextSwitchTo(caller_context);

	for (int i = 0; i < directory.ngroups && covered < nblocks; i++)
	{
		npages += add_group(scan, &directory.groups[i], trees, nblocks, bitmap);
		covered += directory.groups[i].nblocks;
	}

	/* Rows beyond the last group have no keys, so they can match only if no key is required. */
	if (!needs_a_key && covered < nblocks)
		npages += add_pages(bitmap, covered, nblocks);
	MemoryContextReset(scanner->context);
	return npages * REPORTED_ROWS_PER_PAGE;
}
