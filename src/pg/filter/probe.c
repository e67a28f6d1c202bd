/*
 * probe.c
 *		Look keys up in a filter value, wherever and however it is stored.
 *
 * Nothing here may take time in proportion to the filter's size.  A filter in
 * memory is probed where it lies, and a toasted one through the cache.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"

#include "pg/filter/probe.h"
#include "pg/keys/call.h"

/*
 * A probe is cheap if it tests at most this many bits for a key, over all layers.  That allows
 * for a rate of 1e-9, or four layers at 1%.
 */
#define MAX_CHEAP_HASHES 48

/* Set up a probe for keys of a type and collation.  The memory context must outlast it. */
void
bf_probe_init(BfProbe *probe, Oid key_type, Oid collation, MemoryContext context)
{
	memset(probe, 0, sizeof(BfProbe));
	bf_hasher_init(&probe->hasher, key_type, collation, context);
	probe->site = bf_cache_site(context);
}

/* Set up a probe for a SQL function whose arguments are a filter and a key or array of keys. */
void
bf_probe_init_for_call(BfProbe *probe, FunctionCallInfo fcinfo)
{
	bf_probe_init(probe, bf_key_argument_type(fcinfo), PG_GET_COLLATION(), fcinfo->flinfo->fn_mcxt);
	probe->site = bf_cache_site_for_call(fcinfo->flinfo);
}

/* The slow path of bf_probe_view(): validate a filter, and keep a copy of its metadata. */
void
bf_probe_remember(BfProbe *probe, const char *data, size_t size)
{
	BfFilter filter;
	size_t metadata_size;
	uint8_t *metadata;

	bf_value_open(&filter, data, size);
	metadata_size = bf_metadata_size(&filter.header);
	metadata = MemoryContextAlloc(probe->hasher.reader.context, metadata_size);
	memcpy(metadata, data, metadata_size);
	if (probe->metadata != NULL)
		pfree(probe->metadata);
	probe->metadata = metadata;
	probe->filter = filter;
}

/* Find a filter in memory or the cache.  The result lasts until the probe or cache is next used. */
BfOpenFilter
bf_probe_open(BfProbe *probe, Datum filter)
{
	struct varlena *value = bf_follow_indirection(filter);
	BfCacheEntry *entry;

	if (!bf_is_toasted(value))
		return (BfOpenFilter){bf_probe_view(probe, value)};
	entry = bf_cache_lookup(&bf_cached_filter, &probe->site, value);
	return (BfOpenFilter){entry->view, {entry->whole ? NULL : entry, value}};
}

/* Would a key of the probe's type be answered, rather than refused for its type? */
bool
bf_probe_suits(BfProbe *probe, Datum filter)
{
	return bf_hasher_suits(&probe->hasher, &bf_probe_open(probe, filter).filter->header);
}

/*
 * Is a batch cheaper, for each key, than evaluating the simplest condition on a
 * row?  Not if the filter must be read from its table first, or has many bits to
 * test, or the keys' bytes must be built.
 */
bool
bf_probe_is_cheap(BfProbe *probe, Datum filter)
{
	BfOpenFilter opened = bf_probe_open(probe, filter);

	return opened.slicer.entry == NULL && bf_key_is_cheap(&probe->hasher.reader) &&
		   opened.filter->header.nlayers * opened.filter->newest.hashes <= MAX_CHEAP_HASHES;
}

static void
probe_batch(BfProbe *probe, Datum filter, const Datum *keys, size_t n, bool *found)
{
	BfOpenFilter opened = bf_probe_open(probe, filter);
	BfHash hashes[BF_BATCH];

	Assert(n > 0 && n <= BF_BATCH);
	/* A filter with no kind of key yet is empty, but an unsupported key is still an error. */
	if (unlikely(opened.filter->header.kind == BF_KIND_NONE))
	{
		BfHeader header = opened.filter->header;

		bf_hasher_adopt_kind(&probe->hasher, &header, keys[0]);
		memset(found, 0, n * sizeof(bool));
		return;
	}

	bf_hash_keys(&probe->hasher, &opened.filter->header, keys, n, hashes);
	if (likely(opened.slicer.entry == NULL))
		bf_filter_test(opened.filter, hashes, n, found);
	else if (!bf_cache_prefers_slices(&opened.slicer, n))
		bf_filter_test(opened.slicer.entry->view, hashes, n, found);
	else
	{
		for (size_t i = 0; i < n; i++)
			found[i] =
				bf_filter_test_by_fetch(opened.filter, &hashes[i], bf_cache_fetch, &opened.slicer);
		bf_cache_end_slices(&opened.slicer);
	}
}

/* Set found[i] to whether the filter may hold keys[i].  No key may be NULL. */
void
bf_probe(BfProbe *probe, Datum filter, const Datum *keys, size_t n, bool *found)
{
	for (size_t i = 0; i < n; i += BF_BATCH)
	{
		CHECK_FOR_INTERRUPTS();
		probe_batch(probe, filter, keys + i, Min(n - i, BF_BATCH), found + i);
	}
}
