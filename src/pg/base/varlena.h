/*
 * varlena.h
 *		Make and inspect values of variable length, of any of our types.
 */
#ifndef BF_VARLENA_H
#define BF_VARLENA_H

#include "fmgr.h"

/* Is the value out of line or compressed?  One with just a short header can be read in place. */
static inline bool
bf_is_toasted(const void *value)
{
	return VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value);
}

extern uint8_t *bf_resize_value(uint8_t *old, size_t size);
extern Datum bf_finish_value(uint8_t *data, size_t size);
extern bytea *bf_new_bytea(size_t size);
extern Datum bf_result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

#endif
