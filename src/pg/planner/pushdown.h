/*
 * pushdown.h
 *		Take one hash join's keys down to the scans that could filter by them.
 */
#ifndef BF_PUSHDOWN_H
#define BF_PUSHDOWN_H

#include "nodes/plannodes.h"

/*
 * Whether a table has rows that the query may not see.  The server uses this
 * flag only for subqueries, and copies it into the finished plan.
 */
#define BF_HAS_HIDDEN_ROWS(rte) ((rte)->security_barrier)

/* What the joins of one statement share. */
typedef struct BfPushdown
{
	PlannedStmt *statement;
	int last_node_id;
	int last_filter_id;
} BfPushdown;

extern void bf_push_down_keys(BfPushdown *pushdown, HashJoin *join);

#endif
