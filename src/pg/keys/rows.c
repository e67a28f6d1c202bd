/*
 * rows.c
 *		Build the bytes of a key that has several fields.
 *
 * The bytes are those of the fields in order, as docs/format.md gives them.  Rows
 * whose fields are of different kinds could give the same bytes, so a hash of the
 * kinds, the row signature, goes with them.  Stored filters depend on both.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "core/base/hash.h"
#include "pg/keys/rows.h"
#include "pg/keys/scalars.h"

/*
 * The most fields in a key, counting nested ones.  If each row type has two fields of the
 * previous type, a few types are enough to make millions.
 */
#define MAX_FIELDS 20000

#define FIELD_PREFIX_SIZE 5

/* A row's key while it is being built. */
typedef struct RowKey
{
	StringInfoData bytes;
	StringInfoData kinds; /* the bytes that the row signature is a hash of */
	int nfields;		  /* so far, nested ones included */
} RowKey;

/* One row type, and a reader for each of its fields. */
typedef struct BfRowFields
{
	TupleDesc descriptor;
	uint64 type_identifier; /* changes when a named type is altered */
	MemoryContext context;
	BfKeyReader readers[FLEXIBLE_ARRAY_MEMBER];
} BfRowFields;

static BfRowFields *
describe_fields(BfKeyReader *reader, TupleDesc descriptor)
{
	/*
	 * The new context becomes a child of the reader's only at the end, so that an error does not
	 * leak it.
	 */
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter row", ALLOCSET_SMALL_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(context);
	BfRowFields *fields =
		palloc0(sizeof(BfRowFields) + (size_t) descriptor->natts * sizeof(BfKeyReader));

	fields->descriptor = CreateTupleDescCopyConstr(descriptor);
	fields->context = context;
	MemoryContextSwitchTo(caller_context);
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(descriptor, i);

		if (field->attisdropped)
			continue;
		bf_key_reader_init(&fields->readers[i], reader->holder, field->atttypid,
						   field->attcollation, context);
		bf_key_require_supported(&fields->readers[i]);
	}

	if (reader->fields != NULL)
		MemoryContextDelete(reader->fields->context);
	MemoryContextSetParent(context, reader->context);
	reader->fields = fields;
	return fields;
}

/*
 * Look up a row type's fields, or reuse the last.  An anonymous type is known by
 * its typmod alone.
 */
static BfRowFields *
fields_of(BfKeyReader *reader, Oid typid, int32 typmod)
{
	uint64 identifier = typid == RECORDOID ? 0 : assign_record_type_identifier(typid, typmod);
	BfRowFields *fields = reader->fields;
	TupleDesc descriptor;

	if (fields != NULL && fields->type_identifier == identifier &&
		fields->descriptor->tdtypmod == typmod)
		return fields;

	descriptor = lookup_rowtype_tupdesc(typid, typmod);
	fields = describe_fields(reader, descriptor);
	fields->type_identifier = identifier;
	ReleaseTupleDesc(descriptor);
	return fields;
}

static pg_attribute_always_inline uint8_t *
extend(StringInfo out, size_t len)
{
	if (unlikely(len >= (size_t) (out->maxlen - out->len)))
		enlargeStringInfo(out, (int) len);
	out->len += (int) len;
	return (uint8_t *) out->data + out->len - len;
}

/*
 * Write a field's prefix: a byte for "not NULL", then the length, which keeps ('ab', 'c') apart
 * from ('a', 'bc').
 */
static inline uint8_t *
start_field(uint8_t *field, size_t len)
{
	field[0] = 1;
	bf_store32(field + 1, (uint32) len);
	return field + FIELD_PREFIX_SIZE;
}

static pg_attribute_always_inline void
append_key(StringInfo out, BfKeyType type, BfKey key)
{
	uint8_t scratch[8];
	size_t len;
	const uint8_t *bytes = bf_canonical_bytes(type, &key, scratch, &len);

	memcpy(start_field(extend(out, FIELD_PREFIX_SIZE + len), len), bytes, len);
}

static pg_attribute_always_inline void
append_field(StringInfo out, const BfKeyReader *reader, Datum value, bool isnull)
{
	BfKey key = {0};

	if (isnull)
		*extend(out, 1) = 0;
	else if (bf_key_type_is_whole_number(reader->type) &&
			 bf_key_read_in_place(reader->form, value, &key))
		append_key(out, BF_KEY_INT8, key);
	else
		append_key(out, reader->type, bf_key_read_scalar(reader, value));
}

/*
 * Append a row's fields to the key.  A NULL row adds no bytes.  It adds its fields' kinds only if
 * its type is named, since otherwise they are unknown.
 */
static void
append_row(RowKey *row, BfKeyReader *reader, Datum value, bool isnull)
{
	HeapTupleData tuple = {0};
	BfRowFields *fields;

	if (!isnull)
	{
		tuple.t_data = DatumGetHeapTupleHeader(value);
		tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
		fields = fields_of(reader, HeapTupleHeaderGetTypeId(tuple.t_data),
						   HeapTupleHeaderGetTypMod(tuple.t_data));
	}
	else if (reader->typid != RECORDOID)
		fields = fields_of(reader, reader->typid, -1);
	else
		return;

	for (int i = 0; i < fields->descriptor->natts; i++)
	{
		BfKeyReader *field = &fields->readers[i];
		Datum field_value = 0;
		bool field_isnull = true;

		if (TupleDescAttr(fields->descriptor, i)->attisdropped)
			continue;
		if (++row->nfields > MAX_FIELDS)
			ereport(ERROR,
					(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					 errmsg("row has too many fields to be a key"),
					 errdetail("The limit is %d, counting those of nested rows.", MAX_FIELDS)));
		if (!isnull)
			field_value = heap_getattr(&tuple, i + 1, fields->descriptor, &field_isnull);

		*extend(&row->kinds, 1) = (uint8_t) bf_canonical_kind(field->type);
		if (field->form == BF_FORM_ROW)
		{
			if (!isnull)
				*extend(&row->bytes, 1) = field_isnull ? 0 : 1;
			check_stack_depth();
			append_row(row, field, field_value, field_isnull);
			*extend(&row->kinds, 1) = BF_KIND_NONE;
		}
		else if (!isnull)
			append_field(&row->bytes, field, field_value, field_isnull);
	}
}

/*
 * Read a composite value as a key, in the current memory context, and set the
 * reader's row signature.
 */
BfKey
bf_key_read_row(BfKeyReader *reader, Datum value)
{
	RowKey row = {0};

	Assert(reader->form == BF_FORM_ROW);
	initStringInfo(&row.bytes);
	initStringInfo(&row.kinds);
	append_row(&row, reader, value, false);
	reader->row_signature = XXH3_64bits(row.kinds.data, (size_t) row.kinds.len);
	return (BfKey){.bytes = (uint8_t *) row.bytes.data, .len = (size_t) row.bytes.len};
}

/*
 * Switch a reader from composite values to the keys that bf_key_build_rows() makes
 * of these fields.  That saves forming each row.  No field may be a row itself.
 */
void
bf_key_reader_take_fields(BfKeyReader *reader, TupleDesc descriptor)
{
	BfRowFields *fields = describe_fields(reader, descriptor);
	uint8_t *kinds = palloc((size_t) descriptor->natts);

	for (int i = 0; i < descriptor->natts; i++)
		kinds[i] = (uint8_t) bf_canonical_kind(fields->readers[i].type);
	reader->row_signature = XXH3_64bits(kinds, (size_t) descriptor->natts);
	reader->form = BF_FORM_BUILT;
}

/* The reader for one field of a row, counting from 0, or NULL past the last. */
const BfKeyReader *
bf_key_field_reader(const BfKeyReader *reader, int field)
{
	return field < reader->fields->descriptor->natts ? &reader->fields->readers[field] : NULL;
}

/*
 * Build the keys of rows of integers with no NULLs, which is fast since all have one length.
 * Returns false, having built nothing, for any other rows.
 */
static bool
build_whole_numbers(const BfRowFields *fields, const Datum *values, const bool *nulls,
					size_t stride, size_t n, BfKey *built)
{
	size_t nfields = (size_t) fields->descriptor->natts;
	size_t len = nfields * (FIELD_PREFIX_SIZE + 8);
	uint8_t *out;

	for (size_t f = 0; f < nfields; f++)
		if (!bf_key_type_is_whole_number(fields->readers[f].type) ||
			memchr(nulls + f * stride, true, n) != NULL)
			return false;

	out = palloc(n * len);
	for (size_t f = 0; f < nfields; f++)
	{
		BfDatumForm form = fields->readers[f].form;

		for (size_t i = 0; i < n; i++)
		{
			uint8_t *field = start_field(out + i * len + f * (FIELD_PREFIX_SIZE + 8), 8);
			Datum value = values[f * stride + i];

			bf_store64(field, (uint64) (form == BF_FORM_INT64 ? DatumGetInt64(value) :
										form == BF_FORM_INT32 ? DatumGetInt32(value) :
																DatumGetInt16(value)));
		}
	}
	for (size_t i = 0; i < n; i++)
		built[i] = (BfKey){.bytes = out + i * len, .len = len};
	return true;
}

/*
 * Build n keys in the current memory context.  Field f of key i is at
 * f * stride + i in the arrays.
 */
void
bf_key_build_rows(const BfKeyReader *reader, const Datum *values, const bool *nulls, size_t stride,
				  size_t n, Datum *keys)
{
	const BfRowFields *fields = reader->fields;
	size_t nfields = (size_t) fields->descriptor->natts;
	BfKey *built = palloc(n * sizeof(BfKey));
	StringInfoData out;

	Assert(reader->form == BF_FORM_BUILT && n <= stride);
	for (size_t i = 0; i < n; i++)
		keys[i] = PointerGetDatum(&built[i]);
	if (build_whole_numbers(fields, values, nulls, stride, n, built))
		return;

	initStringInfo(&out);
	for (size_t i = 0; i < n; i++)
	{
		int start = out.len;

		for (size_t f = 0; f < nfields; f++)
			append_field(&out, &fields->readers[f], values[f * stride + i], nulls[f * stride + i]);
		built[i].len = (size_t) (out.len - start);
	}

	/* Set the pointers only now, since the buffer could move while it grew. */
	for (size_t i = 0, offset = 0; i < n; offset += built[i++].len)
		built[i].bytes = (uint8_t *) out.data + offset;
}
