/*
 * build.c
 *		Build an index, one group at a time.
 *
 * A group's size depends on its distinct keys, and counting those would take far more
 * time and memory than a filter does.  So each group is filled at the size that suited
 * the previous one.  How full it gets shows the right size, and if that is much
 * different, the group is filled again.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/tableam.h"
#include "commands/progress.h"
#include "pgstat.h"
#include "storage/bufmgr.h"

#include "pg/index/filler.h"
#include "pg/index/groups.h"
#include "pg/index/method.h"

/*
 * A group is sized for HEADROOM times its expected load.  It is filled again if it turns out
 * larger than MOST_SPARE times its measured load would need.
 */
#define HEADROOM 1.01
#define MOST_SPARE 1.08

/*
 * The most times that a group is filled.  Few are needed: only a saturated filter
 * understates its load, and the next try is then about 10 times larger.
 */
#define MOST_TRIES 8

typedef struct Builder
{
	Relation table;
	Relation index;
	IndexInfo *info;
	BfIndexColumns *columns;
	BlockNumber nblocks;
	double load_per_page; /* as last measured */
	IndexBuildResult *result;
} Builder;

static double
typical_load(const BfFiller *filler)
{
	double loads[BF_GRID_LANES];

	for (unsigned range = 0; range < filler->group.shape.nranges; range++)
		loads[range] = bf_draft_load(&filler->draft, range);
	return bf_typical_load(loads, filler->group.shape.nranges, filler->columns->rate, false);
}

static BfGroup
plan_group(const Builder *builder, BlockNumber first_block)
{
	double load = builder->load_per_page * HEADROOM;
	BfGroupShape shape = bf_group_shape(first_block, load, builder->columns->rate);

	shape.npages = bf_group_pages(shape, load * shape.range_pages, builder->columns->rate);
	return bf_new_group(first_block, shape);
}

/*
 * Test whether a group has enough pages for its measured load, and not too many.  A group
 * that is empty, or that the table has barely reached, may have any amount of spare room.
 */
static bool
fits(const Builder *builder, const BfGroup *group, double load)
{
	BfIndexRate rate = builder->columns->rate;
	bool is_mostly_empty = builder->nblocks - group->first_block < 2U * group->shape.range_pages;

	return group->shape.npages >= bf_group_pages(group->shape, load, rate) &&
		   (group->shape.npages <= bf_group_pages(group->shape, load * MOST_SPARE, rate) ||
			is_mostly_empty || load == 0);
}

/* Build and store the group that starts at "first_block".  Returns where the next one starts. */
static BlockNumber
build_group(Builder *builder, BlockNumber first_block)
{
	BfFiller filler;
	BfGroup group;
	double table_rows;

	for (int try = 1;; try++)
	{
		double load;

		group = plan_group(builder, first_block);
		filler = bf_start_filler(builder->columns, &group);
		table_rows = table_index_build_range_scan(
			builder->table, builder->index, builder->info, false, false, false, first_block,
			Min(group.nblocks, builder->nblocks - first_block), bf_fill_with_row, &filler, NULL);
		load = typical_load(&filler);
		if (load > 0)
			builder->load_per_page = load / group.shape.range_pages;
		if (fits(builder, &group, load) || try == MOST_TRIES)
			break;
		bf_end_filler(&filler);
	}

	if (filler.nrows == 0)
		group.shape.npages = 0;
	bf_write_group(builder->index, &group, &filler.draft, (BfRanges){0});
	bf_store_group(builder->index, &group);
	builder->result->heap_tuples += table_rows;
	builder->result->index_tuples += filler.nrows;
	bf_end_filler(&filler);
	return first_block + group.nblocks;
}

/*
 * Build an index from its table's rows (ambuild).  Raises an error unless the table is a
 * heap.
 *
 * Rows that a concurrent build misses, including those in pages added meanwhile, are
 * inserted by its validation phase.
 */
IndexBuildResult *
bf_index_build(Relation table, Relation index, IndexInfo *info)
{
	BfIndexRate rate = bf_index_rate(bf_index_fpp(index));
	Builder builder = {table,
					   index,
					   info,
					   bf_index_columns(index, rate),
					   RelationGetNumberOfBlocks(table),
					   .result = palloc0(sizeof(IndexBuildResult))};

	/* VACUUM reads the table's pages itself. */
	if (table->rd_tableam != GetHeapamTableAmRoutine())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a bloomfilter index needs a table that is stored as a heap"));

	bf_create_directory(index, MAIN_FORKNUM, rate);
	pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_TOTAL, builder.nblocks);
	for (BlockNumber block = 0; block < builder.nblocks;)
	{
		block = build_group(&builder, block);
		pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_DONE, Min(block, builder.nblocks));
		pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE,
									 (int64) builder.result->index_tuples);
	}
	return builder.result;
}

/* Write an empty index to the init fork of an unlogged index (ambuildempty). */
void
bf_index_build_empty(Relation index)
{
	bf_create_directory(index, INIT_FORKNUM, bf_index_rate(bf_index_fpp(index)));
}
