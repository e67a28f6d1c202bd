/*
 * statement.h
 *		A finished plan that is being prefiltered, and the shape of its nodes.
 */
#ifndef BF_STATEMENT_H
#define BF_STATEMENT_H

#include "pg/joins/tables.h"

typedef struct BfStatement
{
	PlannedStmt *plan;
	BfPlannedTable **tables; /* by index in the range table */
	List *joins;			 /* of BfJoin, each after those below it */
	List *initplans;		 /* of SubPlan */
	List *recursions;		 /* of RecursiveUnion */
	bool has_effects;

	/* For rewriting it */
	int last_node_id;
	int last_filter_id;
} BfStatement;

/* A field that an Append and a Merge Append both have. */
#define BF_APPEND_FIELD(plan, field) \
	(IsA(plan, Append) ? ((const Append *) (plan))->field : ((const MergeAppend *) (plan))->field)

extern List *bf_plan_children(Plan *plan);
extern List *bf_branches_of(Plan *plan);
extern bool bf_is_index_scan(const Plan *plan);

#endif
