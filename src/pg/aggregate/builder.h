/*
 * builder.h
 *		Collect one group's keys into a filter.
 */
#ifndef BF_BUILDER_H
#define BF_BUILDER_H

#include "pg/filter/hasher.h"

/* The sizing arguments of bf_agg(), with the defaults filled in. */
typedef struct BfSizing
{
	const BfScheme *scheme;
	bool automatic;	 /* size the filter at the end, for the distinct keys */
	double capacity; /* 0 if automatic */
	double fpp;
} BfSizing;

typedef struct BfBuilder BfBuilder;

extern BfBuilder *bf_builder_create(const BfSizing *sizing, MemoryContext context);
extern double bf_builder_estimate_memory(const BfSizing *sizing, double rows);

/* A builder starts with its sizing, which an aggregate compares with that of every row. */
static inline const BfSizing *
bf_builder_sizing(const BfBuilder *builder)
{
	return (const BfSizing *) builder;
}

extern void bf_builder_add_row(BfBuilder *builder, BfHasher *hasher, Datum key);
extern void bf_builder_add_batch(BfBuilder *builder, BfHasher *hasher, const Datum *keys, size_t n);

extern Datum bf_builder_result(BfBuilder *builder);

extern bytea *bf_builder_pack(BfBuilder *builder);
extern BfSizing bf_packed_sizing(const bytea *packed);
extern void bf_builder_absorb(BfBuilder *builder, const bytea *packed);

#endif
