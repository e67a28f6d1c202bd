/*
 * read.c
 *		Read SQL values as the core's keys.
 *
 * Every function and plan node takes a Datum apart with the same code, so that
 * no path can encode a key differently from another.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/keys/read.h"
#include "pg/keys/rows.h"
#include "pg/keys/scalars.h"

static pg_noinline BfKey
read_into_scratch(BfKeyReader *reader, Datum value)
{
	MemoryContext caller_context;
	BfKey key;

	CHECK_FOR_INTERRUPTS();
	if (reader->scratch == NULL)
		reader->scratch =
			AllocSetContextCreate(reader->context, "bloomfilter key", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(reader->scratch);
	caller_context = MemoryContextSwitchTo(reader->scratch);
	key = reader->form == BF_FORM_ROW ? bf_key_read_row(reader, value) :
										bf_key_read_scalar(reader, value);
	MemoryContextSwitchTo(caller_context);
	return key;
}

static pg_attribute_always_inline size_t
read_in_place(BfDatumForm form, bool convert, const Datum *values, size_t n, BfKey *keys)
{
	for (size_t i = 0; i < n; i++)
		if (unlikely(!bf_key_read_in_place(form, values[i], &keys[i]) ||
					 (convert && !bf_key_is_ascii(&keys[i]))))
			return i;
	return n;
}

/*
 * Read keys from the start of n values of a supported type, and return how many: at least 1.
 * The keys last until the next call.  A key that must be built or detoasted is returned
 * alone, so that an array of large values is never expanded in memory all at once.
 */
size_t
bf_key_read_some(BfKeyReader *reader, const Datum *values, size_t n, BfKey *keys)
{
	size_t count;

	Assert(n > 0 && reader->form != BF_FORM_UNSUPPORTED);
	/* The commonest forms get loops of their own. */
	if (reader->form == BF_FORM_INT64)
		count = read_in_place(BF_FORM_INT64, false, values, n, keys);
	else if (reader->form == BF_FORM_INT32)
		count = read_in_place(BF_FORM_INT32, false, values, n, keys);
	else if (reader->form == BF_FORM_BUILT)
		count = read_in_place(BF_FORM_BUILT, false, values, n, keys);
	else if (reader->form == BF_FORM_VARLENA && !reader->convert)
		count = read_in_place(BF_FORM_VARLENA, false, values, n, keys);
	else
		count = read_in_place(reader->form, reader->convert, values, n, keys);
	if (likely(count > 0))
		return count;
	keys[0] = read_into_scratch(reader, values[0]);
	return 1;
}

/* Are keys read with no more than a little copying? */
bool
bf_key_is_cheap(const BfKeyReader *reader)
{
	if (reader->form != BF_FORM_BUILT)
		return !bf_key_is_rebuilt(reader);
	for (int i = 0; bf_key_field_reader(reader, i) != NULL; i++)
		if (bf_key_is_rebuilt(bf_key_field_reader(reader, i)))
			return false;
	return true;
}

/*
 * How many of the values, from the first on, are safe: reading them cannot fail
 * and is quick.  Only those may be read ahead of the query's own order.
 */
size_t
bf_key_count_safe(const BfKeyReader *reader, const Datum *values, size_t n)
{
	size_t count = 0;
	BfKey key = {0};

	switch (reader->form)
	{
		case BF_FORM_VARLENA:
		case BF_FORM_PADDED:
		case BF_FORM_CSTRING:
		case BF_FORM_NUMERIC:
		case BF_FORM_INET:
			break;
		case BF_FORM_ROW:
		case BF_FORM_UNSUPPORTED:
			return 0;
		default:
			return n;
	}

	/* Detoasting can take long, and converting text can fail. */
	if (reader->convert)
		while (count < n && bf_key_read_in_place(reader->form, values[count], &key) &&
			   bf_key_is_ascii(&key))
			count++;
	else if (reader->form == BF_FORM_CSTRING)
		count = n;
	else
		while (count < n && !bf_is_toasted(DatumGetPointer(values[count])))
			count++;
	return count;
}
