/*
 * tables.h
 *		What the planner knows of a table, and the finished plan no longer shows.
 */
#ifndef BF_TABLES_H
#define BF_TABLES_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

typedef struct BfTable
{
	PlannerInfo *root;
	RelOptInfo *rel;
	Oid relid;
	Oid named_relid; /* for a partition, the table that the query names */
	bool in_flattened_barrier;
	bool hides_rows;

	/* As the source of a filter */
	bool can_be_source;
	List *early_conditions; /* RestrictInfos */
	double early_rows;		/* that meet them */

	/* For a postgres_fdw table, what its scan was planned from */
	ForeignPath *foreign_path;
	List *foreign_clauses;
} BfTable;

extern BfTable *bf_examine_table(PlannerInfo *root, RelOptInfo *rel);
extern BfTable **bf_match_tables(List *examined, const PlannedStmt *plan);
extern bool bf_is_behind_barrier(const BfTable *table);
extern const char *bf_table_obstacle(const BfTable *table);
extern double bf_distinct_values(const BfTable *table, AttrNumber column);

#endif
