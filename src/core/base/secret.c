/*
 * secret.c
 *		The hash of a key in a filter that has a secret: SipHash-2-4 of its canonical bytes.
 *
 * With the public hash, whoever supplies keys can search for a few that together set the
 * bits of someone else's.  SipHash is a pseudorandom function, so without the secret no
 * choice of keys is better than another.  See Aumasson and Bernstein, "SipHash: a fast
 * short-input PRF" (2012).  We use the form with 128 bits of output.
 *
 * It takes several times as long as the public hash, so the AVX2 kernel hashes several
 * keys at once.  The steps are macros, which serve for one word and for a vector of them.
 *
 * Stored filters depend on every value computed here.
 */
#include "core/base/secret.h"

#include "core/base/cpu.h"

#define ROTATE(x, bits) ((x) << (bits) | (x) >> (64 - (bits)))

#define HALF_ROUND(a, b, c, d, b_bits, d_bits) \
	((a) += (b), (c) += (d), (b) = ROTATE(b, b_bits) ^ (a), (d) = ROTATE(d, d_bits) ^ (c), \
	 (a) = ROTATE(a, 32))
#define ROUND(v) \
	(HALF_ROUND((v)[0], (v)[1], (v)[2], (v)[3], 13, 16), \
	 HALF_ROUND((v)[2], (v)[1], (v)[0], (v)[3], 17, 21))

/* Mix the next word of a key into the state v. */
#define ABSORB(v, word) ((v)[3] ^= (word), ROUND(v), ROUND(v), (v)[0] ^= (word))

/* Get the low half of the hash, and after that the high half. */
#define SQUEEZE(v) (ROUND(v), ROUND(v), ROUND(v), ROUND(v), (v)[0] ^ (v)[1] ^ (v)[2] ^ (v)[3])
#define LOW_HALF(v) ((v)[2] ^= 0xee, SQUEEZE(v))
#define HIGH_HALF(v) ((v)[1] ^= 0xdd, SQUEEZE(v))

BF_INLINE void
start_state(const BfSecret *secret, uint64_t v[4])
{
	uint64_t k0 = bf_load64(secret->bytes);
	uint64_t k1 = bf_load64(secret->bytes + 8);

	v[0] = k0 ^ UINT64_C(0x736f6d6570736575);
	v[1] = k1 ^ UINT64_C(0x646f72616e646f6d) ^ 0xee;
	v[2] = k0 ^ UINT64_C(0x6c7967656e657261);
	v[3] = k1 ^ UINT64_C(0x7465646279746573);
}

/* The word that ends a key: the bytes after its last whole word, and its length. */
BF_INLINE uint64_t
last_word(const uint8_t *bytes, size_t len)
{
	return bf_load_partial(bytes + len / 8 * 8, len % 8) | (uint64_t) len << 56;
}

static void
hash_keys_portable(const BfSecret *secret, BfKeyType type, const BfKey *keys, size_t n,
				   BfHash *hashes)
{
	for (size_t i = 0; i < n; i++)
	{
		uint8_t scratch[8];
		size_t len;
		const uint8_t *bytes = bf_canonical_bytes(type, &keys[i], scratch, &len);
		uint64_t last = last_word(bytes, len);
		uint64_t v[4];

		start_state(secret, v);
		for (size_t at = 0; at + 8 <= len; at += 8)
			ABSORB(v, bf_load64(bytes + at));
		ABSORB(v, last);
		hashes[i].word[0] = LOW_HALF(v);
		hashes[i].word[1] = HIGH_HALF(v);
		hashes[i].word[2] = hashes[i].word[3] = 0;
	}
}

#ifdef BF_HAVE_AVX2

/* One word of each of four keys.  Two vectors are worked on in turn, to hide their latency. */
typedef uint64_t Lanes __attribute__((vector_size(32)));

#define VECTORS 2
#define GROUP ((size_t) 4 * VECTORS)

/* Mix in keys of any lengths.  A lane whose key has ended keeps the state that it had. */
BF_TARGET_AVX2 BF_INLINE void
absorb_bytes(Lanes v[4], BfKeyType type, const BfKey *keys)
{
	uint8_t scratch[4][8];
	const uint8_t *bytes[4];
	size_t len[4];
	Lanes words_left;
	Lanes last;
	size_t most = 0;

#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
	{
		bytes[i] = bf_canonical_bytes(type, &keys[i], scratch[i], &len[i]);
		last[i] = last_word(bytes[i], len[i]);
		words_left[i] = len[i] / 8;
		most = len[i] > most ? len[i] : most;
	}
	for (size_t at = 0; at + 8 <= most; at += 8)
	{
		Lanes active = (Lanes) (words_left != 0);
		Lanes next[4] = {v[0], v[1], v[2], v[3]};
		Lanes word;

#pragma GCC unroll 4
		for (int i = 0; i < 4; i++)
			word[i] = bf_load64(at + 8 <= len[i] ? bytes[i] + at : (const uint8_t *) keys);
		ABSORB(next, word);
#pragma GCC unroll 4
		for (int i = 0; i < 4; i++)
			v[i] = (next[i] & active) | (v[i] & ~active);
		words_left += active; /* which is -1 in those lanes */
	}
	ABSORB(v, last);
}

BF_TARGET_AVX2 BF_INLINE void
hash_group(const uint64_t start[4], BfKeyType type, const BfKey *keys, BfHash *hashes)
{
	Lanes v[VECTORS][4];
	Lanes low[VECTORS];

#pragma GCC unroll 4
	for (size_t j = 0; j < VECTORS; j++)
	{
#pragma GCC unroll 4
		for (int i = 0; i < 4; i++)
			v[j][i] = (Lanes){0} + start[i];
		absorb_bytes(v[j], type, keys + 4 * j);
	}
#pragma GCC unroll 4
	for (size_t j = 0; j < VECTORS; j++)
		low[j] = LOW_HALF(v[j]);
#pragma GCC unroll 4
	for (size_t j = 0; j < VECTORS; j++)
	{
		Lanes high = HIGH_HALF(v[j]);

#pragma GCC unroll 4
		for (size_t i = 0; i < 4; i++)
			memcpy(&hashes[4 * j + i], &(Lanes){low[j][i], high[i]}, sizeof(BfHash));
	}
}

BF_TARGET_AVX2 static void
hash_keys_avx2(const BfSecret *secret, BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	uint64_t start[4];
	size_t i = 0;

	start_state(secret, start);
	for (; i + GROUP <= n; i += GROUP)
	{
		/* The first call passes a constant type, so it compiles without other types' branches. */
		if (bf_key_type_is_whole_number(type))
			hash_group(start, BF_KEY_INT8, keys + i, hashes + i);
		else
			hash_group(start, type, keys + i, hashes + i);
	}
	hash_keys_portable(secret, type, keys + i, n - i, hashes + i);
}
#endif

/* Hash up to BF_BATCH keys of one type under a secret, which must be set. */
void
bf_hash_with_secret(const BfSecret *secret, BfKeyType type, const BfKey *keys, size_t n,
					BfHash *hashes)
{
	Assert(secret->is_set && n <= BF_BATCH);
	BF_KERNEL(hash_keys)(secret, type, keys, n, hashes);
}
