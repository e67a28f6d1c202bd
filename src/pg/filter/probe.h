/*
 * probe.h
 *		Look keys up in a filter value, wherever and however it is stored.
 */
#ifndef BF_PROBE_H
#define BF_PROBE_H

#include "pg/keys/read.h"

/* What one call site keeps between probes. */
typedef struct BfProbe
{
	BfKeyReader keys;

	/* The last filter that was in memory, and a copy of its head. */
	BfFilter filter;
	uint8_t *head;

	size_t sweep; /* the offset that was last kept warm */

	/* A filter that is a constant in the plan, and an aligned copy of it. */
	const struct varlena *constant;
	BfFilter copy;
	MemoryContextCallback on_free;
} BfProbe;

extern void bf_probe_init(BfProbe *probe, Oid key_type, Oid collation, MemoryContext context);
extern bool bf_probe_suits(BfProbe *probe, Datum filter);
extern bool bf_probe_is_cheap(BfProbe *probe, Datum filter);
extern void bf_probe(BfProbe *probe, Datum filter, const Datum *keys, size_t n, bool *found);

extern PGDLLEXPORT Datum bf_contains(PG_FUNCTION_ARGS);

#endif
