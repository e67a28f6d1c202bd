/*
 * page.c
 *		Read the visible rows of a heap page as a batch.
 *
 * On reaching a page, a heap scan lists the rows that its snapshot can see, and
 * then hands them out one by one.  Our nodes run an ordinary scan, read that
 * list, and move the scan's position past the rows that they have dealt with.
 * Visibility, predicate locks, parallelism and direction are thus all left to
 * the heap.
 *
 * This is the only file that looks inside a heap scan or a buffer.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/buf_internals.h"

#include "pg/executor/page.h"

/* The caller must have a lock on the table. */
bool
bf_is_heap(Oid relid)
{
	Relation table = table_open(relid, NoLock);
	bool result = table->rd_tableam == GetHeapamTableAmRoutine();

	table_close(table, NoLock);
	return result;
}

/* Only under an MVCC snapshot does the heap list a page's visible rows. */
bool
bf_scan_has_pages(TableScanDesc scan)
{
	return (scan->rs_flags & SO_ALLOW_PAGEMODE) != 0;
}

/*
 * Pages that were read in order tend to lie in order in shared buffers, with
 * their rows in the same places.  If the next one does, return the distance to
 * it.  The tag is read without a lock, as the answer only guides prefetching.
 */
static size_t
distance_to_next_page(HeapScanDesc scan)
{
	Buffer next = scan->rs_cbuf + 1;

	if (BufferIsLocal(scan->rs_cbuf) || next > NBuffers ||
		GetBufferDescriptor((uint32) next - 1)->tag.blockNum != scan->rs_cblock + 1)
		return 0;
	return BLCKSZ;
}

static pg_noinline void
list_rows(BfPage *page, HeapScanDesc scan)
{
	Page contents = BufferGetPage(scan->rs_cbuf);
	size_t ahead = distance_to_next_page(scan);

	page->scan = &scan->rs_base;
	page->block = scan->rs_cblock;
	page->nrows = (int) scan->rs_ntuples;
	for (int row = 0; row < page->nrows; row++)
	{
		ItemId item = PageGetItemId(contents, scan->rs_vistuples[row]);

		page->rows[row] = (HeapTupleHeader) PageGetItem(contents, item);
		__builtin_prefetch((char *) item + ahead);
		__builtin_prefetch((char *) &page->rows[row]->t_hoff + ahead);
	}
}

/*
 * Catch up with a scan that has just returned a row, and tell that row's number.
 * Returns true if it is on a new page.
 */
bool
bf_page_follow(BfPage *page, TableScanDesc scan, int *row)
{
	HeapScanDesc heap = (HeapScanDesc) scan;

	*row = (int) heap->rs_cindex;
	if (likely(heap->rs_cblock == page->block))
		return false;
	list_rows(page, heap);
	return true;
}

/* Make the scan go on as if it had returned every row up to this one, in either direction. */
void
bf_page_skip_to(BfPage *page, int row)
{
	HeapScanDesc heap = (HeapScanDesc) page->scan;

	if (pgstat_should_count_relation(page->scan->rs_rd))
		bf_tuples_returned(page->scan->rs_rd) += abs(row - (int) heap->rs_cindex);
	heap->rs_cindex = row;
}

void
bf_page_select_all(const BfPage *page, BfSelection *selection)
{
	selection->count = (size_t) page->nrows;
	for (int row = 0; row < page->nrows; row++)
		selection->rows[row] = (uint16) row;
}

/* Read a column of the selected rows, without detoasting.  Returns whether any value is NULL. */
bool
bf_page_read_column(const BfPage *page, AttrNumber column, const BfSelection *selection,
					Datum *values, bool *nulls)
{
	TupleDesc descriptor = RelationGetDescr(page->scan->rs_rd);
	bool any_null = false;

	for (size_t i = 0; i < selection->count; i++)
	{
		HeapTupleData tuple;

		tuple.t_data = page->rows[selection->rows[i]];
		values[i] = heap_getattr(&tuple, column, descriptor, &nulls[i]);
		any_null |= nulls[i];
	}
	return any_null;
}

/* The same, but rows in which the column is NULL leave the selection. */
void
bf_page_read_keys(const BfPage *page, AttrNumber column, BfSelection *selection, Datum *values)
{
	bool nulls[BF_PAGE_ROWS];
	size_t kept = 0;

	if (likely(!bf_page_read_column(page, column, selection, values, nulls)))
		return;
	for (size_t i = 0; i < selection->count; i++)
	{
		values[kept] = values[i];
		kept += !nulls[i];
	}
	bf_selection_keep(selection, nulls, false);
}
