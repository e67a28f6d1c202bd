/*
 * merge.c
 *		Union and intersection.
 *
 * Merging must be commutative and associative byte for byte, or a parallel
 * aggregate's result would depend on which worker finished first.
 */
#include "core/filter/merge.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/bits.h"
#include "core/filter/filter.h"

static const char *
describe(const BfFilter *filter, char *buffer, size_t size)
{
	const BfHeader *header = &filter->header;
	const BfLayer *layer = &filter->newest;
	int used;

	if (header->scheme->tallies != NULL)
		used = snprintf(buffer, size, "%s with a capacity of %" PRIu64 " and a rate of %.15g",
						header->scheme->name, header->capacity, header->fpp);
	else
		used = snprintf(buffer, size, "%s with %" PRIu64 " bits and %" PRIu32 " hashes",
						header->scheme->name, layer->bits, layer->hashes);
	if (layer->segments > 1)
		used += snprintf(buffer + used, size - (size_t) used, " in %" PRIu64 " segments",
						 layer->segments);
	if (header->scheme->shapes.name_options != NULL)
	{
		char options[64];

		header->scheme->shapes.name_options(filter, options, sizeof(options));
		used += snprintf(buffer + used, size - (size_t) used, ", %s", options);
	}
	else if (header->scheme->bits != NULL && (header->options != 0 || layer->options != 0))
		used += snprintf(buffer + used, size - (size_t) used, ", with legacy options");
	if (header->growth > 0)
		used +=
			snprintf(buffer + used, size - (size_t) used, ", growing by %" PRIu32, header->growth);
	if (header->kind != BF_KIND_NONE)
		snprintf(buffer + used, size - (size_t) used, ", holding %s keys",
				 bf_kind_name(header->kind));
	return buffer;
}

static bool
refuse(const BfFilter *a, const BfFilter *b, const char *message, const char *hint, BfError *error)
{
	char first[200];
	char second[200];

	return bf_fail(error, BF_BAD_ARGUMENT, message, hint, "The first is %s. The second is %s.",
				   describe(a, first, sizeof(first)), describe(b, second, sizeof(second)));
}

/* Refuse a scheme whose filters cannot be merged, with a message that says what needed that. */
bool
bf_require_merging(const BfScheme *scheme, const char *message, BfError *error)
{
	if (bf_scheme_merges(scheme))
		return true;
	return bf_fail(error, BF_UNSUPPORTED, message,
				   "Use the scheme \"counting\", or add the keys to one filter with bf_add_all().",
				   "A %s filter depends on the order of its keys, and cannot be built in parts.",
				   scheme->name);
}

static bool
same_options(const BfFilter *a, const BfFilter *b)
{
	return a->header.options == b->header.options && a->newest.options == b->newest.options;
}

static bool
same_shape(const BfFilter *a, const BfFilter *b)
{
	if (a->header.scheme != b->header.scheme)
		return false;
	if (a->header.scheme->tallies != NULL)
		return a->newest.extra == b->newest.extra;
	return same_options(a, b) && a->newest.bits == b->newest.bits &&
		   a->newest.segments == b->newest.segments && a->newest.hashes == b->newest.hashes;
}

/* Choose the error hint for two filters whose shapes differ. */
static const char *
shape_hint(const BfFilter *a, const BfFilter *b)
{
	const BfScheme *scheme = a->header.scheme;

	if (scheme == b->header.scheme && scheme->bits != NULL && !same_options(a, b))
		return "To build a filter that merges with an imported one, add its keys to bf_clear() of "
			   "that one.";
	if (scheme == b->header.scheme && scheme->folding != NULL)
		return "Give every part the same rate and one capacity that is generous for all the keys, "
			   "merge them, and then call bf_shrink(). Without a capacity, bf_agg() sizes each "
			   "filter for its own keys. If the parts cannot be rebuilt, try bf_shrink_to().";
	return "Give both filters the same capacity, rate and scheme.";
}

/*
 * Fail, with the reason, unless two filters can be merged.  Only their metadata is
 * read.  The empty filter merges with any other.
 */
bool
bf_check_mergeable(const BfFilter *a, const BfFilter *b, BfError *error)
{
	if (a->header.scheme == NULL || b->header.scheme == NULL)
		return true;
	if (!bf_require_merging(a->header.scheme, "cannot merge Bloom filters of this scheme", error) ||
		!bf_require_merging(b->header.scheme, "cannot merge Bloom filters of this scheme", error))
		return false;
	if (a->header.growth > 0 || b->header.growth > 0)
		return refuse(a, b, "cannot merge growing Bloom filters",
					  "Build filters that will be merged with growth => 0.", error);
	if (!bf_same_secret(&a->header.secret, &b->header.secret))
		return bf_fail(
			error, BF_BAD_ARGUMENT, "cannot merge Bloom filters with different secrets",
			"Give filter tables one secret with bf_table_set_secret() before adding "
			"keys, or add the keys to bf_clear() of the snapshot.",
			"%s",
			a->header.secret.is_set && b->header.secret.is_set ?
				"Each hashes its keys with a secret of its own." :
				"One hashes its keys with a secret, and the other with the public hash.");
	if (!same_shape(a, b))
		return refuse(a, b, "cannot merge Bloom filters of different shapes", shape_hint(a, b),
					  error);
	if (a->header.kind != BF_KIND_NONE && b->header.kind != BF_KIND_NONE &&
		(a->header.kind != b->header.kind || a->header.row_signature != b->header.row_signature))
		return refuse(a, b, "cannot merge Bloom filters that hold different kinds of key",
					  "Cast the keys of both filters, and the fields of rows, to the same types.",
					  error);
	return true;
}

/*
 * Should a merge take its capacity and rate from a rather than b?  Filters of one
 * shape can have been created with different arguments.  The greater wins,
 * comparing every field that can differ, so the order of merging does not matter.
 * Doubles that are not negative sort as their bits do.
 */
static bool
outranks(const BfFilter *a, const BfFilter *b)
{
	const uint64_t fields[][2] = {
		{a->header.capacity, b->header.capacity},
		{bf_double_to_bits(a->header.fpp), bf_double_to_bits(b->header.fpp)},
		{a->header.extra, b->header.extra},
		{a->newest.capacity, b->newest.capacity},
		{bf_double_to_bits(a->newest.fpp), bf_double_to_bits(b->newest.fpp)},
		{a->newest.extra, b->newest.extra},
	};

	for (size_t i = 0; i < BF_LENGTHOF(fields); i++)
		if (fields[i][0] != fields[i][1])
			return fields[i][0] > fields[i][1];
	return false;
}

/*
 * Merge one filter into another.  Neither may be the empty one, and they may not
 * share memory.  Bits are merged in place, but a counting filter is resized.
 */
bool
bf_filter_merge(BfFilter *into, const BfFilter *from, BfMergeOp op, BfResize resize, BfError *error)
{
	BfHeader keyed = into->header.kind != BF_KIND_NONE ? into->header : from->header;
	size_t offset = into->newest.offset;

	Assert(into->header.scheme != NULL && from->header.scheme != NULL);
	Assert(into->data != from->data);
	if (!bf_check_mergeable(into, from, error))
		return false;

	Assert(keyed.scheme->tallies != NULL ||
		   (into->size == from->size && offset == from->newest.offset));
	if (keyed.scheme->tallies != NULL)
	{
		if (!keyed.scheme->tallies->merge(into, from, op, resize, error))
			return false;
	}
	else if (op == BF_UNION)
		bf_bits_or(into->data + offset, from->data + offset, into->size - offset);
	else if (keyed.scheme->bits->intersect != NULL)
		keyed.scheme->bits->intersect(keyed.kind, &into->newest, into->data + offset,
									  from->data + offset);
	else
		bf_bits_and(into->data + offset, from->data + offset, into->size - offset);

	if (outranks(from, into))
	{
		into->header = from->header;
		into->newest.capacity = from->newest.capacity;
		into->newest.fpp = from->newest.fpp;
		into->newest.extra = from->newest.extra;
	}
	into->header.kind = keyed.kind;
	into->header.row_signature = keyed.row_signature;
	bf_filter_recount(into);
	return true;
}
