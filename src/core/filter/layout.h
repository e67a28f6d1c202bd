/*
 * layout.h
 *		A filter's bytes, as they lie in a table and in memory.
 *
 * A header is followed by one descriptor for each layer, and those by the
 * layers' bit arrays.  Header and descriptors together are the "head": with
 * it alone a reader knows which few bytes a probe needs.  docs/format.md has
 * the offsets.
 */
#ifndef BF_STORED_H
#define BF_STORED_H

#include "core/base/error.h"
#include "core/base/key.h"

#define BF_FORMAT_VERSION 1
#define BF_HEADER_SIZE 48
#define BF_DESCRIPTOR_SIZE 56
#define BF_CHECKSUM_SIZE 8

/* Serialized.  In hex, this still fits the 1 GB line that pg_dump writes. */
#define BF_MAX_BYTES (UINT64_C(500) * 1024 * 1024)

/* Small enough that no sum or product of sizes below overflows. */
#define BF_MAX_CAPACITY UINT64_C(100000000000000)
#define BF_MAX_BITS (UINT64_C(1) << 60)

/* Redis can reach 1,075 of each before its error rate underflows. */
#define BF_MAX_LAYERS 2048
#define BF_MAX_HASHES 2048

typedef struct BfScheme BfScheme;

typedef struct BfHeader
{
	const BfScheme *scheme; /* NULL in the empty filter, which has no layers */
	BfKind kind;
	uint64_t fingerprint; /* of the fields' kinds, for BF_KIND_ROW */
	uint64_t capacity;	  /* as asked for, or 0 if unknown */
	double fpp;			  /* likewise */
	uint32_t growth;	  /* 0 if fixed */
	uint32_t nlayers;
	uint32_t options; /* the scheme's own; filters must agree on it to merge */
	uint32_t extra;	  /* the scheme's own; has no bearing on the bits */
} BfHeader;

typedef struct BfLayer
{
	uint64_t bits;
	uint64_t segments; /* equal parts; all of a key's bits lie in one */
	uint64_t capacity;
	uint64_t count; /* keys added, if bf_counts_keys() */
	double fpp;
	uint64_t extra; /* as in the header */
	uint32_t hashes;
	uint32_t options; /* as in the header */

	/* Not stored. */
	uint32_t number; /* from 1 */
	size_t offset;	 /* of the bit array within the filter */
} BfLayer;

/* A view of stored bytes.  Some functions need only the head to be there. */
typedef struct BfFilter
{
	BfHeader header;
	BfLayer newest;
	uint8_t *data;
	size_t size;
} BfFilter;

/*
 * The caller supplies all memory, through a function like realloc() that does
 * not return on failure.
 */
typedef uint8_t *(*BfResize)(uint8_t *old, size_t size);

/* The bytes in a layer's bit array, which is padded to whole words. */
static inline uint64_t
bf_layer_size(const BfLayer *layer)
{
	return bf_words_for_bits(layer->bits) * 8;
}

static inline size_t
bf_head_size(uint32_t nlayers)
{
	return BF_HEADER_SIZE + (size_t) nlayers * BF_DESCRIPTOR_SIZE;
}

static inline uint64_t
bf_serialized_size(uint32_t nlayers, uint64_t array_bytes)
{
	return bf_head_size(nlayers) + array_bytes + BF_CHECKSUM_SIZE;
}

/* Reading */
extern bool bf_check_version(const uint8_t *data, size_t size, BfError *error);
extern size_t bf_peek_head_size(const uint8_t *data, size_t size);
extern bool bf_filter_open(BfFilter *filter, const uint8_t *data, size_t size, BfError *error);
extern bool bf_next_layer(const BfFilter *filter, BfLayer *layer);

/* Writing */
extern bool bf_check_size(const BfHeader *header, uint64_t array_bytes, BfError *error);
extern void bf_filter_make_empty(BfFilter *filter, BfResize resize);
extern bool bf_filter_allocate(BfFilter *filter, const BfHeader *header, uint64_t array_bytes,
							   BfResize resize, BfError *error);
extern uint8_t *bf_filter_define_layer(BfFilter *filter, const BfLayer *layer);
extern bool bf_filter_append_layer(BfFilter *filter, const BfLayer *layer, BfResize resize,
								   BfError *error);
extern void bf_filter_sync(BfFilter *filter);

#endif
