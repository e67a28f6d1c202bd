/*
 * tables.h
 *		What the planner knows of a table, and the finished plan no longer shows.
 */
#ifndef BF_TABLES_H
#define BF_TABLES_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

typedef struct BfPlannedTable
{
	PlannerInfo *root;
	RelOptInfo *rel;
	Oid relid;
	Oid named_relid; /* for a partition, the table that the query names */
	bool in_flattened_barrier;
	bool hides_rows;

	/* As the source of a filter */
	bool can_be_source;
	List *early_conditions; /* RestrictInfos that a side scan may apply */
	double early_rows;		/* the rows expected to meet them */

	/* For a postgres_fdw table, what its scan was planned from */
	ForeignPath *foreign_path;
	List *foreign_clauses;
} BfPlannedTable;

extern BfPlannedTable *bf_examine_table(PlannerInfo *root, RelOptInfo *rel);
extern BfPlannedTable **bf_match_tables(List *examined, const PlannedStmt *plan);
extern bool bf_is_behind_barrier(const BfPlannedTable *table);
extern const char *bf_table_obstacle(const BfPlannedTable *table);
extern double bf_distinct_values(const BfPlannedTable *table, AttrNumber column);

#endif
