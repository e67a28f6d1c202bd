/*
 * scheme.c
 *		The rules that all schemes share.
 */
#include "core/filter/scheme.h"

#include "core/base/key_hash.h"

/* BfKeyRules.kind_for for our own schemes, which take every type. */
BfKind
bf_own_kind_for(BfKeyType type, BfKind held)
{
	return bf_canonical_kind(type);
}

/* BfKeyRules.hash for our own schemes.  It always returns true. */
bool
bf_own_hash(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n, BfHash *hashes)
{
	if (header->secret.is_set)
		bf_hash_with_secret(&header->secret, type, keys, n, hashes);
	else
		bf_hash_canonical(type, keys, n, hashes);
	return true;
}

/* Could adding some key to a new filter of this scheme have given it this kind? */
bool
bf_scheme_has_kind(const BfScheme *scheme, BfKind kind)
{
	for (int type = 0; type < BF_NKEY_TYPES; type++)
		if (scheme->keys.kind_for((BfKeyType) type, BF_KIND_NONE) == kind)
			return true;
	return kind == BF_KIND_NONE;
}

/* Is this growth factor 0, for a fixed filter, or within the scheme's range? */
bool
bf_scheme_allows_growth(const BfScheme *scheme, int64_t growth)
{
	return growth == 0 || (scheme->growth != NULL && growth >= scheme->growth->min_factor &&
						   growth <= scheme->growth->max_factor);
}

/* Check the bounds that all schemes share, and then call the scheme's own shapes.fault(). */
const char *
bf_shape_fault(const BfHeader *header, const BfLayer *layer)
{
	if (layer->bits < 1 || layer->bits > BF_MAX_BITS)
		return "a number of bits out of range";
	if (layer->hashes < 1 || layer->hashes > BF_MAX_HASHES)
		return "a number of hashes out of range";
	if (layer->segments < 1 || layer->bits % layer->segments != 0)
		return "segments of unequal size";
	return header->scheme->shapes.fault(header, layer);
}

/* A check for schemes that do not use the options and extra fields, which must then be 0. */
const char *
bf_unused_field_fault(const BfHeader *header, const BfLayer *layer)
{
	if (header->options != 0 || header->extra != 0 || layer->options != 0 || layer->extra != 0)
		return "options that its scheme does not have";
	return NULL;
}
