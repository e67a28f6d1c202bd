/*
 * method.h
 *		The access method, and its callbacks in this folder.
 *
 * docs/index-internals.md describes the design.  PostgreSQL's manual gives the rules that the
 * callbacks must follow.
 */
#ifndef BF_INDEX_METHOD_H
#define BF_INDEX_METHOD_H

#include "access/amapi.h"

extern void bf_init_index(void);
extern bool bf_is_our_index(Relation index);

extern IndexScanDesc bf_index_begin_scan(Relation index, int nkeys, int norderbys);
extern void bf_index_rescan(IndexScanDesc scan, ScanKey keys, int nkeys, ScanKey orderbys,
							int norderbys);
extern int64 bf_index_get_bitmap(IndexScanDesc scan, TIDBitmap *bitmap);
extern void bf_index_end_scan(IndexScanDesc scan);

extern bool bf_index_validate(Oid opclass);

#endif
