/*
 * view.h
 *		A filter's header and layers, decoded.
 */
#ifndef BF_VIEW_H
#define BF_VIEW_H

#include "core/base/error.h"
#include "core/base/secret.h"

/* Small enough that no sum or product of sizes below overflows. */
#define BF_MAX_CAPACITY UINT64_C(100000000000000)
#define BF_MAX_BITS (UINT64_C(1) << 60)

/* A Redis filter can reach 1,075 layers or hashes before its error rate underflows. */
#define BF_MAX_LAYERS 2048
#define BF_MAX_HASHES 2048

typedef struct BfScheme BfScheme;

typedef struct BfHeader
{
	const BfScheme *scheme; /* NULL in the empty filter, which has no layers */
	BfKind kind;
	uint64_t row_signature; /* for BF_KIND_ROW, a hash of the kinds of the fields */
	uint64_t capacity;		/* as asked for, or 0 if unknown */
	double fpp;				/* likewise */
	uint32_t growth;		/* 0 if fixed */
	uint32_t nlayers;
	uint32_t options; /* the scheme's own; filters must agree on it to merge */
	uint32_t extra;	  /* the scheme's own; has no bearing on the bits */
	BfSecret secret;  /* only in our own schemes; filters must agree on it to merge */
} BfHeader;

typedef struct BfLayer
{
	uint64_t bits;
	uint64_t segments; /* equal parts; all of a key's bits lie in one */
	uint64_t capacity;
	uint64_t count; /* if bf_counts_keys(): keys added, or as the scheme says */
	double fpp;
	uint64_t extra; /* as in the header */
	uint32_t hashes;
	uint32_t options; /* as in the header */

	/* Not stored. */
	uint32_t number; /* from 1 */
	size_t offset;	 /* of the bit array within the filter */
} BfLayer;

/* A view of stored bytes.  Some functions need only the metadata to be there. */
typedef struct BfFilter
{
	BfHeader header;
	BfLayer newest;
	uint8_t *data;
	size_t size;
} BfFilter;

/* The bytes in a layer's bit array, which is padded to whole words. */
static inline uint64_t
bf_layer_size(const BfLayer *layer)
{
	return bf_words_for_bits(layer->bits) * 8;
}

#endif
