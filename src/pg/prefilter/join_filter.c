/*
 * join_filter.c
 *		The bits of a join's filter.
 *
 * The filter is never stored, and a false positive is only one more row for the join to drop,
 * so its layout is chosen for speed alone: a key has four bits, all in one 64-bit word.
 *
 * The planner's estimate of the keys can be far off, so hashes are buffered and the filter is
 * sized at the end.  If they overflow the buffer, the filter gets a generous size at once, and
 * at the end is halved, by OR-ing its two halves, for as long as it is sparse.  If even the
 * generous size is too small, the filter just passes more rows.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "core/base/batch.h"
#include "core/base/bits.h"
#include "core/base/cpu.h"
#include "pg/prefilter/join_filter.h"

#ifdef BF_HAVE_AVX2
#include <immintrin.h>
#endif

/* At most this many keys for each word.  That passes about 1% of absent keys. */
#define KEYS_PER_WORD 5

/* A filter with less than this share of its bits set can be halved and still pass only about 1%. */
#define HALVING_FILL 0.15

/* A filter of this size stays in the fastest cache, so a smaller one gains nothing. */
#define SMALL_WORDS ((size_t) 4096)

#define FIRST_ROOM 64
#define MAX_BUFFER_BYTES ((size_t) 32 * 1024 * 1024)
#define MAX_FILTER_BYTES ((size_t) 256 * 1024 * 1024)

/*
 * Start an empty filter.  If an ordered column is given, its ranges get up to a
 * quarter of max_bytes.  The buffer and the words each get up to half of the rest.
 */
void
bf_join_filter_init(BfJoinFilter *filter, double expected_keys, const BfKeyColumn *ordered,
					size_t max_bytes, MemoryContext context)
{
	size_t range_bytes = ordered != NULL ? max_bytes / 4 : 0;
	size_t half = pg_prevpower2_size_t((max_bytes - range_bytes) / 2);
	size_t max_words = Min(half, MAX_FILTER_BYTES) / sizeof(uint64);
	double wanted;

	*filter = (BfJoinFilter){.max_hashes = Min(half, MAX_BUFFER_BYTES) / sizeof(uint64),
							 .context = context};
	wanted = Max(2 * expected_keys, 8.0 * (double) filter->max_hashes) / KEYS_PER_WORD;
	filter->overflow_words = pg_nextpower2_size_t((size_t) Min(wanted, (double) max_words));
	if (ordered != NULL)
		filter->ranges =
			bf_key_ranges_create(ordered->type, ordered->collation, range_bytes, context);
}

static void
free_buffer(BfJoinFilter *filter)
{
	if (filter->hashes != NULL)
		pfree(filter->hashes);
	filter->hashes = NULL;
	filter->nhashes = filter->room = 0;
}

/* Remove all keys and free the memory.  The filter keeps its limits, and can be filled again. */
void
bf_join_filter_clear(BfJoinFilter *filter)
{
	free_buffer(filter);
	if (filter->words != NULL)
		pfree(filter->words);
	filter->words = NULL;
	filter->nwords = filter->nkeys = 0;
	if (filter->ranges != NULL)
		bf_key_ranges_clear(filter->ranges);
}

/*
 * The low bits of a hash pick the word, and the top 24 its four bits.  This is a
 * macro so that it also takes a vector of hashes.
 */
#define BITS_OF(hash) \
	(UINT64CONST(1) << ((hash) >> 58) | UINT64CONST(1) << ((hash) >> 52 & 63) | \
	 UINT64CONST(1) << ((hash) >> 46 & 63) | UINT64CONST(1) << ((hash) >> 40 & 63))

static void
allocate_words(BfJoinFilter *filter, size_t nwords)
{
	if (filter->words != NULL)
		return;
	filter->words = MemoryContextAllocZero(filter->context, nwords * sizeof(uint64));
	filter->nwords = nwords;
}

static void
empty_buffer(BfJoinFilter *filter)
{
	const uint64 *hashes = filter->hashes;
	uint64 *words = filter->words;
	size_t mask = filter->nwords - 1;
	size_t n = filter->nhashes;

	for (size_t i = 0; i < n; i++)
	{
		BF_LOOK_AHEAD(i, n, __builtin_prefetch(&words[hashes[ahead] & mask]));
		words[hashes[i] & mask] |= BITS_OF(hashes[i]);
	}
	filter->nkeys += n;
	filter->nhashes = 0;
}

/*
 * Make room in the buffer for another hash.  The buffer doubles up to its limit,
 * and then the words are allocated.  After that it stays small, and is emptied
 * into them whenever it fills.
 */
void
bf_join_filter_make_room(BfJoinFilter *filter)
{
	CHECK_FOR_INTERRUPTS();
	if (filter->room == 0)
	{
		filter->room = filter->words == NULL ? FIRST_ROOM : 4 * BF_BATCH;
		filter->hashes = MemoryContextAlloc(filter->context, filter->room * sizeof(uint64));
	}
	else if (filter->words != NULL)
		empty_buffer(filter);
	else if (filter->room < filter->max_hashes)
	{
		filter->room *= 2;
		filter->hashes = repalloc(filter->hashes, filter->room * sizeof(uint64));
	}
	else
	{
		allocate_words(filter, filter->overflow_words);
		empty_buffer(filter);
		free_buffer(filter);
		bf_join_filter_make_room(filter);
	}
}

/* The size that suits this many keys, within the filter's limit. */
size_t
bf_join_filter_words_for(const BfJoinFilter *filter, size_t nkeys)
{
	size_t wanted = Max(nkeys / KEYS_PER_WORD, Min(nkeys + 1, SMALL_WORDS));

	return Min(pg_nextpower2_size_t(wanted), filter->overflow_words);
}

/* Move any buffered keys into the words, first allocating them for nkeys keys if need be. */
void
bf_join_filter_flush(BfJoinFilter *filter, size_t nkeys)
{
	allocate_words(filter, bf_join_filter_words_for(filter, nkeys));
	empty_buffer(filter);
	free_buffer(filter);
}

/* Add the keys of one array of words to another.  Their sizes may be any two powers of two. */
void
bf_join_filter_merge(uint64 *to, size_t nto, const uint64 *from, size_t nfrom)
{
	size_t step = Min(nto, nfrom);

	Assert(pg_nextpower2_size_t(nto) == nto && pg_nextpower2_size_t(nfrom) == nfrom);
	for (size_t i = 0; i < Max(nto, nfrom); i += step)
		bf_bits_or((uint8_t *) (to + i % nto), (const uint8_t *) (from + i % nfrom),
				   step * sizeof(uint64));
}

/* Fill an empty filter with a copy of an array of words. */
void
bf_join_filter_load(BfJoinFilter *filter, const uint64 *words, size_t nwords)
{
	Assert(filter->words == NULL && filter->nhashes == 0);
	allocate_words(filter, nwords);
	memcpy(filter->words, words, nwords * sizeof(uint64));
}

static bool
can_halve(const BfJoinFilter *filter)
{
	return filter->nwords > SMALL_WORDS &&
		   (double) bf_bits_count((uint8_t *) filter->words, filter->nwords * sizeof(uint64)) <
			   HALVING_FILL * 64 * (double) filter->nwords;
}

/* Make the filter ready for testing, at its final size.  No key may be added afterwards. */
void
bf_join_filter_finish(BfJoinFilter *filter)
{
	if (filter->ranges != NULL)
		bf_key_ranges_finish(filter->ranges);
	bf_join_filter_flush(filter, filter->nhashes);
	while (can_halve(filter))
	{
		filter->nwords /= 2;
		bf_join_filter_merge(filter->words, filter->nwords, filter->words + filter->nwords,
							 filter->nwords);
		filter->words = repalloc(filter->words, filter->nwords * sizeof(uint64));
	}
}

static inline void
test_portable(const uint64 *words, size_t mask, const uint64 *hashes, size_t n, bool *found)
{
	for (size_t i = 0; i < n; i++)
	{
		if (mask >= SMALL_WORDS)
			BF_LOOK_AHEAD(i, n, __builtin_prefetch(&words[hashes[ahead] & mask]));
		found[i] = (BITS_OF(hashes[i]) & ~words[hashes[i] & mask]) == 0;
	}
}

#ifdef BF_HAVE_AVX2
typedef uint64 FourWords __attribute__((vector_size(32)));

/* Four keys at a time.  Their words are loaded singly, as a gather is slow on many processors. */
BF_TARGET_AVX2 static void
test_avx2(const uint64 *words, size_t mask, const uint64 *hashes, size_t n, bool *found)
{
	size_t i = 0;

	for (; i + 4 <= n; i += 4)
	{
		FourWords keys;
		FourWords held;
		uint32 lanes;

		for (size_t j = i; mask >= SMALL_WORDS && j < i + 4; j++)
			BF_LOOK_AHEAD(j, n, __builtin_prefetch(&words[hashes[ahead] & mask]));
		memcpy(&keys, hashes + i, sizeof(keys));
		held = (FourWords){words[hashes[i] & mask], words[hashes[i + 1] & mask],
						   words[hashes[i + 2] & mask], words[hashes[i + 3] & mask]};

		/* Get one result bit for each key.  The multiplication spreads them into four bools. */
		lanes = (uint32) _mm256_movemask_pd((__m256d) ((BITS_OF(keys) & ~held) == 0));
		bf_store32((uint8_t *) found + i, lanes * 0x00204081 & 0x01010101);
	}
	test_portable(words, mask, hashes + i, n - i, found + i);
}
#endif

/* Set found[i] to whether a finished filter may hold hashes[i]. */
void
bf_join_filter_test(const BfJoinFilter *filter, const uint64 *hashes, size_t n, bool *found)
{
	Assert(filter->words != NULL && filter->nhashes == 0);
	BF_KERNEL(test)(filter->words, filter->nwords - 1, hashes, n, found);
}
