/*
 * remote.h
 *		Have postgres_fdw send a join's filter to the server that holds a table.
 */
#ifndef BF_REMOTE_H
#define BF_REMOTE_H

#include "pg/joins/plan/tables.h"
#include "pg/prefilter/plan_data.h"

extern Oid bf_filter_type(void);
extern void bf_prepare_remote_probes(BfPlannedTable *table, ForeignPath *path, List *clauses);
extern Expr *bf_remote_probe(const BfPlannedTable *table, const BfKeyColumn *key, int parameter);
extern void bf_add_remote_probes(PlannedStmt *statement, const BfPlannedTable *table,
								 ForeignScan *scan, List *probes);

#endif
