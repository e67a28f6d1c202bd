/*
 * key_columns.h
 *		A key that is a bare column or a ROW() of them, read for a page's rows at once.
 */
#ifndef BF_KEY_COLUMNS_H
#define BF_KEY_COLUMNS_H

#include "executor/tuptable.h"
#include "nodes/primnodes.h"

#include "pg/scan/batch.h"
#include "pg/keys/types.h"

extern Expr *bf_strip_relabeling(Expr *expr);
extern List *bf_key_columns(Expr *key);
extern void bf_key_reader_for_columns(BfKeyReader *reader, Expr *key);

extern void bf_read_page_keys(BfKeyReader *reader, const List *columns, BfBatch *batch,
							  BfSelection *selection, BfSelection *unsafe, Datum *keys);
extern Datum bf_read_slot_key(BfKeyReader *reader, const List *columns, TupleTableSlot *slot,
							  bool *isnull);

#endif
