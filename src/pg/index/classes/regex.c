/*
 * regex.c
 *		The n-grams that a text must have in order to match a regular expression.
 *
 * We do not parse the pattern.  The server compiles it, and we copy the automaton that the
 * server uses to find where a match might be.  That automaton accepts every matching text:
 * it ignores lookaround, and lets a back reference match whatever its group could.
 *
 * The server labels an arc with a "color", a set of characters that the pattern treats alike.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "regex/regexport.h"
#include "regex/regguts.h"

#include "pg/index/classes/regex.h"

/* A pattern whose automaton has more arcs than this matches everything. */
#define MAX_ARCS 16384

/*
 * The most characters that we list for a color.  This is twice the limit on parallel arcs,
 * because the two cases of an ASCII letter share one arc.
 */
#define MAX_MEMBERS (2 * BF_MAX_PARALLEL_ARCS)

typedef struct Color
{
	int nmembers; /* 0 if there are too many, or the color marks an end of the text */
	pg_wchar members[MAX_MEMBERS];
} Color;

/*
 * Return the server's compiled form of a pattern, or NULL if the pattern is invalid.  That
 * error must wait until a row is tested, as it would without the index.
 *
 * The flags are those that the operators use, so that a pattern is compiled only once.
 * Compiling holds nothing but memory, so we can recover without a subtransaction.
 */
static regex_t *
compile(text *pattern, bool ignores_case, Oid collation)
{
	MemoryContext context = CurrentMemoryContext;
	regex_t *volatile regex = NULL;

	PG_TRY();
	{
		regex = RE_compile_and_cache(
			pattern, REG_ADVANCED | REG_NOSUB | (ignores_case ? REG_ICASE : 0), collation);
	}
	PG_CATCH();
	{
		if (geterrcode() != ERRCODE_INVALID_REGULAR_EXPRESSION)
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
	}
	PG_END_TRY();
	return regex;
}

/* Test whether a color is in one row of the server's table for characters above U+07FF. */
static bool
row_has_color(const struct colormap *map, int row, int number)
{
	for (int column = 0; column < map->hiarraycols; column++)
		if (map->hicolormap[row * map->hiarraycols + column] == number)
			return true;
	return false;
}

/*
 * List a color's characters, if they are few.
 *
 * pg_reg_getnumcharacters() gives up on characters above U+07FF, which include all of Chinese,
 * so we read the server's color map ourselves.  It has a row for each range of such characters
 * that the pattern names.  Row 0 is for all the other characters above U+07FF.
 */
static Color
read_color(const regex_t *regex, int number)
{
	const struct colormap *map = &((const struct guts *) regex->re_guts)->cmap;
	int nlow = map->cd[number].nschrs;
	Color result = {0};

	if (number == COLOR_WHITE || (map->cd[number].flags & (PSEUDO | FREECOL)) != 0 ||
		nlow > MAX_MEMBERS || row_has_color(map, 0, number))
		return result;
	pg_reg_getcharacters(regex, number, result.members, nlow);
	result.nmembers = nlow;

	for (int i = 0; i < map->numcmranges; i++)
	{
		const colormaprange *span = &map->cmranges[i];

		if (!row_has_color(map, span->rownum, number))
			continue;
		if (span->cmax - span->cmin >= (chr) (MAX_MEMBERS - result.nmembers))
			return (Color){0};
		for (chr member = span->cmin; member <= span->cmax; member++)
			result.members[result.nmembers++] = member;
	}
	return result;
}

/*
 * Return a character's bytes in the database's encoding.  An escape can name a number that is
 * no character there.  No text has it, so it does not matter what bytes it gets.
 */
static BfCharacter
encode(pg_wchar code)
{
	char bytes[MAX_MULTIBYTE_CHAR_LEN + 1];
	BfCharacter character = {(uint8) pg_wchar2mb_with_len(&code, bytes, 1)};

	memcpy(character.bytes, bytes, character.len);
	return character;
}

static int
compare_targets(const void *a, const void *b)
{
	return ((const regex_arc_t *) a)->to - ((const regex_arc_t *) b)->to;
}

static void
copy_arcs(BfAutomaton *automaton, const regex_t *regex, const Color *colors, int state, int narcs)
{
	regex_arc_t *arcs = palloc((size_t) narcs * sizeof(regex_arc_t));

	pg_reg_getoutarcs(regex, state, arcs, narcs);
	qsort(arcs, (size_t) narcs, sizeof(regex_arc_t), compare_targets);
	for (const regex_arc_t *arc = arcs; arc < arcs + narcs; arc++)
	{
		int nmembers = arc->co == COLOR_RAINBOW ? 0 : colors[arc->co].nmembers;

		if (nmembers == 0)
			bf_add_arc(automaton, state, arc->to, (BfCharacter){0});
		for (int i = 0; i < nmembers; i++)
			bf_add_arc(automaton, state, arc->to, encode(colors[arc->co].members[i]));
	}
	pfree(arcs);
}

/*
 * Test whether a pattern has too many lookaround constraints for us to analyze it.  To list a
 * state's arcs, the server follows every path through such constraints, and each one can double
 * the number of paths.
 */
static bool
has_much_lookaround(const regex_t *regex)
{
	const struct guts *guts = (const struct guts *) regex->re_guts;
	int count = 0;

	for (int state = 0; state < guts->search.nstates; state++)
		for (const struct carc *arc = guts->search.states[state]; arc->co != COLORLESS; arc++)
			count += arc->co >= guts->search.ncolors;
	return count > 24;
}

/*
 * Add to a tree the n-grams that a text must have to match a regular expression, and return
 * the term.  A pattern that is invalid or very large rules nothing out.
 */
BfTerm
bf_regex_term(BfTree *tree, const BfNgrams *ngrams, text *pattern, bool ignores_case, Oid collation)
{
	const regex_t *regex = compile(pattern, ignores_case, collation);
	BfAutomaton automaton = {tree};
	Color *colors;
	int total_arcs = 0;

	if (regex == NULL || pg_reg_getnumstates(regex) > BF_MAX_STATES ||
		pg_reg_getnumcolors(regex) > BF_MAX_STATES || has_much_lookaround(regex))
		return BF_ANY_ROW;
	automaton.nstates = pg_reg_getnumstates(regex);
	automaton.initial = pg_reg_getinitialstate(regex);
	automaton.final = pg_reg_getfinalstate(regex);

	colors = palloc((size_t) pg_reg_getnumcolors(regex) * sizeof(Color));
	for (int i = 0; i < pg_reg_getnumcolors(regex); i++)
	{
		CHECK_FOR_INTERRUPTS();
		colors[i] = read_color(regex, i);
	}
	for (int state = 0; state < automaton.nstates; state++)
	{
		int narcs = pg_reg_getnumoutarcs(regex, state);

		if ((total_arcs += narcs) > MAX_ARCS)
			return BF_ANY_ROW;
		copy_arcs(&automaton, regex, colors, state, narcs);
	}
	return bf_automaton_term(&automaton, ngrams);
}
