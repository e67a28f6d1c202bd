/*
 * groups.c
 *		Measure how full a group is, and give pages to one that has none.
 *
 * An insert must size a group before it has seen its keys.  It goes by the group
 * before.  A wrong guess is corrected in two ways: the group is ended early if its
 * filters are far too small, and VACUUM moves it to more pages.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"

#include "pg/index/groups.h"
#include "pg/index/pages.h"

/*
 * The pages that a survey reads.  At the default rate they hold about 700 keys of each
 * range, enough to estimate its load within 4%.
 */
#define SAMPLE_PAGES 32

/* Assumed when no earlier group has keys, and only the row being inserted is known. */
#define ROWS_PER_PAGE 100

/*
 * A group is ended early if RECENT_RANGES consecutive ranges have more than FAR_TOO_FULL
 * times the load that they were sized for.
 */
#define RECENT_RANGES 3
#define FAR_TOO_FULL 1.4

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
		Buffer buffer =
			bf_read_index_page(index, group->first_page + page, BF_FILTER_PAGE, BUFFER_LOCK_SHARE);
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

/* Return the least load of the RECENT_RANGES ranges before this one, or 0 if there are fewer. */
static double
recent_load(const BfGroupSurvey *survey, unsigned range)
{
	double load = range >= RECENT_RANGES ? survey->loads[range - 1] : 0;

	for (unsigned i = 2; i <= RECENT_RANGES && load > 0; i++)
		load = Min(load, survey->loads[range - i]);
	return load;
}

/*
 * Predict the load per table page from "block" on.  This goes by the nearest earlier group
 * that has keys, or if there is none, by the row being inserted.
 */
static double
forecast(Relation index, const BfDirectory *directory, BlockNumber block, size_t row_bits)
{
	for (int i = directory->ngroups - 1; i >= 0; i--)
	{
		const BfGroup *group = &directory->groups[i];
		BfGroupSurvey survey;
		unsigned last;
		double load;

		if (group->shape.npages == 0 || group->first_block > block)
			continue;
		survey = bf_survey_group(index, group);
		load = bf_typical_load(survey.loads, group->shape.nranges, directory->rate, false);

		/* The last range that has keys may be only partly filled. */
		for (last = group->shape.nranges - 1U; last > 0 && survey.loads[last] == 0;)
			last--;
		if (load > 0)
			return Max(load, recent_load(&survey, last)) / group->shape.range_pages;
	}
	return (double) row_bits * ROWS_PER_PAGE / BF_LANE_BITS;
}

/*
 * Make sure that a group with index pages covers table page "block".  Any groups that are
 * skipped on the way get entries, but no pages.  "row_bits" is the number of bits that the
 * row being inserted sets, which sizes the group if no earlier one has keys.
 *
 * This takes the directory's lock itself.  The caller must read the directory again
 * afterwards.
 */
void
bf_provide_group(Relation index, BlockNumber block, size_t row_bits)
{
	BfDirectory directory;
	const BfGroup *found;
	BfGroup group = {0};
	double load;

	bf_lock_directory(index);
	directory = bf_read_directory(index, 0);
	found = bf_find_group(&directory, block);
	if (found != NULL && found->shape.npages > 0)
	{
		bf_unlock_directory(index);
		return;
	}

	load = forecast(index, &directory, block, row_bits);
	if (directory.ngroups > 0)
		group = found != NULL ? *found : directory.groups[directory.ngroups - 1];
	while (!bf_group_covers(&group, block))
	{
		BlockNumber end = group.first_block + group.nblocks;

		CHECK_FOR_INTERRUPTS();
		group = bf_new_group(end, bf_group_shape(end, load, directory.rate));
		bf_store_group(index, &group);
	}
	group.shape.npages =
		bf_group_pages(group.shape, load * group.shape.range_pages, directory.rate);
	bf_write_group(index, &group, NULL, (BfRanges){0});
	bf_store_group(index, &group);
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

	/* A few pages are enough to show so large an excess. */
	sample.shape.npages = Min(group->shape.npages, 4);
	survey = bf_survey_group(index, &sample);
	if (recent_load(&survey, range) <=
		FAR_TOO_FULL * rate.lane_load * bf_lanes_per_range(sample.shape))
		return;
	bf_lock_directory(index);
	bf_end_last_group(index, table, group->first_block);
	bf_unlock_directory(index);
}
