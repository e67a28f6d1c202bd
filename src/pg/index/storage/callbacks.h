/*
 * callbacks.h
 *		The access method's callbacks that write an index, which are spread over this folder.
 */
#ifndef BF_INDEX_CALLBACKS_H
#define BF_INDEX_CALLBACKS_H

#include "access/amapi.h"
#include "nodes/execnodes.h"

/* An index's rd_options */
typedef struct BfIndexOptions
{
	int32 header; /* varlena header */
	double fpp;
} BfIndexOptions;

#define BF_DEFAULT_INDEX_FPP 0.0001

extern IndexBuildResult *bf_index_build(Relation table, Relation index, IndexInfo *info);
extern void bf_index_build_empty(Relation index);
extern bool bf_index_insert(Relation index, Datum *values, bool *nulls, ItemPointer row,
							Relation table, IndexUniqueCheck unique, bool unchanged,
							IndexInfo *info);

extern void bf_init_index_vacuum(void);
extern IndexBulkDeleteResult *bf_index_bulk_delete(IndexVacuumInfo *info,
												   IndexBulkDeleteResult *stats,
												   IndexBulkDeleteCallback is_dead, void *context);
extern IndexBulkDeleteResult *bf_index_vacuum_cleanup(IndexVacuumInfo *info,
													  IndexBulkDeleteResult *stats);

#endif
