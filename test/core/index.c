/*
 * index.c
 *		The bits of an index, its sizing, its trees of keys, and n-grams.
 */
#include <string.h>

#include "core/base/bits.h"
#include "core/base/hash.h"
#include "core/index/automaton.h"
#include "core/index/draft.h"
#include "core/index/like.h"
#include "core/index/sizing.h"
#include "tests.h"

static BfDraft
new_draft(BfGroupShape shape)
{
	return (BfDraft){shape,
					 .lanes = memset(resize(NULL, bf_draft_size(shape)), 0, bf_draft_size(shape))};
}

static BfGrid *
new_grids(BfGroupShape shape)
{
	return memset(resize(NULL, shape.npages * sizeof(BfGrid)), 0, shape.npages * sizeof(BfGrid));
}

static BfRanges
look_up(const BfGrid *grids, BfGroupShape shape, BfIndexKey key)
{
	return bf_grid_test(&grids[bf_page_of(key, shape)], shape, key);
}

/* A build and an insert set the same bits, and a refresh of other ranges leaves them. */
TEST(index_keys_are_found_in_every_shape)
{
	for (uint16_t nranges = 1; nranges <= BF_GRID_LANES; nranges *= 2)
	{
		BfGroupShape shape = {1, nranges, 1 + (uint32_t) random_below(5)};
		BfDraft draft = new_draft(shape);
		BfGrid *built = new_grids(shape);
		BfGrid *inserted = new_grids(shape);
		BfRanges first = {{1, 0}};
		uint16_t bits[BF_MAX_INDEX_HASHES];

		for (unsigned i = 0; i < 500; i++)
		{
			BfIndexKey key = bf_index_key(bf_mix(i), 1 + i % 12);
			BfGrid *grid = &inserted[bf_page_of(key, shape)];

			bf_draft_add(&draft, i % nranges, &key, 1);
			for (size_t n = bf_grid_lacks(grid, shape, i % nranges, key, bits); n > 0; n--)
				bf_bit_set((uint8_t *) grid, bits[n - 1]);
		}
		for (uint32_t page = 0; page < shape.npages; page++)
		{
			bf_draft_copy_out(&draft, page, &built[page]);
			CHECK(memcmp(&built[page], &inserted[page], sizeof(BfGrid)) == 0);
			bf_grid_start_refresh(&built[page], shape, first);
			inserted[page] = built[page];
			bf_grid_end_refresh(&inserted[page], shape, first);
		}
		for (unsigned i = 0; i < 500; i++)
		{
			BfIndexKey key = bf_index_key(bf_mix(i), 1 + i % 12);

			CHECK(bf_ranges_have(look_up(built, shape, key), i % nranges));
			CHECK(bf_ranges_have(look_up(inserted, shape, key), i % nranges) == (i % nranges != 0));
		}
	}
}

TEST(index_sizes_meet_their_rate)
{
	static const double rates[] = {0.1, 0.01, 0.0001};

	for (size_t r = 0; r < BF_LENGTHOF(rates); r++)
	{
		BfIndexRate rate = bf_index_rate(rates[r]);
		BfGroupShape shape = {1, BF_GRID_LANES, 1};
		unsigned nkeys = 1500;
		BfDraft draft;
		BfGrid *grids;
		uint32_t counts[BF_GRID_LANES];
		double found = 0;

		shape.npages = bf_group_pages(shape, (double) nkeys * rate.hashes / BF_LANE_BITS, rate);
		draft = new_draft(shape);
		grids = new_grids(shape);
		for (unsigned i = 0; i < nkeys * BF_GRID_LANES; i++)
			bf_draft_add(&draft, i % BF_GRID_LANES,
						 &(BfIndexKey){bf_index_key(bf_mix(i), rate.hashes)}, 1);
		for (uint32_t page = 0; page < shape.npages; page++)
			bf_draft_copy_out(&draft, page, &grids[page]);
		for (unsigned i = 0; i < 30000; i++)
		{
			BfRanges ranges =
				look_up(grids, shape, bf_index_key(bf_mix(~(uint64_t) i), rate.hashes));

			found += __builtin_popcountll(ranges.word[0]) + __builtin_popcountll(ranges.word[1]);
		}
		CHECK(found / 30000 / BF_GRID_LANES <= rates[r] &&
			  found / 30000 / BF_GRID_LANES > rates[r] / 2);

		bf_grid_count(&grids[0], counts);
		for (unsigned lane = 0; lane < BF_GRID_LANES; lane++)
			CHECK(counts[lane] ==
				  bf_bits_count((uint8_t *) &draft.lanes[(size_t) lane * shape.npages],
								sizeof(BfDraftLane)));
	}
}

/* In these tests, a key's own bits say which ranges have it. */
static BfRanges
ranges_of_key(BfIndexKey key, void *lookups)
{
	++*(int *) lookups;
	return (BfRanges){{key, bf_mix(key)}};
}

/* A tree with shared terms gives what plain evaluation does, or more once it is full. */
TEST(a_tree_matches_what_its_terms_do)
{
	static BfTerm terms[2 * BF_MAX_TREE_NODES] = {BF_ANY_ROW, BF_NO_ROW};
	static BfRanges expected[2 * BF_MAX_TREE_NODES] = {{{UINT64_MAX, UINT64_MAX}}};

	for (unsigned trial = 0; trial < 300; trial++)
	{
		BfTree tree = {resize};
		size_t count = trial % 30 == 0 ? BF_LENGTHOF(terms) : 3 + trial;
		int nkeys = 0;

		for (size_t i = 2; i < count; i++)
		{
			size_t a = random_below(i);
			size_t b = random_below(i);
			uint64_t choice = random_below(3);
			BfIndexKey key = random_below(UINT64_MAX);

			terms[i] = choice == 0 ?
						   bf_tree_key(&tree, key) :
						   (choice == 1 ? bf_tree_and : bf_tree_or)(&tree, terms[a], terms[b]);
			expected[i] = choice == 0 ? ranges_of_key(key, &nkeys) :
										(choice == 1 ? bf_ranges_in_both : bf_ranges_in_either)(
											expected[a], expected[b]);
		}
		for (size_t i = 0; i < count; i += 1 + count / 50)
		{
			BfRanges asked = {{random_below(UINT64_MAX), UINT64_MAX}};
			BfRanges wanted = bf_ranges_in_both(asked, expected[i]);
			int lookups = 0;
			BfRanges found;

			tree.root = terms[i];
			found = bf_tree_evaluate(&tree, asked, ranges_of_key, &lookups);
			CHECK(bf_ranges_are_empty(bf_ranges_without(wanted, found)) && lookups <= nkeys);
			CHECK(bf_ranges_are_empty(
				bf_ranges_without(found, bf_tree_is_full(&tree) ? asked : wanted)));
		}
		free_all();
	}
}

typedef struct Row
{
	BfIndexKey keys[256];
	size_t nkeys;
} Row;

static BfRanges
row_has(BfIndexKey key, void *state)
{
	const Row *row = state;

	for (size_t i = 0; i < row->nkeys; i++)
		if (row->keys[i] == key)
			return (BfRanges){{1}};
	return (BfRanges){0};
}

static bool
text_matches(BfTree *tree, const BfNgrams *ngrams, const uint8_t *text, size_t len)
{
	Row row;

	row.nkeys = bf_text_ngrams(ngrams, text, len, row.keys);
	return !bf_ranges_are_empty(bf_tree_evaluate(tree, (BfRanges){{1}}, row_has, &row));
}

/* Any bytes at all, in buffers of just their size: a pattern's keys are among its text's. */
TEST(a_text_has_the_ngrams_of_its_patterns)
{
	static const uint8_t alphabet[] = "aAkKisf%_\\\xc4\xb0\xcc\x87\xe2\x84\xaa\xd7\xe6\xea";

	for (unsigned trial = 0; trial < 10000; trial++)
	{
		BfNgrams ngrams = {BF_SHORTEST_NGRAM + trial % 6, 2, trial};
		size_t len = 1 + random_below(24);
		uint8_t *pattern = resize(NULL, len);
		uint8_t *text = resize(NULL, len);
		BfTree tree = {resize};
		size_t text_len = 0;

		for (size_t i = 0; i < len; i++)
			pattern[i] = alphabet[random_below(sizeof(alphabet) - 1)];
		CHECK(bf_second_spelling(pattern, len, text) < len);
		for (size_t i = 0; i < len; i++)
			if (pattern[i] != '\\' || ++i < len)
				text[text_len++] = pattern[i];
		tree.root = bf_like_term(&tree, &ngrams, pattern, len, BF_CASE_KEPT, true);
		CHECK(text_matches(&tree, &ngrams, text, text_len));
		tree.root = bf_like_term(&tree, &ngrams, pattern, len, BF_CASE_LOWERED, false);
		CHECK(text_matches(&tree, &ngrams, text, text_len));

		/* These bytes need not be valid UTF-8, so the promise is only that none is overrun. */
		CHECK(bf_like_term(&tree, &ngrams, pattern, len, BF_CASE_LOWERED, true) != BF_NO_ROW);
		CHECK(bf_like_term(&tree, &ngrams, pattern, len, BF_CASE_RAISED, true) != BF_NO_ROW);
		free_all();
	}
}

/* Random automata, with loops and choices: the text of any path through one matches its tree. */
TEST(a_text_has_the_ngrams_of_its_automaton)
{
	unsigned narrowed = 0;

	for (unsigned trial = 0; trial < 1000; trial++)
	{
		BfNgrams ngrams = {BF_SHORTEST_NGRAM + trial % 3, 2, trial};
		BfTree tree = {resize};
		int nstates = 2 + (int) random_below(20);
		BfAutomaton automaton = {&tree, nstates, 0, nstates - 1};

		for (int from = 0; from < automaton.final; from++)
			for (int to = 0; to < nstates; to++)
				for (uint64_t n = to == from + 1 ? 1 + random_below(6) * (random_below(3) == 0) :
												   random_below(60) == 0;
					 n > 0; n--)
					bf_add_arc(
						&automaton, from, to,
						(BfCharacter){random_below(20) > 0, {(uint8_t) ('a' + random_below(26))}});
		tree.root = bf_automaton_term(&automaton, &ngrams);
		CHECK(automaton.arcs != NULL);
		narrowed += !text_matches(&tree, &ngrams, NULL, 0);

		for (unsigned path = 0; path < 10; path++)
		{
			uint8_t text[200];
			size_t len = 0;
			int state = 0;

			while (state != automaton.final && len < sizeof(text))
			{
				const BfArc *arc = &automaton.arcs[random_below((uint64_t) automaton.narcs)];

				if (arc->from != state)
					continue;
				text[len++] = arc->character.len > 0 ? arc->character.bytes[0] : '?';
				state = arc->to;
			}
			CHECK(state != automaton.final || text_matches(&tree, &ngrams, text, len));
		}
		free_all();
	}
	CHECK(narrowed > 200);
}
