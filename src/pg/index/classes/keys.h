/*
 * keys.h
 *		Hash values and make keys of them, for all the operator classes.
 */
#ifndef BF_INDEX_KEYS_H
#define BF_INDEX_KEYS_H

#include "pg/index/classes/class.h"

extern bool bf_init_scalar_reader(BfKeyReader *reader, Oid type);
extern uint64 bf_hash_scalar(const BfKeyReader *reader, Datum value);
extern uint64 bf_hash_string(const char *bytes, size_t len);

extern bool bf_reserve_keys(BfIndexKeys *keys, size_t count, unsigned hashes);
extern void bf_add_hash(const BfIndexColumn *column, uint64 hash, BfIndexKeys *keys);

extern BfTerm bf_hash_term(const BfIndexColumn *column, uint64 hash, BfTree *tree);
extern BfTerm bf_all_keys_term(const BfIndexKeys *keys, BfTree *tree);

#endif
