/*
 * documents.c
 *		The operator class for jsonb, which serves @>, ?, ?| and ?&.
 *
 * A document has a key for each of its scalars, made from that and the object keys
 * that lead to it.  Arrays add nothing to a path, since @> looks into them.  So a document
 * that contains another has all of its keys.
 *
 * It also has a key for each string that ? would find: the keys of an object at the
 * top, and the strings in an array there.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/jsonb.h"

#include "core/base/key_hash.h"
#include "pg/index/columns.h"

/* Arbitrary numbers that keep values of different types apart.  They are part of stored keys. */
#define ROOT_PATH 1
#define NULL_HASH 2
#define FALSE_HASH 3
#define TRUE_HASH 4

static void
set_up(BfIndexColumn *column, Relation index, int number)
{
	bf_init_scalar_reader(&column->reader, TEXTOID);
	column->element = (ArrayMetaState){.typlen = -1, .typalign = TYPALIGN_INT};
}

/* Hash a jsonb string in the same way as a text value with the same bytes. */
static uint64
hash_string(const JsonbValue *value)
{
	BfKey key = {.bytes = (const uint8_t *) value->val.string.val,
				 .len = (size_t) value->val.string.len};
	BfHash hash;

	bf_hash_canonical(BF_KEY_TEXT, &key, 1, &hash);
	return hash.word[0];
}

static uint64
hash_value(const JsonbValue *value)
{
	BfKeyReader reader;

	if (value->type == jbvString)
		return hash_string(value);
	if (value->type == jbvNull)
		return NULL_HASH;
	if (value->type == jbvBool)
		return value->val.boolean ? TRUE_HASH : FALSE_HASH;
	Assert(value->type == jbvNumeric);
	bf_init_scalar_reader(&reader, NUMERICOID);
	return bf_hash_scalar(&reader, NumericGetDatum(value->val.numeric));
}

/* Add the keys of an object or array.  "path" is the hash of the object keys that lead to it. */
static void
add_container(const BfIndexColumn *column, JsonbContainer *container, uint64 path, bool is_top,
			  BfIndexKeys *keys)
{
	JsonbIterator *iterator = JsonbIteratorInit(container);
	JsonbIteratorToken token;
	JsonbValue value;
	uint64 here = path;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	while (!keys->overflowed && (token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		if (is_top && (token == WJB_KEY || (token == WJB_ELEM && value.type == jbvString)))
			bf_add_hash(column, hash_string(&value), keys);

		if (token == WJB_KEY)
			here = bf_mix(path + hash_string(&value));
		else if (token != WJB_VALUE && token != WJB_ELEM)
			continue;
		else if (value.type == jbvBinary)
			add_container(column, value.val.binary.data, here, false, keys);
		else
			bf_add_hash(column, bf_mix(here) ^ hash_value(&value), keys);
	}
}

static void
value_keys(const BfIndexColumn *column, Datum value, BfIndexKeys *keys)
{
	add_container(column, &DatumGetJsonbP(value)->root, ROOT_PATH, true, keys);
}

static void
condition_keys(const BfIndexColumn *column, BfStrategy strategy, Oid type, Datum operand,
			   BfIndexKeys *keys)
{
	keys->any = strategy == BF_HAS_ANY_KEY;
	if (strategy == BF_CONTAINS)
		value_keys(column, operand, keys);
	else if (strategy == BF_HAS_KEY)
		bf_add_hash(column, bf_hash_scalar(&column->reader, operand), keys);
	else
		bf_add_elements(column, operand, keys);
}

const BfColumnKind bf_document_kind = {set_up, value_keys, condition_keys,
									   1 << BF_CONTAINS | 1 << BF_HAS_KEY | 1 << BF_HAS_ANY_KEY |
										   1 << BF_HAS_ALL_KEYS};
