/*
 * sort.h
 *		Sort hashes in place.
 */
#ifndef BF_SORT_H
#define BF_SORT_H

#include "core/base/bytes.h"

extern void bf_sort_hashes(uint64_t *values, size_t n);

#endif
