/*
 * count.c
 *		bf_count(): how many copies of a key a filter holds.
 *
 * Like a probe, it reads a large stored filter by slices or through the cache.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/base/errors.h"
#include "pg/filter/probe.h"

PG_FUNCTION_INFO_V1(bf_count);

static BfProbe *
probe_for_call(FunctionCallInfo fcinfo)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (call->fn_extra == NULL)
	{
		BfProbe *probe = MemoryContextAlloc(call->fn_mcxt, sizeof(BfProbe));

		bf_probe_init_for_call(probe, fcinfo);
		call->fn_extra = probe;
	}
	return call->fn_extra;
}

Datum
bf_count(PG_FUNCTION_ARGS)
{
	BfProbe *probe = probe_for_call(fcinfo);
	BfOpenFilter opened = bf_probe_open(probe, PG_GETARG_DATUM(0));
	const BfFilter *filter = opened.filter;
	BfHash hash;
	BfError error;
	uint64 count;

	if (filter->header.scheme != NULL &&
		!bf_require_copies(filter->header.scheme,
						   "cannot count keys in a Bloom filter of this scheme", &error))
		bf_raise(&error);

	/* A filter with no kind of key yet is empty, but an unsupported key is still an error. */
	if (filter->header.kind == BF_KIND_NONE)
	{
		BfHeader header = filter->header;

		bf_hasher_adopt_kind(&probe->hasher, &header, PG_GETARG_DATUM(1));
		PG_RETURN_INT64(0);
	}

	bf_hash_keys(&probe->hasher, &filter->header, &PG_GETARG_DATUM(1), 1, &hash);
	if (opened.slicer.entry != NULL && bf_cache_prefers_slices(&opened.slicer, 1))
	{
		count = bf_filter_count(filter, &hash, bf_cache_fetch, &opened.slicer);
		bf_cache_end_slices(&opened.slicer);
		PG_RETURN_INT64((int64) count);
	}
	if (opened.slicer.entry != NULL)
		filter = opened.slicer.entry->view;
	PG_RETURN_INT64((int64) bf_filter_count(filter, &hash, bf_fetch_in_place, filter->data));
}
