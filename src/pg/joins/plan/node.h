/*
 * node.h
 *		A finished plan, as a tree that can be walked in either direction.
 */
#ifndef BF_NODE_H
#define BF_NODE_H

#include "pg/joins/plan/tables.h"

/* Will a node be read to its last row, once it has been started? */
typedef enum BfRunLength
{
	BF_RUNS_TO_END,
	BF_RUNS_IF_FETCH_ALL, /* unless the client stops fetching */
	BF_MAY_STOP_EARLY /* it is under a LIMIT, or a join or subquery that may not need all of it */
} BfRunLength;

typedef struct BfNode BfNode;

struct BfNode
{
	Plan *plan;	 /* as the planner made it */
	Plan **slot; /* the pointer to it, which rewriting may change */
	BfNode *parent;
	List *inputs; /* of BfNode, starting with the outer one */

	bool may_run_again; /* can it be rescanned? */
	bool is_partial;	/* does each parallel process get only some of its rows? */
	BfRunLength run_length;

	struct BfJoin *join; /* NULL unless the node is a join */
	/* The share of its rows that the filters chosen for higher joins should remove */
	double share_removed;
	struct BfEdits *edits; /* how it is to be rewritten, or NULL */
};

typedef struct BfStatement
{
	PlannedStmt *plan;
	BfNode *root;
	List *subplans;			 /* the top BfNode of each, or NULL for one that is unused */
	BfPlannedTable **tables; /* by index in the range table */
	List *joins;			 /* the BfNodes that are joins, each after those below it */
	List *initplans;		 /* of SubPlan */
	List *recursions;		 /* of RecursiveUnion */
	int last_node_id;

	Bitmapset *constant_params; /* executor parameters that keep one value throughout */
	bool has_effects;
} BfStatement;

typedef bool (*BfNodeTest)(const BfNode *node, void *context);

extern void bf_survey_plan(BfStatement *statement);
extern bool bf_any_node(const BfNode *node, BfNodeTest test, void *context);
extern bool bf_visit_nodes(const BfStatement *statement, BfNodeTest test, void *context);
extern List *bf_node_expressions(const Plan *plan);

extern bool bf_is_index_scan(const Plan *plan);
extern bool bf_is_append(const Plan *plan);
extern bool bf_is_chunk_append(const Plan *plan);
extern bool bf_reads_all_input_first(const Plan *plan);

static inline BfNode *
bf_outer_input(const BfNode *node)
{
	return linitial(node->inputs);
}

/* The table that a scan reads, or NULL if it is not one that was examined while planning. */
static inline BfPlannedTable *
bf_table_of(const BfStatement *statement, const BfNode *scan)
{
	return statement->tables[((const Scan *) scan->plan)->scanrelid];
}

#endif
