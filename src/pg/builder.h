/*
 * builder.h
 *		Collect one group's keys into a filter.
 */
#ifndef BF_BUILDER_H
#define BF_BUILDER_H

#include "core/sizing.h"
#include "hash_set.h"
#include "keys.h"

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
	BfKey key; /* the one being hashed; on the stack it would need a guard */
	BfSizing sizing;
	BfShape shape; /* has the kind of key; otherwise a stand-in if automatic */

	/* When the pending hashes outgrow their buffer, they go to one of these. */
	BfFilter *filter;
	BfHashSet *set;

	/* By then, keys that are passed by value can wait to be hashed together. */
	Datum *waiting; /* NULL, or room for BF_BATCH */
	uint32 nwaiting;
	BfKeyReader *reader;

	MemoryContext context;
} BfBuilder;

extern BfBuilder *bf_builder_create(const BfSizing *sizing, MemoryContext context);
extern void bf_builder_add(BfBuilder *builder, BfKeyReader *reader, Datum key);
extern void bf_builder_hash_waiting(BfBuilder *builder);
extern Datum bf_builder_result(BfBuilder *builder);

extern bytea *bf_builder_pack(BfBuilder *builder);
extern BfSizing bf_packed_sizing(const bytea *data);
extern void bf_builder_absorb(BfBuilder *builder, const bytea *data);

#endif
