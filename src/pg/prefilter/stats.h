/*
 * stats.h
 *		The counters of the view bf_stat_joins.
 */
#ifndef BF_STATS_H
#define BF_STATS_H

/* In the order of the view's columns */
typedef enum BfCounter
{
	BF_FILTERS_BUILT,
	BF_ROWS_TESTED,
	BF_ROWS_REMOVED,
	BF_PARTITIONS_SKIPPED,
	BF_PAGES_SKIPPED,
	BF_NCOUNTERS
} BfCounter;

/* What this process has counted, and has not yet added to the server's totals */
extern uint64 bf_join_counts[BF_NCOUNTERS];

extern void bf_flush_join_counts(void);

#endif
