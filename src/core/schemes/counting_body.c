/*
 * counting_body.c
 *		Look a fingerprint up in a counting filter's body, or read all of them.
 */
#include "core/schemes/counting_body.h"

#include "core/base/cpu.h"

#ifdef BF_HAVE_AVX2
#include <immintrin.h>
#endif

/* The quick probe may load this many bytes beyond its group. */
#define OVERREAD 24

/* A group has about a hundred fingerprints, but nothing bounds that. */
#define POLL_STEPS 65536

/* Return the position of the set bit that has "rank" set bits below it.  It must exist. */
typedef uint64_t (*Select)(uint64_t word, uint64_t rank);

/*
 * The number of low bits: the most that leave a bucket at most 1.5 fingerprints on
 * average.  With under half that load, the buckets and directory would cost more
 * than one more low bit.
 */
uint32_t
bf_body_low_bits(uint64_t range, uint64_t fingerprints)
{
	uint64_t width = fingerprints > 0 ? (range + range / 2) / fingerprints : UINT64_MAX;
	uint32_t bits = 63 - (uint32_t) __builtin_clzll(width | 2);

	return bits < BF_WINDOW ? bits : BF_WINDOW;
}

BF_INLINE uint64_t
select_portable(uint64_t word, uint64_t rank)
{
	const uint64_t ones = UINT64_C(0x0101010101010101);
	uint64_t sums = word - (word >> 1 & 0x55 * ones);
	uint64_t skipped;

	Assert(rank < (uint64_t) __builtin_popcountll(word));
	/* Count the 1s up to the end of each byte, and skip the bytes that end too soon. */
	sums = (sums & 0x33 * ones) + (sums >> 2 & 0x33 * ones);
	sums = ((sums + (sums >> 4)) & 0x0f * ones) * ones;
	skipped = ((((rank | 0x80) * ones - sums) >> 7 & ones) * ones >> 56) * 8;
	word >>= skipped;
	for (rank -= sums << 8 >> skipped & 0xff; rank > 0; rank--)
		word &= word - 1;
	return skipped + (uint64_t) __builtin_ctzll(word);
}

/* Up to BF_WINDOW bits of a group.  Those past its end are 0. */
BF_INLINE uint64_t
peek(const BfGroup *group, uint64_t at, uint64_t nbits)
{
	uint64_t word = 0;

	Assert(nbits <= BF_WINDOW);
	if (at / 8 + 8 <= group->size)
		word = bf_load64(group->data + at / 8);
	else if (at / 8 < group->size)
		word = bf_load_partial(group->data + at / 8, group->size - at / 8);
	return word >> at % 8 & bf_low_mask(nbits);
}

BF_INLINE uint64_t
low_of(const BfGroup *group, uint64_t index)
{
	return peek(group, group->size * 8 - (index + 1) * group->low_bits, group->low_bits);
}

/* Where a bucket starts, which is after as many 0s as there are buckets before it. */
static uint64_t
bucket_start(const BfGroup *group, uint64_t bucket)
{
	for (uint64_t at = 0; bucket > 0; at += BF_WINDOW)
	{
		uint64_t zeros = peek(group, at, BF_WINDOW) ^ bf_low_mask(BF_WINDOW);
		uint64_t count = (uint64_t) __builtin_popcountll(zeros);

		if (bucket <= count)
			return at + select_portable(zeros, bucket - 1) + 1;
		bucket -= count;
		bf_poll_at(at + BF_WINDOW);
	}
	return 0;
}

/* Decode a number in Elias's gamma code.  Returns 0, which has no code, if there is none. */
static uint64_t
read_gamma(BfGroup *group)
{
	uint64_t at = group->repeats_at;
	uint64_t start = peek(group, at, 32) | peek(group, at + 32, 31) << 32;
	uint64_t nbits = start != 0 ? (uint64_t) __builtin_ctzll(start) : 0;

	if (start == 0 || at + 2 * nbits + 1 > group->repeats_end)
		return 0;
	at += nbits + 1;
	group->repeats_at = at + nbits;
	return UINT64_C(1) << nbits |
		   ((peek(group, at, 32) | peek(group, at + 32, 32) << 32) & bf_low_mask(nbits));
}

/* Decode the next count that is above 1.  Returns false if the group is damaged. */
static bool
next_repeat(BfGroup *group)
{
	uint64_t left = group->repeats_end - group->repeats_at;
	uint64_t step;

	if (left < 8 && peek(group, group->repeats_at, left) == 0)
	{
		group->repeated = UINT64_MAX;
		return true;
	}
	step = read_gamma(group);
	group->repeated += step;
	group->copies = read_gamma(group) + 1;
	return step > 0 && group->repeated <= group->n && group->copies > 1 &&
		   group->copies <= BF_MAX_COPIES;
}

/* Start reading a group, or return false if it is damaged.  An empty group has no bytes. */
static bool
open_group(BfGroup *group, const BfLayer *layer, const uint8_t *data, size_t size)
{
	*group = (BfGroup){.data = data, .size = size, .low_bits = layer->options};
	if (size == 0)
		return true;
	group->repeats_at = bucket_start(group, BF_BUCKETS);
	group->n = group->repeats_at - BF_BUCKETS;
	if (group->n == 0 || group->repeats_at + group->n * group->low_bits > size * 8)
		return false;
	group->repeats_end = size * 8 - group->n * group->low_bits;
	return next_repeat(group);
}

/*
 * Find a group within the body, given its offset in the directory and the next.
 * Returns false if they are damaged.
 */
bool
bf_body_find_group(const BfLayer *layer, const uint8_t *offsets, size_t *start, size_t *size)
{
	uint64_t first = bf_body_directory_size(layer) + bf_load32(offsets);
	uint64_t end = bf_body_directory_size(layer) + bf_load32(offsets + BF_OFFSET_SIZE);

	*start = first;
	*size = end - first;
	return first <= end && end <= bf_layer_size(layer);
}

/*
 * Count the copies of a fingerprint.  If its group is found to be damaged, return 1, so
 * that the damage does not make a key test as absent.
 */
uint64_t
bf_body_count(const BfLayer *layer, uint64_t fingerprint, BfFetch fetch, void *value)
{
	uint64_t number = fingerprint >> layer->options >> BF_BUCKET_BITS;
	uint64_t bucket = (fingerprint >> layer->options) % BF_BUCKETS;
	const uint8_t *offsets =
		fetch(value, layer->offset + number * BF_OFFSET_SIZE, (size_t) 2 * BF_OFFSET_SIZE);
	BfGroup group;
	size_t start;
	size_t size;
	uint64_t index;

	Assert(fingerprint < layer->extra);
	if (!bf_body_find_group(layer, offsets, &start, &size))
		return 1;
	if (size == 0)
		return 0;
	if (!open_group(&group, layer, fetch(value, layer->offset + start, size), size))
		return 1;

	for (index = bucket_start(&group, bucket) - bucket;; index++)
	{
		if (peek(&group, bucket + index, 1) == 0)
			return 0;
		if (low_of(&group, index) == (fingerprint & bf_low_mask(layer->options)))
			break;
		if ((index + 1) % POLL_STEPS == 0)
			bf_poll();
	}
	for (uint64_t step = 1; group.repeated <= index; step++)
	{
		if (!next_repeat(&group))
			return 1;
		if (step % POLL_STEPS == 0)
			bf_poll();
	}
	return group.repeated == index + 1 ? group.copies : 1;
}

/* Divides BF_WINDOW bits into lanes, to compare several fingerprints' low bits at once. */
typedef struct Lanes
{
	uint64_t width;
	uint64_t count;
	uint64_t bottoms; /* the lowest bit of each */
} Lanes;

/*
 * Probe a group with few branches, and set *found.  Returns false, without an answer, if
 * the group is too crowded for this method or is damaged.  The group must have at least 8
 * bytes, and OVERREAD more must be readable after it.
 */
BF_INLINE bool
test_quickly(Select select, Lanes lanes, const uint8_t *group, uint64_t size, uint64_t fingerprint,
			 bool *found)
{
	uint64_t bucket = (fingerprint >> lanes.width) % BF_BUCKETS;
	uint64_t wanted = (fingerprint & bf_low_mask(lanes.width)) * lanes.bottoms;
	uint64_t ends[] = {~bf_load64(group), ~bf_load64(group + 8), ~bf_load64(group + 16)};
	uint64_t starts[] = {ends[0] << 1 | 1, ends[1] << 1 | ends[0] >> 63,
						 ends[2] << 1 | ends[1] >> 63};
	uint64_t before[] = {0, (uint64_t) __builtin_popcountll(starts[0]), 0};
	uint64_t matches = 0;
	uint64_t word;
	uint64_t at;
	uint64_t left;
	uint64_t taken;

	Assert(size >= 8);
	before[2] = before[1] + (uint64_t) __builtin_popcountll(starts[1]);
	word = (uint64_t) (bucket >= before[1]) + (bucket >= before[2]);
	if (bucket >= before[2] + (uint64_t) __builtin_popcountll(starts[2]))
		return false;
	at = 64 * word + select(starts[word], bucket - before[word]);
	left = (uint64_t) __builtin_ctzll(~(bf_load64(group + at / 8) >> at % 8) | UINT64_C(1)
																				   << BF_WINDOW);
	taken = at - bucket;
	if (left == BF_WINDOW || (taken + left) * lanes.width > size * 8)
		return false;

	do
	{
		uint64_t count = left < lanes.count ? left : lanes.count;
		uint64_t differences;

		taken += count;
		left -= count;
		at = size * 8 - taken * lanes.width;
		differences = bf_load64(group + at / 8) >> at % 8 ^ wanted;

		/* Subtracting 1 sets the top bit of a lane that lacks it only if the lane is 0. */
		matches |= (differences - lanes.bottoms) & ~differences & bf_low_mask(count * lanes.width);
	} while (left > 0);
	*found = (matches >> (lanes.width - 1) & lanes.bottoms) != 0;
	return true;
}

static BF_NOINLINE bool
test_slowly(const BfLayer *layer, const uint8_t *body, uint64_t fingerprint)
{
	return bf_body_count(layer, fingerprint, bf_fetch_in_place, (void *) (body - layer->offset)) >
		   0;
}

/*
 * Probe for a batch.  All the keys' offsets are read before any group, so that the cache
 * misses in the directory overlap, and then those in the groups.
 */
BF_INLINE void
test_batch(Select select, const BfLayer *layer, const uint8_t *body, const BfHash *hashes, size_t n,
		   bool *found)
{
	Lanes lanes = {.width = layer->options, .count = BF_WINDOW / layer->options};
	uint64_t directory_size = bf_body_directory_size(layer);
	const uint8_t *groups = body + directory_size;
	uint64_t room = bf_layer_size(layer) - directory_size;
	uint64_t fingerprints[BF_BATCH];
	uint32_t starts[BF_BATCH];
	uint32_t sizes[BF_BATCH]; /* 0 where the quick probe will not do */

	Assert(n <= BF_BATCH);
	lanes.bottoms = bf_low_mask(lanes.count * lanes.width) / bf_low_mask(lanes.width);
	for (size_t i = 0; i < n; i++)
	{
		uint64_t fingerprint = bf_counting_fingerprint(&hashes[i], layer->extra);
		const uint8_t *offsets =
			body + (fingerprint >> lanes.width >> BF_BUCKET_BITS) * BF_OFFSET_SIZE;
		uint64_t start = bf_load32(offsets);
		uint64_t end = bf_load32(offsets + BF_OFFSET_SIZE);
		bool usual = start + 8 <= end && end + OVERREAD <= room;

		fingerprints[i] = fingerprint;
		starts[i] = usual ? (uint32_t) start : 0;
		sizes[i] = usual ? (uint32_t) (end - start) : 0;
	}
	for (size_t i = 0; i < n; i++)
	{
		BF_LOOK_AHEAD(i, n,
					  (__builtin_prefetch(groups + starts[ahead]),
					   __builtin_prefetch(groups + starts[ahead] + sizes[ahead] / 2),
					   __builtin_prefetch(groups + starts[ahead] + sizes[ahead])));
		if (sizes[i] == 0 ||
			!test_quickly(select, lanes, groups + starts[i], sizes[i], fingerprints[i], &found[i]))
			found[i] = test_slowly(layer, body, fingerprints[i]);
	}
}

static void
test_portable(const BfLayer *layer, const uint8_t *body, const BfHash *hashes, size_t n,
			  bool *found)
{
	test_batch(select_portable, layer, body, hashes, n, found);
}

#ifdef BF_HAVE_AVX2
BF_TARGET_AVX2 BF_INLINE uint64_t
select_avx2(uint64_t word, uint64_t rank)
{
	return (uint64_t) __builtin_ctzll(_pdep_u64(UINT64_C(1) << rank, word));
}

BF_TARGET_AVX2 static void
test_avx2(const BfLayer *layer, const uint8_t *body, const BfHash *hashes, size_t n, bool *found)
{
	test_batch(select_avx2, layer, body, hashes, n, found);
}
#endif

/* BfProbing.test for the counting scheme. */
void
bf_body_test(const BfLayer *layer, const uint8_t *body, const BfHash *hashes, size_t n, bool *found)
{
	BF_KERNEL(test)(layer, body, hashes, n, found);
}

/* Make a reader for the groups from first_group up to, but not including, end_group. */
BfBodyReader
bf_body_reader(const BfLayer *layer, const uint8_t *body, uint64_t first_group, uint64_t end_group)
{
	Assert(first_group <= end_group && end_group <= bf_body_groups(layer));
	return (BfBodyReader){
		.layer = *layer, .body = body, .next_group = first_group, .end_group = end_group};
}

static BfTally
give_up(BfBodyReader *reader)
{
	reader->damaged = true;
	reader->nread = reader->group.n;
	reader->next_group = reader->end_group;
	return BF_NO_TALLY;
}

static BF_NOINLINE bool
enter_next_group(BfBodyReader *reader)
{
	const uint8_t *offsets = reader->body + reader->next_group++ * BF_OFFSET_SIZE;
	size_t start;
	size_t size;

	bf_poll();
	if (!bf_body_find_group(&reader->layer, offsets, &start, &size) ||
		!open_group(&reader->group, &reader->layer, reader->body + start, size))
		return false;
	reader->nread = reader->at = 0;
	reader->window = peek(&reader->group, 0, BF_WINDOW);
	return true;
}

/* The next tally, or BF_NO_TALLY.  Even in a damaged body, fingerprints ascend and are in range. */
BfTally
bf_body_next(BfBodyReader *reader)
{
	BfGroup *group = &reader->group;
	BfTally tally = {.count = 1};
	uint64_t bucket;

	while (reader->nread == group->n)
	{
		if (reader->next_group == reader->end_group)
			return BF_NO_TALLY;
		if (!enter_next_group(reader))
			return give_up(reader);
	}
	while (reader->window == 0)
	{
		reader->at += BF_WINDOW;
		reader->window = peek(group, reader->at, BF_WINDOW);
		bf_poll_at(reader->at);
	}

	bucket = (reader->next_group - 1) * BF_BUCKETS + reader->at +
			 (uint64_t) __builtin_ctzll(reader->window) - reader->nread;
	reader->window &= reader->window - 1;
	tally.fingerprint = bucket << group->low_bits | low_of(group, reader->nread++);
	if (tally.fingerprint < reader->least || tally.fingerprint >= reader->layer.extra)
		return give_up(reader);
	reader->least = tally.fingerprint + 1;

	if (reader->nread == group->repeated)
	{
		tally.count = group->copies;
		if (!next_repeat(group))
			return give_up(reader);
	}
	return tally;
}

/* Is the body exactly as we would have written it, with as many tallies as the layer says? */
bool
bf_body_is_sound(const BfLayer *layer, const uint8_t *body)
{
	BfBodyReader reader = bf_body_reader(layer, body, 0, bf_body_groups(layer));
	uint64_t directory_size = bf_body_directory_size(layer);
	uint64_t used = directory_size + bf_load32(body + directory_size - BF_OFFSET_SIZE);
	uint64_t n = 0;

	while (bf_body_next(&reader).count > 0)
		n++;
	return !reader.damaged && n == layer->count && bf_load32(body) == 0 &&
		   bf_words_for_bits(used * 8) * 64 == layer->bits &&
		   bf_load_partial(body + used, layer->bits / 8 - used) == 0;
}
