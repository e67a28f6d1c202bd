/*
 * foreign.h
 *		Whether a foreign scan can send a join's filter to its remote server.
 */
#ifndef BF_FOREIGN_H
#define BF_FOREIGN_H

#include "pg/joins/sound/scans.h"

extern bool bf_is_postgres_fdw(const RelOptInfo *rel);
extern Oid bf_probe_function(void);
extern bool bf_is_string_type(Oid type);
extern const char *bf_foreign_table_obstacle(const BfPlannedTable *table);
extern const char *bf_foreign_scan_obstacle(const BfStatement *statement, BfFilteredNode *scan);

#endif
