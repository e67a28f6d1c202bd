/*
 * builder.h
 *		Collect one group's keys into a filter.
 */
#ifndef BF_BUILDER_H
#define BF_BUILDER_H

#include "core/sizing.h"
#include "hash_set.h"

/* The sizing arguments of bf_agg(), with the defaults filled in. */
typedef struct BfSizing
{
	const BfScheme *scheme;
	bool automatic;
	double capacity; /* 0 if automatic */
	double fpp;
} BfSizing;

typedef struct BfBuilder
{
	BfHash *pending; /* hashes that have gone nowhere else yet */
	uint32 npending;
	uint32 pending_room;
	uint32 pause_at; /* call bf_builder_pause() when this many are pending */
	BfKey key;		 /* the one being hashed; on the stack it would need a guard */
	BfSizing sizing;
	BfShape shape; /* has the kind of key; otherwise a stand-in if automatic */

	/* When the pending hashes outgrow their buffer, they go to one of these. */
	BfFilter *filter;
	BfHashSet *set;

	MemoryContext context;
} BfBuilder;

extern BfBuilder *bf_builder_create(const BfSizing *sizing, MemoryContext context);
extern void bf_builder_pause(BfBuilder *builder);
extern Datum bf_builder_result(BfBuilder *builder);

extern bytea *bf_builder_pack(BfBuilder *builder);
extern BfSizing bf_packed_sizing(const bytea *packed);
extern void bf_builder_absorb(BfBuilder *builder, const bytea *packed);

/* Where to put the next hash.  The caller then increments npending. */
static inline BfHash *
bf_builder_next(BfBuilder *builder)
{
	if (unlikely(builder->npending >= builder->pause_at))
		bf_builder_pause(builder);
	return &builder->pending[builder->npending];
}

#endif
