/*
 * insert.c
 *		Add a row to an index.
 *
 * An insert does not lock the directory while it sets bits.  Instead, it checks at its
 * end that the directory has not changed, and starts again if it has.  A refresh that
 * changes it afterwards will find the row in the table.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/memutils.h"

#include "core/base/hash.h"
#include "pg/index/classes/columns.h"
#include "pg/index/storage/groups.h"
#include "pg/index/storage/callbacks.h"
#include "pg/index/storage/write.h"

#define REMEMBERED_KEYS 32768

/* What a statement keeps from one row to the next. */
typedef struct Inserter
{
	BfIndexColumns *columns;
	int format_version;
	MemoryContext row_context;

	/*
	 * The last row's group, and the directory's count of changes when that entry was read.
	 * group.nblocks is 0 if no group is known.
	 */
	BfGroup group;
	bool is_last_group;
	uint64 changes;

	/*
	 * drop_remembered() counts the keys of rows that have at least 4.  Once the count is large
	 * enough, it allocates a cache of recently added keys.
	 */
	size_t nkeys;
	uint64 *remembered;
} Inserter;

/* Remember a table page's group, or set "nblocks" to 0 if none with index pages covers it. */
static void
look_up_group(Inserter *inserter, const BfDirectory *directory, BlockNumber block)
{
	const BfGroup *group = bf_find_group(directory, block);

	inserter->group = group != NULL && group->shape.npages > 0 ? *group : (BfGroup){0};
	inserter->is_last_group = group != NULL && group + 1 == directory->groups + directory->ngroups;
	inserter->changes = directory->changes;
}

static Inserter *
start_inserter(Relation index, BlockNumber block, MemoryContext context)
{
	MemoryContext caller_context = MemoryContextSwitchTo(context);
	Inserter *inserter = palloc0(sizeof(Inserter));
	BfDirectory directory = bf_read_directory(index, block, NULL);

	inserter->columns = bf_index_columns(index, directory.rate, directory.format_version);
	inserter->format_version = directory.format_version;
	inserter->row_context =
		AllocSetContextCreate(context, "bloomfilter row", ALLOCSET_DEFAULT_SIZES);
	look_up_group(inserter, &directory, block);
	pfree(directory.groups);
	MemoryContextSwitchTo(caller_context);
	return inserter;
}

/* Make inserter->group the group that covers a table page, creating it if necessary. */
static void
find_group(Inserter *inserter, Relation index, BlockNumber block, const BfIndexKeys *keys)
{
	while (!bf_group_covers(&inserter->group, block))
	{
		BfDirectory directory = bf_read_directory(index, block, NULL);

		look_up_group(inserter, &directory, block);
		if (inserter->group.nblocks == 0)
			bf_provide_group(index, block, keys->overflowed ? 0 : keys->bits);
	}
}

/*
 * Return the keys that this statement has not recently set in the same range, and remember
 * them.  Most n-grams are repeats, and each would cost a visit to a page.
 *
 * Remembered keys are salted with the range and the count of changes, so they stop matching
 * once a refresh may have cleared their bits.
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

/* Set a row's bits, and start again whenever the directory has changed meanwhile. */
static void
add_keys(Inserter *inserter, Relation index, Relation table, ItemPointer row,
		 const BfIndexKeys *keys)
{
	BlockNumber block = ItemPointerGetBlockNumber(row);
	unsigned range;

	for (;;)
	{
		find_group(inserter, index, block, keys);
		range = bf_range_of(&inserter->group, block);
		if (keys->overflowed)
			bf_write_overflow(index, &inserter->group, range);
		else
		{
			BfIndexKeys fresh = drop_remembered(inserter, keys, range);

			bf_write_keys(index, &inserter->group, range, fresh.keys, fresh.count);
		}
		if (bf_count_changes(index) == inserter->changes)
			break;
		inserter->group.nblocks = 0;
	}

	/* At the first row of a range, check whether the ranges before it are far too full. */
	if (inserter->is_last_group && ItemPointerGetOffsetNumber(row) == FirstOffsetNumber &&
		block == bf_range_start(&inserter->group, range, InvalidBlockNumber))
		bf_review_last_group(index, table, &inserter->group, range, inserter->columns->rate);
}

/*
 * Add a row's keys to the filter of its range (aminsert).  The row must already be in the
 * table.  Always returns false, since the index does not check uniqueness.
 */
bool
bf_index_insert(Relation index, Datum *values, bool *nulls, ItemPointer row, Relation table,
				IndexUniqueCheck unique, bool unchanged, IndexInfo *info)
{
	Inserter *inserter = info->ii_AmCache;
	MemoryContext caller_context;
	BfIndexKeys keys;

	if (inserter == NULL)
		info->ii_AmCache = inserter =
			start_inserter(index, ItemPointerGetBlockNumber(row), info->ii_Context);
	caller_context = MemoryContextSwitchTo(inserter->row_context);
	keys = bf_row_keys(inserter->columns, values, nulls);

	/* In format 1, every row must be in a group with index pages, even a row that has no keys. */
	if (keys.count > 0 || keys.overflowed || inserter->format_version == 1)
		add_keys(inserter, index, table, row, &keys);
	MemoryContextSwitchTo(caller_context);
	MemoryContextReset(inserter->row_context);
	return false;
}
