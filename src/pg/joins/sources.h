/*
 * sources.h
 *		Find the tables that one side of a join takes its keys from.
 */
#ifndef BF_SOURCES_H
#define BF_SOURCES_H

#include "pg/joins/join.h"

/* One scan, or an Append with a source for each of its branches. */
typedef struct BfSource
{
	Plan **plan;
	List *branches;
	Bitmapset *tables;
	BfKeyColumns columns; /* for a scan, in its table */
	BfKeyColumns outputs; /* in the node's rows; no positions if the keys are looked up */
} BfSource;

extern List *bf_find_sources(const BfStatement *statement, const BfJoin *join, BfSide side);

#endif
