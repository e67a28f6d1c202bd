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
#include "utils/memutils.h"

#include "pg/index/columns.h"
#include "pg/index/directory.h"
#include "pg/index/method.h"
#include "pg/index/pages.h"

/* amgetbitmap must return a number of rows, which we do not know.  This is BRIN's guess. */
#define ROWS_PER_PAGE 10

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

static BfRanges
ranges_with_key(Relation index, const BfGroup *group, BfIndexKey key)
{
	Buffer buffer;
	BfRanges found;

	CHECK_FOR_INTERRUPTS();
	buffer = bf_read_index_page(index, group->first_page + bf_page_of(key, group->shape),
								BF_FILTER_PAGE, BUFFER_LOCK_SHARE);
	found = bf_grid_test(bf_grid_of(BufferGetPage(buffer)), group->shape, key);
	UnlockReleaseBuffer(buffer);
	return found;
}

/*
 * Return those of "ranges" that may meet a condition.  This stops reading pages as soon as
 * the remaining keys cannot change the answer.
 */
static BfRanges
narrow(Relation index, const BfGroup *group, const BfIndexKeys *condition, BfRanges ranges)
{
	/* Ranges still undecided: those with every key so far, or for "any", with none so far */
	BfRanges open = ranges;

	if (condition->overflowed)
		return ranges;
	for (size_t i = 0; i < condition->count && !bf_ranges_are_empty(open); i++)
	{
		BfRanges found = ranges_with_key(index, group, condition->keys[i]);

		for (size_t j = 0; j < lengthof(open.word); j++)
			open.word[j] &= condition->any ? ~found.word[j] : found.word[j];
	}
	if (condition->any)
		return (BfRanges){{ranges.word[0] & ~open.word[0], ranges.word[1] & ~open.word[1]}};
	return open;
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
	BfDirectory directory = bf_read_directory(index, 0);
	BfIndexKeys *conditions = palloc((size_t) scan->numberOfKeys * sizeof(BfIndexKeys));
	BlockNumber nblocks = table_length(index);
	int64 npages = 0;

	bf_count_index_scan(scan);
	if (scanner->columns == NULL)
	{
		MemoryContextSwitchTo(GetMemoryChunkContext(scanner));
		scanner->columns = bf_index_columns(index, directory.rate);
		MemoryContextSwitchTo(scanner->context);
	}
	for (int i = 0; i < scan->numberOfKeys; i++)
		conditions[i] = bf_condition_keys(scanner->columns, &scan->keyData[i]);
	MemoryContextSwitchTo(caller_context);

	for (BfGroup *group = directory.groups; group < directory.groups + directory.ngroups; group++)
	{
		BfRanges ranges = bf_all_ranges(group->shape);

		if (group->shape.npages == 0 || group->first_block >= nblocks)
			continue;
		for (int i = 0; i < scan->numberOfKeys; i++)
			ranges = narrow(index, group, &conditions[i], ranges);
		for (unsigned range = 0; range < group->shape.nranges && !bf_ranges_are_empty(ranges);
			 range++)
		{
			if (!bf_ranges_have(ranges, range))
				continue;
			for (BlockNumber block = bf_range_start(group, range, nblocks);
				 block < bf_range_end(group, range, nblocks); block++, npages++)
				tbm_add_page(bitmap, block);
		}
	}
	MemoryContextReset(scanner->context);
	return npages * ROWS_PER_PAGE;
}
