/*
 * layout.h
 *		Divide some of a table's pages into groups whose filters suit their keys.
 */
#ifndef BF_INDEX_LAYOUT_H
#define BF_INDEX_LAYOUT_H

#include "pg/index/storage/filler.h"

typedef struct BfLayout
{
	const BfIndexColumns *columns;
	double headroom;	  /* groups are sized for this multiple of their load */
	double load_per_page; /* the caller's guess, or 0; updated as each group is filled */

	/*
	 * Add to the filler the table rows that its group covers.  The same pages may be asked for
	 * several times.
	 */
	void (*fill)(BfFiller *filler, void *state);

	/* Accept the group just filled as final.  Groups are passed in order of their table pages. */
	void (*keep)(const BfFiller *filler, void *state);

	void *state;
} BfLayout;

extern void bf_lay_out(BfLayout *layout, BlockNumber first_block, BlockNumber end);

#endif
