/*
 * scheme.c
 *		The table of schemes, and the rules that they all share.
 */
#include "core/filter/scheme.h"

#include <stdio.h>

extern const BfScheme bf_scheme_blocked;
extern const BfScheme bf_scheme_go;
extern const BfScheme bf_scheme_subms;
extern const BfScheme bf_scheme_redis;
extern const BfScheme bf_scheme_parquet;

static const BfScheme *const schemes[] = {
	&bf_scheme_blocked, &bf_scheme_go, &bf_scheme_subms, &bf_scheme_redis, &bf_scheme_parquet,
};

const BfScheme *const bf_default_scheme = &bf_scheme_blocked;
const BfScheme *const bf_json_scheme = &bf_scheme_go;

const BfScheme *
bf_scheme_by_id(unsigned id)
{
	for (size_t i = 0; i < BF_LENGTHOF(schemes); i++)
		if (schemes[i]->id == id)
			return schemes[i];
	return NULL;
}

/*
 * The error does not quote the name: only the caller knows its encoding, and
 * so where it could be cut.
 */
const BfScheme *
bf_scheme_by_name(const char *name, size_t len, BfError *error)
{
	char names[128];
	int used = 0;

	for (size_t i = 0; i < BF_LENGTHOF(schemes); i++)
		if (strlen(schemes[i]->name) == len && memcmp(schemes[i]->name, name, len) == 0)
			return schemes[i];

	for (size_t i = 0; i < BF_LENGTHOF(schemes); i++)
		used += snprintf(names + used, sizeof(names) - (size_t) used, "%s\"%s\"", i > 0 ? ", " : "",
						 schemes[i]->name);
	bf_fail(error, BF_BAD_ARGUMENT, "unknown Bloom filter scheme", NULL, "The schemes are %s.",
			names);
	return NULL;
}

/* Could adding some key to a new filter of this scheme have given it this kind? */
bool
bf_scheme_has_kind(const BfScheme *scheme, BfKind kind)
{
	for (int type = 0; type <= BF_KEY_ROW; type++)
		if (scheme->kind_for((BfKeyType) type, BF_KIND_NONE) == kind)
			return true;
	return kind == BF_KIND_NONE;
}

bool
bf_scheme_allows_growth(const BfScheme *scheme, int64_t growth)
{
	return growth == 0 || (growth >= scheme->min_growth && growth <= scheme->max_growth);
}

/* The scheme's own fault(), after the bounds that it may take for granted. */
const char *
bf_shape_fault(const BfHeader *header, const BfLayer *layer)
{
	if (layer->bits < 1 || layer->bits > BF_MAX_BITS)
		return "a number of bits out of range";
	if (layer->hashes < 1 || layer->hashes > BF_MAX_HASHES)
		return "a number of hashes out of range";
	if (layer->segments < 1 || layer->bits % layer->segments != 0)
		return "segments of unequal size";
	return header->scheme->fault(header, layer);
}

/* For schemes with no use for the options and extra fields. */
const char *
bf_unused_field_fault(const BfHeader *header, const BfLayer *layer)
{
	if (header->options != 0 || header->extra != 0 || layer->options != 0 || layer->extra != 0)
		return "options that its scheme does not have";
	return NULL;
}
