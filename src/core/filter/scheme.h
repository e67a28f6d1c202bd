/*
 * scheme.h
 *		The interface of a scheme: one way to lay a filter out.
 *
 * A BfScheme is made of groups of callbacks.  Every scheme has "keys", "shapes"
 * and "probing", and each of the other groups may be NULL.  It has exactly one of
 * "bits" (a key sets bits) and "copies" (a key stores a fingerprint).
 *
 * A variant is another way to create the filters of a scheme.  A user names it as
 * a scheme, but its shape rules put the real scheme in the header that they fill.
 */
#ifndef BF_SCHEME_H
#define BF_SCHEME_H

#include "core/base/batch.h"
#include "core/filter/view.h"

#define BF_DEFAULT_FPP 0.01

/* A variant's id is never stored, and only passes between the workers of an aggregate. */
#define BF_FIRST_VARIANT_ID 128

typedef enum BfMergeOp
{
	BF_UNION,
	BF_INTERSECTION
} BfMergeOp;

/* The number of keys and false positive rate of a layer or filter, estimated from its bits. */
typedef struct BfEstimate
{
	uint64_t bits_set;
	double count; /* infinite when saturated */
	double fpp;
} BfEstimate;

/* One piece of an exported filter, and the position that goes with it. */
typedef struct BfChunk
{
	uint64_t iterator; /* 0 before the first chunk */
	size_t offset;	   /* within the exported bytes */
	size_t size;
} BfChunk;

/* Which keys a scheme takes, and how it hashes them. */
typedef struct BfKeyRules
{
	/*
	 * The kind that a key of this type has in a filter that holds the given
	 * kind (perhaps none yet), or BF_KIND_NONE if the scheme does not take it.
	 */
	BfKind (*kind_for)(BfKeyType type, BfKind held);

	/* The error hint for a type that the scheme does not take, or NULL if it takes all. */
	const char *hint;

	/*
	 * Hash keys for a filter with this header.  Returns false if a key has no
	 * equal in the filter's kind: it must not be added, and tests as absent.
	 */
	bool (*hash)(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n,
				 BfHash *hashes);
} BfKeyRules;

/* How a scheme chooses and checks a filter's shape: its bits, hashes, segments and options. */
typedef struct BfShapeRules
{
	/* Shape the first layer from the header's capacity, rate and growth. */
	bool (*size)(BfHeader *header, BfLayer *layer, BfError *error);

	/* Optional: fill in what else a layer with given bits and hashes needs. */
	void (*complete)(BfHeader *header, BfLayer *layer);

	/*
	 * Check a layer's shape.  Returns NULL if it is valid, and otherwise a noun
	 * phrase for an error message, such as "more than one segment" in "Layer 1 has
	 * more than one segment."
	 */
	const char *(*fault)(const BfHeader *header, const BfLayer *layer);

	/* Optional: put a filter's options into words, such as "version 2, seed 7". */
	void (*name_options)(const BfFilter *filter, char *buffer, size_t size);
} BfShapeRules;

/* How a layer is read.  A batch has at most BF_BATCH hashes. */
typedef struct BfProbing
{
	void (*test)(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n,
				 bool *found);
	bool (*test_by_fetch)(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value);
	BfEstimate (*estimate)(const BfLayer *layer, const uint8_t *bits);
} BfProbing;

/* Faster ways to probe a whole filter for a single key. */
typedef struct BfSingleKeyProbing
{
	bool (*test_key)(const BfFilter *filter, BfKeyType type, BfKey key); /* hashes it too */

	/* Probe for a hashed key in a filter that has two or more layers. */
	bool (*test_layers)(const BfFilter *filter, const BfHash *hash);
} BfSingleKeyProbing;

/* Keys are added by setting bits, and so filters merge by OR and AND. */
typedef struct BfBitSetting
{
	void (*set)(const BfLayer *layer, uint8_t *bits, const BfHash *hashes, size_t n);

	/* Optional: AND two bit arrays, where a plain AND could lose a key of this kind. */
	void (*intersect)(BfKind kind, const BfLayer *layer, uint8_t *into, const uint8_t *from);

	bool counts_keys; /* even a fixed filter counts keys, and refuses when full */
} BfBitSetting;

/*
 * Each add stores a copy of a key's fingerprint, which can be counted and taken
 * out again.  Such a scheme needs only a key's bf_digest().
 */
typedef struct BfCopyKeeping
{
	/*
	 * add() and remove() take any number of digests, and may reorder them.  A call can
	 * take time in proportion to the filter's size, so pass all the digests at once.  The
	 * filter may move.
	 */
	bool (*add)(BfFilter *filter, uint64_t *digests, size_t n, BfResize resize, BfError *error);
	bool (*remove)(BfFilter *filter, uint64_t *digests, size_t n, BfResize resize, BfError *error);

	uint64_t (*count)(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value);

	/* Describe a first layer as it is with no keys, when all of its bits are 0. */
	void (*clear)(BfLayer *layer);

	/* Check the stored fingerprints.  Returns NULL or a phrase, as BfShapeRules.fault does. */
	const char *(*fault)(const BfFilter *filter);
} BfCopyKeeping;

/*
 * Copies are kept as tallies: a count for each fingerprint, in no more bytes than
 * they need.  Filters merge if their fingerprints have the same range, which is in
 * layer.extra.
 */
typedef struct BfTallying
{
	bool (*merge)(BfFilter *into, const BfFilter *from, BfMergeOp op, BfResize resize,
				  BfError *error);

	/* The bytes that a layer is expected to need, at most, for this many distinct keys. */
	uint64_t (*size_for)(const BfLayer *layer, uint64_t keys);
} BfTallying;

/*
 * A key's bits lie in blocks that are picked by scaling a hash to their number.
 * So OR-ing runs of neighbouring blocks gives the bits of a smaller filter.  That
 * is called folding; see shrink.c.
 */
typedef struct BfFolding
{
	uint32_t block_bits; /* a power of two, up to BF_MAX_FOLDED_BLOCK_BITS */

	/* Optional: must this layer keep its segments, because joining them would move keys' bits? */
	bool (*needs_segments)(const BfLayer *layer);
} BfFolding;

#define BF_MAX_FOLDED_BLOCK_BITS 512

/* A full filter can gain a layer. */
typedef struct BfGrowth
{
	uint32_t min_factor;
	uint32_t max_factor;

	/* Only for schemes that set bits: shape the layer after a full one, given next->capacity. */
	bool (*grow)(const BfHeader *header, const BfLayer *full, BfLayer *next, BfError *error);
} BfGrowth;

/* A form in which another system writes its filters. */
typedef struct BfWireFormat
{
	/* Validates all of the bytes before it allocates. */
	bool (*import)(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize,
				   BfError *error);
	size_t (*export_size)(const BfFilter *filter);
	void (*export)(const BfFilter *filter, uint8_t *out);

	/* Optional: step through the pieces in which the other system loads the export. */
	bool (*next_chunk)(const BfFilter *filter, BfChunk *chunk);

	bool needs_key_type; /* import() cannot tell the kind of key */
} BfWireFormat;

struct BfScheme
{
	const char *name;
	uint8_t id; /* stored; 0 is the empty filter */
	BfKeyRules keys;
	BfShapeRules shapes;
	BfProbing probing;

	const BfSingleKeyProbing *single_key;
	const BfBitSetting *bits;
	const BfCopyKeeping *copies;
	const BfTallying *tallies;
	const BfFolding *folding;
	const BfGrowth *growth;
	const BfWireFormat *wire;
	const BfWireFormat *json;
};

extern BfKind bf_own_kind_for(BfKeyType type, BfKind held);
extern bool bf_own_hash(const BfHeader *header, BfKeyType type, const BfKey *keys, size_t n,
						BfHash *hashes);

extern bool bf_scheme_has_kind(const BfScheme *scheme, BfKind kind);
extern bool bf_scheme_allows_growth(const BfScheme *scheme, int64_t growth);
extern const char *bf_shape_fault(const BfHeader *header, const BfLayer *layer);
extern const char *bf_unused_field_fault(const BfHeader *header, const BfLayer *layer);

/* The 64 bits of a hash from which a scheme that keeps copies makes a fingerprint. */
static inline uint64_t
bf_digest(const BfHash *hash)
{
	return hash->word[1];
}

/* Can this scheme's filters be built in parts and merged, as an aggregate requires? */
static inline bool
bf_scheme_merges(const BfScheme *scheme)
{
	return scheme->bits != NULL || scheme->tallies != NULL;
}

/* Does a filter with this header maintain BfLayer.count? */
static inline bool
bf_counts_keys(const BfHeader *header)
{
	return header->growth > 0 || header->scheme->copies != NULL ||
		   header->scheme->bits->counts_keys;
}

#endif
