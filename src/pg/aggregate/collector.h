/*
 * collector.h
 *		Collect one group's keys into a filter of tallies.
 */
#ifndef BF_COLLECTOR_H
#define BF_COLLECTOR_H

#include "core/filter/sizing.h"

typedef struct BfCollector BfCollector;

/* The shape must outlast the collector, and may be given its kind of key later. */
extern BfCollector *bf_collector_create(const BfShape *shape, MemoryContext context);
extern double bf_collector_estimate_memory(const BfShape *shape, double rows);

extern void bf_collector_add(BfCollector *collector, const BfHash *hashes, size_t n);
extern void bf_collector_merge(BfCollector *collector, const BfFilter *filter);

/* A filter of all the keys so far.  It is the collector's, and lasts until that is next used. */
extern const BfFilter *bf_collector_filter(BfCollector *collector);

#endif
