/*
 * visit.c
 *		Take a batch of keys to their rows, and store the rows that change.
 *
 * Each row that a batch touches is read once.  Two connections that add or remove
 * the same key reach the same row, and only one can write it: the other reads it
 * again.  So only one is told that a key is new, or removes its only copy.
 *
 * Rows are written in order of id: the metadata, and then each layer in turn.
 * Since all calls agree on that order, they cannot deadlock.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "pg/base/varlena.h"
#include "pg/table/table.h"

/* Equal keys keep the caller's order, so it is the first of them that is new. */
#define ST_SORT sort_requests
#define ST_ELEMENT_TYPE BfRequest
#define ST_COMPARE(a, b) \
	((a)->row_id != (b)->row_id ? ((a)->row_id < (b)->row_id ? -1 : 1) : \
	 (a)->place != (b)->place	? ((a)->place < (b)->place ? -1 : 1) : \
								  (int) (a)->key - (int) (b)->key)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/*
 * Give a table this kind of key, unless it has one.  If two connections race to do so,
 * the loser finds the winner's kind, so the caller must check which the table has.
 */
void
bf_table_offer_kind(BfTable *table, BfKind kind, uint64 row_signature)
{
	Assert(kind != BF_KIND_NONE);
	while (table->meta.header.kind == BF_KIND_NONE)
	{
		table->meta.header.kind = kind;
		table->meta.header.row_signature = row_signature;
		bf_table_swap_meta(table);
		bf_table_read_meta(table);
	}
}

/* As bf_table_offer_kind(), with a given key's kind.  The key is read only if it is composite. */
void
bf_table_settle_kind(BfTable *table, BfHasher *hasher, Datum key)
{
	BfHeader header = table->meta.header;

	if (header.kind != BF_KIND_NONE)
		return;
	bf_hasher_adopt_kind(hasher, &header, key);
	bf_table_offer_kind(table, header.kind, header.row_signature);
}

static MemoryContext
new_row_context(void)
{
	return AllocSetContextCreate(CurrentMemoryContext, "bloomfilter table row",
								 ALLOCSET_DEFAULT_SIZES);
}

/* Write what a visit has changed, unless the row is no longer as it was read. */
static bool
store(const BfTable *table, const BfVisit *visit, BfRowVersion old)
{
	Assert(table->use != BF_TABLE_READ);
	Assert(old.data != NULL || visit->action == BF_ACTION_ADD);
	if (visit->deletes_row)
		return bf_table_delete_row(table, old);
	return bf_table_swap_row(table, &visit->changed, old);
}

/*
 * Before a key is called absent, check that the table's rows belong to its metadata, as
 * ends.c describes.  This must precede our write: a row that we add could become the
 * table's first or last, and pass the check in place of a row from another table.
 */
static void
check_absences(BfTable *table, const BfRow *row, const BfVisit *visit)
{
	size_t i = 0;

	while (i < visit->nrequests && visit->answers[visit->requests[i].key] != 0)
		i++;
	if (i == visit->nrequests)
		return;
	if (row->data == NULL)
		bf_table_check_ends(table);
	else
		bf_table_check_ends_if_resized(table);
}

static void
apply(const BfTable *table, const BfRow *row, BfVisit *visit)
{
	BfError error;

	if (!table->meta.type->visit(&table->meta, row, visit, &error))
		bf_table_raise(table, &error);
}

/* A copy of the visit's answers, in the order of its requests. */
static int64 *
copy_answers(const BfVisit *visit)
{
	int64 *copy = palloc_extended(visit->nrequests * sizeof(int64), MCXT_ALLOC_HUGE);

	for (size_t i = 0; i < visit->nrequests; i++)
		copy[i] = visit->answers[visit->requests[i].key];
	return copy;
}

/*
 * Read a row, apply the visit and store the result, until no other transaction gets in
 * between.  Each try reads the clock again, since the one before may have waited for
 * long.  It does so before it reads the row, which then has every change up to that time.
 */
static void
visit_until_stored(BfTable *table, int64 id, BfVisit *visit, MemoryContext row_context)
{
	MemoryContext caller_context = MemoryContextSwitchTo(row_context);
	BfRowVersion old;
	BfRow row;

	visit->resize = bf_resize_value;
	do
	{
		CHECK_FOR_INTERRUPTS();
		MemoryContextReset(row_context);
		visit->now = GetCurrentTimestamp();
		old = bf_table_read_row(table, id, &row);
		apply(table, &row, visit);
		check_absences(table, &row, visit);
	} while (visit->changed.data != NULL && !store(table, visit, old));

	MemoryContextSwitchTo(caller_context);
}

/*
 * Visit one row.  If that ends after the deadline that the type of table has set, as it
 * can when the write waits for another transaction, visit the row once more.  The caller
 * gets the first visit's answers, since the second finds the keys that the first added.
 */
static void
visit_row(BfTable *table, int64 id, BfVisit *visit, MemoryContext row_context)
{
	int64 *first;

	visit_until_stored(table, id, visit, row_context);
	if (visit->deadline == 0 || GetCurrentTimestamp() < visit->deadline)
		return;

	first = copy_answers(visit);
	visit_until_stored(table, id, visit, row_context);
	for (size_t i = 0; i < visit->nrequests; i++)
		visit->answers[visit->requests[i].key] = first[i];
	pfree(first);
}

/*
 * Act on a batch of keys in one layer, and set each one's answer to the copies held
 * just before.  Returns the number that must go on to the next layer, because their
 * rows are full.  Their requests are moved to the front, and the others follow them.
 */
size_t
bf_table_visit_layer(BfTable *table, uint32 layer, BfTableAction action, BfRequest *requests,
					 size_t n, int64 *answers)
{
	MemoryContext row_context = new_row_context();
	size_t overflowed = 0;

	Assert(table->meta.header.kind != BF_KIND_NONE && layer <= table->meta.header.nlayers);
	for (size_t i = 0; i < n; i++)
	{
		bf_poll_at(i + 1);
		table->meta.type->locate(&table->meta, layer, &requests[i]);
	}
	sort_requests(requests, n);

	for (size_t start = 0, end = 0; start < n; start = end)
	{
		BfVisit visit = {.action = action, .requests = requests + start, .answers = answers};

		while (end < n && requests[end].row_id == requests[start].row_id)
			end++;
		visit.nrequests = end - start;
		Assert(end == n ||
			   requests[end].row_id > requests[start].row_id); /* or calls could deadlock */
		visit_row(table, requests[start].row_id, &visit, row_context);
	}
	MemoryContextDelete(row_context);

	for (size_t i = 0; i < n; i++)
	{
		BfRequest request = requests[i];

		if (answers[request.key] == BF_TRY_NEXT_LAYER)
		{
			answers[request.key] = 0;
			requests[i] = requests[overflowed];
			requests[overflowed++] = request;
		}
	}
	return overflowed;
}

/* Raise the error for a key that has found every layer full. */
void
bf_table_refuse_growth(const BfTable *table)
{
	ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("filter table \"%s\" cannot grow further",
						   RelationGetRelationName(table->relation))));
}

/* Act on a batch of keys in as many layers as they need.  This reorders the requests. */
void
bf_table_visit_keys(BfTable *table, BfTableAction action, BfRequest *requests, size_t n,
					int64 *answers)
{
	for (uint32 layer = 1; layer <= table->meta.header.nlayers && n > 0; layer++)
		n = bf_table_visit_layer(table, layer, action, requests, n, answers);
	if (n > 0 && action == BF_ACTION_ADD)
		bf_table_refuse_growth(table);
}

/* Apply an action that takes no keys to one row.  The changed row's bytes are not kept. */
void
bf_table_visit_row(BfTable *table, int64 id, BfVisit *visit)
{
	MemoryContext row_context = new_row_context();

	Assert(visit->nrequests == 0);
	visit_row(table, id, visit, row_context);
	MemoryContextDelete(row_context);
}
