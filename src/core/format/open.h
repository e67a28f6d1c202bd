/*
 * open.h
 *		The validating reader of a filter's bytes.
 */
#ifndef BF_OPEN_H
#define BF_OPEN_H

#include "core/filter/layout.h"

extern const BfFrame bf_filter_frame;

extern bool bf_filter_open(BfFilter *filter, const uint8_t *data, size_t size, BfError *error);

#endif
