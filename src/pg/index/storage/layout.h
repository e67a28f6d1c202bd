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

	/* Add the rows of the filler's group.  May be called several times for the same pages. */
	void (*fill)(BfFiller *filler, void *state);

	/* Take the group that was filled last.  Groups come in the table's order. */
	void (*keep)(const BfFiller *filler, void *state);

	void *state;
} BfLayout;

extern void bf_lay_out(BfLayout *layout, BlockNumber first_block, BlockNumber end);

#endif
