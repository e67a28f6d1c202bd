/*
 * forgetting.h
 *		Counting and expiring filter tables, whose rows hold fingerprints.
 */
#ifndef BF_TABLE_FORGETTING_H
#define BF_TABLE_FORGETTING_H

#include "core/table/kind.h"

#define BF_MIN_LIFETIME 1000000 /* microseconds */

extern const BfTableKind bf_table_counting;
extern const BfTableKind bf_table_expiring;

extern bool bf_meta_plan_counting(BfTableMeta *meta, double capacity, double fpp, BfError *error);
extern bool bf_meta_plan_expiring(BfTableMeta *meta, double capacity, double fpp, int64_t lifetime,
								  BfError *error);

#endif
