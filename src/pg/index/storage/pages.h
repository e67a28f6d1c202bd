/*
 * pages.h
 *		Read, check and add the pages of an index.
 */
#ifndef BF_INDEX_PAGES_H
#define BF_INDEX_PAGES_H

#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "core/index/grid.h"

/* The format of a new index.  docs/index-internals.md says how version 1 differs. */
#define BF_INDEX_FORMAT 2

/* These numbers are stored in index pages, so they must not change. */
typedef enum BfPageType
{
	BF_DIRECTORY_PAGE = 0xBF01,
	BF_FILTER_PAGE = 0xBF02
} BfPageType;

/* Return the grid of a filter page. */
static inline BfGrid *
bf_grid_of(Page page)
{
	return (BfGrid *) PageGetContents(page);
}

extern void bf_report_damage(Relation index, BlockNumber block, const char *detail, bool *damaged);

extern Buffer bf_read_index_page(Relation index, BlockNumber block, BfPageType type, int lock_mode,
								 bool *damaged);
extern int bf_page_version(Page page);

extern void bf_init_index_page(Page page, BfPageType type);

extern BlockNumber bf_append_index_page(Relation index, ForkNumber fork, Page contents);

#endif
