/*
 * ngrams.h
 *		The keys that an index takes from a text, to search it by patterns.
 */
#ifndef BF_NGRAMS_H
#define BF_NGRAMS_H

#include "core/base/hash.h"
#include "core/index/grid.h"

/* The limits of an n-gram's length, in bytes */
#define BF_SHORTEST_NGRAM 3
#define BF_LONGEST_NGRAM 8

typedef struct BfNgrams
{
	unsigned length;
	unsigned hashes;
	uint64_t seed;
} BfNgrams;

/* The last bytes read from a text, with the newest in the low byte.  Zero it before use. */
typedef struct BfNgramWindow
{
	uint64_t bytes;
	unsigned filled; /* how many have been read */
} BfNgramWindow;

/* Put an ASCII letter in lower case, and leave any other byte as it is. */
static inline uint8_t
bf_ascii_lower(uint8_t byte)
{
	return (uint8_t) (byte + ((unsigned) (byte - 'A') < 26) * ('a' - 'A'));
}

/*
 * Shift one more byte of a text into the window.  Returns true if the byte completes an n-gram,
 * and stores that n-gram's key in *key.  *key is overwritten even if the result is false.
 */
static inline bool
bf_next_ngram(const BfNgrams *ngrams, BfNgramWindow *window, uint8_t byte, BfIndexKey *key)
{
	window->bytes = window->bytes << 8 | bf_ascii_lower(byte);
	*key = bf_index_key(bf_mix((window->bytes << (64 - 8 * ngrams->length)) + ngrams->seed),
						ngrams->hashes);
	return ++window->filled >= ngrams->length;
}

extern size_t bf_text_ngrams(const BfNgrams *ngrams, const uint8_t *text, size_t len,
							 BfIndexKey *keys);
extern size_t bf_second_spelling(const uint8_t *text, size_t len, uint8_t *out);

#endif
