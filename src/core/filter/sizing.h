/*
 * sizing.h
 *		From what a user asks for to the shape of a new filter.
 */
#ifndef BF_SIZING_H
#define BF_SIZING_H

#include "core/filter/layout.h"

/* A filter that has not been allocated, and may be too large to be. */
typedef struct BfShape
{
	BfHeader header;
	BfLayer layer;
} BfShape;

extern bool bf_check_fpp(double fpp, BfError *error);
extern bool bf_shape_start(BfShape *shape, const BfScheme *scheme, double capacity, double fpp,
						   int64_t growth, BfError *error);
extern bool bf_shape_for_capacity(BfShape *shape, const BfScheme *scheme, double capacity,
								  double fpp, int64_t growth, BfError *error);
extern bool bf_shape_exact(BfShape *shape, const BfScheme *scheme, int64_t bits, int64_t hashes,
						   BfError *error);
extern BfLayer bf_shape_full_layer(const BfShape *shape);
extern bool bf_shape_next_layer(const BfFilter *filter, BfLayer *next, BfError *error);

#endif
