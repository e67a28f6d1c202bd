/*
 * rivals.h
 *		The plans that a scan of our index would displace.
 */
#ifndef BF_INDEX_RIVALS_H
#define BF_INDEX_RIVALS_H

#include "nodes/pathnodes.h"

extern bool bf_index_is_usable(const IndexOptInfo *index);
extern bool bf_column_serves(IndexOptInfo *index, int column, Expr *clause, bool may_commute);
extern bool bf_exact_index_serves(const RelOptInfo *rel, Expr *clause);
extern bool bf_other_index_may_serve(const IndexOptInfo *index);
extern double bf_rows_wanted_in_order(PlannerInfo *root, RelOptInfo *rel);
extern double bf_outer_rows_margin(PlannerInfo *root, Relids outer);

#endif
