/*
 * share.c
 *		A join's filter in shared memory, from which each process copies it.
 *
 * In a parallel hash join, every process has seen some of the keys.  It publishes
 * them before it tells the Parallel Hash that it has no more rows, and the join does
 * not probe until every process that took part has done that.  If the join is above
 * the Gather instead, the leader publishes the whole filter.
 *
 * Shared memory is often scarce: Docker gives 64 MB.  So all that goes there is
 * one finished filter, of about two bytes a key, and its key ranges.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "pg/prefilter/share.h"

/* Set up an empty share.  No other process may be using it. */
void
bf_share_init(BfShare *share)
{
	*share = (BfShare){0};
	LWLockInitialize(&share->lock, LWTRANCHE_PARALLEL_HASH_JOIN);
}

/* Say that this process has keys, and will call bf_share_publish_part(). */
void
bf_share_enlist(BfShare *share)
{
	LWLockAcquire(&share->lock, LW_EXCLUSIVE);
	share->builders++;
	LWLockRelease(&share->lock);
}

/* Enlarge the shared filter to at least nwords words, keeping its keys. */
static void
grow_words(BfShare *share, dsa_area *area, size_t nwords)
{
	dsa_pointer words;

	if (share->nwords >= nwords)
		return;
	words = dsa_allocate0(area, nwords * sizeof(uint64));
	if (share->nwords > 0)
	{
		bf_join_filter_merge(dsa_get_address(area, words), nwords,
							 dsa_get_address(area, share->words), share->nwords);
		dsa_free(area, share->words);
	}
	share->words = words;
	share->nwords = nwords;
}

static void
append_ranges(BfShare *share, dsa_area *area, const StringInfoData *bytes)
{
	dsa_pointer ranges = dsa_allocate(area, share->range_bytes + (size_t) bytes->len);
	char *start = dsa_get_address(area, ranges);

	if (share->range_bytes > 0)
	{
		memcpy(start, dsa_get_address(area, share->ranges), share->range_bytes);
		dsa_free(area, share->ranges);
	}
	memcpy(start + share->range_bytes, bytes->data, (size_t) bytes->len);
	share->ranges = ranges;
	share->range_bytes += (size_t) bytes->len;
}

/* Add a filter's keys to the share, which gets at least this many words. */
static void
publish(BfShare *share, dsa_area *area, const BfJoinFilter *filter, size_t nwords)
{
	StringInfoData ranges;

	initStringInfo(&ranges);
	if (filter->ranges != NULL)
		bf_key_ranges_write(filter->ranges, &ranges);

	LWLockAcquire(&share->lock, LW_EXCLUSIVE);
	Assert(!share->withdrawn);
	grow_words(share, area, nwords);
	bf_join_filter_merge(dsa_get_address(area, share->words), share->nwords, filter->words,
						 filter->nwords);
	if (ranges.len > 0)
		append_ranges(share, area, &ranges);
	LWLockRelease(&share->lock);
	pfree(ranges.data);
}

/* Add this process's keys.  For sizing, assume that each process still building has as many. */
void
bf_share_publish_part(BfShare *share, dsa_area *area, BfJoinFilter *filter)
{
	size_t own = filter->nkeys + filter->nhashes;
	size_t expected;

	LWLockAcquire(&share->lock, LW_EXCLUSIVE);
	Assert(share->builders > 0);
	expected = share->nkeys + own * (size_t) share->builders--;
	share->nkeys += own;
	LWLockRelease(&share->lock);

	bf_join_filter_flush(filter, expected);
	publish(share, area, filter, bf_join_filter_words_for(filter, expected));
}

/* Put an exact copy of a finished filter into an empty share. */
void
bf_share_publish_whole(BfShare *share, dsa_area *area, const BfJoinFilter *filter)
{
	Assert(share->nwords == 0);
	publish(share, area, filter, filter->nwords);
}

/* Replace a filter's keys with all that were published.  Returns false if they were withdrawn. */
bool
bf_share_fetch(BfShare *share, dsa_area *area, BfJoinFilter *filter)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "Shared filter", ALLOCSET_SMALL_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(scratch);
	bool available;

	bf_join_filter_clear(filter);
	LWLockAcquire(&share->lock, LW_SHARED);
	Assert(share->builders == 0);
	available = !share->withdrawn;
	if (share->nwords > 0)
		bf_join_filter_load(filter, dsa_get_address(area, share->words), share->nwords);
	if (share->range_bytes > 0)
		bf_key_ranges_read(filter->ranges, dsa_get_address(area, share->ranges),
						   share->range_bytes);
	LWLockRelease(&share->lock);
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(scratch);
	return available;
}

/* Free the shared filter.  A process that fetches it afterwards gets none. */
void
bf_share_withdraw(BfShare *share, dsa_area *area)
{
	LWLockAcquire(&share->lock, LW_EXCLUSIVE);
	if (share->nwords > 0)
		dsa_free(area, share->words);
	if (share->range_bytes > 0)
		dsa_free(area, share->ranges);
	share->nwords = share->range_bytes = 0;
	share->withdrawn = true;
	LWLockRelease(&share->lock);
}
