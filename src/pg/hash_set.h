/*
 * hash_set.h
 *		The distinct hashes of a group whose filter cannot be sized until its end.
 */
#ifndef BF_HASH_SET_H
#define BF_HASH_SET_H

#include "core/blocked.h"

/* A parallel worker's set must fit in one bytea. */
#define BF_HASH_SET_LIMIT 60000000

typedef struct BfHashSet BfHashSet;

/* Is given at most BF_BATCH hashes at a time. */
typedef void (*BfHashVisitor)(const BfShortHash *hashes, size_t n, void *arg);

extern BfHashSet *bf_hash_set_create(MemoryContext context);
extern void bf_hash_set_add(BfHashSet *set, const BfHash *hashes, size_t n);
extern size_t bf_hash_set_count(BfHashSet *set);
extern void bf_hash_set_visit(const BfHashSet *set, BfHashVisitor visitor, void *arg);

#endif
