/*
 * change_log.h
 *		A list of keys to add and remove, which can be searched and takes bounded memory.
 */
#ifndef BF_CHANGE_LOG_H
#define BF_CHANGE_LOG_H

#include "core/base/hash.h"
#include "core/table/type.h"

typedef struct BfChangeLog BfChangeLog;

/* A callback that receives one change.  The number of copies is negative for a removal. */
typedef void (*BfChangeCallback)(void *state, BfShortHash hash, int64 copies);

/*
 * Return a sort key that is unrelated to where a filter puts a key's bits.  If keys were added in
 * order of hash, those that fit before a row is full would crowd into a few of its blocks.
 */
static inline int64
bf_neutral_order(BfShortHash hash)
{
	return (int64) bf_mix(hash.low);
}

/* Are these the hashes of one key? */
static inline bool
bf_same_hash(BfShortHash a, BfShortHash b)
{
	return a.low == b.low && a.high == b.high;
}

extern BfChangeLog *bf_change_log_create(void);
extern void bf_change_log_append(BfChangeLog *log, BfShortHash hash, bool removal);
extern void bf_change_log_find(const BfChangeLog *log, BfShortHash hash, CommandId command,
							   int64 *added, int64 *removed);
extern void bf_change_log_read(const BfChangeLog *log, CommandId command, BfChangeCallback callback,
							   void *state);
extern void bf_change_log_close(BfChangeLog *log);

#endif
