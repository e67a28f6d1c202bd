/*
 * counting_body.h
 *		How a counting filter's tallies lie in its bit array, and reading them.
 *
 * This is Elias-Fano coding, in groups that stand alone.  A fingerprint is split
 * into a group, one of that group's 64 buckets, and its low bits.  The number of
 * low bits follows from the number of fingerprints, so that a bucket has about
 * one.  The body is a directory of the groups' offsets, and then the groups:
 *
 *		buckets		for each, a 1 for every fingerprint in it and then a 0
 *		repeats		for each count above 1, which fingerprint has it and what it is
 *		lows		the fingerprints' low bits, from the group's end backwards
 *
 * So a probe reads two offsets and one group, and never has to decode the
 * repeats to find the lows.  docs/format.md has the details.
 *
 *		layer.extra		the range of the fingerprints
 *		layer.count		how many different ones are held
 *		layer.options	the number of low bits
 *
 * Only the metadata of a stored value is validated.  So nothing here trusts the
 * body: every offset is checked before it is followed.
 */
#ifndef BF_COUNTING_BODY_H
#define BF_COUNTING_BODY_H

#include "core/schemes/tally.h"

#define BF_BUCKET_BITS 6
#define BF_BUCKETS (1 << BF_BUCKET_BITS)
#define BF_OFFSET_SIZE 4

/* The bits that one load is sure to give, wherever in a byte they start. */
#define BF_WINDOW 56

/* The largest range of fingerprints: what one group covers with the most low bits. */
#define BF_MAX_RANGE (UINT64_C(1) << (BF_WINDOW + BF_BUCKET_BITS))

/* Follows the last tally of a sequence, and sorts after any. */
#define BF_NO_TALLY ((BfTally){UINT64_MAX, 0})

/* One group, and a position among its repeats. */
typedef struct BfGroup
{
	const uint8_t *data;
	size_t size;
	uint32_t low_bits;
	uint64_t n; /* fingerprints */

	uint64_t repeats_at; /* the first bit that is not decoded yet */
	uint64_t repeats_end;
	uint64_t repeated; /* which fingerprint was decoded last, from 1; past n if none is left */
	uint64_t copies;   /* of that one */
} BfGroup;

/* Reads a body's tallies in order.  They end early if it is damaged. */
typedef struct BfBodyReader
{
	BfLayer layer;
	const uint8_t *body;
	uint64_t next_group;
	uint64_t end_group;
	bool damaged;

	BfGroup group;
	uint64_t nread;	 /* from that group */
	uint64_t at;	 /* where the window of its buckets starts */
	uint64_t window; /* the 1s in it that are not read yet */
	uint64_t least;	 /* that the next fingerprint may be */
} BfBodyReader;

static inline uint64_t
bf_low_mask(uint64_t nbits)
{
	Assert(nbits < 64);
	return (UINT64_C(1) << nbits) - 1;
}

static inline uint64_t
bf_body_groups(const BfLayer *layer)
{
	return ((layer->extra - 1) >> (layer->options + BF_BUCKET_BITS)) + 1;
}

static inline uint64_t
bf_body_directory_size(const BfLayer *layer)
{
	return (bf_body_groups(layer) + 1) * BF_OFFSET_SIZE;
}

extern uint32_t bf_body_low_bits(uint64_t range, uint64_t fingerprints);

extern bool bf_body_find_group(const BfLayer *layer, const uint8_t *offsets, size_t *start,
							   size_t *size);
extern uint64_t bf_body_count(const BfLayer *layer, uint64_t fingerprint, BfFetch fetch,
							  void *value);
extern void bf_body_test(const BfLayer *layer, const uint8_t *body, const BfHash *hashes, size_t n,
						 bool *found);

extern BfBodyReader bf_body_reader(const BfLayer *layer, const uint8_t *body, uint64_t first_group,
								   uint64_t end_group);
extern BfTally bf_body_next(BfBodyReader *reader);
extern bool bf_body_is_sound(const BfLayer *layer, const uint8_t *body);

#endif
