/*
 * layout.c
 *		Divide some of a table's pages into groups whose filters suit their keys.
 *
 * A group's size depends on its distinct keys, and counting those would take far more time
 * and memory than a filter does.  So we fill each group in memory at the size that suited the
 * previous one.  How full it gets shows the right size, and if that is much different, we fill
 * it again.  If its ranges differ too much to share one size, we widen them or split it.
 *
 * Only one group is in memory at a time.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/index/storage/layout.h"

/*
 * A group is sized for PLANNED_SPARE times its expected load.  It is filled again if it proves to
 * have more pages than MOST_SPARE times its measured load needs.
 */
#define PLANNED_SPARE 1.01
#define MOST_SPARE 1.08

/*
 * The most times that a group is filled.  Few are needed: only a saturated filter
 * understates its load, and the next try is then about 10 times larger.
 */
#define MOST_TRIES 12

/* Plan a group for the expected load, with ranges up to "widening" times the usual width. */
static BfGroup
plan_group(const BfLayout *layout, BlockNumber first_block, BlockNumber end, unsigned widening)
{
	BfIndexRate rate = layout->columns->rate;
	double load = layout->load_per_page * layout->headroom * PLANNED_SPARE;
	BfGroupShape shape = bf_shorten_shape(
		bf_group_shape(first_block, load, BF_MAX_GROUP_PAGES, rate), end - first_block);
	BfGroup group;

	for (; widening > 1 && shape.nranges > 1 && shape.range_pages * 2 <= BF_MAX_RANGE_PAGES;
		 widening /= 2)
	{
		shape.nranges /= 2;
		shape.range_pages *= 2;
	}
	shape.npages = bf_group_pages(shape, load * shape.range_pages, rate);
	group = bf_new_group(first_block, shape);
	group.nblocks = Min(group.nblocks, end - first_block);
	return group;
}

/* Test whether a group has enough pages for this load in each range, and not too many. */
static bool
fits(const BfGroup *group, double load, BfIndexRate rate)
{
	if (load > bf_intended_load(group->shape, rate))
		return group->nblocks == 1 && group->shape.npages == BF_MAX_GROUP_PAGES;
	return load == 0 ||
		   group->shape.npages <= bf_group_pages(group->shape, load * MOST_SPARE, rate);
}

/* Lay out a group's table pages again, as several runs of ranges whose loads are alike. */
static void
split(BfLayout *layout, const BfGroup *group, const double *loads)
{
	BfIndexRate rate = layout->columns->rate;
	unsigned nranges = bf_ranges_in_use(group);

	for (unsigned first = 0, count; first < nranges; first += count)
	{
		count =
			(unsigned) bf_ranges_to_keep(loads + first, nranges - first, layout->headroom, rate);
		layout->load_per_page =
			bf_typical_load(loads + first, count, rate, true) / group->shape.range_pages;
		bf_lay_out(layout, bf_range_start(group, first, InvalidBlockNumber),
				   bf_range_start(group, first + count, InvalidBlockNumber));
	}
}

/* Lay out one or more groups from "first_block", but not past "end".  Returns where they end. */
static BlockNumber
lay_out_next(BfLayout *layout, BlockNumber first_block, BlockNumber end)
{
	BfIndexRate rate = layout->columns->rate;

	for (unsigned try = 1, widening = 1;; try++)
	{
		BfGroup group = plan_group(layout, first_block, end, widening);
		BfFiller filler = bf_start_filler(layout->columns, &group);
		unsigned nranges = bf_ranges_in_use(&group);
		double loads[BF_GRID_LANES];
		double load;
		unsigned wider = 1;
		bool is_even;
		bool is_kept;

		layout->fill(&filler, layout->state);
		for (unsigned range = 0; range < nranges; range++)
			loads[range] = bf_draft_load(&filler.draft, range);
		load = bf_typical_load(loads, nranges, rate, true);
		layout->load_per_page = load / group.shape.range_pages;

		is_even = bf_ranges_to_keep(loads, nranges, layout->headroom, rate) == nranges;
		is_kept = is_even && (fits(&group, load * layout->headroom, rate) || try == MOST_TRIES);
		if (is_kept)
			layout->keep(&filler, layout->state);
		bf_end_filler(&filler);
		if (!is_even && try < MOST_TRIES / 2)
			wider = bf_widening(loads, nranges, group.shape.range_pages, layout->headroom, rate);
		widening *= wider;
		if (wider > 1)
			continue;
		if (!is_even)
			split(layout, &group, loads);
		if (is_kept || !is_even)
			return first_block + group.nblocks;
	}
}

/*
 * Cover exactly the table pages from "first_block" to just before "end" with groups, and pass
 * each to layout->keep().  They have shapes, but no index pages yet.
 */
void
bf_lay_out(BfLayout *layout, BlockNumber first_block, BlockNumber end)
{
	check_stack_depth();
	while (first_block < end)
		first_block = lay_out_next(layout, first_block, end);
}
