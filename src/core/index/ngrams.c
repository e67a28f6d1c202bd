/*
 * ngrams.c
 *		The keys of a text for LIKE, and those that a pattern needs.
 *
 * An n-gram is n bytes in a row, with ASCII letters in lower case.  A text that matches a
 * pattern has every n-gram of the pattern's literal parts.
 *
 * No locale is consulted, so that an index cannot go wrong when a collation changes.
 * ILIKE therefore looks only for what is the same in every locale: ASCII, and scripts that
 * have no case.  A few other letters become ASCII in lower case, and a text that has any
 * is indexed in that spelling too.
 */
#include "core/index/ngrams.h"

#include "core/base/hash.h"

/* The last n bytes, while a text is read. */
typedef struct Window
{
	uint64_t bytes;
	unsigned filled;
} Window;

/* Characters that some locale's lower-casing turns into ASCII, makes from ASCII, or drops */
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

static inline uint8_t
lower(uint8_t byte)
{
	return (uint8_t) (byte + ((unsigned) (byte - 'A') < 26) * ('a' - 'A'));
}

/*
 * Move the window on by one byte.  Returns true if *key, which is always written, is an
 * n-gram's.
 */
static inline bool
slide(const BfNgrams *ngrams, Window *window, uint8_t byte, BfIndexKey *key)
{
	window->bytes = window->bytes << 8 | lower(byte);
	*key = bf_index_key(bf_mix((window->bytes << (64 - 8 * ngrams->length)) + ngrams->seed),
						ngrams->hashes);
	return ++window->filled >= ngrams->length;
}

/*
 * Store a key for each n-gram of a text, repeats included, and return how many.  "keys"
 * needs room for "len" entries.
 */
size_t
bf_text_ngrams(const BfNgrams *ngrams, const uint8_t *text, size_t len, BfIndexKey *keys)
{
	BfNgrams local = *ngrams;
	Window window = {0};
	size_t count = 0;

	Assert(ngrams->length >= BF_SHORTEST_NGRAM && ngrams->length <= BF_LONGEST_NGRAM);
	for (size_t i = 0; i < len; i++)
		count += slide(&local, &window, text[i], &keys[count]);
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

/*
 * Return the length of the UTF-8 character that starts here if its script has no case, and
 * otherwise 0.  The scripts recognized are Hebrew to Tibetan, kana, most of Chinese, and
 * Korean.
 */
static size_t
caseless_length(const uint8_t *bytes, size_t len)
{
	if (len >= 2 && bytes[0] >= 0xd7 && bytes[0] <= 0xdf)
		return 2;
	if (len >= 3 &&
		(bytes[0] == 0xe0 || (bytes[0] >= 0xe3 && bytes[0] <= 0xe9) ||
		 (bytes[0] == 0xea && bytes[1] >= 0xb0) || (bytes[0] >= 0xeb && bytes[0] <= 0xed)))
		return 3;
	return 0;
}

/*
 * Return how many of a pattern's bytes from here must also appear in a matching text,
 * ignoring ASCII case.  Returns 0 if ILIKE might match this character to different bytes.
 */
static size_t
literal_length(BfPatternKind kind, const uint8_t *bytes, size_t len)
{
	if (kind == BF_PATTERN_LIKE)
		return 1;
	if (kind == BF_PATTERN_ILIKE_UTF8)
		return bytes[0] < 0x80 ? 1 : caseless_length(bytes, len);

	/* Other encodings have no second spelling, so "i" and "k" might match non-ASCII letters. */
	return bytes[0] < 0x80 && lower(bytes[0]) != 'i' && lower(bytes[0]) != 'k';
}

/*
 * Store the keys that every text matching a LIKE or ILIKE pattern must have, and return how
 * many.  "keys" needs room for "len" entries.  The escape character is the backslash.
 *
 * Wildcards can be found byte by byte, since in every server encoding a byte below 128 is a
 * whole character.
 */
size_t
bf_pattern_ngrams(const BfNgrams *ngrams, BfPatternKind kind, const uint8_t *pattern, size_t len,
				  BfIndexKey *keys)
{
	Window window = {0};
	size_t count = 0;

	for (size_t i = 0; i < len;)
	{
		bool is_wildcard = pattern[i] == '%' || pattern[i] == '_';
		size_t literal;

		i += pattern[i] == '\\';
		literal = is_wildcard || i == len ? 0 : literal_length(kind, pattern + i, len - i);
		if (literal == 0)
		{
			window.filled = 0;
			i++;
		}
		for (; literal > 0; literal--)
			count += slide(ngrams, &window, pattern[i++], &keys[count]);
	}
	return count;
}
