/*
 * directory.h
 *		The list of an index's groups.
 *
 * core/index/grid.h defines groups and ranges.
 */
#ifndef BF_INDEX_DIRECTORY_H
#define BF_INDEX_DIRECTORY_H

#include "storage/block.h"
#include "utils/rel.h"

#include "core/index/sizing.h"

/* A group's entry, as it is stored.  Each group starts where the one before it ends. */
typedef struct BfGroup
{
	BlockNumber first_block; /* first table page covered */
	uint32 nblocks;			 /* table pages covered; may be fewer than the shape allows */
	BfGroupShape shape;		 /* "npages" is 0 if the group has never had a key */
	BlockNumber first_page;	 /* first index page of its filters */
	uint32 settled_bits;	 /* bits that bf_survey_group() counted after the last refresh */
} BfGroup;

/* A copy of the directory, from bf_read_directory(). */
typedef struct BfDirectory
{
	uint64 changes; /* goes up whenever an entry is stored */
	BfIndexRate rate;
	int format_version;
	int ngroups;
	BfGroup *groups;
} BfDirectory;

/* Test whether a table page belongs to a group. */
static inline bool
bf_group_covers(const BfGroup *group, BlockNumber block)
{
	return block - group->first_block < group->nblocks;
}

/* Return the range that a table page belongs to.  The group must cover the page. */
static inline unsigned
bf_range_of(const BfGroup *group, BlockNumber block)
{
	Assert(bf_group_covers(group, block));
	return (block - group->first_block) / group->shape.range_pages;
}

/* Return how many of a group's ranges have table pages: all, unless it was ended early. */
static inline unsigned
bf_ranges_in_use(const BfGroup *group)
{
	return bf_range_of(group, group->first_block + group->nblocks - 1) + 1;
}

/*
 * Return the first table page of a range, clamped to the end of the group and to
 * "table_blocks", the table's length.  A range that lies beyond either is therefore empty.
 */
static inline BlockNumber
bf_range_start(const BfGroup *group, unsigned range, BlockNumber table_blocks)
{
	return Min(group->first_block + Min(range * group->shape.range_pages, group->nblocks),
			   table_blocks);
}

/* Return the table page just after a range's last, clamped in the same way. */
#define bf_range_end(group, range, table_blocks) bf_range_start(group, (range) + 1, table_blocks)

extern BfGroup bf_new_group(BlockNumber first_block, BfGroupShape shape);

extern void bf_create_directory(Relation index, ForkNumber fork, BfIndexRate rate);

extern BfDirectory bf_read_directory(Relation index, BlockNumber from_block, bool *damaged);
extern BfGroup *bf_find_group(const BfDirectory *directory, BlockNumber block);
extern uint64 bf_count_changes(Relation index);

extern void bf_lock_directory(Relation index);
extern void bf_unlock_directory(Relation index);

extern void bf_store_groups(Relation index, const BfGroup *groups, int count);

extern void bf_end_last_group(Relation index, Relation table, BlockNumber first_block);

#endif
