/*
 * ngrams.c
 *		The keys that an index takes from a text, to search it by patterns.
 *
 * An n-gram is n bytes in a row, with ASCII letters in lower case.  No locale is consulted,
 * so that an index cannot go wrong when a collation changes.
 *
 * Some collations turn a few other letters into ASCII when they change case.  A text that has
 * any of those is indexed a second time, with ASCII in their place.  We call that its second
 * spelling.
 */
#include "core/index/ngrams.h"

/* Characters that lower(), in some locale, turns into ASCII, produces from ASCII, or drops */
static const struct
{
	const char *letter;
	const char *spelling;
} odd_letters[] = {
	{"\xe2\x84\xaa", "k"}, /* the Kelvin sign */
	{"\xc4\xb0", "i"},	   /* I with a dot */
	{"\xc4\xb1", "i"},	   /* i without one, which in Turkish is the lower case of I */
	{"\xcc\x87", ""},	   /* a combining dot, which Turkish drops after I */
	{"\xc3\x8c", "i"},	   /* three accented I's, which Lithuanian spells as i and accents */
	{"\xc3\x8d", "i"},	   {"\xc4\xa8", "i"},
};

/*
 * Store a key for each n-gram of a text, repeats included, and return how many.  "keys"
 * needs room for "len" entries.
 */
size_t
bf_text_ngrams(const BfNgrams *ngrams, const uint8_t *text, size_t len, BfIndexKey *keys)
{
	BfNgrams local = *ngrams;
	BfNgramWindow window = {0};
	size_t count = 0;

	Assert(ngrams->length >= BF_SHORTEST_NGRAM && ngrams->length <= BF_LONGEST_NGRAM);
	for (size_t i = 0; i < len; i++)
		count += bf_next_ngram(&local, &window, text[i], &keys[count]);
	return count;
}

/*
 * Rewrite UTF-8 text with each of odd_letters replaced by its ASCII spelling, whose n-grams
 * ILIKE may look for.  "out" needs room for "len" bytes.  Returns the length written, or 0
 * if the text has none of those letters.
 */
size_t
bf_second_spelling(const uint8_t *text, size_t len, uint8_t *out)
{
	bool differs = false;
	size_t written = 0;

	for (size_t i = 0; i < len;)
	{
		size_t odd = text[i] >= 0xc3 ? 0 : BF_LENGTHOF(odd_letters);

		while (odd < BF_LENGTHOF(odd_letters) &&
			   (strlen(odd_letters[odd].letter) > len - i ||
				memcmp(text + i, odd_letters[odd].letter, strlen(odd_letters[odd].letter)) != 0))
			odd++;
		if (odd == BF_LENGTHOF(odd_letters))
		{
			out[written++] = text[i++];
			continue;
		}
		differs = true;
		i += strlen(odd_letters[odd].letter);
		if (odd_letters[odd].spelling[0] != '\0')
			out[written++] = (uint8_t) odd_letters[odd].spelling[0];
	}
	return differs ? written : 0;
}
