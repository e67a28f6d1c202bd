/*
 * scans.h
 *		How a scan that a join's key reaches may apply the join's filter.
 */
#ifndef BF_SCANS_H
#define BF_SCANS_H

#include "pg/joins/plan/join.h"

#define BF_EXPRESSION_OBSTACLE "the key is an expression that cannot be computed ahead of the join"

/* What happens to a node's rows on their way up to the join. */
typedef enum BfPathFlags
{
	BF_PATH_KEPT = 1 << 0,	  /* they may be kept, and returned again after a rescan */
	BF_PATH_BLOCKED = 1 << 1, /* all of them are read before the join gets any */
	BF_PATH_GROUPED = 1 << 2, /* they are grouped by the key */
	BF_PATH_THINNED = 1 << 3, /* not all of them may reach the join */
	BF_PATH_JOINED = 1 << 4,  /* they go through another join */

	/* Other scans, or other runs of this one, may have rows of the same groups */
	BF_PATH_SPLIT = 1 << 5,

	/* A ChunkAppend above looks for this scan to prune it, and would not see past a BloomCheck */
	BF_PATH_CHUNK = 1 << 6
} BfPathFlags;

/* A node whose rows can be filtered. */
typedef struct BfFilteredNode
{
	BfNode *node;
	BfNode *gather;				/* the Gather between it and the join, or NULL */
	int path;					/* BfPathFlags */
	BfKeyColumns columns;		/* in its rows */
	BfPlannedTable *table;		/* NULL unless it is a scan */
	BfKeyColumns table_columns; /* in that table */

	bool by_page;  /* it can become a BloomScan, rather than get a BloomCheck above it */
	bool in_index; /* that BloomCheck can test the entries of its index */
	BfUntestedRows untested;
	bool comes_last; /* the filter may see only the rows that met all of the scan's conditions */
} BfFilteredNode;

extern const char *bf_local_scan_obstacle(const BfStatement *statement, const BfJoin *join,
										  BfFilteredNode *scan);
extern bool bf_may_skip_scan(const BfStatement *statement, const BfFilteredNode *scan);

#endif
