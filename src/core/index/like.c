/*
 * like.c
 *		The n-grams that a text must have in order to match a LIKE pattern.
 *
 * Stored n-grams fold only ASCII letters, so that they do not depend on a collation.  To
 * ignore case, we therefore accept, for each character of the pattern, every character that some
 * collation could turn into it.  The tables below list these alternatives.  A pattern character
 * that the tables do not cover is taken as a wildcard, which is always safe.
 *
 * When case is ignored, we search the text's second spelling (see ngrams.c).  In it, the
 * Kelvin sign and the Turkish and Lithuanian forms of "i" are already ASCII.
 */
#include "core/index/like.h"

#include "core/index/automaton.h"

/* A code point for a wildcard, or for a character whose other cases we do not know */
#define ANY_TEXT 0

/*
 * Each letter outside ASCII that has two cases adds branches to the tree.  After this many, the
 * rest of them are taken as wildcards.
 */
#define MOST_LETTERS_WITH_CHOICES 32

/* clang-format off */

/*
 * Runs of upper-case code points, from "first" to "last".  Adding "distance" to one gives its
 * lower case.  If "distance" is 1, upper and lower case alternate within the run.
 */
static const struct
{
	uint32_t first;
	uint32_t last;
	int32_t distance;
} capitals[] = {
	/* Latin */
	{0xc0, 0xd6, 32}, {0xd8, 0xde, 32}, {0x100, 0x12e, 1}, {0x132, 0x136, 1}, {0x139, 0x147, 1},
	{0x14a, 0x176, 1}, {0x178, 0x178, -121}, {0x179, 0x17d, 1}, {0x1a0, 0x1a0, 1},
	{0x1af, 0x1af, 1}, {0x1cd, 0x1db, 1}, {0x1de, 0x1ee, 1}, {0x1f8, 0x21e, 1},
	{0x1e00, 0x1e94, 1}, {0x1e9e, 0x1e9e, -7615}, {0x1ea0, 0x1ef8, 1},
	/* Greek */
	{0x386, 0x386, 38}, {0x388, 0x38a, 37}, {0x38c, 0x38c, 64}, {0x38e, 0x38f, 63},
	{0x391, 0x3a1, 32}, {0x3a3, 0x3ab, 32},
	/* Cyrillic and Armenian */
	{0x400, 0x40f, 80}, {0x410, 0x42f, 32}, {0x460, 0x480, 1}, {0x48a, 0x4be, 1},
	{0x4c1, 0x4cd, 1}, {0x4d0, 0x52e, 1}, {0x531, 0x556, 48},
};

/*
 * Characters that no collation's case mapping changes or produces: punctuation, and scripts that
 * have no case.
 */
static const struct
{
	uint32_t first;
	uint32_t last;
} caseless[] = {
	{0xa0, 0xb4}, {0xb6, 0xbf}, {0x5c0, 0xfff}, {0x2000, 0x206f}, {0x3000, 0x9fff}, {0xac00, 0xd7ff},
};

/*
 * Further characters that match a letter, besides its two usual cases.  Under "change", the
 * character "spelling" can match "letter", which is given in lower case.
 */
static const struct
{
	BfCaseChange change;
	uint32_t letter;
	uint32_t spelling;
} third_spellings[] = {
	{BF_CASE_LOWERED, 0xe5, 0x212b},	/* the Angstrom sign */
	{BF_CASE_LOWERED, 0x3b8, 0x3f4},	/* a second capital theta */
	{BF_CASE_LOWERED, 0x3c3, 0x3c2},	/* the final sigma */
	{BF_CASE_LOWERED, 0x3c9, 0x2126},	/* the Ohm sign */
	{BF_CASE_RAISED, 's', 0x17f},		/* the long s */
	{BF_CASE_RAISED, 0x1e61, 0x1e9b},	/* the same, with a dot */
	/* old forms of Cyrillic letters */
	{BF_CASE_RAISED, 0x432, 0x1c80}, {BF_CASE_RAISED, 0x434, 0x1c81}, {BF_CASE_RAISED, 0x43e, 0x1c82},
	{BF_CASE_RAISED, 0x441, 0x1c83}, {BF_CASE_RAISED, 0x442, 0x1c84}, {BF_CASE_RAISED, 0x442, 0x1c85},
	{BF_CASE_RAISED, 0x44a, 0x1c86}, {BF_CASE_RAISED, 0x463, 0x1c87},
};

/* Characters that upper() may turn into several.  A space stands for an accent. */
static const struct
{
	uint32_t character;
	const char *letters;
} expansions[] = {
	{0xdf, "ss"}, {0x149, " n"}, {0x1f0, "j "}, {0x1e96, "h "}, {0x1e97, "t "}, {0x1e98, "w "},
	{0x1e99, "y "}, {0x1e9a, "a "}, {0xfb00, "ff"}, {0xfb01, "fi"}, {0xfb02, "fl"}, {0xfb03, "ffi"},
	{0xfb04, "ffl"}, {0xfb05, "st"}, {0xfb06, "st"},
};

/* clang-format on */

/* A pattern character's code points in lower and upper case.  They are equal if it has no case. */
typedef struct Letter
{
	uint32_t small;
	uint32_t capital;
} Letter;

static BfCharacter
encode_utf8(uint32_t code)
{
	uint8_t last = (uint8_t) (0x80 | (code & 0x3f));

	Assert(code <= 0xffff);
	if (code < 0x80)
		return (BfCharacter){code != ANY_TEXT, {(uint8_t) code}};
	if (code < 0x800)
		return (BfCharacter){2, {(uint8_t) (0xc0 | code >> 6), last}};
	return (BfCharacter){
		3, {(uint8_t) (0xe0 | code >> 12), (uint8_t) (0x80 | (code >> 6 & 0x3f)), last}};
}

/* Read a character of up to three bytes.  Each byte of a longer one is read as ANY_TEXT. */
static uint32_t
decode_utf8(const uint8_t **next, const uint8_t *end)
{
	uint32_t code = *(*next)++;
	int more = code >= 0xe0 ? 2 : 1;

	if (code < 0x80)
		return code;
	if (code < 0xc0 || code >= 0xf0 || end - *next < more)
		return ANY_TEXT;
	for (code &= 0x3fU >> more; more > 0; more--)
		code = code << 6 | (*(*next)++ & 0x3fU);
	return code;
}

/* Find both cases of a Unicode character. */
static Letter
cases_of(uint32_t code, BfCaseChange change)
{
	/* Depending on the language, upper() drops Greek accents and splits Armenian ligatures. */
	if (change == BF_CASE_RAISED &&
		((code >= 0x370 && code < 0x400) || (code > 0x530 && code < 0x590)))
		return (Letter){ANY_TEXT};

	/* Lithuanian lowers these accented I's to three characters each. */
	if (code == 0xcc || code == 0xcd || code == 0x128)
		return (Letter){ANY_TEXT};

	/* The second spelling has "i" in place of those three capitals, and of both Turkish I's. */
	if (code == 0xec || code == 0xed || code == 0x129)
		return (Letter){code, 'i'};
	if (code == 0x130 || code == 0x131)
		code = 'i';
	if (code < 0x80)
		return (Letter){bf_ascii_lower((uint8_t) code), code};

	/* A final sigma has the same capital as any other. */
	if (code == 0x3c2)
		code = 0x3c3;
	for (size_t i = 0; i < BF_LENGTHOF(capitals); i++)
	{
		uint32_t distance = (uint32_t) capitals[i].distance;

		for (int is_small = 0; is_small < 2; is_small++)
		{
			uint32_t capital = is_small ? code - distance : code;

			if (capital >= capitals[i].first && capital <= capitals[i].last &&
				(distance != 1 || (capital - capitals[i].first) % 2 == 0))
				return (Letter){capital + distance, capital};
		}
	}
	for (size_t i = 0; i < BF_LENGTHOF(caseless); i++)
		if (code >= caseless[i].first && code <= caseless[i].last)
			return (Letter){code, code};
	return (Letter){ANY_TEXT};
}

/*
 * Read the next letter of a pattern whose case is ignored, in an encoding other than UTF-8.
 * Everything outside ASCII is taken as a wildcard.  So are the ASCII letters that changing the
 * case of some other character can produce.  So are control characters, since ICU produces one
 * when the result of a change of case is not in the encoding.
 */
static Letter
read_ascii(const uint8_t **next, BfCaseChange change)
{
	uint8_t byte = bf_ascii_lower(*(*next)++);

	if (byte < ' ' || byte >= 0x80 ||
		strchr(change == BF_CASE_RAISED ? "ikns" : "ik", byte) != NULL)
		return (Letter){ANY_TEXT};
	return (Letter){byte, byte};
}

/*
 * Add an arc from state "at" for each character that upper() may expand into the pattern's
 * letters from position "at" on, as it expands a sharp s into "SS".  A wildcard can match part
 * of an expansion, so next to one, the pattern need have only the expansion's start or end.
 */
static void
add_expansions(BfAutomaton *automaton, const Letter *letters, int nletters, int at)
{
	bool follows_wildcard = at == 0 || letters[at - 1].small == ANY_TEXT;

	for (size_t i = 0; i < BF_LENGTHOF(expansions); i++)
	{
		const char *start = expansions[i].letters;

		do
		{
			const char *next = start;
			int end = at;

			for (; *next > ' ' && end < nletters && letters[end].small == (uint8_t) *next; next++)
				end++;
			if (end > at && (*next == '\0' || end == nletters || letters[end].small == ANY_TEXT))
				bf_add_arc(automaton, at, end, encode_utf8(expansions[i].character));
		} while (follows_wildcard && *++start != '\0');
	}
}

/* Add an arc from state "at" to the next for each spelling of a letter. */
static void
add_spellings(BfAutomaton *automaton, Letter letter, BfCaseChange change, int at)
{
	bf_add_arc(automaton, at, at + 1, encode_utf8(letter.small));
	bf_add_arc(automaton, at, at + 1, encode_utf8(letter.capital));
	for (size_t i = 0; i < BF_LENGTHOF(third_spellings); i++)
		if (third_spellings[i].letter == letter.small && third_spellings[i].change == change)
			bf_add_arc(automaton, at, at + 1, encode_utf8(third_spellings[i].spelling));
}

/*
 * Split a pattern into letters, and return how many.  If case is kept, each byte is a letter.
 * A pattern with more letters than an automaton has room for is cut short.
 *
 * Wildcards can be found byte by byte, since in every server encoding a byte below 128 is a
 * whole character.
 */
static int
read_letters(const uint8_t *next, const uint8_t *end, BfCaseChange change, bool is_utf8,
			 Letter *letters)
{
	int count = 0;
	int with_choices = 0;

	while (next < end && count < BF_MAX_STATES - 1)
	{
		Letter letter = {ANY_TEXT};

		if (*next == '%' || *next == '_')
			next++;
		else if (*next == '\\' && ++next == end)
			break;
		else if (change == BF_CASE_KEPT)
			letter.small = *next++;
		else if (!is_utf8)
			letter = read_ascii(&next, change);
		else
			letter = cases_of(decode_utf8(&next, end), change);

		if (change != BF_CASE_KEPT && letter.small >= 0x80 && letter.small != letter.capital &&
			++with_choices > MOST_LETTERS_WITH_CHOICES)
			letter = (Letter){ANY_TEXT};
		letters[count++] = letter;
	}
	return count;
}

/*
 * Add to a tree the n-grams that a text must have to match a LIKE pattern, and return the
 * term.  The escape character is the backslash.  The result holds under every deterministic
 * collation.
 */
BfTerm
bf_like_term(BfTree *tree, const BfNgrams *ngrams, const uint8_t *pattern, size_t len,
			 BfCaseChange change, bool is_utf8)
{
	Letter letters[BF_MAX_STATES];
	int nletters = read_letters(pattern, pattern + len, change, is_utf8, letters);
	BfAutomaton automaton = {tree, .nstates = nletters + 1, .initial = 0, .final = nletters};

	/* In state i, the first i letters have been matched. */
	for (int i = 0; i < nletters; i++)
	{
		if (change == BF_CASE_KEPT || !is_utf8)
			bf_add_arc(&automaton, i, i + 1,
					   (BfCharacter){letters[i].small != ANY_TEXT, {(uint8_t) letters[i].small}});
		else
			add_spellings(&automaton, letters[i], change, i);
		if (change == BF_CASE_RAISED && is_utf8)
			add_expansions(&automaton, letters, nletters, i);
	}
	return bf_automaton_term(&automaton, ngrams);
}
