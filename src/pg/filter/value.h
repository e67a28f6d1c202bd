/*
 * value.h
 *		Between Datums of type bloomfilter and the core's view of a filter.
 */
#ifndef BF_VALUE_H
#define BF_VALUE_H

#include "fmgr.h"

#include "core/filter/filter.h"

/* Out of line or compressed.  A short header is no obstacle to reading in place. */
static inline bool
bf_is_toasted(const void *value)
{
	return VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value);
}

/* The core's allocator, in the current memory context. */
extern uint8_t *bf_resize_value(uint8_t *old, size_t size);

extern void bf_value_open(BfFilter *filter, const void *data, size_t size);
extern void bf_value_read(BfFilter *filter, Datum value);
extern void bf_value_read_head(BfFilter *filter, Datum value);
extern void bf_value_copy(BfFilter *filter, Datum value);
extern Datum bf_value_datum(const BfFilter *filter);
extern Datum bf_value_empty(void);

/* Results of other types */
extern bytea *bf_new_bytea(size_t size);
extern Datum bf_result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

#endif
