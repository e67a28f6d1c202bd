/*
 * describe.c
 *		The function behind the view bf_tables.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/relation.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/base/varlena.h"
#include "pg/follow/triggers.h"
#include "pg/table/table.h"

PG_FUNCTION_INFO_V1(bf_table_describe);

/* The columns of the result. */
enum
{
	OUT_KIND,
	OUT_CAPACITY,
	OUT_FPP,
	OUT_LIFETIME,
	OUT_KEY_KIND,
	OUT_SOURCE,
	OUT_COLUMN_NAME,
	NOUTPUTS
};

static Datum
interval_datum(int64 microseconds)
{
	Interval *interval = palloc(sizeof(Interval));

	*interval = (Interval){.day = (int32) (microseconds / USECS_PER_DAY),
						   .time = microseconds % USECS_PER_DAY};
	return IntervalPGetDatum(interval);
}

/* Return the followed column's name, or NULL if the table or the column's trigger is gone. */
static Name
followed_column(const BfFollowing *following)
{
	Relation table = try_relation_open(following->table, AccessShareLock);
	AttrNumber number;
	Name name = NULL;

	if (table == NULL)
		return NULL;
	if ((number = bf_followed_column(table, &following->name)) != InvalidAttrNumber)
	{
		name = palloc(sizeof(NameData));
		*name = TupleDescAttr(RelationGetDescr(table), number - 1)->attname;
	}
	relation_close(table, AccessShareLock);
	return name;
}

/* Return a row of bf_tables, or NULL for anything but a filter table that the caller may read. */
Datum
bf_table_describe(PG_FUNCTION_ARGS)
{
	Datum values[NOUTPUTS] = {0};
	bool nulls[NOUTPUTS] = {0};
	BfTableMeta meta;
	BfFollowing following;
	Name column = NULL;

	if (!bf_table_peek(PG_GETARG_OID(0), &meta))
		PG_RETURN_NULL();

	/* The name starts with "a" or "an", for use in messages. */
	values[OUT_KIND] = CStringGetTextDatum(strchr(meta.type->name, ' ') + 1);
	values[OUT_CAPACITY] = Int64GetDatum((int64) meta.header.capacity);
	values[OUT_FPP] = Float8GetDatum(meta.header.fpp);
	values[OUT_LIFETIME] = interval_datum(meta.lifetime);
	nulls[OUT_LIFETIME] = meta.lifetime == 0;
	nulls[OUT_KEY_KIND] = meta.header.kind == BF_KIND_NONE;
	if (!nulls[OUT_KEY_KIND])
		values[OUT_KEY_KIND] = CStringGetTextDatum(bf_kind_name(meta.header.kind));

	nulls[OUT_SOURCE] = !bf_following_find(PG_GETARG_OID(0), &following);
	if (!nulls[OUT_SOURCE])
	{
		values[OUT_SOURCE] = ObjectIdGetDatum(following.table);
		column = followed_column(&following);
	}
	values[OUT_COLUMN_NAME] = PointerGetDatum(column);
	nulls[OUT_COLUMN_NAME] = column == NULL;
	return bf_result_row(fcinfo, values, nulls);
}
