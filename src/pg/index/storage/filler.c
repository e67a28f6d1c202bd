/*
 * filler.c
 *		Fill a group's filters in memory from rows of the table, for a build or a refresh.
 */
#include "postgres.h"

#include "storage/itemptr.h"
#include "utils/memutils.h"

#include "pg/index/storage/filler.h"

/*
 * Start an empty draft of a group, in the current memory context.  The group's "npages" must
 * not be 0.  The group is copied, but "columns" must outlive the filler.
 */
BfFiller
bf_start_filler(const BfIndexColumns *columns, const BfGroup *group)
{
	Assert(group->shape.npages > 0);
	return (BfFiller){columns, *group,
					  .draft = {group->shape, .lanes = palloc0(bf_draft_size(group->shape))},
					  .row_context = AllocSetContextCreate(CurrentMemoryContext, "bloomfilter row",
														   ALLOCSET_DEFAULT_SIZES)};
}

/* Free a filler's memory, including its draft. */
void
bf_end_filler(BfFiller *filler)
{
	pfree(filler->draft.lanes);
	MemoryContextDelete(filler->row_context);
}

/*
 * Add a row's keys to the draft, or mark its range as overflowed.  This is an
 * IndexBuildCallback whose state is a BfFiller.  The filler's group must cover the row's
 * page.  "index" and "is_alive" are not used.
 */
void
bf_fill_with_row(Relation index, ItemPointer row, Datum *values, bool *nulls, bool is_alive,
				 void *state)
{
	BfFiller *filler = state;
	unsigned range = bf_range_of(&filler->group, ItemPointerGetBlockNumber(row));
	MemoryContext caller_context = MemoryContextSwitchTo(filler->row_context);
	BfIndexKeys keys = bf_row_keys(filler->columns, values, nulls);

	if (keys.overflowed)
		bf_ranges_add(&filler->draft.overflowed, range);
	else
		bf_draft_add(&filler->draft, range, keys.keys, keys.count);
	filler->nrows++;
	filler->has_keys |= keys.count > 0 || keys.overflowed;
	MemoryContextSwitchTo(caller_context);
	MemoryContextReset(filler->row_context);
}
