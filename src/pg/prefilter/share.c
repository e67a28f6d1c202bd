/*
 * share.c
 *		Put together one filter from the keys that each process of a parallel join saw.
 *
 * A process publishes its keys before it tells the Parallel Hash that it has no
 * more rows, and the join does not probe until every process that took part has
 * done that.  Each then fetches a copy of the whole.
 *
 * Shared memory is often scarce: Docker gives 64 MB.  So all that goes there is
 * one finished filter, of about two bytes a key, and it is withdrawn as soon as
 * the join is over.
 */
#include "postgres.h"

#include "pg/prefilter/share.h"

/* Set up an empty share.  No other process may be using it. */
void
bf_share_init(BfShare *share)
{
	*share = (BfShare){.words = InvalidDsaPointer};
	LWLockInitialize(&share->lock, LWTRANCHE_PARALLEL_HASH_JOIN);
}

/* Say that this process has keys, and will publish them. */
void
bf_share_enlist(BfShare *share)
{
	LWLockAcquire(&share->lock, LW_EXCLUSIVE);
	share->builders++;
	LWLockRelease(&share->lock);
}

static void
free_words(BfShare *share, dsa_area *area)
{
	if (share->nwords > 0)
		dsa_free(area, share->words);
	share->nwords = 0;
}

/* Make the shared filter at least this large.  If there is no memory, it is withdrawn. */
static void
grow(BfShare *share, dsa_area *area, size_t nwords)
{
	dsa_pointer words;

	if (share->withdrawn || share->nwords >= nwords)
		return;
	words = dsa_allocate_extended(area, nwords * sizeof(uint64), DSA_ALLOC_NO_OOM | DSA_ALLOC_ZERO);
	share->withdrawn = !DsaPointerIsValid(words);
	if (!share->withdrawn && share->nwords > 0)
		bf_join_filter_merge(dsa_get_address(area, words), nwords,
							 dsa_get_address(area, share->words), share->nwords);
	free_words(share, area);
	share->words = words;
	share->nwords = share->withdrawn ? 0 : nwords;
}

/* Add this process's keys.  For sizing, assume that each process still building has as many. */
void
bf_share_publish(BfShare *share, dsa_area *area, BfJoinFilter *filter)
{
	size_t own = filter->nkeys + filter->nhashes;
	size_t expected;

	LWLockAcquire(&share->lock, LW_EXCLUSIVE);
	Assert(share->builders > 0);
	expected = share->nkeys + own * (size_t) share->builders--;
	share->nkeys += own;
	LWLockRelease(&share->lock);

	bf_join_filter_flush(filter, expected);

	LWLockAcquire(&share->lock, LW_EXCLUSIVE);
	grow(share, area, bf_join_filter_words_for(filter, expected));
	if (!share->withdrawn)
		bf_join_filter_merge(dsa_get_address(area, share->words), share->nwords, filter->words,
							 filter->nwords);
	LWLockRelease(&share->lock);
}

/* Once the hash table is built, copy every process's keys.  False if they were withdrawn. */
bool
bf_share_fetch(BfShare *share, dsa_area *area, BfJoinFilter *filter)
{
	bool available;

	LWLockAcquire(&share->lock, LW_SHARED);
	Assert(share->builders == 0);
	available = !share->withdrawn;
	if (share->nwords > 0)
		bf_join_filter_load(filter, dsa_get_address(area, share->words), share->nwords);
	LWLockRelease(&share->lock);
	return available;
}

/* Free the shared filter.  A process that fetches it afterwards gets none. */
void
bf_share_withdraw(BfShare *share, dsa_area *area)
{
	LWLockAcquire(&share->lock, LW_EXCLUSIVE);
	free_words(share, area);
	share->withdrawn = true;
	LWLockRelease(&share->lock);
}
