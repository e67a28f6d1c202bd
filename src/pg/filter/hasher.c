/*
 * hasher.c
 *		Hash SQL values as keys of a given filter.
 *
 * A filter holds one kind of key.  A key of another kind is an error rather
 * than "absent", since it may well be equal to one that was added.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/builtins.h"

#include "pg/filter/hasher.h"
#include "pg/keys/call.h"

/* The initial suited_kind.  It cannot be BF_KIND_NONE, which the empty filter would match. */
#define NO_KIND_YET ((BfKind) UINT8_MAX)

const BfKeyHolder bf_filter_holder = {"Bloom filter", "filter"};

/* Set up a hasher for keys of a type and collation.  The memory context must outlast it. */
void
bf_hasher_init(BfHasher *hasher, Oid typid, Oid collation, MemoryContext context)
{
	bf_key_reader_init(&hasher->reader, &bf_filter_holder, typid, collation, context);
	hasher->suited_scheme = NULL;
	hasher->suited_kind = NO_KIND_YET;
}

/* The hasher for the second argument of a function that keeps nothing else between calls. */
BfHasher *
bf_hasher_for_call(FunctionCallInfo fcinfo, Oid collation)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (call->fn_extra == NULL)
	{
		BfHasher *hasher = MemoryContextAlloc(call->fn_mcxt, sizeof(BfHasher));

		bf_hasher_init(hasher, bf_key_argument_type(fcinfo), collation, call->fn_mcxt);
		call->fn_extra = hasher;
	}
	return call->fn_extra;
}

static BfKind
kind_in(const BfKeyReader *reader, const BfHeader *header)
{
	if (reader->form == BF_FORM_UNSUPPORTED)
		return BF_KIND_NONE;
	if (header->scheme == NULL)
		return bf_canonical_kind(reader->type);
	return header->scheme->keys.kind_for(reader->type, header->kind);
}

/* Can keys of this type be used with this filter?  A composite value's fields are checked later. */
bool
bf_hasher_suits(const BfHasher *hasher, const BfHeader *header)
{
	BfKind kind = kind_in(&hasher->reader, header);

	if (hasher->reader.form == BF_FORM_BUILT && header->kind == BF_KIND_ROW &&
		hasher->reader.row_signature != header->row_signature)
		return false;
	return kind != BF_KIND_NONE && bf_key_is_supported(&hasher->reader) &&
		   (header->kind == BF_KIND_NONE || header->kind == kind);
}

/* Raise an error, with the reason, unless bf_hasher_suits(). */
void
bf_hasher_require_suits(const BfHasher *hasher, const BfHeader *header)
{
	const BfKeyReader *reader = &hasher->reader;
	const BfScheme *scheme = header->scheme;

	if (scheme != NULL && scheme->keys.hint != NULL && kind_in(reader, header) == BF_KIND_NONE)
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("a %s Bloom filter does not take keys of type %s", scheme->name,
							   format_type_be(reader->typid)),
						errhint("%s", bf_key_hint(reader, scheme->keys.hint))));
	bf_key_require_supported(reader);
	if (!bf_hasher_suits(hasher, header))
		bf_key_refuse_kind(reader, header->kind);
}

/*
 * Give this key's kind to a header that has none.  Raises an error if the scheme
 * refuses the key.
 */
void
bf_hasher_adopt_kind(BfHasher *hasher, BfHeader *header, Datum value)
{
	BfKeyReader *reader = &hasher->reader;
	BfKey key;

	bf_hasher_require_suits(hasher, header);
	if (reader->type == BF_KEY_ROW)
		bf_key_read_some(reader, &value, 1, &key);
	header->row_signature = reader->row_signature;
	if (header->scheme != NULL)
		header->kind = header->scheme->keys.kind_for(reader->type, BF_KIND_NONE);
}

/*
 * Hash up to BF_BATCH keys for a filter whose kind of key is set, or raise an error if they are
 * of another kind.  Returns false if any key is out of range for the filter's kind.
 */
bool
bf_hash_keys(BfHasher *hasher, const BfHeader *header, const Datum *values, size_t n,
			 BfHash *hashes)
{
	BfKeyReader *reader = &hasher->reader;
	BfKey keys[BF_BATCH];
	bool all_fit = true;

	Assert(header->kind != BF_KIND_NONE && n <= BF_BATCH);
	if (unlikely(!bf_hasher_known_to_suit(hasher, header)))
	{
		bf_hasher_require_suits(hasher, header);
		hasher->suited_scheme = header->scheme;
		hasher->suited_kind = header->kind;
	}

	for (size_t done = 0, count; done < n; done += count)
	{
		count = bf_key_read_some(reader, values + done, n - done, keys);
		if (unlikely(reader->row_signature != header->row_signature))
			bf_key_refuse_fields(reader->holder);
		all_fit &= header->scheme->keys.hash(header, reader->type, keys, count, hashes + done);
	}
	return all_fit;
}

/* Like bf_hash_keys(), for keys that are about to be added. */
void
bf_hash_keys_to_add(BfHasher *hasher, BfHeader *header, const Datum *values, size_t n,
					BfHash *hashes)
{
	if (unlikely(header->kind == BF_KIND_NONE))
		bf_hasher_adopt_kind(hasher, header, values[0]);
	if (unlikely(!bf_hash_keys(hasher, header, values, n, hashes)))
		ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
						errmsg("key is out of range for the Bloom filter"),
						errdetail("The filter holds %s keys, and none is equal to this key.",
								  bf_kind_name(header->kind))));
}
