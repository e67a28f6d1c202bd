/*
 * collector.h
 *		Collect one group's keys into a counting filter.
 */
#ifndef BF_COLLECTOR_H
#define BF_COLLECTOR_H

#include "core/filter/sizing.h"

typedef struct BfCollector BfCollector;

extern BfCollector *bf_collector_create(const BfShape *shape, MemoryContext context);
extern double bf_collector_estimate_memory(const BfShape *shape, double rows);

extern void bf_collector_add(BfCollector *collector, const BfHash *hashes, size_t n);
extern void bf_collector_merge(BfCollector *collector, const BfFilter *filter);

extern const BfFilter *bf_collector_filter(BfCollector *collector);

#endif
