/*
 * filters.h
 *		What is done with any filter that a reader accepts.
 */
#ifndef BF_TEST_FILTERS_H
#define BF_TEST_FILTERS_H

#include "readers.h"

extern void use_filter(const BfFilter *filter);

/* The same for one whose metadata is valid, but whose bit arrays may be anything. */
extern void use_damaged_filter(const BfFilter *filter);

#endif
