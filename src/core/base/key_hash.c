/*
 * key_hash.c
 *		The public hash of a key in our own formats: XXH3-128 of its canonical bytes.
 */
#include "core/base/key_hash.h"

BF_INLINE void
hash_each(BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	for (size_t i = 0; i < n; i++)
		bf_hash_one(type, &keys[i], &hashes[i]);
}

/* Flattened, so that XXH3 is specialized for the integers' fixed length. */
static BF_NOINLINE __attribute__((flatten)) void
hash_batch(BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	if (bf_key_type_is_whole_number(type))
		hash_each(BF_KEY_INT8, keys, n, hashes);
	else if (type == BF_KEY_TEXT)
		hash_each(BF_KEY_TEXT, keys, n, hashes);
	else if (type == BF_KEY_ROW)
		hash_each(BF_KEY_ROW, keys, n, hashes);
	else
		hash_each(type, keys, n, hashes);
}

/* Hash n keys of one type by their canonical bytes. */
__attribute__((flatten)) void
bf_hash_canonical(BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	if (n != 1 || !bf_hash_if_short(type, keys, hashes))
		hash_batch(type, keys, n, hashes);
}
