/*
 * page.h
 *		Read the visible rows of a heap page as a batch.
 */
#ifndef BF_PAGE_H
#define BF_PAGE_H

#include "access/htup_details.h"
#include "access/relscan.h"

#define BF_PAGE_ROWS MaxHeapTuplesPerPage

/*
 * The rows that a scan can see on the page that it has reached, numbered from 0
 * in the order of a forward scan.  They stay in place until it leaves the page.
 */
typedef struct BfPage
{
	TableScanDesc scan;
	int nrows;
} BfPage;

/* Some of a page's rows, by number, in order. */
typedef struct BfSelection
{
	size_t count;
	uint16 rows[BF_PAGE_ROWS];
} BfSelection;

extern bool bf_is_heap(Oid relid);

extern bool bf_page_read(BfPage *page, TableScanDesc scan, int *row);
extern void bf_page_skip_to(BfPage *page, int row);
extern void bf_limit_scan(TableScanDesc scan, BlockNumber first, BlockNumber npages);
extern void bf_page_select_all(const BfPage *page, BfSelection *selection);
extern bool bf_page_read_column(const BfPage *page, AttrNumber column, const BfSelection *selection,
								Datum *values, bool *nulls);

/* Keep the selected rows for which the flag is as wanted. */
static inline void
bf_selection_keep(BfSelection *selection, const bool *flags, bool wanted)
{
	size_t kept = 0;

	for (size_t i = 0; i < selection->count; i++)
	{
		selection->rows[kept] = selection->rows[i];
		kept += flags[i] == wanted;
	}
	selection->count = kept;
}

/* Keep the selected rows whose flag is set, and append the others to another selection. */
static inline void
bf_selection_set_aside(BfSelection *selection, const bool *keep, BfSelection *others)
{
	for (size_t i = 0; i < selection->count; i++)
		if (!keep[i])
			others->rows[others->count++] = selection->rows[i];
	bf_selection_keep(selection, keep, true);
}

#endif
