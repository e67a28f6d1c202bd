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
	List *parents;	 /* the OIDs of its ancestors, up to and including named_relid */
	bool in_flattened_barrier;
	bool hides_rows; /* do its conditions include row-level security? */
	bool is_heap;

	/* For a postgres_fdw table, what its scan was planned from; see bf_prepare_remote_probes() */
	ForeignPath *foreign_path;
	RelOptInfo *foreign_rel;
	List *foreign_clauses;
} BfPlannedTable;

extern BfPlannedTable *bf_examine_table(PlannerInfo *root, RelOptInfo *rel);
extern BfPlannedTable **bf_match_tables(List *examined, const PlannedStmt *plan);
extern bool bf_is_behind_barrier(const BfPlannedTable *table);
extern const char *bf_table_obstacle(const BfPlannedTable *table);

#endif
