/*
 * remote.h
 *		Have postgres_fdw send a join's filter to the server that holds a table.
 */
#ifndef BF_REMOTE_H
#define BF_REMOTE_H

#include "pg/joins/tables.h"
#include "pg/prefilter/plan_data.h"

extern bool bf_is_postgres_fdw(const RelOptInfo *rel);
extern const char *bf_remote_obstacle(const BfPlannedTable *table, const ForeignScan *scan,
									  BfKeyColumns *columns);
extern Oid bf_filter_type(void);
extern void bf_add_remote_probes(PlannedStmt *statement, BfPlannedTable *table, ForeignScan *scan,
								 const BfKeyColumns *columns, int first_parameter);

#endif
