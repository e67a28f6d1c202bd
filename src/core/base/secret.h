/*
 * secret.h
 *		The hash of a key in a filter that has a secret: SipHash-2-4 of its canonical bytes.
 */
#ifndef BF_SECRET_H
#define BF_SECRET_H

#include "core/base/batch.h"
#include "core/base/key.h"

#define BF_SECRET_SIZE 16

/* A zeroed BfSecret means no secret: keys then get the public hash of key_hash.h. */
typedef struct BfSecret
{
	bool is_set;
	uint8_t bytes[BF_SECRET_SIZE];
} BfSecret;

extern void bf_hash_with_secret(const BfSecret *secret, BfKeyType type, const BfKey *keys, size_t n,
								BfHash *hashes);

/* Make a secret of BF_SECRET_SIZE bytes. */
static inline BfSecret
bf_secret_from(const uint8_t *bytes)
{
	BfSecret secret = {.is_set = true};

	memcpy(secret.bytes, bytes, BF_SECRET_SIZE);
	return secret;
}

/* Do two secrets give every key the same hash?  The time taken does not show where they differ. */
static inline bool
bf_same_secret(const BfSecret *a, const BfSecret *b)
{
	return ((bf_load64(a->bytes) ^ bf_load64(b->bytes)) |
			(bf_load64(a->bytes + 8) ^ bf_load64(b->bytes + 8)) | (a->is_set != b->is_set)) == 0;
}

#endif
