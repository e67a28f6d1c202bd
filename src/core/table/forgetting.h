/*
 * forgetting.h
 *		Counting and expiring filter tables, whose rows hold fingerprints.
 */
#ifndef BF_TABLE_FORGETTING_H
#define BF_TABLE_FORGETTING_H

#include "core/table/type.h"

#define BF_MIN_LIFETIME 1000000 /* microseconds */

extern const BfTableType bf_table_counting;
extern const BfTableType bf_table_expiring;

extern bool bf_meta_plan_counting(BfTableMeta *meta, double capacity, double fpp, BfError *error);
extern bool bf_meta_plan_expiring(BfTableMeta *meta, double capacity, double fpp, int64_t lifetime,
								  BfError *error);
extern bool bf_meta_same_expiring_plan(const BfTableMeta *a, const BfTableMeta *b);
extern bool bf_row_take_renewals(const BfTableMeta *meta, BfRow *row, const BfRow *later,
								 BfResize resize, BfError *error);

#endif
