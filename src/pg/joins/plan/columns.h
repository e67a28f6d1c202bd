/*
 * columns.h
 *		Follow the columns of a join's key down through the nodes of a plan.
 *
 * At every node, a BfKeyColumns has an entry for each of the join's keys.  An entry's position
 * is 0 if that key does not reach the node.  A "key set" has a bit for each key.
 */
#ifndef BF_COLUMNS_H
#define BF_COLUMNS_H

#include "pg/prefilter/plan_data.h"

extern AttrNumber bf_position_of(Expr *expr, int varno);
extern AttrNumber bf_table_column_of(Expr *expr, const Plan *scan);
extern void bf_resolve_key(BfKeyColumn *column, Expr *expr, int varno);

extern int bf_key_set(const BfKeyColumns *columns);
extern bool bf_hashing_can_fail(const BfKeyColumns *columns);
extern bool bf_has_conversion(const BfKeyColumns *columns);
extern BfKeyColumns bf_columns_below(const BfKeyColumns *columns, const Plan *plan, int varno);
extern BfKeyColumns bf_columns_in_table(const BfKeyColumns *columns, const Plan *scan);

#endif
