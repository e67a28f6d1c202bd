/*
 * scheme.h
 *		The interface that every bit layout implements.
 *
 * A scheme decides how keys are encoded and hashed, where their bits lie, how
 * a filter is sized, and what its bits imply.  Adding one takes a file that
 * defines a BfScheme, and a line in the table in scheme.c.
 */
#ifndef BF_SCHEME_H
#define BF_SCHEME_H

#include "core/filter/layout.h"

#define BF_DEFAULT_FPP 0.01

/* The most hashes that a scheme's set() and test() are given at once. */
#define BF_BATCH 256

/*
 * How many keys ahead of its work a loop prefetches.  That is about as many
 * misses as a processor can have outstanding; it drops the rest of a burst.
 */
#define BF_AHEAD 24

/* Call in step i of a loop over n keys.  The prefetch is made for each, as key "ahead". */
#define BF_LOOK_AHEAD(i, n, prefetch) \
	do \
	{ \
		size_t ahead = 0; \
		for (; __builtin_expect((i) == 0, 0) && ahead < BF_AHEAD && ahead < (n); ahead++) \
			(prefetch); \
		if ((ahead = (i) + BF_AHEAD) < (n)) \
			(prefetch); \
	} while (0)

/* All that a scheme needs to know of a key.  Unused words are zero. */
typedef struct BfHash
{
	uint64_t word[4];
} BfHash;

/* What a layer's bits say about it, or a filter's. */
typedef struct BfEstimate
{
	uint64_t bits_set;
	double count; /* infinite when saturated */
	double fpp;
} BfEstimate;

/*
 * Fetch a few bytes of a filter that is not in memory.  The result need only
 * last until the next call.
 */
typedef const uint8_t *(*BfFetch)(void *source, size_t offset, size_t len);

/* One piece of an exported filter, and the position that goes with it. */
typedef struct BfChunk
{
	uint64_t iterator; /* 0 before the first chunk */
	size_t offset;	   /* within the exported bytes */
	size_t size;
} BfChunk;

struct BfScheme
{
	const char *name;
	uint8_t id;			 /* stored; 0 is the empty filter */
	uint32_t min_growth; /* the range of growth factors, besides 0 */
	uint32_t max_growth;
	bool counts_keys;	  /* even a fixed filter counts keys, and refuses when full */
	bool needs_key_type;  /* import() cannot tell the kind of key */
	const char *key_hint; /* for a type that it does not take; NULL if it takes all */

	/*
	 * The kind that a key of this type has in a filter that holds the given
	 * kind (perhaps none yet), or BF_KIND_NONE if the scheme does not take it.
	 */
	BfKind (*kind_for)(BfKeyType type, BfKind held);

	/*
	 * Hash keys for a filter with this header.  Returns false if a key has no
	 * equal in the filter's kind: it must not be added, and tests as absent.
	 */
	bool (*hash)(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n,
				 BfHash *hashes);

	/* Shape the first layer from the header's capacity, rate and growth. */
	bool (*size)(BfHeader *header, BfLayer *layer, BfError *error);

	/* Optional: fill in what else a layer with given bits and hashes needs. */
	void (*complete)(BfHeader *header, BfLayer *layer);

	/* Shape the layer after a full one, given its capacity.  NULL if none can grow. */
	bool (*grow)(const BfHeader *header, const BfLayer *full, BfLayer *next, BfError *error);

	/* What is wrong with a layer, to follow "It has"; NULL if nothing is. */
	const char *(*fault)(const BfHeader *header, const BfLayer *layer);

	void (*set)(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n);
	void (*test)(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n,
				 bool *found);
	bool (*test_by_fetch)(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *source);
	BfEstimate (*estimate)(const BfLayer *layer, const uint8_t *bits);

	/* Optional: AND two bit arrays, where a plain AND could lose a key of this kind. */
	void (*intersect)(BfKind kind, const BfLayer *layer, uint8_t *into, const uint8_t *from);

	/* Optional: test() in all of a filter's layers at once, for a lone key. */
	bool (*test_layers)(const BfFilter *filter, const BfHash *hash);

	/* Optional: hash() and test() in one step, for a lone key. */
	bool (*test_key)(const BfFilter *filter, BfKeyType type, BfKey key);

	/*
	 * The scheme's own system's bytes.  import() validates all of them before
	 * it allocates.
	 */
	bool (*import)(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize,
				   BfError *error);
	size_t (*export_size)(const BfFilter *filter);
	void (*export)(const BfFilter *filter, uint8_t *out);

	/* Optional: further forms.  import_json() has the contract of import(). */
	bool (*next_chunk)(const BfFilter *filter, BfChunk *chunk);
	bool (*import_json)(BfFilter *filter, const uint8_t *text, size_t len, BfResize resize,
						BfError *error);
	size_t (*export_json_size)(const BfFilter *filter);
	void (*export_json)(const BfFilter *filter, uint8_t *out);
};

extern const BfScheme *const bf_default_scheme;
extern const BfScheme *const bf_json_scheme; /* JSON does not name its scheme */

extern const BfScheme *bf_scheme_by_id(unsigned id);
extern const BfScheme *bf_scheme_by_name(const char *name, size_t len, BfError *error);
extern bool bf_scheme_has_kind(const BfScheme *scheme, BfKind kind);
extern bool bf_scheme_allows_growth(const BfScheme *scheme, int64_t growth);
extern const char *bf_shape_fault(const BfHeader *header, const BfLayer *layer);
extern const char *bf_unused_field_fault(const BfHeader *header, const BfLayer *layer);

static inline bool
bf_counts_keys(const BfHeader *header)
{
	return header->growth > 0 || header->scheme->counts_keys;
}

#endif
