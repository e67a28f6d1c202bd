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

/*
 * Take up the page of the row that a scan has just returned, and tell that row's
 * number.  Returns false if the heap does not list the page's visible rows,
 * which it does only under an MVCC snapshot.
 */
bool
bf_page_read(BfPage *page, TableScanDesc scan, int *row)
{
	HeapScanDesc heap = (HeapScanDesc) scan;

	if ((scan->rs_flags & SO_ALLOW_PAGEMODE) == 0)
		return false;
	page->scan = scan;
	page->nrows = (int) heap->rs_ntuples;
	*row = (int) heap->rs_cindex;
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

/*
 * Where a column starts in a row's data, if that is the same in every row that
 * has no NULL; otherwise -1.  The first of variable length may or may not be
 * padded, unless no padding is needed.
 */
static int
fixed_offset(TupleDesc descriptor, AttrNumber column)
{
	size_t offset = 0;

	for (int i = 0;; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);
		size_t aligned = att_align_nominal(offset, attribute->attalign);

		if (i == column - 1)
			return attribute->attlen > 0 || aligned == offset ? (int) aligned : -1;
		if (attribute->attlen <= 0)
			return -1;
		offset = aligned + (size_t) attribute->attlen;
	}
}

/* The width is that of a value that is passed by value, or 0.  It is inlined for each. */
static pg_attribute_always_inline bool
read_values(HeapScanDesc scan, AttrNumber column, int offset, int width,
			const BfSelection *selection, Datum *values, bool *nulls)
{
	TupleDesc descriptor = RelationGetDescr(scan->rs_base.rs_rd);
	Page contents = BufferGetPage(scan->rs_cbuf);
	size_t n = selection->count;
	size_t ahead = n == (size_t) scan->rs_ntuples ? distance_to_next_page(scan) : 0;
	bool any_null = false;

	memset(nulls, false, n);
	for (size_t i = 0; i < n; i++)
	{
		ItemId item = PageGetItemId(contents, scan->rs_vistuples[selection->rows[i]]);
		HeapTupleHeader row = (HeapTupleHeader) PageGetItem(contents, item);
		char *start = (char *) row + row->t_hoff + offset;

		__builtin_prefetch((char *) item + ahead);
		__builtin_prefetch((char *) &row->t_hoff + ahead);
		__builtin_prefetch(start + ahead);
		if (likely(offset >= 0 && (row->t_infomask & HEAP_HASNULL) == 0 &&
				   HeapTupleHeaderGetNatts(row) >= column))
			values[i] = fetch_att(start, width > 0, width);
		else
		{
			HeapTupleData tuple = {.t_data = row};

			values[i] = heap_getattr(&tuple, column, descriptor, &nulls[i]);
			any_null |= nulls[i];
		}
	}
	return any_null;
}

/* Read a column of the selected rows, without detoasting.  Returns whether any value is NULL. */
bool
bf_page_read_column(const BfPage *page, AttrNumber column, const BfSelection *selection,
					Datum *values, bool *nulls)
{
	HeapScanDesc scan = (HeapScanDesc) page->scan;
	TupleDesc descriptor = RelationGetDescr(page->scan->rs_rd);
	Form_pg_attribute attribute = TupleDescAttr(descriptor, column - 1);
	int width = attribute->attbyval ? attribute->attlen : 0;
	int offset = fixed_offset(descriptor, column);

	if (width == 0)
		return read_values(scan, column, offset, 0, selection, values, nulls);
	if (width == 4)
		return read_values(scan, column, offset, 4, selection, values, nulls);
	if (width == SIZEOF_DATUM)
		return read_values(scan, column, offset, SIZEOF_DATUM, selection, values, nulls);
	return read_values(scan, column, offset, width, selection, values, nulls);
}
