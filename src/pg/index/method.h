/*
 * method.h
 *		The functions of the access method, which are spread over this folder.
 *
 * docs/index-internals.md has the design, and the server's manual the rules for callbacks.
 */
#ifndef BF_INDEX_METHOD_H
#define BF_INDEX_METHOD_H

#include "access/amapi.h"
#include "nodes/execnodes.h"
#include "nodes/pathnodes.h"

extern void bf_init_index(void);
extern double bf_index_fpp(Relation index);
extern bool bf_is_our_index(Relation index);

extern IndexBuildResult *bf_index_build(Relation table, Relation index, IndexInfo *info);
extern void bf_index_build_empty(Relation index);
extern bool bf_index_insert(Relation index, Datum *values, bool *nulls, ItemPointer row,
							Relation table, IndexUniqueCheck unique, bool unchanged,
							IndexInfo *info);

extern IndexBulkDeleteResult *bf_index_bulk_delete(IndexVacuumInfo *info,
												   IndexBulkDeleteResult *stats,
												   IndexBulkDeleteCallback is_dead, void *context);
extern IndexBulkDeleteResult *bf_index_vacuum_cleanup(IndexVacuumInfo *info,
													  IndexBulkDeleteResult *stats);

extern IndexScanDesc bf_index_begin_scan(Relation index, int nkeys, int norderbys);
extern void bf_index_rescan(IndexScanDesc scan, ScanKey keys, int nkeys, ScanKey orderbys,
							int norderbys);
extern int64 bf_index_get_bitmap(IndexScanDesc scan, TIDBitmap *bitmap);
extern void bf_index_end_scan(IndexScanDesc scan);

extern void bf_index_estimate_cost(PlannerInfo *root, IndexPath *path, double loops,
								   Cost *startup_cost, Cost *total_cost, Selectivity *selectivity,
								   double *correlation, double *index_pages);
extern bool bf_index_validate(Oid opclass);

#endif
