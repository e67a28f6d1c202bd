/*
 * segments.h
 *		Plain filter tables, whose rows are segments of a blocked filter.
 */
#ifndef BF_SEGMENTS_H
#define BF_SEGMENTS_H

#include "core/table/kind.h"

extern const BfTableKind bf_table_plain;

extern bool bf_meta_plan_plain(BfTableMeta *meta, double capacity, double fpp, int64_t growth,
							   BfError *error);

#endif
