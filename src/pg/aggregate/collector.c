/*
 * collector.c
 *		Collect one group's keys into a filter of tallies.
 *
 * Adding to such a filter rewrites it, so keys wait as 8-byte digests and go in
 * many at a time.  How many depends on the last lot.  If those were mostly new
 * keys, we expect the capacity to be met, and wait for that many.  If they were
 * mostly repeats, we wait for only as many as pay for a rewrite, so that memory
 * follows the number of distinct keys and not that of the rows.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/filter/merge.h"
#include "pg/aggregate/collector.h"
#include "pg/base/errors.h"
#include "pg/filter/create.h"
#include "pg/filter/value.h"

#define FIRST_ROOM 8
#define SMALLEST_LOT 4096
#define LARGEST_LOT ((uint64) 1 << 26) /* 512 MB */

struct BfCollector
{
	const BfShape *shape;
	MemoryContext context;
	BfFilter *filter; /* NULL until it is needed, so that small groups stay small */

	uint64 *digests;
	size_t ndigests;
	size_t room;
	size_t lot; /* how many to wait for */
};

BfCollector *
bf_collector_create(const BfShape *shape, MemoryContext context)
{
	BfCollector *collector = MemoryContextAlloc(context, sizeof(BfCollector));

	*collector = (BfCollector){.shape = shape, .context = context, .lot = SMALLEST_LOT};
	return collector;
}

/* The digests' room doubles, and a filter is there twice while it is rewritten. */
double
bf_collector_estimate_memory(const BfShape *shape, double rows)
{
	double lot = Min(Max(shape->header.capacity, SMALLEST_LOT), LARGEST_LOT);
	uint64 keys = (uint64) Min(rows, (double) shape->header.capacity);

	return Min(2 * rows, lot) * sizeof(uint64) +
		   2 * (double) shape->header.scheme->tallies->size_for(&shape->layer, keys);
}

/* Resizing keeps the filter in the context in which it was made. */
static BfFilter *
filter_of(BfCollector *collector)
{
	if (collector->filter == NULL)
	{
		MemoryContext caller_context = MemoryContextSwitchTo(collector->context);

		collector->filter = palloc(sizeof(BfFilter));
		bf_create_value(collector->filter, collector->shape);
		MemoryContextSwitchTo(caller_context);
	}
	return collector->filter;
}

static void
add_waiting(BfCollector *collector)
{
	BfFilter *filter = filter_of(collector);
	uint64 before = filter->newest.count;
	uint64 lot;
	BfError error;

	if (!filter->header.scheme->copies->add(filter, collector->digests, collector->ndigests,
											bf_resize_value, &error))
		bf_raise(&error);

	lot = Max(filter->newest.count, SMALLEST_LOT);
	if (filter->newest.count - before > collector->ndigests / 2)
		lot = Max(lot, filter->header.capacity);
	collector->lot = Min(lot, LARGEST_LOT);

	pfree(collector->digests);
	collector->digests = NULL;
	collector->ndigests = collector->room = 0;
}

/* Takes up to BF_BATCH keys. */
void
bf_collector_add(BfCollector *collector, const BfHash *hashes, size_t n)
{
	Assert(n <= BF_BATCH);
	if (collector->ndigests + n > collector->lot)
		add_waiting(collector);
	if (collector->ndigests + n > collector->room)
	{
		size_t room = Max(collector->ndigests + n, Max(2 * collector->room, FIRST_ROOM));

		collector->room = Min(room, collector->lot);
		collector->digests =
			collector->digests == NULL ?
				MemoryContextAlloc(collector->context, collector->room * sizeof(uint64)) :
				repalloc(collector->digests, collector->room * sizeof(uint64));
	}
	Assert(collector->ndigests + n <= collector->room && collector->room <= collector->lot);
	bf_digest_each(hashes, n, collector->digests + collector->ndigests);
	collector->ndigests += n;
}

void
bf_collector_merge(BfCollector *collector, const BfFilter *filter)
{
	BfError error;

	if (!bf_filter_merge(filter_of(collector), filter, BF_UNION, bf_resize_value, &error))
		bf_raise(&error);
}

const BfFilter *
bf_collector_filter(BfCollector *collector)
{
	if (collector->ndigests > 0)
		add_waiting(collector);
	return filter_of(collector);
}
