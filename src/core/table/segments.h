/*
 * segments.h
 *		Plain filter tables, whose rows are segments of a blocked filter.
 */
#ifndef BF_SEGMENTS_H
#define BF_SEGMENTS_H

#include "core/table/type.h"

extern const BfTableType bf_table_plain;

extern bool bf_meta_plan_plain(BfTableMeta *meta, double capacity, double fpp, int64_t growth,
							   BfError *error);

/* A callback that receives each row in turn.  The row's bytes last only until it returns. */
typedef void (*BfRowSink)(void *state, const BfRow *row);

extern bool bf_meta_plan_for_snapshot(BfTableMeta *meta, const BfFilter *filter, BfError *error);
extern void bf_rows_from_snapshot(const BfTableMeta *meta, const BfFilter *filter, BfRowSink sink,
								  void *state);

#endif
