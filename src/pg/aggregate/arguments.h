/*
 * arguments.h
 *		The arguments of bf_agg() that follow the key.
 */
#ifndef BF_AGG_ARGUMENTS_H
#define BF_AGG_ARGUMENTS_H

#include "pg/aggregate/builder.h"
#include "pg/filter/create.h"
#include "pg/filter/value.h"

/* Capacity, rate and scheme */
#define BF_SIZING_ARGUMENTS 3

/* Read the first n sizing arguments.  One that is left out or NULL takes its default. */
static inline BfSizing
bf_sizing_from_arguments(const NullableDatum *arguments, int n)
{
	BfSizing sizing = {.scheme = bf_default_scheme, .fpp = BF_DEFAULT_FPP};

	sizing.automatic = n < 1 || arguments[0].isnull;
	if (!sizing.automatic)
		sizing.capacity = DatumGetFloat8(arguments[0].value);
	if (n >= 2 && !arguments[1].isnull)
		sizing.fpp = DatumGetFloat8(arguments[1].value);
	if (n >= 3 && !arguments[2].isnull)
		sizing.scheme = bf_scheme_argument(arguments[2].value);
	return sizing;
}

#endif
