/*
 * vacuum.c
 *		Refresh the ranges that old keys have filled, and enlarge groups that are too small.
 *
 * A filter cannot forget a key, so a range is emptied and filled again from the table.
 * docs/index-internals.md has the steps, and why they lose no row while others write.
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

#include "pg/index/groups.h"
#include "pg/index/method.h"
#include "pg/index/pages.h"
#include "pg/index/stored_rows.h"

/*
 * A group is too full above this multiple of its intended load.  At the default "fpp", the
 * false positive rate has then about doubled.
 */
#define TOO_FULL 1.1

/* It must also have more than this multiple of the bits that its last refresh left set. */
#define UNSETTLED 1.02

typedef struct Vacuum
{
	IndexVacuumInfo *info;
	Relation table;
	BfIndexColumns *columns;
} Vacuum;

/*
 * Return the statistics unchanged, or zeroed ones if there are none yet (ambulkdelete).  The
 * index points at pages, not rows, so it has nothing to remove and never calls "is_dead".
 */
IndexBulkDeleteResult *
bf_index_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
					 IndexBulkDeleteCallback is_dead, void *context)
{
	return stats != NULL ? stats : palloc0(sizeof(IndexBulkDeleteResult));
}

/*
 * Do one page's part of a refresh.  With no draft, clear and mark the ranges.  With one, add
 * its keys and remove the marks.
 */
static void
update_page(const Vacuum *vacuum, const BfGroup *group, uint32 number, BfRanges ranges,
			const BfDraft *draft)
{
	Relation index = vacuum->info->index;
	GenericXLogState *log;
	Buffer buffer;
	BfGrid *grid;

	bf_vacuum_delay_point();
	buffer = bf_read_index_page(index, group->first_page + number, BF_FILTER_PAGE,
								BUFFER_LOCK_EXCLUSIVE);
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

/*
 * Store a group's entry, so that inserts in progress see a new count of changes and start
 * again.  If "new_pages" is not 0, first move the group to that many new pages, with all its
 * ranges marked as being refreshed.
 */
static void
announce(const Vacuum *vacuum, BfGroup *group, uint32 new_pages)
{
	Relation index = vacuum->info->index;
	BfDirectory directory;

	bf_lock_directory(index);

	/* An insert may have ended it early. */
	directory = bf_read_directory(index, group->first_block);
	group->nblocks = bf_find_group(&directory, group->first_block)->nblocks;
	if (new_pages > 0)
	{
		group->shape.npages = new_pages;
		bf_write_group(index, group, NULL, bf_all_ranges(group->shape));
	}
	bf_store_group(index, group);
	bf_unlock_directory(index);
}

/*
 * Do the last two steps of a refresh: read the ranges' rows, and write their keys.  Pages
 * are written in reverse order, so that the first keeps its marks until all the others are
 * done.
 */
static void
refill(const Vacuum *vacuum, const BfGroup *group, BfRanges ranges)
{
	BfFiller filler = bf_start_filler(vacuum->columns, group);

	bf_fill_with_stored_rows(&filler, vacuum->table, vacuum->info->index, ranges,
							 vacuum->info->strategy);
	for (uint32 number = group->shape.npages; number > 0; number--)
		update_page(vacuum, group, number - 1, ranges, &filler.draft);
	bf_end_filler(&filler);
}

/* Return those of the given overflowed ranges that no longer have a row with too many keys. */
static BfRanges
no_longer_overflowed(const Vacuum *vacuum, const BfGroup *group, BfRanges ranges)
{
	BfFiller filler;

	if (bf_ranges_are_empty(ranges))
		return ranges;
	filler = bf_start_filler(vacuum->columns, group);
	bf_fill_with_stored_rows(&filler, vacuum->table, vacuum->info->index, ranges,
							 vacuum->info->strategy);
	for (size_t i = 0; i < lengthof(ranges.word); i++)
		ranges.word[i] &= ~filler.draft.overflowed.word[i];
	bf_end_filler(&filler);
	return ranges;
}

/* Return the load that each of a group's ranges is sized for. */
static double
intended_load(const Vacuum *vacuum, const BfGroup *group)
{
	return (double) vacuum->columns->rate.lane_load * bf_lanes_per_range(group->shape);
}

/*
 * Choose the ranges to refresh: those left marked by an interrupted refresh, those that no
 * longer overflow, and, if the group is too full, those above their intended load.
 */
static BfRanges
ranges_to_refresh(const Vacuum *vacuum, const BfGroup *group)
{
	BfGroupSurvey survey = bf_survey_group(vacuum->info->index, group);
	BfRanges ranges = no_longer_overflowed(vacuum, group, survey.overflowed);
	bool is_too_full = survey.bits > group->settled_bits * UNSETTLED &&
					   bf_typical_load(survey.loads, group->shape.nranges, vacuum->columns->rate,
									   true) > TOO_FULL * intended_load(vacuum, group);

	for (unsigned range = 0; range < group->shape.nranges; range++)
		if (bf_ranges_have(survey.refreshing, range) ||
			(is_too_full && survey.loads[range] > intended_load(vacuum, group)))
			bf_ranges_add(&ranges, range);
	return ranges;
}

/*
 * Refresh the ranges that need it, and then move the group to more pages for as long as it
 * is too full.  A move wastes the old pages, so it enlarges the group by at least half, up
 * to BF_MAX_GROUP_PAGES.
 */
static void
vacuum_group(const Vacuum *vacuum, BfGroup *group)
{
	BfRanges ranges = ranges_to_refresh(vacuum, group);
	BfIndexRate rate = vacuum->columns->rate;

	if (bf_ranges_are_empty(ranges))
		return;
	for (uint32 number = 0; number < group->shape.npages; number++)
		update_page(vacuum, group, number, ranges, NULL);
	announce(vacuum, group, 0);
	refill(vacuum, group, ranges);

	for (;;)
	{
		BfGroupSurvey survey = bf_survey_group(vacuum->info->index, group);
		double load = bf_typical_load(survey.loads, group->shape.nranges, rate, false);

		group->settled_bits = survey.bits;
		if (load <= TOO_FULL * intended_load(vacuum, group) ||
			group->shape.npages == BF_MAX_GROUP_PAGES)
			break;
		announce(vacuum, group,
				 bf_group_pages(group->shape, Max(load, 1.5 * intended_load(vacuum, group)), rate));
		refill(vacuum, group, bf_all_ranges(group->shape));
	}
	announce(vacuum, group, 0);
}

/*
 * Refresh and enlarge the groups that need it, and return the index's statistics
 * (amvacuumcleanup).  Does nothing for ANALYZE alone.
 *
 * One copy of the directory serves throughout.  Once a group has pages, the only change that
 * others can make to its entry is to end it early, and announce() allows for that.
 */
IndexBulkDeleteResult *
bf_index_vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	Vacuum vacuum = {info};
	BfDirectory directory;
	MemoryContext context;
	MemoryContext caller_context;

	if (info->analyze_only)
		return stats;

	directory = bf_read_directory(info->index, 0);
	vacuum.columns = bf_index_columns(info->index, directory.rate);
	vacuum.table = table_open(info->index->rd_index->indrelid, NoLock);
	context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter vacuum", ALLOCSET_DEFAULT_SIZES);
	caller_context = MemoryContextSwitchTo(context);
	for (int i = 0; i < directory.ngroups; i++)
	{
		bf_vacuum_delay_point();
		if (directory.groups[i].shape.npages > 0)
			vacuum_group(&vacuum, &directory.groups[i]);
		MemoryContextReset(context);
	}
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(context);
	table_close(vacuum.table, NoLock);

	stats = bf_index_bulk_delete(info, stats, NULL, NULL);
	stats->num_pages = RelationGetNumberOfBlocks(info->index);
	stats->num_index_tuples = info->num_heap_tuples;
	stats->estimated_count = info->estimated_count;
	return stats;
}
