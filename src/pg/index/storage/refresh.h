/*
 * refresh.h
 *		Rebuild filters that are full of deleted rows' keys, and enlarge those that are too small.
 */
#ifndef BF_INDEX_REFRESH_H
#define BF_INDEX_REFRESH_H

#include "storage/bufmgr.h"
#include "utils/rel.h"

extern void bf_refresh_index(Relation index, BufferAccessStrategy strategy);

#endif
