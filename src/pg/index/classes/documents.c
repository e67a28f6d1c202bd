/*
 * documents.c
 *		The operator class for jsonb, which serves @>, ?, ?|, ?&, @? and @@.
 *
 * A document has an index key for each of its scalars, made from the scalar and its path, which
 * is the object keys that lead to it.  Arrays add nothing to a path, since @> looks into them.
 * So a document that contains another has all the index keys of that other.
 *
 * A document also has an index key for each string that ? would find: the keys of a top-level
 * object, or the strings in a top-level array.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/jsonb.h"
#include "utils/jsonpath.h"

#include "pg/index/classes/keys.h"
#include "pg/index/classes/scalars.h"

/* Arbitrary numbers that keep values of different types apart.  They are part of stored keys. */
#define ROOT_PATH 1
#define JSON_NULL_HASH 2
#define JSON_FALSE_HASH 3
#define JSON_TRUE_HASH 4

/* Stands for a path's hash when we cannot tell which object keys lead there, as after ".*" */
#define UNKNOWN_PATH 0

static void
set_up(BfIndexColumn *column, Relation index, int number)
{
	bf_init_scalar_reader(&column->reader, TEXTOID);
}

static uint64
hash_string(const JsonbValue *value)
{
	return bf_hash_string(value->val.string.val, (size_t) value->val.string.len);
}

static uint64
hash_value(const JsonbValue *value)
{
	BfKeyReader reader;

	if (value->type == jbvString)
		return hash_string(value);
	if (value->type == jbvNull)
		return JSON_NULL_HASH;
	if (value->type == jbvBool)
		return value->val.boolean ? JSON_TRUE_HASH : JSON_FALSE_HASH;
	Assert(value->type == jbvNumeric);
	bf_init_scalar_reader(&reader, NUMERICOID);
	return bf_hash_scalar(&reader, NumericGetDatum(value->val.numeric));
}

/* Return the hash of a path followed by one more object key. */
static uint64
extend_path(uint64 path, uint64 key_hash)
{
	return bf_mix(path + key_hash);
}

static uint64
hash_value_at(uint64 path, const JsonbValue *value)
{
	return bf_mix(path) ^ hash_value(value);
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
			here = extend_path(path, hash_string(&value));
		else if (token != WJB_VALUE && token != WJB_ELEM)
			continue;
		else if (value.type == jbvBinary)
			add_container(column, value.val.binary.data, here, false, keys);
		else
			bf_add_hash(column, hash_value_at(here, &value), keys);
	}
}

static void
value_keys(const BfIndexColumn *column, Datum value, BfIndexKeys *keys)
{
	add_container(column, &DatumGetJsonbP(value)->root, ROOT_PATH, true, keys);
}

static BfTerm predicate_term(const BfIndexColumn *column, JsonPathItem *item, uint64 current,
							 BfTree *tree);

/*
 * Return a term for the documents in which a jsonpath expression yields any item.  Only the
 * expression's filters rule documents out.  *path is set to the hash of the object keys that
 * lead to those items, or to UNKNOWN_PATH.  "current" is that hash for the item that @ stands for.
 *
 * Arrays add nothing to a path.  So subscripts can be passed over, and it does not matter
 * whether lax mode unwraps an array.
 */
static BfTerm
expression_term(const BfIndexColumn *column, JsonPathItem item, uint64 current, uint64 *path,
				BfTree *tree)
{
	BfTerm term = BF_ANY_ROW;

	*path = item.type == jpiRoot ? ROOT_PATH : item.type == jpiCurrent ? current : UNKNOWN_PATH;
	for (JsonPathItem next; jspGetNext(&item, &next); item = next)
	{
		if (next.type == jpiFilter)
		{
			JsonPathItem filter;

			jspGetArg(&next, &filter);
			term = bf_tree_and(tree, term, predicate_term(column, &filter, *path, tree));
		}
		else if (next.type == jpiKey && *path != UNKNOWN_PATH)
		{
			int32 len;
			const char *key = jspGetString(&next, &len);

			*path = extend_path(*path, bf_hash_string(key, (size_t) len));
		}
		else if (next.type != jpiAnyArray && next.type != jpiIndexArray)
			*path = UNKNOWN_PATH;
	}
	return term;
}

/* Get the value of a jsonpath item, if it is a literal with no method after it. */
static bool
read_literal(JsonPathItem *item, JsonbValue *value)
{
	if (item->type == jpiString)
	{
		value->type = jbvString;
		value->val.string.val = jspGetString(item, &value->val.string.len);
	}
	else if (item->type == jpiNumeric)
		*value = (JsonbValue){jbvNumeric, {.numeric = jspGetNumeric(item)}};
	else if (item->type == jpiBool)
		*value = (JsonbValue){jbvBool, {.boolean = jspGetBool(item)}};
	else if (item->type == jpiNull)
		value->type = jbvNull;
	else
		return false;
	return !jspHasNext(item);
}

static BfTerm
equality_term(const BfIndexColumn *column, JsonPathItem *left, JsonPathItem *right, uint64 current,
			  BfTree *tree)
{
	JsonbValue value;
	uint64 path;
	BfTerm filters;

	if (!read_literal(right, &value))
	{
		if (!read_literal(left, &value))
			return BF_ANY_ROW;
		left = right;
	}
	filters = expression_term(column, *left, current, &path, tree);
	if (path == UNKNOWN_PATH)
		return filters;
	return bf_tree_and(tree, bf_hash_term(column, hash_value_at(path, &value), tree), filters);
}

/*
 * Return a term for the documents of which a jsonpath predicate is true.  Only ==, &&, || and
 * exists() rule any out.
 */
static BfTerm
predicate_term(const BfIndexColumn *column, JsonPathItem *item, uint64 current, BfTree *tree)
{
	JsonPathItem left;
	JsonPathItem right;
	uint64 path;
	BfTerm first;

	check_stack_depth();
	if (jspHasNext(item))
		return BF_ANY_ROW;
	if (item->type == jpiExists)
	{
		jspGetArg(item, &left);
		return expression_term(column, left, current, &path, tree);
	}
	if (item->type != jpiEqual && item->type != jpiAnd && item->type != jpiOr)
		return BF_ANY_ROW;

	jspGetLeftArg(item, &left);
	jspGetRightArg(item, &right);
	if (item->type == jpiEqual)
		return equality_term(column, &left, &right, current, tree);
	first = predicate_term(column, &left, current, tree);
	return (item->type == jpiAnd ? bf_tree_and : bf_tree_or)(
		tree, first, predicate_term(column, &right, current, tree));
}

static BfTerm
condition_term(const BfIndexColumn *column, BfStrategy strategy, Oid type, Datum operand,
			   BfTree *tree)
{
	BfIndexKeys keys = {0};
	JsonPathItem item;
	uint64 path;

	switch (strategy)
	{
		case BF_CONTAINS:
			value_keys(column, operand, &keys);
			return bf_all_keys_term(&keys, tree);
		case BF_HAS_KEY:
			return bf_hash_term(column, bf_hash_scalar(&column->reader, operand), tree);
		case BF_PATH_EXISTS:
			jspInit(&item, DatumGetJsonPathP(operand));
			return expression_term(column, item, UNKNOWN_PATH, &path, tree);
		case BF_PATH_IS_TRUE:
			jspInit(&item, DatumGetJsonPathP(operand));
			return predicate_term(column, &item, UNKNOWN_PATH, tree);
		default:
			return bf_elements_term(column, operand, strategy == BF_HAS_ALL_KEYS, tree);
	}
}

const BfColumnClass bf_document_class = {set_up, value_keys, condition_term,
										 1 << BF_CONTAINS | 1 << BF_HAS_KEY | 1 << BF_HAS_ANY_KEY |
											 1 << BF_HAS_ALL_KEYS | 1 << BF_PATH_EXISTS |
											 1 << BF_PATH_IS_TRUE};
