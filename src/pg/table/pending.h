/*
 * pending.h
 *		Changes to filter tables that wait for their transaction to commit.
 */
#ifndef BF_TABLE_PENDING_H
#define BF_TABLE_PENDING_H

#include "pg/table/table.h"

/* Recording */
extern void bf_pending_change(Oid relid, const BfHeader *keys, BfShortHash hash, bool removal);
extern void bf_pending_clear(Oid relid);
extern void bf_pending_discard(Oid relid);

/* The transaction's own calls */
extern void bf_pending_write_early(BfTable *table);
extern void bf_pending_show(BfTable *table);
extern void bf_pending_adjust_answers(const BfTable *table, const BfRequest *requests, size_t n,
									  int64 *answers);
extern void bf_pending_adjust_snapshot(const BfTable *table, BfFilter *filter);

extern void bf_keep_origin_position(void);
extern void bf_install_commit_hook(void);

#endif
