/*
 * share.h
 *		A join's filter in shared memory, from which each process copies it.
 */
#ifndef BF_SHARE_H
#define BF_SHARE_H

#include "storage/lwlock.h"
#include "utils/dsa.h"

#include "pg/prefilter/join_filter.h"

/* In shared memory */
typedef struct BfShare
{
	LWLock lock;
	int builders; /* processes that have keys, and have not published them yet */
	size_t nkeys; /* published so far */
	dsa_pointer words;
	size_t nwords; /* 0 if "words" is not allocated */
	dsa_pointer ranges;
	size_t range_bytes; /* 0 if "ranges" is not allocated */
	bool withdrawn;
} BfShare;

extern void bf_share_init(BfShare *share);
extern void bf_share_enlist(BfShare *share);
extern void bf_share_publish_part(BfShare *share, dsa_area *area, BfJoinFilter *filter);
extern void bf_share_publish_whole(BfShare *share, dsa_area *area, const BfJoinFilter *filter);
extern bool bf_share_fetch(BfShare *share, dsa_area *area, BfJoinFilter *filter);
extern void bf_share_withdraw(BfShare *share, dsa_area *area);

#endif
