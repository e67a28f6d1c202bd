/*
 * create.h
 *		From SQL arguments to a new filter.
 */
#ifndef BF_CREATE_H
#define BF_CREATE_H

#include "core/filter/sizing.h"

extern const BfScheme *bf_scheme_argument(Datum name);
extern BfShape bf_shape(const BfScheme *scheme, double capacity, double fpp, int32 growth);
extern void bf_create_value(BfFilter *filter, const BfShape *shape);

#endif
