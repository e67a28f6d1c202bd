/*
 * pages.h
 *		Read, check and add the pages of an index.
 */
#ifndef BF_INDEX_PAGES_H
#define BF_INDEX_PAGES_H

#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "core/index/grid.h"

/* These numbers are stored. */
typedef enum BfPageKind
{
	BF_DIRECTORY_PAGE = 0xBF01,
	BF_FILTER_PAGE = 0xBF02
} BfPageKind;

/* Return the grid of a filter page. */
static inline BfGrid *
bf_grid_of(Page page)
{
	return (BfGrid *) PageGetContents(page);
}

extern __attribute__((noreturn)) void bf_report_damage(Relation index, BlockNumber block,
													   const char *detail);

extern Buffer bf_read_index_page(Relation index, BlockNumber block, BfPageKind kind, int lock_mode);

extern void bf_init_index_page(Page page, BfPageKind kind);

extern BlockNumber bf_append_index_page(Relation index, ForkNumber fork, Page contents);

#endif
