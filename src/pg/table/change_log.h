/*
 * change_log.h
 *		A list of keys to add and remove, which can be searched and takes bounded memory.
 */
#ifndef BF_CHANGE_LOG_H
#define BF_CHANGE_LOG_H

#include "core/base/hash.h"
#include "core/table/type.h"

typedef struct BfChangeLog BfChangeLog;

/* Is told of one key, with a negative number of copies for a removal. */
typedef void (*BfChangeCallback)(void *state, BfShortHash hash, int64 copies);

/* An order of keys that has nothing to do with where a filter puts their bits. */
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
