/*
 * key_type.h
 *		Keys' types that a user names, rather than shows with a key.
 */
#ifndef BF_KEY_TYPE_H
#define BF_KEY_TYPE_H

#include "core/filter/filter.h"
#include "pg/filter/hasher.h"

extern void bf_hasher_init_named(BfHasher *hasher, Oid key_type);
extern void bf_hasher_init_declared(BfHasher *hasher, Oid key_type);
extern void bf_declare_kind(BfFilter *filter, const BfHasher *hasher);

#endif
