/*
 * targets.h
 *		Find where the rows that a join will drop can be dropped sooner.
 */
#ifndef BF_TARGETS_H
#define BF_TARGETS_H

#include "pg/joins/join.h"

/* Flags for what happens to a node's rows on their way up to the join. */
typedef enum BfWay
{
	BF_WAY_GATHERED = 1 << 0,  /* the node may run in another process */
	BF_WAY_KEPT = 1 << 1,	   /* its rows may be kept, and returned again after a rescan */
	BF_WAY_BLOCKED = 1 << 2,   /* all its rows are read before the join gets any */
	BF_WAY_GROUPED = 1 << 3,   /* they are grouped by the key */
	BF_WAY_LOOKED_UP = 1 << 4, /* each drives a nested loop's inner side */
	BF_WAY_EXPENSIVE = 1 << 5, /* they drive a loop, or are sorted, grouped, hashed or gathered */
	BF_WAY_THINNED = 1 << 6,   /* not all of them may reach the join */
	BF_WAY_SPLIT = 1 << 7,	   /* other scans, or other runs of this one, may have the same keys */
	BF_WAY_MARKED = 1 << 8	   /* a merge join uses mark and restore, which BloomCheck lacks */
} BfWay;

/* One node whose rows are to be filtered. */
typedef struct BfPlace
{
	Plan **plan;
	Plan **holder; /* where its side filter is attached: at the node, or above all partitions */
	int way;
	Index table;   /* 0 unless the node is a scan */
	bool by_page;  /* it becomes a BloomScan, rather than getting a BloomCheck above it */
	bool in_index; /* that BloomCheck tests the entries of its index */
	BfLeeway leeway;
	bool comes_last;	  /* as in BfFilterUse */
	BfKeyColumns columns; /* in the table if by_page, and otherwise in the node's rows */
} BfPlace;

/* The places that one filter is applied in: one table, or all the partitions of one. */
typedef struct BfTarget
{
	List *places;
	Bitmapset *tables;
	int key_set;
	int way;		/* BfWays, of any of the places */
	bool is_remote; /* its places are foreign scans, and their columns are their tables' */
	bool streams;	/* does any place lack BF_WAY_BLOCKED? */

	/* It would need its filter before the first row; see check_streams_at(). */
	bool builds_too_soon;

	double rows; /* the rows that its places are expected to return, in each process */

	/* The largest of the tables, and the keys as its columns, for estimates */
	Index main_table;
	BfKeyColumns main_columns;
} BfTarget;

extern List *bf_find_targets(const BfStatement *statement, const BfJoin *join, BfSide side,
							 const char **obstacle);

#endif
