/*
 * key_type.c
 *		Set a filter's kind of key from the name of a type.
 *
 * Otherwise the first key fixes a filter's kind.  An untyped parameter is text,
 * so a filter meant for uuid would silently become one of strings.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/builtins.h"
#include "utils/syscache.h"

#include "pg/base/errors.h"
#include "pg/filter/key_type.h"
#include "pg/filter/value.h"

PG_FUNCTION_INFO_V1(bf_with_key_type);

/* Set up a hasher for a regtype argument, which is checked because it can hold any OID. */
void
bf_hasher_init_named(BfHasher *hasher, Oid key_type)
{
	if (!SearchSysCacheExists1(TYPEOID, ObjectIdGetDatum(key_type)))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("type with OID %u does not exist", key_type)));
	bf_hasher_init(hasher, key_type, InvalidOid, CurrentMemoryContext);
}

/* As bf_hasher_init_named(), but refuse a row type, whose signature must come from a value. */
void
bf_hasher_init_declared(BfHasher *hasher, Oid key_type)
{
	bf_hasher_init_named(hasher, key_type);
	if (hasher->reader.form == BF_FORM_ROW)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("cannot declare row type %s as the type of a filter's keys",
							   format_type_be(key_type)),
						errhint("Add a key of that type, which fixes the kinds of its fields.")));
}

/*
 * Set a filter's kind as a first key of the hasher's type would, or raise an error
 * if it has another kind.  The filter must have a shape, and the type must not be
 * a row type.
 *
 * It is not enough that such keys suit the filter.  A parquet filter of int4
 * takes int8 keys by converting them, but a reader of an INT64 column would
 * find none of them in it.
 */
void
bf_declare_kind(BfFilter *filter, const BfHasher *hasher)
{
	BfHeader *header = &filter->header;
	BfKind kind;

	bf_hasher_require_suits(hasher, header);
	kind = header->scheme->keys.kind_for(hasher->reader.type, BF_KIND_NONE);
	if (header->kind != BF_KIND_NONE && header->kind != kind)
		bf_key_refuse_kind(&hasher->reader, header->kind);
	header->kind = kind;
	bf_filter_sync(filter);
}

Datum
bf_with_key_type(PG_FUNCTION_ARGS)
{
	BfHasher hasher;
	BfFilter filter;
	BfError error;

	bf_hasher_init_declared(&hasher, PG_GETARG_OID(1));

	/* The empty filter has nowhere to record a kind, and the declaration must not be lost. */
	bf_value_copy(&filter, PG_GETARG_DATUM(0));
	if (!bf_require_shape(&filter, "cannot declare the type of the empty Bloom filter's keys",
						  &error))
		bf_raise(&error);
	bf_declare_kind(&filter, &hasher);
	return bf_value_datum(&filter);
}
