/*
 * classic.c
 *		The parts of classic.h that need not be inlined.
 */
#include "core/exchange/classic.h"

#include <inttypes.h>
#include <math.h>

/* BfKeyRules.kind_for for systems that hash only byte strings, so text and bytea are alike. */
BfKind
bf_classic_kind_for(BfKeyType type, BfKind held)
{
	return type == BF_KEY_TEXT || type == BF_KEY_BYTEA ? BF_KIND_BYTES : BF_KIND_NONE;
}

/* BfShapeRules.fault for a scheme with one segment and no options. */
const char *
bf_classic_fault(const BfHeader *header, const BfLayer *layer)
{
	if (layer->segments != 1)
		return "more than one segment";
	return bf_unused_field_fault(header, layer);
}

/* Probe for one key in a layer that is not in memory, fetching a byte for each position. */
bool
bf_classic_test_by_fetch(BfSequence sequence, uint64_t modulus, const BfLayer *layer,
						 const BfHash *hash, BfFetch fetch, void *value)
{
	for (uint32_t round = 0; round < layer->hashes; round++)
	{
		uint64_t position = sequence(hash, round) % modulus;

		if (!bf_bit_test(fetch(value, layer->offset + position / 8, 1), position % 8))
			return false;
	}
	return true;
}

/*
 * Estimate a layer's count and rate.  The arithmetic is done in the same order as in the
 * other systems' libraries, so that it rounds as theirs does.
 */
BfEstimate
bf_classic_estimate(const BfLayer *layer, const uint8_t *bits)
{
	BfEstimate estimate = {.bits_set = bf_bits_count(bits, bf_layer_size(layer))};
	double fill = (double) estimate.bits_set / (double) layer->bits;

	estimate.count = -((double) layer->bits / layer->hashes) * log(1 - fill);
	estimate.fpp = pow(fill, layer->hashes);
	return estimate;
}

/*
 * Make a filter for an import that states only its numbers of bits (m) and hashes (k).
 * Returns its bit array, or NULL if those are invalid or too large.
 */
uint8_t *
bf_classic_allocate(BfFilter *filter, const BfScheme *scheme, uint64_t bits, uint64_t hashes,
					BfResize resize, BfError *error)
{
	BfHeader header = {.scheme = scheme, .kind = BF_KIND_BYTES, .nlayers = 1};
	BfLayer layer = {.bits = bits, .segments = 1};
	const char *fault;

	layer.hashes = hashes < UINT32_MAX ? (uint32_t) hashes : UINT32_MAX;
	if ((fault = bf_shape_fault(&header, &layer)) != NULL)
	{
		bf_fail_bytes(error, scheme->name, "It has %s: m is %" PRIu64 " and k is %" PRIu64 ".",
					  fault, bits, hashes);
		return NULL;
	}
	if (!bf_filter_allocate(filter, &header, bf_layer_size(&layer), resize, error))
		return NULL;
	return bf_filter_define_layer(filter, &layer);
}
