/*
 * probe.h
 *		Look keys up in a filter value, wherever and however it is stored.
 */
#ifndef BF_PROBE_H
#define BF_PROBE_H

#include "pg/filter/hasher.h"
#include "pg/filter/value.h"

/* What one call site keeps between probes. */
typedef struct BfProbe
{
	BfHasher hasher;
	BfCacheSite site;

	/* The last filter that was in memory, and a copy of its metadata. */
	BfFilter filter;
	uint8_t *metadata;
} BfProbe;

/* A filter that is ready to be probed. */
typedef struct BfOpenFilter
{
	const BfFilter *filter;
	BfSlicer slicer; /* its entry is NULL if all of the filter is in memory */
} BfOpenFilter;

extern void bf_probe_init(BfProbe *probe, Oid key_type, Oid collation, MemoryContext context);
extern void bf_probe_init_for_call(BfProbe *probe, FunctionCallInfo fcinfo);
extern BfOpenFilter bf_probe_open(BfProbe *probe, Datum filter);
extern bool bf_probe_suits(BfProbe *probe, Datum filter);
extern bool bf_probe_is_cheap(BfProbe *probe, Datum filter);
extern void bf_probe(BfProbe *probe, Datum filter, const Datum *keys, size_t n, bool *found);

extern void bf_probe_remember(BfProbe *probe, const char *data, size_t size);

/* View a filter that is not toasted.  The view lasts until the next call. */
static pg_attribute_always_inline const BfFilter *
bf_probe_view(BfProbe *probe, struct varlena *value)
{
	char *data = VARDATA_ANY(value);
	size_t size = VARSIZE_ANY_EXHDR(value);

	Assert(!bf_is_toasted(value));
	/*
	 * Reuse the last view if the metadata is the same, which is cheaper than validating it again.
	 * Comparing addresses would not do, since another filter could now be at the same one.
	 */
	if (unlikely(probe->metadata == NULL || size != probe->filter.size ||
				 memcmp(data, probe->metadata, bf_metadata_size(&probe->filter.header)) != 0))
		bf_probe_remember(probe, data, size);
	probe->filter.data = (uint8_t *) data;
	return &probe->filter;
}

#endif
