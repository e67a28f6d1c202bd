/*
 * build.c
 *		Build an index, one group at a time.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/tableam.h"
#include "commands/progress.h"
#include "pgstat.h"
#include "storage/bufmgr.h"

#include "pg/index/storage/callbacks.h"
#include "pg/index/storage/groups.h"
#include "pg/index/storage/layout.h"
#include "pg/index/storage/pages.h"
#include "pg/index/storage/stored_rows.h"

typedef struct Builder
{
	Relation table;
	Relation index;
	IndexInfo *info;
	IndexBuildResult *result;

	/* Row counts for the group filled last: all its rows, and those that were indexed */
	double table_rows;
	double index_rows;
} Builder;

/* Work out filter parameters from the "fpp" that an index has now. */
static BfIndexRate
rate_to_build(Relation index)
{
	const BfIndexOptions *options = (BfIndexOptions *) index->rd_options;

	return bf_index_rate(options != NULL ? options->fpp : BF_DEFAULT_INDEX_FPP);
}

/*
 * Add the table rows of the filler's group to the filler (BfLayout's "fill" callback).
 *
 * The server's scan leaves out the older versions in a HOT chain, and only tells us that there
 * were some.  REINDEX assumes that they have the same keys as the newest.  From PostgreSQL 16
 * on, a HOT update can change a column of this index, so we read those versions too.
 */
static void
fill_group(BfFiller *filler, void *state)
{
	Builder *builder = state;
	IndexInfo *info = builder->info;
	bool had_old_versions = info->ii_BrokenHotChain;

	info->ii_BrokenHotChain = false;
	builder->table_rows = table_index_build_range_scan(
		builder->table, builder->index, info, false, false, false, filler->group.first_block,
		filler->group.nblocks, bf_fill_with_row, filler, NULL);
	builder->index_rows = filler->nrows;
	if (info->ii_BrokenHotChain)
		bf_fill_with_stored_rows(filler, builder->table, builder->index,
								 bf_all_ranges(filler->group.shape), NULL);
	info->ii_BrokenHotChain |= had_old_versions;
}

static void
store_group(const BfFiller *filler, void *state)
{
	Builder *builder = state;
	BfGroup group = filler->group;

	if (!filler->has_keys)
		group.shape.npages = 0;
	bf_write_group(builder->index, &group, &filler->draft, (BfRanges){0});
	bf_store_groups(builder->index, &group, 1);

	builder->result->heap_tuples += builder->table_rows;
	builder->result->index_tuples += builder->index_rows;
	pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_DONE, group.first_block + group.nblocks);
	pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE,
								 (int64) builder->result->index_tuples);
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
	BfIndexRate rate = rate_to_build(index);
	BlockNumber nblocks = RelationGetNumberOfBlocks(table);
	Builder builder = {table, index, info, palloc0(sizeof(IndexBuildResult))};
	BfLayout layout = {bf_index_columns(index, rate, BF_INDEX_FORMAT), .headroom = 1,
					   .fill = fill_group, .keep = store_group, .state = &builder};

	/* VACUUM reads the table's pages itself. */
	if (table->rd_tableam != GetHeapamTableAmRoutine())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a bloomfilter index needs a table that is stored as a heap"));
	bf_warn_of_citext(index);

	bf_create_directory(index, MAIN_FORKNUM, rate);
	pgstat_progress_update_param(PROGRESS_SCAN_BLOCKS_TOTAL, nblocks);
	bf_lay_out(&layout, 0, nblocks);
	return builder.result;
}

/* Write an empty index to the init fork of an unlogged index (ambuildempty). */
void
bf_index_build_empty(Relation index)
{
	bf_create_directory(index, INIT_FORKNUM, rate_to_build(index));
}
