/*
 * collector.c
 *		Collect one group's keys into a counting filter.
 *
 * Adding to such a filter rewrites it, so keys wait as 8-byte digests and go in
 * many at a time.  How many depends on the last batch.  If it was mostly new keys,
 * we expect the filter to reach its capacity, and wait for that many.  If it was
 * mostly repeats, we wait for only as many keys as the filter holds, so that
 * memory follows the number of distinct keys and not that of the rows.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/filter/merge.h"
#include "pg/aggregate/collector.h"
#include "pg/base/errors.h"
#include "pg/filter/create.h"
#include "pg/filter/value.h"

#define FIRST_ROOM 8
#define SMALLEST_BATCH 4096
#define LARGEST_BATCH ((uint64) 1 << 26) /* 512 MB */

struct BfCollector
{
	const BfShape *shape;
	MemoryContext context;
	BfFilter *filter; /* NULL until it is needed, so that small groups stay small */

	uint64 *digests;
	size_t ndigests;
	size_t room;
	size_t batch_size; /* how many to wait for */
};

/* Start an empty collector.  The shape must outlast it, and may be given its kind of key later. */
BfCollector *
bf_collector_create(const BfShape *shape, MemoryContext context)
{
	BfCollector *collector = MemoryContextAlloc(context, sizeof(BfCollector));

	*collector = (BfCollector){.shape = shape, .context = context, .batch_size = SMALLEST_BATCH};
	return collector;
}

/*
 * The most bytes that a collector should take for this many rows.  This allows for the array of
 * digests doubling as it grows, and for the filter being copied when it is rewritten.
 */
double
bf_collector_estimate_memory(const BfShape *shape, double rows)
{
	double batch_size = Min(Max(shape->header.capacity, SMALLEST_BATCH), LARGEST_BATCH);
	uint64 keys = (uint64) Min(rows, (double) shape->header.capacity);

	return Min(2 * rows, batch_size) * sizeof(uint64) +
		   2 * (double) shape->header.scheme->tallies->size_for(&shape->layer, keys);
}

/*
 * The collector's filter, made on first use in the collector's context.  Resizing keeps it there.
 */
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
	uint64 batch_size;
	BfError error;

	if (!filter->header.scheme->copies->add(filter, collector->digests, collector->ndigests,
											bf_resize_value, &error))
		bf_raise(&error);

	batch_size = Max(filter->newest.count, SMALLEST_BATCH);
	if (filter->newest.count - before > collector->ndigests / 2)
		batch_size = Max(batch_size, filter->header.capacity);
	collector->batch_size = Min(batch_size, LARGEST_BATCH);

	pfree(collector->digests);
	collector->digests = NULL;
	collector->ndigests = collector->room = 0;
}

/* Add up to BF_BATCH keys. */
void
bf_collector_add(BfCollector *collector, const BfHash *hashes, size_t n)
{
	Assert(n <= BF_BATCH);
	if (collector->ndigests + n > collector->batch_size)
		add_waiting(collector);
	if (collector->ndigests + n > collector->room)
	{
		size_t room = Max(collector->ndigests + n, Max(2 * collector->room, FIRST_ROOM));

		collector->room = Min(room, collector->batch_size);
		collector->digests =
			collector->digests == NULL ?
				MemoryContextAlloc(collector->context, collector->room * sizeof(uint64)) :
				repalloc(collector->digests, collector->room * sizeof(uint64));
	}
	Assert(collector->ndigests + n <= collector->room && collector->room <= collector->batch_size);
	bf_digest_each(hashes, n, collector->digests + collector->ndigests);
	collector->ndigests += n;
}

/* Add the keys of another counting filter.  Raises an error if the two do not merge. */
void
bf_collector_merge(BfCollector *collector, const BfFilter *filter)
{
	BfError error;

	if (!bf_filter_merge(filter_of(collector), filter, BF_UNION, bf_resize_value, &error))
		bf_raise(&error);
}

/* A filter of all the keys so far.  It belongs to the collector, and lasts until its next use. */
const BfFilter *
bf_collector_filter(BfCollector *collector)
{
	if (collector->ndigests > 0)
		add_waiting(collector);
	return filter_of(collector);
}
