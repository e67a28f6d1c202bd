/*
 * key_type.h
 *		Set a filter's kind of key from the name of a type.
 */
#ifndef BF_KEY_TYPE_H
#define BF_KEY_TYPE_H

#include "core/filter/filter.h"
#include "pg/filter/hasher.h"

extern void bf_hasher_init_named(BfHasher *hasher, Oid key_type);
extern void bf_hasher_init_declared(BfHasher *hasher, Oid key_type);
extern void bf_declare_kind(BfFilter *filter, const BfHasher *hasher);

#endif
