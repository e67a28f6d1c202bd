/*
 * page.c
 *		Read the visible rows of a heap page as a batch.
 *
 * On reaching a page, a heap scan lists the rows that its snapshot can see, and
 * then hands them out one by one.  Our nodes run an ordinary scan, read that
 * list, and move the scan's position past the rows that they have dealt with.
 * Visibility and predicate locks are thus left to the heap.  So is the order of
 * the pages, except in a scan that skips some, which is told each run to read.
 *
 * This is the only file that uses the fields of a heap scan.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/buf_internals.h"

#include "pg/scan/page.h"

/* Is the table stored as a heap?  The caller must have a lock on it. */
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
 * Start on the page of the row that a scan has just returned, and set *row to that row's
 * number.  Returns false if the scan is not in page-at-a-time mode, which needs an MVCC
 * snapshot.  The heap then has no list of the page's visible rows.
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

/*
 * Make a scan that is neither parallel nor synchronized read just these pages next.  The
 * SO_TYPE_SEQSCAN flag is cleared during the restart, which would otherwise count as another
 * sequential scan in the table's statistics.
 */
void
bf_limit_scan(TableScanDesc scan, BlockNumber first, BlockNumber npages)
{
	scan->rs_flags &= ~(uint32) SO_TYPE_SEQSCAN;
	table_rescan(scan, NULL);
	scan->rs_flags |= SO_TYPE_SEQSCAN;
	heap_setscanlimits(scan, first, npages);
}

/* Select every visible row of the page. */
void
bf_page_select_all(const BfPage *page, BfSelection *selection)
{
	selection->count = (size_t) page->nrows;
	for (int row = 0; row < page->nrows; row++)
		selection->rows[row] = (uint16) row;
}

/*
 * How to find a column in a row that has no NULL before it.  Up to the first
 * column of variable length, all such rows are laid out alike.
 */
typedef struct Route
{
	TupleDesc descriptor;
	AttrNumber column;
	AttrNumber fixed; /* the last column up to ours that is always at one offset */
	size_t offset;	  /* where that starts */
} Route;

/* Find the last column with a fixed offset.  A varlena has one only if it never needs padding. */
static Route
find_route(TupleDesc descriptor, AttrNumber column)
{
	Route route = {descriptor, column};
	size_t end = 0;

	while (route.fixed < column)
	{
		Form_pg_attribute next = TupleDescAttr(descriptor, route.fixed);
		size_t start = att_align_nominal(end, next->attalign);

		if (next->attlen <= 0 && start != end)
			break;
		route.fixed++;
		route.offset = start;
		if (next->attlen <= 0)
			break;
		end = start + (size_t) next->attlen;
	}
	return route;
}

static pg_attribute_always_inline bool
has_all_up_to(HeapTupleHeader row, AttrNumber column)
{
	unsigned missing = 0;

	if (unlikely(HeapTupleHeaderGetNatts(row) < column))
		return false;
	if ((row->t_infomask & HEAP_HASNULL) == 0)
		return true;
	for (int i = 0; i < column; i += 8)
		missing |= ~row->t_bits[i / 8] & ((1U << Min(column - i, 8)) - 1);
	return missing == 0;
}

static pg_attribute_always_inline char *
follow_route(const Route *route, HeapTupleHeader row)
{
	char *data = (char *) row + row->t_hoff;
	size_t offset = route->offset;

	for (int i = route->fixed; i < route->column; i++)
	{
		Form_pg_attribute next = TupleDescAttr(route->descriptor, i);

		offset = att_addlength_pointer(offset, TupleDescAttr(route->descriptor, i - 1)->attlen,
									   data + offset);
		offset = att_align_pointer(offset, next->attalign, next->attlen, data + offset);
	}
	return data + offset;
}

/*
 * Read a column of the selected rows.  "width" is the size of a by-value column, or 0.  This is
 * inlined to give each width its own loop.
 */
static pg_attribute_always_inline bool
read_values(HeapScanDesc scan, Route route, int width, const BfSelection *selection, Datum *values,
			bool *nulls)
{
	Page contents = BufferGetPage(scan->rs_cbuf);
	size_t n = selection->count;
	size_t ahead = n == (size_t) scan->rs_ntuples ? distance_to_next_page(scan) : 0;
	bool any_null = false;

	memset(nulls, false, n);
	for (size_t i = 0; i < n; i++)
	{
		ItemId item = PageGetItemId(contents, scan->rs_vistuples[selection->rows[i]]);
		HeapTupleHeader row = (HeapTupleHeader) PageGetItem(contents, item);

		__builtin_prefetch((char *) item + ahead);
		__builtin_prefetch((char *) &row->t_hoff + ahead);
		if (likely(has_all_up_to(row, route.column)))
		{
			char *start = follow_route(&route, row);

			__builtin_prefetch(start + ahead);
			values[i] = fetch_att(start, width > 0, width);
		}
		else
		{
			HeapTupleData tuple = {.t_data = row};

			values[i] = heap_getattr(&tuple, route.column, route.descriptor, &nulls[i]);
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
	Route route = find_route(descriptor, column);

	if (width == 0)
		return read_values(scan, route, 0, selection, values, nulls);
	if (width == 4)
		return read_values(scan, route, 4, selection, values, nulls);
	if (width == SIZEOF_DATUM)
		return read_values(scan, route, SIZEOF_DATUM, selection, values, nulls);
	return read_values(scan, route, width, selection, values, nulls);
}
