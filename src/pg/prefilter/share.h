/*
 * share.h
 *		Put together one filter from the keys that each process of a parallel join saw.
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
	size_t nwords; /* 0 if there are none */
	bool withdrawn;
} BfShare;

extern void bf_share_init(BfShare *share);
extern void bf_share_enlist(BfShare *share);
extern void bf_share_publish(BfShare *share, dsa_area *area, BfJoinFilter *filter);
extern bool bf_share_fetch(BfShare *share, dsa_area *area, BfJoinFilter *filter);
extern void bf_share_withdraw(BfShare *share, dsa_area *area);

#endif
