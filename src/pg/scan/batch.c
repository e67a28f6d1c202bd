/*
 * batch.c
 *		The page that a scan has reached, with the columns that were read from it.
 *
 * Finding a column in a row costs more than most tests of its value.  So a column
 * that is asked for twice on one page is kept from then on, and read once a page.
 */
#include "postgres.h"

#include "pg/scan/batch.h"

typedef struct Copy
{
	BfSelection selection;
	Datum values[BF_PAGE_ROWS];
	bool nulls[BF_PAGE_ROWS];
} Copy;

typedef struct Column
{
	AttrNumber number;
	uint64 serial; /* the serial of the page that it was last read from */
	Copy *copy;	   /* NULL unless it is kept */
} Column;

/* Move on to the scan's current page.  The arguments and result are those of bf_page_read(). */
bool
bf_batch_start(BfBatch *batch, TableScanDesc scan, int *row)
{
	batch->serial++;
	return bf_page_read(&batch->page, scan, row);
}

static Column *
find_column(BfBatch *batch, AttrNumber number)
{
	MemoryContext caller_context;
	Column *column;
	ListCell *cell;

	foreach (cell, batch->columns)
		if (((Column *) lfirst(cell))->number == number)
			return lfirst(cell);

	caller_context = MemoryContextSwitchTo(batch->context);
	column = palloc0(sizeof(Column));
	column->number = number;
	batch->columns = lappend(batch->columns, column);
	MemoryContextSwitchTo(caller_context);
	return column;
}

/* Get the selected rows' values from the copy.  Returns false if it lacks any of them. */
static bool
take_from_copy(const Copy *copy, const BfSelection *selection, Datum *values, bool *nulls)
{
	size_t taken = 0;

	for (size_t i = 0; i < copy->selection.count && taken < selection->count; i++)
	{
		values[taken] = copy->values[i];
		nulls[taken] = copy->nulls[i];
		taken += copy->selection.rows[i] == selection->rows[taken];
	}
	return taken == selection->count;
}

/* As bf_page_read_column(), but use the saved copy of the column if there is one. */
bool
bf_batch_read_column(BfBatch *batch, AttrNumber column, const BfSelection *selection, Datum *values,
					 bool *nulls)
{
	Column *known = find_column(batch, column);
	size_t n = selection->count;
	bool any_null;

	Assert(batch->serial > 0 && n <= (size_t) batch->page.nrows);
	if (known->serial == batch->serial && known->copy == NULL)
		known->copy = MemoryContextAlloc(batch->context, sizeof(Copy));
	else if (known->serial == batch->serial &&
			 take_from_copy(known->copy, selection, values, nulls))
		return memchr(nulls, true, n) != NULL;

	any_null = bf_page_read_column(&batch->page, column, selection, values, nulls);
	known->serial = batch->serial;
	if (known->copy != NULL)
	{
		known->copy->selection = *selection;
		memcpy(known->copy->values, values, n * sizeof(Datum));
		memcpy(known->copy->nulls, nulls, n);
	}
	return any_null;
}
