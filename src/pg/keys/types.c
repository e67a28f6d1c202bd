/*
 * types.c
 *		Which SQL types can be keys, and of which filters.
 *
 * A type is taken only if its equality can never change.  Otherwise two values
 * that hash apart today could be equal tomorrow, and a stored filter would
 * deny a key that it holds.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/keys/read.h"

#define LOWER_HINT \
	"Use lower(key::text), under a deterministic collation, both to add keys and to look them up."

#define OTHER_TYPE_HINT "Pass an expression of a supported type that is identical for equal values."

/* Not BF_KIND_NONE, which the empty filter would match. */
#define NO_KIND_YET ((BfKind) UINT8_MAX)

static const struct
{
	Oid typid;
	BfDatumForm form;
	BfKeyType type;
} key_types[] = {
	{INT8OID, BF_FORM_INT64, BF_KEY_INT8},
	{INT4OID, BF_FORM_INT32, BF_KEY_INT4},
	{INT2OID, BF_FORM_INT16, BF_KEY_INT4},
	{NUMERICOID, BF_FORM_NUMERIC, BF_KEY_NUMERIC},
	{TEXTOID, BF_FORM_VARLENA, BF_KEY_TEXT},
	{VARCHAROID, BF_FORM_VARLENA, BF_KEY_TEXT},
	{BPCHAROID, BF_FORM_PADDED, BF_KEY_TEXT},
	{NAMEOID, BF_FORM_CSTRING, BF_KEY_TEXT},
	{UNKNOWNOID, BF_FORM_CSTRING, BF_KEY_TEXT}, /* a literal in ROW() */
	{BYTEAOID, BF_FORM_VARLENA, BF_KEY_BYTEA},
	{UUIDOID, BF_FORM_UUID, BF_KEY_UUID},
	{FLOAT4OID, BF_FORM_FLOAT4, BF_KEY_FLOAT4},
	{FLOAT8OID, BF_FORM_FLOAT8, BF_KEY_FLOAT8},
	{BOOLOID, BF_FORM_BOOL, BF_KEY_BOOL},
	{OIDOID, BF_FORM_OID, BF_KEY_OID},
	{DATEOID, BF_FORM_INT32, BF_KEY_DATE},
	{TIMESTAMPOID, BF_FORM_INT64, BF_KEY_TIMESTAMP},
	{TIMESTAMPTZOID, BF_FORM_INT64, BF_KEY_TIMESTAMPTZ},
	{TIMEOID, BF_FORM_INT64, BF_KEY_TIME},
	{INTERVALOID, BF_FORM_INTERVAL, BF_KEY_INTERVAL},
	{INETOID, BF_FORM_INET, BF_KEY_INET},
	{CIDROID, BF_FORM_INET, BF_KEY_INET},
	{MACADDROID, BF_FORM_MACADDR, BF_KEY_MACADDR},
	{RECORDOID, BF_FORM_ROW, BF_KEY_ROW},
};

static bool
find_type(BfKeyReader *reader, Oid typid)
{
	for (size_t i = 0; i < lengthof(key_types); i++)
	{
		if (key_types[i].typid == typid)
		{
			reader->form = key_types[i].form;
			reader->type = key_types[i].type;
			return true;
		}
	}
	return false;
}

/*
 * This does not refuse a type, because the right error depends on the filter's
 * scheme, and a scan must not raise one before a row calls for it.
 */
void
bf_key_reader_init(BfKeyReader *reader, Oid typid, Oid collation, MemoryContext context)
{
	if (!OidIsValid(typid))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("could not determine the type of a Bloom filter key")));

	*reader = (BfKeyReader){.typid = typid,
							.form = BF_FORM_UNSUPPORTED,
							.context = context,
							.suited_kind = NO_KIND_YET};
	if (!find_type(reader, typid))
	{
		reader->typid = getBaseType(typid);
		find_type(reader, type_is_rowtype(typid) ? RECORDOID : reader->typid);
	}

	if (reader->form != BF_FORM_UNSUPPORTED && reader->type == BF_KEY_TEXT)
	{
		if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
			reader->bad_collation = collation;
		reader->convert = GetDatabaseEncoding() != PG_UTF8 && GetDatabaseEncoding() != PG_SQL_ASCII;
	}
}

static const char *
hint_for_type(Oid typid, const char *usual_hint)
{
	char category;
	bool preferred;

	get_type_category_preferred(typid, &category, &preferred);
	if (category == TYPCATEGORY_ENUM)
		return "Labels can be renamed. If these will not be, use key::text.";
	if (category == TYPCATEGORY_STRING)
		return LOWER_HINT;
	return usual_hint;
}

void
bf_key_require_supported(const BfKeyReader *reader)
{
	if (reader->form == BF_FORM_UNSUPPORTED)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("type %s is not supported as a Bloom filter key",
							   format_type_be(reader->typid)),
						errhint("%s", hint_for_type(reader->typid, OTHER_TYPE_HINT))));
	if (OidIsValid(reader->bad_collation))
		ereport(
			ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg("nondeterministic collations are not supported for Bloom filter keys"),
			 errdetail("The key has collation \"%s\".", get_collation_name(reader->bad_collation)),
			 errhint(LOWER_HINT)));
}

static BfKind
kind_in(const BfKeyReader *reader, const BfHeader *header)
{
	if (reader->form == BF_FORM_UNSUPPORTED)
		return BF_KIND_NONE;
	if (header->scheme == NULL)
		return bf_canonical_kind(reader->type);
	return header->scheme->kind_for(reader->type, header->kind);
}

/* Can keys of this type be used with this filter?  Rows' fields are judged later. */
bool
bf_key_suits(const BfKeyReader *reader, const BfHeader *header)
{
	BfKind kind = kind_in(reader, header);

	return kind != BF_KIND_NONE && !OidIsValid(reader->bad_collation) &&
		   (header->kind == BF_KIND_NONE || header->kind == kind);
}

void
bf_key_require_suits(const BfKeyReader *reader, const BfHeader *header)
{
	const BfScheme *scheme = header->scheme;

	if (scheme != NULL && scheme->key_hint != NULL && kind_in(reader, header) == BF_KIND_NONE)
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("a %s Bloom filter does not take keys of type %s", scheme->name,
							   format_type_be(reader->typid)),
						errhint("%s", hint_for_type(reader->typid, scheme->key_hint))));
	bf_key_require_supported(reader);
	if (!bf_key_suits(reader, header))
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("key is of another kind than the Bloom filter holds"),
						errdetail("The filter holds %s keys, and the key has type %s.",
								  bf_kind_name(header->kind), format_type_be(reader->typid)),
						errhint("Cast the key to the type that the filter was built from.")));
}

/* For a row whose fingerprint is not the filter's. */
void
bf_key_refuse_fields(void)
{
	ereport(
		ERROR,
		(errcode(ERRCODE_DATATYPE_MISMATCH),
		 errmsg("key is of another kind than the Bloom filter holds"),
		 errdetail("The filter holds rows whose fields differ from the key's in "
				   "number or in kind."),
		 errhint("Give the fields in the same order and of the same types as when the "
				 "filter was built. A bare NULL or a quoted literal counts as text, and a nested "
				 "row that can be NULL needs a named type.")));
}
