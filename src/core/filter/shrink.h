/*
 * shrink.h
 *		Make a filter smaller, without its keys.
 */
#ifndef BF_SHRINK_H
#define BF_SHRINK_H

#include "core/filter/layout.h"

extern bool bf_filter_shrink(BfFilter *result, const BfFilter *filter, double fpp, BfResize resize,
							 BfError *error);
extern bool bf_filter_shrink_to(BfFilter *result, const BfFilter *filter, int64_t bits,
								BfResize resize, BfError *error);

#endif
