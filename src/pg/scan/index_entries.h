/*
 * index_entries.h
 *		Run the server's index scan so that an entry is tested before its row is fetched.
 */
#ifndef BF_INDEX_ENTRIES_H
#define BF_INDEX_ENTRIES_H

#include "pg/scan/predicates.h"

extern TupleTableSlot *bf_entry_slot(IndexScanState *scan);
extern TupleTableSlot *bf_next_passing_row(IndexScanState *scan, BfPredicates *predicates,
										   TupleTableSlot *entry);

#endif
