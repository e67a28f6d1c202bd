/*
 * write.h
 *		Set a row's bits in a group's pages, and log that.
 */
#ifndef BF_INDEX_WRITE_H
#define BF_INDEX_WRITE_H

#include "pg/index/storage/directory.h"

extern void bf_write_keys(Relation index, const BfGroup *group, unsigned range, BfIndexKey *keys,
						  size_t n);
extern void bf_write_overflow(Relation index, const BfGroup *group, unsigned range);

#endif
