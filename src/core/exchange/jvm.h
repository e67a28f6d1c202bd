/*
 * jvm.h
 *		What the schemes guava and spark have in common.
 */
#ifndef BF_JVM_H
#define BF_JVM_H

#include "core/exchange/classic.h"

/*
 * How a hash becomes positions.  This is stored as a layer's options, so that
 * filters which differ in it do not merge.
 */
typedef enum BfJvmRule
{
	BF_JVM_SIGNED_32 = 1, /* Guava's strategy 0, and Spark's version 1 */
	BF_JVM_MASKED_64 = 2, /* Guava's strategy 1 */
	BF_JVM_SIGNED_64 = 3  /* Spark's version 2 */
} BfJvmRule;

/* The words of a BfHash.  A scheme fills them in for both of its rules, whichever is in use. */
enum
{
	BF_JVM_PAIR,	/* the 32-bit rule's start, with its step in the upper half */
	BF_JVM_START,	/* the 64-bit rules' start */
	BF_JVM_STEP,	/* and step */
	BF_JVM_NO_EQUAL /* 1 if no value of the filter's type is equal to the key */
};

extern void bf_jvm_set(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n);
extern void bf_jvm_test(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n,
						bool *found);
extern bool bf_jvm_test_by_fetch(const BfLayer *layer, const BfHash *hash, BfFetch fetch,
								 void *value);
extern BfEstimate bf_jvm_estimate(const BfLayer *layer, const uint8_t *bits);

extern bool bf_jvm_size(const BfHeader *header, BfLayer *layer, uint64_t *unrounded,
						BfError *error);
extern const char *bf_jvm_fault(const BfHeader *header, const BfLayer *layer);

extern bool bf_jvm_import(BfFilter *filter, const BfHeader *header, BfLayer layer,
						  const uint8_t *array, size_t size, BfResize resize, BfError *error);
extern size_t bf_jvm_array_size(const BfFilter *filter);
extern void bf_jvm_write_array(const BfFilter *filter, uint8_t *out);

#endif
