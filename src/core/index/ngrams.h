/*
 * ngrams.h
 *		The keys of a text for LIKE, and those that a pattern needs.
 */
#ifndef BF_NGRAMS_H
#define BF_NGRAMS_H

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

typedef enum BfPatternKind
{
	BF_PATTERN_LIKE,
	BF_PATTERN_ILIKE_UTF8,
	BF_PATTERN_ILIKE_OTHER /* in any other server encoding */
} BfPatternKind;

extern size_t bf_text_ngrams(const BfNgrams *ngrams, const uint8_t *text, size_t len,
							 BfIndexKey *keys);
extern size_t bf_pattern_ngrams(const BfNgrams *ngrams, BfPatternKind kind, const uint8_t *pattern,
								size_t len, BfIndexKey *keys);

extern size_t bf_second_spelling(const uint8_t *text, size_t len, uint8_t *out);

#endif
