/*
 * types.c
 *		Which SQL types can be keys.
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

#include "pg/keys/types.h"

#define LOWER_HINT \
	"Use lower(key::text), under a deterministic collation, both to add keys and to look them up."

#define OTHER_TYPE_HINT "Pass an expression of a supported type that is identical for equal values."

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
 * Set up a reader for keys of a type.  This does not refuse an unsupported one,
 * because the right error depends on the filter's scheme, and a scan must not
 * raise one before a row calls for it.
 */
void
bf_key_reader_init(BfKeyReader *reader, const BfKeyHolder *holder, Oid typid, Oid collation,
				   MemoryContext context)
{
	if (!OidIsValid(typid))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("could not determine the type of a %s key", holder->name)));

	*reader = (BfKeyReader){
		.typid = typid, .form = BF_FORM_UNSUPPORTED, .holder = holder, .context = context};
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

/* Can values of the reader's type and collation be keys? */
bool
bf_key_is_supported(const BfKeyReader *reader)
{
	return reader->form != BF_FORM_UNSUPPORTED && !OidIsValid(reader->bad_collation);
}

/* Is the key passed by value, so that its Datum stays valid after its row is gone? */
bool
bf_key_is_by_value(const BfKeyReader *reader)
{
	return FLOAT8PASSBYVAL &&
		   (bf_key_type_is_integer(reader->type) || bf_key_type_is_real(reader->type));
}

/* Must every key's bytes be built, because equal values can be stored differently? */
bool
bf_key_is_rebuilt(const BfKeyReader *reader)
{
	return reader->form == BF_FORM_NUMERIC || reader->form == BF_FORM_INTERVAL ||
		   reader->form == BF_FORM_INET || reader->form == BF_FORM_ROW;
}

/* What to suggest in place of keys of this type. */
const char *
bf_key_hint(const BfKeyReader *reader, const char *usual_hint)
{
	char category;
	bool preferred;

	get_type_category_preferred(reader->typid, &category, &preferred);
	if (category == TYPCATEGORY_ENUM)
		return "Labels can be renamed. If these will not be, use key::text.";
	if (category == TYPCATEGORY_STRING)
		return LOWER_HINT;
	return usual_hint;
}

/* Raise an error unless bf_key_is_supported(). */
void
bf_key_require_supported(const BfKeyReader *reader)
{
	if (reader->form == BF_FORM_UNSUPPORTED)
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("type %s is not supported as a %s key",
							   format_type_be(reader->typid), reader->holder->name),
						errhint("%s", bf_key_hint(reader, OTHER_TYPE_HINT))));
	if (OidIsValid(reader->bad_collation))
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("nondeterministic collations are not supported for %s keys",
							   reader->holder->name),
						errdetail("The key has collation \"%s\".",
								  get_collation_name(reader->bad_collation)),
						errhint(LOWER_HINT)));
}

/* Raise the error for a key that is not of the kind that a filter or sketch holds. */
void
bf_key_refuse_kind(const BfKeyReader *reader, BfKind held)
{
	const BfKeyHolder *holder = reader->holder;

	ereport(ERROR,
			(errcode(ERRCODE_DATATYPE_MISMATCH),
			 errmsg("key is of another kind than the %s holds", holder->name),
			 errdetail("The %s holds %s keys, and the key has type %s.", holder->short_name,
					   bf_kind_name(held), format_type_be(reader->typid)),
			 errhint("Cast the key to the type that the %s was built from.", holder->short_name)));
}

/* Raise the error for a row key whose signature is not that of the filter or sketch. */
void
bf_key_refuse_fields(const BfKeyHolder *holder)
{
	ereport(ERROR,
			(errcode(ERRCODE_DATATYPE_MISMATCH),
			 errmsg("key is of another kind than the %s holds", holder->name),
			 errdetail("The %s holds rows whose fields differ from the key's in number or in kind.",
					   holder->short_name),
			 errhint("Give the fields in the same order and of the same types as when the %s was "
					 "built. A bare NULL or a quoted literal counts as text, and a nested row that "
					 "can be NULL needs a named type.",
					 holder->short_name)));
}
