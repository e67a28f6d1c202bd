/*
 * search.c
 *		Find the ranges of a group that may meet a condition.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/index/storage/pages.h"
#include "pg/index/storage/search.h"

static BfRanges
ranges_with_key(BfIndexKey key, void *state)
{
	BfSearch *search = state;
	const BfGroup *group = search->group;
	Buffer buffer;
	BfRanges found;

	if (group->shape.npages == 0)
		return (BfRanges){0};

	CHECK_FOR_INTERRUPTS();
	buffer = bf_read_index_page(search->index, group->first_page + bf_page_of(key, group->shape),
								BF_FILTER_PAGE, BUFFER_LOCK_SHARE, search->damaged);
	if (!BufferIsValid(buffer))
		return bf_all_ranges(group->shape);
	found = bf_grid_test(bf_grid_of(BufferGetPage(buffer)), group->shape, key);
	UnlockReleaseBuffer(buffer);
	search->pages_read++;
	return found;
}

/*
 * Return those of "ranges" in search->group that may have a row that matches a tree.  A group
 * with no index pages has no keys, but may still have rows, such as empty arrays.
 */
BfRanges
bf_search_group(BfSearch *search, BfTree *tree, BfRanges ranges)
{
	return bf_tree_evaluate(tree, ranges, ranges_with_key, search);
}
