/*
 * keys.h
 *		Read the keys and weights that a sketch is given.
 */
#ifndef BF_SKETCH_KEYS_H
#define BF_SKETCH_KEYS_H

#include "core/base/key_hash.h"
#include "core/sketch/sketch.h"
#include "pg/base/cache.h"
#include "pg/keys/read.h"
#include "pg/keys/scalars.h"

/* What a call site keeps between calls.  It is made only for a key type that the sketch takes. */
typedef struct BfSketchKeys
{
	BfKeyReader reader;
	BfKeyHolder holder;
	BfKind kind;
	BfCacheSite site;
} BfSketchKeys;

extern BfSketchKeys *bf_sketch_keys_create(const BfSketchType *type, FunctionCallInfo fcinfo);
extern void bf_sketch_adopt_kind(const BfSketchKeys *keys, BfSketchHeader *header);
extern __attribute__((noreturn)) void bf_sketch_refuse_weight(int64 weight);

/* Return the call site's state.  The call's second argument must be a key or an array of keys. */
static inline BfSketchKeys *
bf_sketch_keys(const BfSketchType *type, FunctionCallInfo fcinfo)
{
	BfSketchKeys *keys = fcinfo->flinfo->fn_extra;

	return likely(keys != NULL) ? keys : bf_sketch_keys_create(type, fcinfo);
}

/*
 * Read a key, which lasts until the next one is read.  It must be of the header's kind.  A header
 * that has no kind yet is given the key's, so a look-up should pass a copy of the header.
 */
static pg_attribute_always_inline BfKey
bf_sketch_read_key(BfSketchKeys *keys, BfSketchHeader *header, Datum value)
{
	BfKeyReader *reader = &keys->reader;
	BfKey key = {0};

	if (unlikely(reader->convert || !bf_key_read_in_place(reader->form, value, &key)))
		bf_key_read_some(reader, &value, 1, &key);
	if (unlikely(header->kind != keys->kind || header->row_signature != reader->row_signature))
		bf_sketch_adopt_kind(keys, header);
	return key;
}

/* As bf_sketch_read_key(), for a count-min sketch, which needs only the hash. */
static pg_attribute_always_inline void
bf_sketch_hash_key(BfSketchKeys *keys, BfSketchHeader *header, Datum value, BfHash *hash)
{
	BfKey key = bf_sketch_read_key(keys, header, value);

	bf_hash_canonical(keys->reader.type, &key, 1, hash);
}

/*
 * Find the weight, which is 1 if the call has no argument at that position.
 * Returns false if it or the key is NULL, and so there is nothing to add.
 */
static inline bool
bf_sketch_weight(FunctionCallInfo fcinfo, int position, uint64 *weight)
{
	*weight = 1;
	if (PG_NARGS() > position)
	{
		if (PG_ARGISNULL(position))
			return false;
		if (unlikely(PG_GETARG_INT64(position) < 0))
			bf_sketch_refuse_weight(PG_GETARG_INT64(position));
		*weight = (uint64) PG_GETARG_INT64(position);
	}
	return !PG_ARGISNULL(1);
}

#endif
