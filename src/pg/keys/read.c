/*
 * read.c
 *		Hash SQL values as keys of a given filter.
 *
 * Every function and the batched scan take a Datum apart with the same code, so
 * that no path can encode a key differently from another.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/keys/in_place.h"

/* The reader for the second argument of a function that keeps nothing else between calls. */
BfKeyReader *
bf_key_reader_for_call(FunctionCallInfo fcinfo, Oid collation)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (call->fn_extra == NULL)
	{
		BfKeyReader *reader = MemoryContextAlloc(call->fn_mcxt, sizeof(BfKeyReader));

		bf_key_reader_init(reader, bf_key_argument_type(fcinfo), collation, call->fn_mcxt);
		call->fn_extra = reader;
	}
	return call->fn_extra;
}

/* The type of the second argument, which is always the key, or of its elements. */
Oid
bf_key_argument_type(FunctionCallInfo fcinfo)
{
	Oid typid = get_fn_expr_argtype(fcinfo->flinfo, 1);
	Oid element = get_base_element_type(typid);

	return OidIsValid(element) ? element : typid;
}

static bool
is_ascii(const BfKey *key)
{
	for (size_t i = 0; i < key->len; i++)
		if (IS_HIGHBIT_SET(key->bytes[i]))
			return false;
	return true;
}

/* Read any key of a supported type, allocating in the current memory context. */
BfKey
bf_key_read(BfKeyReader *reader, Datum value)
{
	BfKey key = {0};

	if (reader->form >= BF_FORM_NUMERIC)
		return bf_key_rebuild(reader, value);
	if (!bf_key_read_in_place(reader->form, value, &key))
		key = bf_key_read_varlena(reader->form, PG_DETOAST_DATUM_PACKED(value));

	if (reader->convert && !is_ascii(&key))
	{
		key.bytes = (uint8_t *) pg_server_to_any((char *) key.bytes, (int) key.len, PG_UTF8);
		key.len = strlen((char *) key.bytes);
	}
	return key;
}

/*
 * Is hashing this key, for a filter that its type suits, sure to be cheap and
 * not to raise an error?
 */
bool
bf_key_cannot_fail(const BfKeyReader *reader, Datum value)
{
	BfKey key = {0};

	if (reader->form == BF_FORM_NUMERIC || reader->form == BF_FORM_INET)
		return !bf_is_toasted(DatumGetPointer(value));
	return reader->form == BF_FORM_INTERVAL || (bf_key_read_in_place(reader->form, value, &key) &&
												(!reader->convert || is_ascii(&key)));
}

/* Read a key into memory that the next such call frees: an array can hold many large ones. */
static BfKey
read_into_scratch(BfKeyReader *reader, Datum value)
{
	MemoryContext caller_context;
	BfKey key;

	if (reader->scratch == NULL)
		reader->scratch =
			AllocSetContextCreate(reader->context, "bloomfilter key", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(reader->scratch);
	caller_context = MemoryContextSwitchTo(reader->scratch);
	key = bf_key_read(reader, value);
	MemoryContextSwitchTo(caller_context);
	return key;
}

static pg_noinline bool
hash_one_by_one(BfKeyReader *reader, const BfHeader *header, const Datum *values, size_t n,
				BfHash *hashes)
{
	bool all_fit = true;

	for (size_t i = 0; i < n; i++)
	{
		BfKey key;

		CHECK_FOR_INTERRUPTS();
		key = read_into_scratch(reader, values[i]);
		if (reader->fingerprint != header->fingerprint)
			bf_key_refuse_fields();
		all_fit &= header->scheme->hash(header, reader->type, &key, 1, &hashes[i]);
	}
	return all_fit;
}

static pg_attribute_always_inline bool
read_all_in_place(BfDatumForm form, bool convert, const Datum *values, size_t n, BfKey *keys)
{
	for (size_t i = 0; i < n; i++)
		if (unlikely(!bf_key_read_in_place(form, values[i], &keys[i]) ||
					 (convert && !is_ascii(&keys[i]))))
			return false;
	return true;
}

/*
 * Hash up to BF_BATCH keys for a filter that has a kind of key, or raise an
 * error if they are of another.  The result is that of the scheme's hash().
 */
bool
bf_key_hash(BfKeyReader *reader, const BfHeader *header, const Datum *values, size_t n,
			BfHash *hashes)
{
	BfKey keys[BF_BATCH];
	bool in_place;

	Assert(header->kind != BF_KIND_NONE && n <= BF_BATCH);
	if (unlikely(!bf_key_known_to_suit(reader, header)))
	{
		bf_key_require_suits(reader, header);
		reader->suited_scheme = header->scheme;
		reader->suited_kind = header->kind;
	}

	/* The commonest two forms get loops of their own. */
	if (reader->form == BF_FORM_INT64)
		in_place = read_all_in_place(BF_FORM_INT64, false, values, n, keys);
	else if (reader->form == BF_FORM_VARLENA && !reader->convert)
		in_place = read_all_in_place(BF_FORM_VARLENA, false, values, n, keys);
	else
		in_place = read_all_in_place(reader->form, reader->convert, values, n, keys);
	if (!in_place)
		return hash_one_by_one(reader, header, values, n, hashes);
	return header->scheme->hash(header, reader->type, keys, n, hashes);
}

/* Give a header that has no kind of key that of this key, if it may have it. */
void
bf_key_adopt_kind(BfKeyReader *reader, BfHeader *header, Datum value)
{
	bf_key_require_suits(reader, header);
	if (reader->form == BF_FORM_ROW)
		read_into_scratch(reader, value);
	header->fingerprint = reader->fingerprint;
	if (header->scheme != NULL)
		header->kind = header->scheme->kind_for(reader->type, BF_KIND_NONE);
}

/* Like bf_key_hash(), for one or more keys that are about to be added. */
void
bf_key_hash_to_add(BfKeyReader *reader, BfHeader *header, const Datum *values, size_t n,
				   BfHash *hashes)
{
	if (unlikely(header->kind == BF_KIND_NONE))
		bf_key_adopt_kind(reader, header, values[0]);
	if (unlikely(!bf_key_hash(reader, header, values, n, hashes)))
		ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
						errmsg("key is out of range for the Bloom filter"),
						errdetail("The filter holds %s keys, and none is equal to this key.",
								  bf_kind_name(header->kind))));
}
