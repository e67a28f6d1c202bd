/*
 * groups.c
 *		Measure how full a group is, and give pages to one that has none.
 *
 * An insert must size a group before it has seen its keys, so it goes by the group before.  If
 * the filters turn out far too small, the group is ended early, and VACUUM later moves it to
 * more pages.  If they turn out too large, the space is lost.  So a new group's pages are limited
 * by the number of keys in the few groups before it.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include <math.h>

#include "access/htup_details.h"
#include "miscadmin.h"

#include "pg/index/storage/groups.h"
#include "pg/index/storage/pages.h"

/*
 * bf_survey_group() reads at most this many of a group's pages.  At the default false positive
 * rate they hold about 700 keys of each range, enough to estimate its load within 4%.
 */
#define SAMPLE_PAGES 32

/* We assume this many rows per table page when the previous group has no keys to go by. */
#define ASSUMED_ROWS_PER_PAGE 100

/*
 * A group is ended early if RECENT_RANGES consecutive ranges have more than FAR_TOO_FULL
 * times the load that they were sized for.
 */
#define RECENT_RANGES 3
#define FAR_TOO_FULL 1.4

/*
 * A new group and the EARNING_GROUPS before it may together take PAGES_EARNED times the pages
 * that their keys need.  At the default rate, that is 9 bytes a key.
 */
#define EARNING_GROUPS 4
#define PAGES_EARNED 3

/*
 * Estimate each range's load from a group's first pages, up to SAMPLE_PAGES of them, and
 * read its marks.  The group must have pages.
 *
 * Marks are read from the first page only.  That page is the first to be marked, and the
 * last to lose a refresh mark.
 */
BfGroupSurvey
bf_survey_group(Relation index, const BfGroup *group)
{
	BfGroupShape shape = group->shape;
	uint32 npages = Min(shape.npages, SAMPLE_PAGES);
	BfGroupSurvey survey = {0};
	uint32 bits[BF_GRID_LANES] = {0};

	Assert(npages > 0);
	for (uint32 page = 0; page < npages; page++)
	{
		Buffer buffer = bf_read_index_page(index, group->first_page + page, BF_FILTER_PAGE,
										   BUFFER_LOCK_SHARE, NULL);
		BfGrid grid = *bf_grid_of(BufferGetPage(buffer));
		uint32 counts[BF_GRID_LANES];

		UnlockReleaseBuffer(buffer);
		bf_grid_count(&grid, counts);
		for (int lane = 0; lane < BF_GRID_LANES; lane++)
			bits[lane % shape.nranges] += counts[lane];
		if (page > 0)
			continue;
		survey.overflowed = bf_grid_marked(&grid, shape, BF_OVERFLOW_ROW);
		survey.refreshing = bf_grid_marked(&grid, shape, BF_REFRESH_ROW);
	}
	for (unsigned range = 0; range < shape.nranges; range++)
	{
		survey.bits += bits[range];
		if (!bf_ranges_have(survey.overflowed, range))
			survey.loads[range] = bf_index_load(bits[range], npages * bf_lanes_per_page(shape),
												bf_lanes_per_range(shape));
		survey.total_load += survey.loads[range];
	}
	return survey;
}

/*
 * Append shape.npages filter pages to the index, and set the group's "first_page".  The
 * pages get the draft's keys, unless it is NULL, and the ranges in "refreshing" are marked
 * as being refreshed.
 *
 * The caller must then store the group's entry.  Except in a build, it must hold
 * bf_lock_directory().
 */
void
bf_write_group(Relation index, BfGroup *group, const BfDraft *draft, BfRanges refreshing)
{
	for (uint32 page = 0; page < group->shape.npages; page++)
	{
		PGAlignedBlock contents;
		BlockNumber block;

		CHECK_FOR_INTERRUPTS();
		bf_init_index_page(contents.data, BF_FILTER_PAGE);
		bf_grid_start_refresh(bf_grid_of(contents.data), group->shape, refreshing);
		if (draft != NULL)
			bf_draft_copy_out(draft, page, bf_grid_of(contents.data));
		block = bf_append_index_page(index, MAIN_FORKNUM, contents.data);
		if (page == 0)
			group->first_page = block;
		Assert(block == group->first_page + page);
	}
}

/* Return the least load of the RECENT_RANGES ranges before "range", or 0 if there are fewer. */
static double
recent_load(const BfGroupSurvey *survey, unsigned range)
{
	double load = range >= RECENT_RANGES ? survey->loads[range - 1] : 0;

	for (unsigned i = 2; i <= RECENT_RANGES && load > 0; i++)
		load = Min(load, survey->loads[range - i]);
	return load;
}

/* Predict the load (see sizing.h) per table page after a group; 0 if the group has no keys. */
static double
load_after(const BfGroup *group, const BfGroupSurvey *survey, BfIndexRate rate)
{
	double load = bf_typical_load(survey->loads, group->shape.nranges, rate, false);
	double mean = survey->total_load / bf_ranges_in_use(group);
	unsigned last = group->shape.nranges - 1U;

	/* Find the last range with keys.  It may be only partly filled, so we use those before it. */
	while (last > 0 && survey->loads[last] == 0)
		last--;

	/* Cap the typical load at twice the mean, or a few large values would inflate every filter. */
	return Max(Min(load, 2 * mean), recent_load(survey, last)) / group->shape.range_pages;
}

/* What an insert expects of a new group */
typedef struct Forecast
{
	double load_per_page;
	double most_pages; /* at least 1 */
} Forecast;

/*
 * Predict the load of a new group, and limit its index pages.  The group comes after the first
 * "nbefore" groups of the directory.  "row_load" is the load of the row being inserted, which
 * is all that we have to go by if the previous group has no keys.
 */
static Forecast
forecast(Relation index, const BfDirectory *directory, int nbefore, double row_load)
{
	double load_per_page = 0;
	double total_load = row_load;
	double pages_taken = 0;
	double pages;

	for (int i = Max(0, nbefore - EARNING_GROUPS); i < nbefore; i++)
	{
		const BfGroup *group = &directory->groups[i];
		BfGroupSurvey survey;

		if (group->shape.npages == 0)
			continue;
		survey = bf_survey_group(index, group);
		total_load += survey.total_load;
		pages_taken += group->shape.npages - 1; /* each group's first page is not charged */
		if (i == nbefore - 1)
			load_per_page = load_after(group, &survey, directory->rate);
	}
	pages = ceil(PAGES_EARNED * bf_pages_for_load(total_load, directory->rate)) - pages_taken;

	/* If this row has far fewer keys than expected, later rows may too, so allow fewer pages. */
	if (load_per_page > 16 * row_load * MaxHeapTuplesPerPage)
		pages = ceil(pages / 16);
	return (Forecast){load_per_page > 0 ? load_per_page : row_load * ASSUMED_ROWS_PER_PAGE,
					  Max(1, pages)};
}

/*
 * Return a new last group that covers table page "block".  If that is far beyond the groups
 * that exist, entries with no index pages are stored for the table pages in between.
 */
static BfGroup
extend_to(Relation index, const BfDirectory *directory, BlockNumber block, Forecast expected)
{
	BfGroup group =
		directory->ngroups > 0 ? directory->groups[directory->ngroups - 1] : (BfGroup){0};

	for (;;)
	{
		BlockNumber end = group.first_block + group.nblocks;

		CHECK_FOR_INTERRUPTS();
		group = bf_new_group(
			end, bf_group_shape(end, expected.load_per_page, expected.most_pages, directory->rate));
		if (bf_group_covers(&group, block))
			return group;
		group = bf_new_group(end, bf_group_shape(end, 0, 1, directory->rate));
		group.nblocks = Min(group.nblocks, block - end);
		bf_store_groups(index, &group, 1);
	}
}

/*
 * Make sure that a group with index pages covers table page "block".  "row_bits" is the number
 * of bits that the row being inserted sets.
 *
 * This takes the directory's lock itself.  The caller must read the directory again
 * afterwards.
 */
void
bf_provide_group(Relation index, BlockNumber block, size_t row_bits)
{
	BfDirectory directory;
	const BfGroup *found;

	bf_lock_directory(index);
	directory = bf_read_directory(index, 0, NULL);
	found = bf_find_group(&directory, block);
	if (found == NULL || found->shape.npages == 0)
	{
		int nbefore = found != NULL ? (int) (found - directory.groups) : directory.ngroups;
		Forecast expected = forecast(index, &directory, nbefore, (double) row_bits / BF_LANE_BITS);
		BfGroup group = found != NULL ? *found : extend_to(index, &directory, block, expected);
		uint32 npages = bf_group_pages(
			group.shape, expected.load_per_page * group.shape.range_pages, directory.rate);

		group.shape.npages = (uint32) Min(npages, expected.most_pages);
		bf_write_group(index, &group, NULL, (BfRanges){0});
		bf_store_groups(index, &group, 1);
	}
	bf_unlock_directory(index);
}

/*
 * End the last group early if the ranges just before "range" are far too full, so that later
 * rows go into a group with larger filters.  "group" is the caller's copy of its entry;
 * nothing changes if it is no longer the last.  This takes the directory's lock itself.
 */
void
bf_review_last_group(Relation index, Relation table, const BfGroup *group, unsigned range,
					 BfIndexRate rate)
{
	BfGroup sample = *group;
	BfGroupSurvey survey;

	/* An excess as large as FAR_TOO_FULL shows in just a few pages, so survey only those. */
	sample.shape.npages = Min(group->shape.npages, 4);
	survey = bf_survey_group(index, &sample);
	if (recent_load(&survey, range) <= FAR_TOO_FULL * bf_intended_load(sample.shape, rate))
		return;
	bf_lock_directory(index);
	bf_end_last_group(index, table, group->first_block);
	bf_unlock_directory(index);
}
