/*
 * hash_set.h
 *		The distinct hashes of a group that has no filter yet.
 */
#ifndef BF_HASH_SET_H
#define BF_HASH_SET_H

#include "lib/stringinfo.h"

#include "core/filter/scheme.h"

/* A parallel worker's set must fit in one bytea. */
#define BF_HASH_SET_LIMIT 60000000

typedef struct BfHashSet BfHashSet;

/* A visitor is given at most BF_BATCH hashes at a time. */
typedef void (*BfHashVisitor)(void *arg, const BfHash *hashes, size_t n);

extern BfHashSet *bf_hash_set_create(MemoryContext context, int nwords);
extern void bf_hash_set_free(BfHashSet *set);

extern void bf_hash_set_add(BfHashSet *set, const BfHash *hashes, size_t n);
extern size_t bf_hash_set_bytes(const BfHashSet *set);
extern size_t bf_hash_set_count(BfHashSet *set);
extern void bf_hash_set_expect_recounts(BfHashSet *set);

extern void bf_hash_set_visit(BfHashSet *set, BfHashVisitor visitor, void *arg);
extern void bf_hash_set_visit_new(BfHashSet *set, BfHashVisitor visitor, void *arg);

extern void bf_hash_set_pack(BfHashSet *set, StringInfo out);
extern void bf_hash_set_unpack(StringInfo in, int nwords, BfHashVisitor visitor, void *arg);

#endif
