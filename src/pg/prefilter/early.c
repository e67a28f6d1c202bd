/*
 * early.c
 *		Read a join's source before the join asks for it, and hold the rows until it does.
 *
 * A filter is complete only when the whole source has been read.  If the target wants
 * the filter sooner than the join would get that far, the BloomBuild reads on into a
 * tuplestore, and later hands those rows to the join.  So the source still runs once,
 * and the filter has exactly the keys that the join will see.
 *
 * The work is wasted if the query stops before the join needs the rows.  So unless the planner
 * is sure that the query will not stop, reading early is kept to a small share of what the
 * query has already done, both in rows and in pages.
 *
 * Reading ahead overwrites the input's slot.  The join may still be using the row in it, as a
 * hash join does with its first outer row while it builds.  So rows that are likely to be in
 * use at such a time are copied before they are returned.  While the join has a row that was
 * not copied, reading ahead is put off until it asks for the next one.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "executor/instrument.h"
#include "miscadmin.h"

#include "pg/prefilter/early.h"

/* For each row or page read early, the query must have processed this many others. */
#define ROWS_PER_EARLY_ROW 8
#define PAGES_PER_EARLY_PAGE 5

bool bf_is_fetching_all = false;

static int64
pages_touched(void)
{
	return pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read +
		   pgBufferUsage.local_blks_hit + pgBufferUsage.local_blks_read +
		   pgBufferUsage.temp_blks_written;
}

/* Get ready for a new run of the source.  The fields that the BloomBuild sets are kept. */
void
bf_early_start(BfEarlyReader *reader)
{
	bf_early_end(reader);
	*reader = (BfEarlyReader){.owner = reader->owner,
							  .data = reader->data,
							  .read_row = reader->read_row,
							  .parent_copies_rows = reader->parent_copies_rows,
							  .slot = reader->slot,
							  .pages_at_start = pages_touched()};
}

/* Free the rows that are held. */
void
bf_early_end(BfEarlyReader *reader)
{
	if (reader->rows != NULL)
		tuplestore_end(reader->rows);
	reader->rows = NULL;
}

/* Hand on the same rows again.  Only for a BloomBuild that keeps its rows. */
void
bf_early_rewind(BfEarlyReader *reader)
{
	Assert(reader->data->keeps_rows);
	if (reader->rows != NULL)
		tuplestore_rescan(reader->rows);
	reader->nreturned = 0;
}

static bool
reads_at_once(const BfEarlyReader *reader)
{
	BfTiming timing = reader->data->budget.timing;

	return timing == BF_READ_AT_ONCE || (timing == BF_READ_IF_FETCH_ALL && bf_is_fetching_all);
}

/* Does the budget allow another row to be read early? */
static bool
may_read_on(const BfEarlyReader *reader)
{
	const BfBudget *budget = &reader->data->budget;

	if (reader->has_ended || budget->timing == BF_READ_NEVER ||
		(reader->data->widens_locks && IsolationIsSerializable()))
		return false;
	if (reads_at_once(reader))
		return reader->rows_read <= budget->most_rows &&
			   reader->pages_spilled <= budget->most_spilled_pages;
	return reader->rows_waited >= budget->rows_to_wait &&
		   reader->rows_waited >= ROWS_PER_EARLY_ROW * reader->rows_read &&
		   pages_touched() - reader->pages_at_start - reader->pages_read >=
			   PAGES_PER_EARLY_PAGE * Max(budget->pages, reader->pages_read);
}

static TupleTableSlot *
read_row(BfEarlyReader *reader)
{
	TupleTableSlot *slot = reader->read_row(reader->owner);

	reader->has_ended = TupIsNull(slot);
	return reader->has_ended ? NULL : slot;
}

static void
read_and_hold_row(BfEarlyReader *reader)
{
	TupleTableSlot *slot = read_row(reader);
	int64 spilled = pgBufferUsage.temp_blks_written;

	if (slot == NULL || reader->data->is_second_scan)
		return;
	if (reader->rows == NULL)
		reader->rows = tuplestore_begin_heap(false, false, work_mem);
	tuplestore_puttupleslot(reader->rows, slot);
	reader->nheld++;
	reader->pages_spilled += pgBufferUsage.temp_blks_written - spilled;
}

/*
 * Read and hold rows for as long as the budget allows.  The caller may be under a Gather, and
 * the source may contain another.  A Gather clears es_query_dsa when it returns, so we restore
 * that field for the caller.
 */
static void
read_early(BfEarlyReader *reader)
{
	EState *estate = reader->owner->state;
	struct dsa_area *area = estate->es_query_dsa;
	MemoryContext caller_context = MemoryContextSwitchTo(estate->es_query_cxt);

	Assert(!reader->has_lent_row && ScanDirectionIsForward(estate->es_direction));
	reader->is_wanted = false;
	while (may_read_on(reader))
	{
		int64 pages = pages_touched();

		read_and_hold_row(reader);
		reader->rows_read++;
		reader->pages_read += pages_touched() - pages;
	}
	MemoryContextSwitchTo(caller_context);
	estate->es_query_dsa = area;
}

/*
 * Read as far as the budget allows.  "waiting" is the number of rows that the caller has let
 * through for lack of the filter since it last asked.
 */
void
bf_early_request(BfEarlyReader *reader, size_t waiting)
{
	reader->rows_waited += (int64) waiting;
	reader->is_wanted = may_read_on(reader);
	if (reader->is_wanted && !reader->has_lent_row)
		read_early(reader);
}

/*
 * The next row from the tuplestore.  Until the source has ended, the row is copied, since
 * adding more rows could make the tuplestore spill it and free its memory.
 */
static TupleTableSlot *
next_held_row(BfEarlyReader *reader)
{
	if (!tuplestore_gettupleslot(reader->rows, true, !reader->has_ended, reader->slot))
		elog(ERROR, "a row that was read early is missing");
	if (++reader->nreturned == reader->nheld && !reader->has_ended && !reader->data->keeps_rows)
	{
		tuplestore_clear(reader->rows);
		reader->nreturned = reader->nheld = 0;
	}
	return reader->slot;
}

/* The source's next row for the join, or NULL at its end. */
TupleTableSlot *
bf_early_next_row(BfEarlyReader *reader)
{
	bool is_first = !reader->has_started;
	TupleTableSlot *slot;

	reader->has_started = true;
	reader->has_lent_row = false;
	if (unlikely(reader->is_wanted))
		read_early(reader);
	if (reader->data->keeps_rows && reader->nreturned == reader->nheld && !reader->has_ended)
		read_and_hold_row(reader);
	if (reader->nreturned < reader->nheld)
		return next_held_row(reader);

	if (reader->has_ended || (slot = read_row(reader)) == NULL)
		return NULL;
	if (reader->parent_copies_rows)
		return slot;
	if (is_first || (reads_at_once(reader) && reader->rows_read == 0))
		return ExecCopySlot(reader->slot, slot);
	reader->has_lent_row = true;
	return slot;
}
