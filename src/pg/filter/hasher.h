/*
 * hasher.h
 *		Hash SQL values as keys of a given filter.
 */
#ifndef BF_HASHER_H
#define BF_HASHER_H

#include "core/filter/scheme.h"
#include "pg/keys/read.h"
#include "pg/keys/scalars.h"

/* The state that a call site keeps for hashing its keys. */
typedef struct BfHasher
{
	BfKeyReader reader;

	/* The last scheme and kind that the keys' type was found to suit, to avoid checking again. */
	const BfScheme *suited_scheme;
	BfKind suited_kind;
} BfHasher;

extern const BfKeyHolder bf_filter_holder;

extern void bf_hasher_init(BfHasher *hasher, Oid typid, Oid collation, MemoryContext context);
extern BfHasher *bf_hasher_for_call(FunctionCallInfo fcinfo, Oid collation);

extern bool bf_hasher_suits(const BfHasher *hasher, const BfHeader *header);
extern void bf_hasher_require_suits(const BfHasher *hasher, const BfHeader *header);
extern void bf_hasher_adopt_kind(BfHasher *hasher, BfHeader *header, Datum value);

extern bool bf_hash_keys(BfHasher *hasher, const BfHeader *header, const Datum *values, size_t n,
						 BfHash *hashes);
extern void bf_hash_keys_to_add(BfHasher *hasher, BfHeader *header, const Datum *values, size_t n,
								BfHash *hashes);

static inline bool
bf_hasher_known_to_suit(const BfHasher *hasher, const BfHeader *header)
{
	return header->kind == hasher->suited_kind && header->scheme == hasher->suited_scheme;
}

/*
 * The fast path for reading one key.  If this returns false, use bf_hash_keys() or
 * bf_hash_keys_to_add() instead.
 */
static pg_attribute_always_inline bool
bf_hasher_try_read(const BfHasher *hasher, const BfHeader *header, Datum value, BfKey *key)
{
	return likely(bf_hasher_known_to_suit(hasher, header) && !hasher->reader.convert &&
				  bf_key_read_in_place(hasher->reader.form, value, key));
}

#endif
