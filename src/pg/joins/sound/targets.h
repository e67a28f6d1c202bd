/*
 * targets.h
 *		Find where the rows that a join will drop can be dropped sooner.
 */
#ifndef BF_TARGETS_H
#define BF_TARGETS_H

#include "pg/joins/sound/scans.h"

typedef enum BfTargetType
{
	BF_TARGET_ROWS,		 /* its nodes test their rows */
	BF_TARGET_REMOTE,	 /* its nodes are foreign scans, which send the filter */
	BF_TARGET_PARTITIONS /* its nodes are scans under an Append, which may be skipped whole */
} BfTargetType;

/* The nodes that one filter can be applied to: one table's scan, or those of all its partitions. */
typedef struct BfTarget
{
	BfTargetType type;
	List *nodes;  /* of BfFilteredNode */
	int key_set;  /* the keys that reach all of them */
	int path;	  /* the BfPathFlags of any of them */
	bool streams; /* does any of them lack BF_PATH_BLOCKED? */

	/*
	 * Must any of the nodes test every row (BF_MAY_PASS_NONE)?  Then the filter must be applied
	 * to all the nodes or to none, since a group can have rows in each.
	 */
	bool is_all_or_none;

	/*
	 * Is the target the sorted input of a grouping?  It is then a second choice, used when the
	 * scans below it cannot have the filter before their first row.
	 */
	bool is_fallback;

	/*
	 * The node that gets a BloomSend or BloomSkip above it: the topmost Append, or a lone foreign
	 * scan.
	 */
	const BfFilteredNode *holder;
} BfTarget;

extern List *bf_find_targets(const BfStatement *statement, const BfJoin *join, BfSide side,
							 const char **obstacle);

#endif
