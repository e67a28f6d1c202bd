/*
 * value.h
 *		Between Datums of type bloomfilter and the core's view of a filter.
 */
#ifndef BF_VALUE_H
#define BF_VALUE_H

#include "core/filter/filter.h"
#include "core/format/scheme_list.h"
#include "pg/base/cache.h"
#include "pg/base/varlena.h"

/* The view of a cached filter is a BfFilter. */
extern const BfCachedType bf_cached_filter;

extern void bf_value_open(BfFilter *filter, const void *data, size_t size);
extern void bf_value_read(BfFilter *filter, Datum value);
extern void bf_value_read_metadata(BfFilter *filter, Datum value);
extern void bf_value_copy(BfFilter *filter, Datum value);
extern Datum bf_value_datum(const BfFilter *filter);
extern Datum bf_value_empty(void);

#endif
