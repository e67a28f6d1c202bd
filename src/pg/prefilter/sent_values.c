/*
 * sent_values.c
 *		Build the bloomfilter values that carry a join's keys to a remote server.
 *
 * A join's filter has a layout that is private to this server.  So a remote server is sent an
 * ordinary bloomfilter value for each key column, which any release can probe.
 *
 * No value is sent if the source turns out to have too many rows for a filter to pay.  Nor is
 * one sent if the source has no rows: the join will then stop by itself, sooner than the remote
 * server could read its whole table.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/filter/shrink.h"
#include "pg/aggregate/arguments.h"
#include "pg/base/errors.h"
#include "pg/prefilter/sent_values.h"

/* Memory for each key at the default false positive rate, including the copy made to shrink it. */
#define BYTES_PER_KEY 2.5

#define LEAST_CAPACITY 64

typedef struct Column
{
	int key; /* its number among the BloomBuild's keys */
	Oid type;
	BfHasher hasher;
	BfBuilder *builder;
} Column;

struct BfSentValues
{
	MemoryContext context;
	int64 nrows;
	int most_rows;
	int ncolumns;
	Column columns[BF_MAX_KEYS];
	Datum values[BF_MAX_KEYS];
};

static void
add_key(Column *column, Datum key)
{
	if (column->type == NAMEOID)
		key = CStringGetTextDatum(NameStr(*DatumGetName(key)));
	bf_builder_add_row(column->builder, &column->hasher, key);
}

/*
 * A filter of dates or timestamps always holds infinity.  The remote query probes for
 * that in place of any value whose text the two servers could read differently.
 */
static void
start_column(Column *column, int key, Oid type, double capacity)
{
	BfSizing sizing = {.scheme = bf_default_scheme, .capacity = capacity, .fpp = BF_DEFAULT_FPP};

	column->key = key;
	column->type = type;
	bf_hasher_init(&column->hasher, type == NAMEOID ? TEXTOID : type, InvalidOid,
				   CurrentMemoryContext);
	column->builder = bf_builder_create(&sizing, CurrentMemoryContext);
	if (type == DATEOID)
		add_key(column, DateADTGetDatum(DATEVAL_NOEND));
	else if (type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		add_key(column, TimestampGetDatum(DT_NOEND));
}

/* Start an empty filter for each key that is in a BloomBuild's key set. */
BfSentValues *
bf_sent_values_start(const BfBuildData *data, MemoryContext context)
{
	MemoryContext own = AllocSetContextCreate(context, "Sent filters", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(own);
	BfSentValues *sent = palloc0(sizeof(BfSentValues));
	double capacity = Min(data->most_sent_rows, work_mem * 1024.0 / BYTES_PER_KEY);

	sent->context = own;
	sent->most_rows = data->most_sent_rows;
	for (int key = 0; key < data->keys.count; key++)
		if ((data->key_set & 1 << key) != 0)
			start_column(&sent->columns[sent->ncolumns++], key, data->keys.column[key].type,
						 floor(Max(capacity, LEAST_CAPACITY)));
	MemoryContextSwitchTo(caller_context);
	return sent;
}

/* Add one row, given all of the BloomBuild's keys.  May leave garbage in the current context. */
void
bf_sent_values_add(BfSentValues *sent, const Datum *keys)
{
	if (++sent->nrows > sent->most_rows)
		return;
	for (Column *column = sent->columns; column < sent->columns + sent->ncolumns; column++)
		add_key(column, keys[column->key]);
}

/* Return a column's filter, shrunk from its initial capacity to suit the keys that it got. */
static Datum
finish_column(const Column *column)
{
	Datum value = bf_builder_result(column->builder);
	BfFilter filter;
	BfFilter smaller;
	BfError error;

	bf_value_read(&filter, value);
	if (!bf_filter_shrink(&smaller, &filter, BF_DEFAULT_FPP, bf_resize_value, &error))
		bf_raise(&error);
	return smaller.data != filter.data ? bf_value_datum(&smaller) : value;
}

/* The values, one for each key in the set; or NULL if none is to be sent. */
const Datum *
bf_sent_values_finish(BfSentValues *sent)
{
	MemoryContext caller_context;

	if (sent->nrows == 0 || sent->nrows > sent->most_rows)
		return NULL;
	caller_context = MemoryContextSwitchTo(sent->context);
	for (int i = 0; i < sent->ncolumns; i++)
		sent->values[i] = finish_column(&sent->columns[i]);
	MemoryContextSwitchTo(caller_context);
	return sent->values;
}

/* Free the filters and their values. */
void
bf_sent_values_free(BfSentValues *sent)
{
	MemoryContextDelete(sent->context);
}
