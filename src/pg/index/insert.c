/*
 * insert.c
 *		Add a row to an index.
 *
 * No lock keeps the directory still meanwhile.  Instead, an insert checks at its end
 * that the directory has not changed, and starts again if it has.  Whoever changes it
 * afterwards will find the row in the table.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/memutils.h"

#include "core/base/hash.h"
#include "pg/index/columns.h"
#include "pg/index/groups.h"
#include "pg/index/method.h"
#include "pg/index/write.h"

#define REMEMBERED_KEYS 32768

/* What a statement keeps from one row to the next. */
typedef struct Inserter
{
	BfIndexColumns *columns;
	MemoryContext row_context;

	/* The last row's group, as it was at this count of changes.  Its "nblocks" is 0 if unknown. */
	BfGroup group;
	bool is_last_group;
	uint64 changes;

	/* See drop_remembered(). */
	size_t nkeys;
	uint64 *remembered;
} Inserter;

/* Look for a table page's group.  It may have no pages yet, or not exist. */
static void
look_up_group(Inserter *inserter, const BfDirectory *directory, BlockNumber block)
{
	const BfGroup *group = bf_find_group(directory, block);

	inserter->group = group != NULL && group->shape.npages > 0 ? *group : (BfGroup){0};
	inserter->is_last_group = group == directory->groups + directory->ngroups - 1;
	inserter->changes = directory->changes;
}

static Inserter *
start_inserter(Relation index, BlockNumber block, MemoryContext context)
{
	MemoryContext caller_context = MemoryContextSwitchTo(context);
	Inserter *inserter = palloc0(sizeof(Inserter));
	BfDirectory directory = bf_read_directory(index, block);

	inserter->columns = bf_index_columns(index, directory.rate);
	inserter->row_context =
		AllocSetContextCreate(context, "bloomfilter row", ALLOCSET_DEFAULT_SIZES);
	look_up_group(inserter, &directory, block);
	pfree(directory.groups);
	MemoryContextSwitchTo(caller_context);
	return inserter;
}

static void
find_group(Inserter *inserter, Relation index, BlockNumber block, const BfIndexKeys *keys)
{
	while (!bf_group_covers(&inserter->group, block))
	{
		BfDirectory directory = bf_read_directory(index, block);

		look_up_group(inserter, &directory, block);
		if (inserter->group.nblocks == 0)
			bf_provide_group(index, block, keys->overflowed ? 0 : keys->bits);
	}
}

/*
 * The keys that this statement has not just set in the same range.  Most n-grams are
 * repeats, and each would cost a visit to a page.  What is remembered depends on the count
 * of changes, and so is lost when a refresh may have cleared it.
 */
static BfIndexKeys
drop_remembered(Inserter *inserter, const BfIndexKeys *keys, unsigned range)
{
	uint64 salt = bf_mix(bf_mix(inserter->changes) + inserter->group.first_block +
						 range * inserter->group.shape.range_pages);
	BfIndexKeys fresh = *keys;

	/* A short statement, or rows with few keys, would not repay the memory. */
	if (keys->count < 4 || (inserter->nkeys += keys->count) < REMEMBERED_KEYS / 16)
		return fresh;
	if (inserter->remembered == NULL)
		inserter->remembered = MemoryContextAllocZero(GetMemoryChunkContext(inserter),
													  REMEMBERED_KEYS * sizeof(uint64));
	fresh.keys = palloc(keys->count * sizeof(BfIndexKey));
	fresh.count = 0;
	for (size_t i = 0; i < keys->count; i++)
	{
		uint64 *slot = &inserter->remembered[bf_lane_of(keys->keys[i], REMEMBERED_KEYS)];

		fresh.keys[fresh.count] = keys->keys[i];
		fresh.count += *slot != (keys->keys[i] ^ salt);
		*slot = keys->keys[i] ^ salt;
	}
	return fresh;
}

bool
bf_index_insert(Relation index, Datum *values, bool *nulls, ItemPointer row, Relation table,
				IndexUniqueCheck unique, bool unchanged, IndexInfo *info)
{
	BlockNumber block = ItemPointerGetBlockNumber(row);
	Inserter *inserter = info->ii_AmCache;
	MemoryContext caller_context;
	BfIndexKeys keys;
	unsigned range;

	if (inserter == NULL)
		info->ii_AmCache = inserter = start_inserter(index, block, info->ii_Context);
	caller_context = MemoryContextSwitchTo(inserter->row_context);
	keys = bf_row_keys(inserter->columns, values, nulls);
	for (;;)
	{
		find_group(inserter, index, block, &keys);
		range = bf_range_of(&inserter->group, block);
		if (keys.overflowed)
			bf_write_overflow(index, &inserter->group, range);
		else
		{
			BfIndexKeys fresh = drop_remembered(inserter, &keys, range);

			bf_write_keys(index, &inserter->group, range, fresh.keys, fresh.count);
		}
		if (bf_count_changes(index) == inserter->changes)
			break;
		inserter->group.nblocks = 0;
	}

	/* The first row of a range is the occasion to see how the last few have filled. */
	if (inserter->is_last_group && ItemPointerGetOffsetNumber(row) == FirstOffsetNumber &&
		block == bf_range_start(&inserter->group, range, InvalidBlockNumber))
		bf_review_last_group(index, table, &inserter->group, range, inserter->columns->rate);
	MemoryContextSwitchTo(caller_context);
	MemoryContextReset(inserter->row_context);
	return false;
}
