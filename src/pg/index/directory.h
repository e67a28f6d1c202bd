/*
 * directory.h
 *		The list of an index's groups.
 */
#ifndef BF_INDEX_DIRECTORY_H
#define BF_INDEX_DIRECTORY_H

#include "storage/block.h"
#include "utils/rel.h"

#include "core/index/sizing.h"

/* As it is stored.  Each group starts where the one before it ends. */
typedef struct BfGroup
{
	BlockNumber first_block; /* of the table */
	uint32 nblocks;			 /* less than its ranges have room for, if it was ended early */
	BfGroupShape shape;		 /* with no pages if it has never had a row */
	BlockNumber first_page;	 /* of the index */
	uint32 settled_bits;	 /* see vacuum.c */
} BfGroup;

/* A copy, in the current memory context. */
typedef struct BfDirectory
{
	uint64 changes;
	BfIndexRate rate;
	int ngroups;
	BfGroup *groups;
} BfDirectory;

static inline bool
bf_group_covers(const BfGroup *group, BlockNumber block)
{
	return block - group->first_block < group->nblocks;
}

static inline unsigned
bf_range_of(const BfGroup *group, BlockNumber block)
{
	Assert(bf_group_covers(group, block));
	return (block - group->first_block) / group->shape.range_pages;
}

/* The first table page of a range, and the one after its last, in a table of this length. */
static inline BlockNumber
bf_range_start(const BfGroup *group, unsigned range, BlockNumber table_blocks)
{
	return Min(group->first_block + Min(range * group->shape.range_pages, group->nblocks),
			   table_blocks);
}

#define bf_range_end(group, range, table_blocks) bf_range_start(group, (range) + 1, table_blocks)

extern BfGroup bf_new_group(BlockNumber first_block, BfGroupShape shape);

extern void bf_create_directory(Relation index, ForkNumber fork, BfIndexRate rate);

/* It has at least the groups from the one that covers this table page, if any does. */
extern BfDirectory bf_read_directory(Relation index, BlockNumber from_block);
extern BfGroup *bf_find_group(const BfDirectory *directory, BlockNumber block);
extern uint64 bf_count_changes(Relation index);

/* The rest need this lock, except in a build.  It also lets its holder add pages. */
extern void bf_lock_directory(Relation index);
extern void bf_unlock_directory(Relation index);

/* Replace the entry of the group that starts there, or add one at the end.  It counts as a change.
 */
extern void bf_store_group(Relation index, const BfGroup *group);

/* End the last group where the table now ends, if it is the one that starts at this page. */
extern void bf_end_last_group(Relation index, Relation table, BlockNumber first_block);

#endif
