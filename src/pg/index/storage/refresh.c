/*
 * refresh.c
 *		Refresh the ranges that old keys have filled, and move groups that are too small.
 *
 * A Bloom filter cannot forget a key.  So to refresh a range, we empty its filter and fill it
 * again from the table.  To move a group, we rebuild its filters at a better size in new index
 * pages.  docs/index-internals.md gives the steps, and shows why no concurrent insert is lost.
 *
 * A range can be too full of live keys, and refreshing it again would be no use.  So a
 * group's "settled_bits" records how many bits a survey found set after its last refresh,
 * and the group does not count as too full until it has gained more.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/generic_xlog.h"
#include "access/table.h"
#include "commands/vacuum.h"
#include "utils/memutils.h"

#include "pg/index/storage/groups.h"
#include "pg/index/storage/layout.h"
#include "pg/index/storage/pages.h"
#include "pg/index/storage/refresh.h"
#include "pg/index/storage/stored_rows.h"

/*
 * A group is too full above this multiple of its intended load.  At the default "fpp", the
 * false positive rate has then about doubled.
 */
#define TOO_FULL 1.1

/* To count as too full, a group must also have more than this multiple of its "settled_bits". */
#define UNSETTLED 1.02

/*
 * A move leaves the group's old pages unused, so moves must be rare.  The new groups are sized
 * for LEAST_GROWTH times the load that the old one was sized for, or for LEAST_HEADROOM times
 * its present load, whichever is more.
 */
#define LEAST_GROWTH 1.5
#define LEAST_HEADROOM 1.05

/*
 * A move that enlarges a group by less than LEAST_GROWTH is made only if the index then stays
 * within MOST_PAGES_TAKEN times the pages that its keys need, plus SPARE_PAGES.  At the default
 * rate, that is 14 bytes a key.
 */
#define MOST_PAGES_TAKEN 4.5
#define SPARE_PAGES 14

typedef struct Refresher
{
	Relation index;
	Relation table;
	BufferAccessStrategy strategy;
	BfIndexColumns *columns;
	double total_load; /* of the whole index; 0 until it is needed */

	/* The groups that are to replace the one being moved */
	BfGroup *new_groups;
	int nnew;
} Refresher;

/*
 * Do one index page's part of a refresh.  If "draft" is NULL, clear the ranges' filters and
 * mark them as being refreshed.  Otherwise, add the draft's keys and remove those marks.
 */
static void
update_page(const Refresher *refresher, const BfGroup *group, uint32 number, BfRanges ranges,
			const BfDraft *draft)
{
	Relation index = refresher->index;
	GenericXLogState *log;
	Buffer buffer;
	BfGrid *grid;

	bf_vacuum_delay_point();
	buffer = bf_read_index_page(index, group->first_page + number, BF_FILTER_PAGE,
								BUFFER_LOCK_EXCLUSIVE, NULL);
	log = GenericXLogStart(index);
	grid = bf_grid_of(GenericXLogRegisterBuffer(log, buffer, 0));
	if (draft == NULL)
		bf_grid_start_refresh(grid, group->shape, ranges);
	else
	{
		bf_draft_copy_out(draft, number, grid);
		bf_grid_end_refresh(grid, group->shape, ranges);
	}
	GenericXLogFinish(log);
	UnlockReleaseBuffer(buffer);
}

/* Bring a copy of a group's entry up to date.  An insert may have ended the group early. */
static void
update_length(const Refresher *refresher, BfGroup *group)
{
	BfDirectory directory = bf_read_directory(refresher->index, group->first_block, NULL);

	group->nblocks = bf_find_group(&directory, group->first_block)->nblocks;
}

/* Store a group's entry, so that inserts in progress see a new count of changes and start again. */
static void
announce(const Refresher *refresher, BfGroup *group)
{
	bf_lock_directory(refresher->index);
	update_length(refresher, group);
	bf_store_groups(refresher->index, group, 1);
	bf_unlock_directory(refresher->index);
}

/*
 * Finish refreshing ranges that have been cleared and marked: read their rows from the table,
 * and write the keys.  Index pages are written in reverse order, so that the first keeps its
 * marks until all the others are done.
 */
static void
refill(const Refresher *refresher, const BfGroup *group, BfRanges ranges)
{
	BfFiller filler = bf_start_filler(refresher->columns, group);

	bf_fill_with_stored_rows(&filler, refresher->table, refresher->index, ranges,
							 refresher->strategy);
	for (uint32 number = group->shape.npages; number > 0; number--)
		update_page(refresher, group, number - 1, ranges, &filler.draft);
	bf_end_filler(&filler);
}

/*
 * Return those of the given overflowed ranges whose rows can now all be indexed: none has too
 * many keys or too large a value, and none makes an index expression fail.
 */
static BfRanges
no_longer_overflowed(const Refresher *refresher, const BfGroup *group, BfRanges ranges)
{
	BfFiller filler;

	if (bf_ranges_are_empty(ranges))
		return ranges;
	filler = bf_start_filler(refresher->columns, group);
	bf_fill_with_stored_rows(&filler, refresher->table, refresher->index, ranges,
							 refresher->strategy);
	ranges = bf_ranges_without(ranges, filler.draft.overflowed);
	bf_end_filler(&filler);
	return ranges;
}

/* Return how full a group is: its typical load, as a multiple of what it was sized for. */
static double
fullness(const Refresher *refresher, const BfGroup *group, const BfGroupSurvey *survey)
{
	BfIndexRate rate = refresher->columns->rate;

	return bf_typical_load(survey->loads, group->shape.nranges, rate, true) /
		   bf_intended_load(group->shape, rate);
}

/*
 * Choose the ranges to refresh: those left marked by an interrupted refresh, those that no
 * longer overflow, and, if the group is too full, those above their intended load.
 */
static BfRanges
ranges_to_refresh(const Refresher *refresher, const BfGroup *group)
{
	BfGroupSurvey survey = bf_survey_group(refresher->index, group);
	BfRanges ranges = no_longer_overflowed(refresher, group, survey.overflowed);
	bool is_too_full = survey.bits > group->settled_bits * UNSETTLED &&
					   fullness(refresher, group, &survey) > TOO_FULL;

	for (unsigned range = 0; range < group->shape.nranges; range++)
		if (bf_ranges_have(survey.refreshing, range) ||
			(is_too_full &&
			 survey.loads[range] > bf_intended_load(group->shape, refresher->columns->rate)))
			bf_ranges_add(&ranges, range);
	return ranges;
}

/* Record how full a group is just after a refresh. */
static void
settle(const Refresher *refresher, BfGroup *group)
{
	group->settled_bits = bf_survey_group(refresher->index, group).bits;
	announce(refresher, group);
}

static void
measure_new_group(BfFiller *filler, void *state)
{
	const Refresher *refresher = state;

	bf_fill_with_stored_rows(filler, refresher->table, refresher->index,
							 bf_all_ranges(filler->group.shape), refresher->strategy);
}

/*
 * Add a group to those that will replace the one being moved (BfLayout's "keep" callback).
 * Even a group with no keys gets a page, since a row may arrive before the move is done.
 */
static void
list_new_group(const BfFiller *filler, void *state)
{
	Refresher *refresher = state;

	refresher->new_groups[refresher->nnew] = filler->group;
	refresher->new_groups[refresher->nnew++].shape.npages =
		filler->has_keys ? filler->group.shape.npages : 1;
}

/*
 * Test whether a move from "old_pages" to "new_pages" is worth the pages that it leaves unused.
 * If every move were made, a few large values, arriving one by one, could each cost a copy of
 * their group.
 */
static bool
is_worth_moving(Refresher *refresher, double old_pages, double new_pages)
{
	Relation index = refresher->index;

	/* Allow for error in the estimates of loads. */
	if (new_pages >= 0.9 * LEAST_GROWTH * old_pages)
		return true;
	if (refresher->total_load == 0)
	{
		BfDirectory directory = bf_read_directory(index, 0, NULL);

		for (int i = 0; i < directory.ngroups; i++)
			if (directory.groups[i].shape.npages > 0)
				refresher->total_load += bf_survey_group(index, &directory.groups[i]).total_load;
	}
	return RelationGetNumberOfBlocks(index) + new_pages <=
		   MOST_PAGES_TAKEN * bf_pages_for_load(refresher->total_load, refresher->columns->rate) +
			   SPARE_PAGES;
}

/*
 * Replace a group that is too full by one or more groups that suit its rows, on new pages.
 * Returns false, and leaves the group where it is, if that is not worth the space.
 */
static bool
move_group(Refresher *refresher, BfGroup *group, double how_full)
{
	Relation index = refresher->index;
	BfLayout layout = {refresher->columns,
					   Max(LEAST_HEADROOM, LEAST_GROWTH / how_full),
					   how_full * bf_intended_load(group->shape, refresher->columns->rate) /
						   group->shape.range_pages,
					   measure_new_group,
					   list_new_group,
					   refresher};
	double new_pages = 0;

	/* A group of one table page that already has the most index pages cannot be improved. */
	if (group->nblocks == 1 && group->shape.npages == BF_MAX_GROUP_PAGES)
		return false;

	/*
	 * bf_end_last_group() does nothing to a group that starts beyond the table's end, so do not
	 * move such a group.  The test must come before that call: the table may grow at any time,
	 * but our lock keeps it from shrinking.
	 */
	if (group->first_block >= RelationGetNumberOfBlocks(refresher->table))
		return false;

	/* If this is the last group, end it now, so that no insert can change its length later. */
	bf_lock_directory(index);
	bf_end_last_group(index, refresher->table, group->first_block);
	update_length(refresher, group);
	bf_unlock_directory(index);

	refresher->new_groups = palloc(group->nblocks * sizeof(BfGroup));
	refresher->nnew = 0;
	bf_lay_out(&layout, group->first_block, group->first_block + group->nblocks);
	for (int i = 0; i < refresher->nnew; i++)
		new_pages += refresher->new_groups[i].shape.npages;

	if (!is_worth_moving(refresher, group->shape.npages, new_pages))
		return false;

	bf_lock_directory(index);
	for (int i = 0; i < refresher->nnew; i++)
		bf_write_group(index, &refresher->new_groups[i], NULL,
					   bf_all_ranges(refresher->new_groups[i].shape));
	bf_store_groups(index, refresher->new_groups, refresher->nnew);
	bf_unlock_directory(index);

	for (int i = 0; i < refresher->nnew; i++)
	{
		refill(refresher, &refresher->new_groups[i], bf_all_ranges(refresher->new_groups[i].shape));
		settle(refresher, &refresher->new_groups[i]);
	}
	return true;
}

/* Refresh the ranges of a group that need it, and move the group if it is still too full. */
static void
refresh_group(Refresher *refresher, BfGroup *group)
{
	BfRanges ranges = ranges_to_refresh(refresher, group);
	BfGroupSurvey survey;
	double how_full;

	if (bf_ranges_are_empty(ranges))
		return;
	for (uint32 number = 0; number < group->shape.npages; number++)
		update_page(refresher, group, number, ranges, NULL);
	announce(refresher, group);
	refill(refresher, group, ranges);

	/* Store "settled_bits" last, so that the next refresh retries a move that was interrupted. */
	survey = bf_survey_group(refresher->index, group);
	how_full = fullness(refresher, group, &survey);
	if (how_full <= TOO_FULL || !move_group(refresher, group, how_full))
		settle(refresher, group);
}

/*
 * Refresh and move the groups of an index that need it.  The caller must hold at least
 * ShareUpdateExclusiveLock on the table, so that nobody else is doing the same.
 *
 * One copy of the directory serves throughout.  Once a group has pages, the only change that
 * others can make to its entry is to end it early.
 */
void
bf_refresh_index(Relation index, BufferAccessStrategy strategy)
{
	BfDirectory directory = bf_read_directory(index, 0, NULL);
	Refresher refresher = {index, table_open(index->rd_index->indrelid, NoLock), strategy,
						   bf_index_columns(index, directory.rate, directory.format_version)};
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter refresh", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(context);

	for (int i = 0; i < directory.ngroups; i++)
	{
		bf_vacuum_delay_point();
		if (directory.groups[i].shape.npages > 0)
			refresh_group(&refresher, &directory.groups[i]);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(context);
	table_close(refresher.table, NoLock);
}
