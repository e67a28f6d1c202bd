/*
 * row.h
 *		What the rows of every type of filter table share: ids and checksums.
 */
#ifndef BF_TABLE_ROW_H
#define BF_TABLE_ROW_H

#include "core/base/assert.h"
#include "core/table/type.h"

/* The id of a row, from its layer and its index within that layer. */
static inline int64_t
bf_row_id(uint32_t layer, uint64_t index)
{
	Assert(layer >= 1 && layer <= BF_BLOCKED_MAX_LAYERS && index < BF_MAX_ROWS);
	return (int64_t) ((uint64_t) layer << BF_ROW_INDEX_BITS | index);
}

/* The layer of the row with this id. */
static inline uint32_t
bf_row_layer(int64_t id)
{
	return (uint32_t) ((uint64_t) id >> BF_ROW_INDEX_BITS);
}

/* Its index within that layer. */
static inline uint64_t
bf_row_index(int64_t id)
{
	return (uint64_t) id % BF_MAX_ROWS;
}

extern uint64_t bf_rows_in_layer(const BfTableMeta *meta, uint32_t layer);
extern void bf_row_seal(const BfTableMeta *meta, const BfRow *row);
extern bool bf_row_check(const BfTableMeta *meta, const BfRow *row, BfError *error);
extern bool bf_row_damaged(int64_t id, const char *fault, BfError *error);

#endif
