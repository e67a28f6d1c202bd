/*
 * index.c
 *		The bits of an index, its sizing, and n-grams.
 */
#include <string.h>

#include "core/base/bits.h"
#include "core/base/hash.h"
#include "core/index/draft.h"
#include "core/index/ngrams.h"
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

/* Any bytes at all, in buffers of just their size: a pattern's keys are among its text's. */
TEST(a_text_has_the_ngrams_of_its_patterns)
{
	static const uint8_t alphabet[] = "aAkKi%_\\\xc4\xb0\xcc\x87\xe2\x84\xaa\xd7\xe6\xea";

	for (unsigned trial = 0; trial < 20000; trial++)
	{
		BfNgrams ngrams = {BF_SHORTEST_NGRAM + trial % 6, 2, trial};
		size_t len = 1 + random_below(24);
		uint8_t *pattern = resize(NULL, len);
		uint8_t *text = resize(NULL, len);
		BfIndexKey *needed = (BfIndexKey *) resize(NULL, len * sizeof(BfIndexKey));
		BfIndexKey *held = (BfIndexKey *) resize(NULL, len * sizeof(BfIndexKey));
		size_t text_len = 0;
		size_t nheld;

		for (size_t i = 0; i < len; i++)
			pattern[i] = alphabet[random_below(sizeof(alphabet) - 1)];
		CHECK(bf_second_spelling(pattern, len, text) < len);
		for (size_t i = 0; i < len; i++)
			if (pattern[i] != '\\' || ++i < len)
				text[text_len++] = pattern[i];
		nheld = bf_text_ngrams(&ngrams, text, text_len, held);
		for (size_t n = bf_pattern_ngrams(&ngrams, BF_PATTERN_LIKE, pattern, len, needed); n > 0;
			 n--)
		{
			size_t i = 0;

			while (i < nheld && held[i] != needed[n - 1])
				i++;
			CHECK(i < nheld);
		}

		/* These bytes need not be valid UTF-8, so only the size of the buffer is promised. */
		CHECK(bf_pattern_ngrams(&ngrams, BF_PATTERN_ILIKE_UTF8, pattern, len, needed) <= len);
		CHECK(bf_pattern_ngrams(&ngrams, BF_PATTERN_ILIKE_OTHER, pattern, len, needed) <= nheld);
		free_all();
	}
}
