/*
 * key_hash.h
 *		The public hash of a key in our own formats: XXH3-128 of its canonical bytes.
 */
#ifndef BF_KEY_HASH_H
#define BF_KEY_HASH_H

#include "core/base/batch.h"
#include "core/base/hash.h"
#include "core/base/key.h"

/* Up to this length, XXH3 is a few instructions that are worth inlining. */
#define BF_SHORT_KEY 16

extern void bf_hash_canonical(BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes);

/*
 * Hash one key, with the low half in word 0 and the high half in word 1.  The words are
 * stored one by one, because copying a BfHash that was just built would stall on its
 * stores.
 */
BF_INLINE void
bf_hash_one(BfKeyType type, const BfKey *key, BfHash *out)
{
	uint8_t scratch[8];
	size_t len;
	const uint8_t *bytes = bf_canonical_bytes(type, key, scratch, &len);
	XXH128_hash_t hash = XXH3_128bits(bytes, len);

	out->word[0] = hash.low64;
	out->word[1] = hash.high64;
	out->word[2] = out->word[3] = 0;
}

/*
 * Hash a whole number or a short text, and return false for any other key.  This
 * is the fast path for a single key, for which setting up a batch would cost more
 * than the hash.
 */
BF_INLINE bool
bf_hash_if_short(BfKeyType type, const BfKey *key, BfHash *hash)
{
	if (bf_key_type_is_whole_number(type))
		bf_hash_one(BF_KEY_INT8, key, hash);
	else if (type == BF_KEY_TEXT && key->len <= BF_SHORT_KEY)
		bf_hash_one(BF_KEY_TEXT, key, hash);
	else
		return false;
	return true;
}

#endif
