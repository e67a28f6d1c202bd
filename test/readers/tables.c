/*
 * tables.c
 *		The readers of a filter table: its metadata, and the rows of each type that forgets.
 */
#include "tables.h"

#include <stdlib.h>

#include "filters.h"

/* A BfResize for a row on its way to the table.  Each call replaces the last one's block. */
static uint8_t *
resize_changed_row(uint8_t *old, size_t size)
{
	static uint8_t *block;

	block = realloc(block, size);
	CHECK(old == NULL && block != NULL);
	return block;
}

static const BfRow *
next_row(BfRowReader *reader)
{
	Table *table = (Table *) reader;

	if (table->next < table->nrows)
		return &table->rows[table->next++];
	table->next = 0;
	return NULL;
}

Table
new_table(BfTableMeta meta)
{
	uint8_t bytes[BF_META_MAX_SIZE];
	Table table = {.reader = {next_row, 1000000 * SECOND}};

	hash_of(&meta.header, 0);
	MUST(bf_meta_read, &table.meta, bytes, bf_meta_write(&meta, bytes));
	return table;
}

bool
visit_table_row(Table *table, int64_t id, BfVisit *visit, BfError *error)
{
	size_t i = 0;
	bool exists;

	while (i < table->nrows && table->rows[i].id < id)
		i++;
	exists = i < table->nrows && table->rows[i].id == id;
	visit->now = table->reader.now;
	visit->resize = resize_changed_row;
	if (!table->meta.type->visit(&table->meta, exists ? &table->rows[i] : &(BfRow){.id = id}, visit,
								 error))
		return false;
	if (visit->changed.data == NULL)
		return true;

	if (!exists)
	{
		CHECK(table->nrows < MAX_TABLE_ROWS);
		memmove(table->rows + i + 1, table->rows + i, (table->nrows++ - i) * sizeof(BfRow));
	}
	table->rows[i] = (BfRow){id, resize(exists ? table->rows[i].data : NULL, visit->changed.size),
							 visit->changed.size};
	memcpy(table->rows[i].data, visit->changed.data, visit->changed.size);
	table->writes++;
	MUST(bf_row_check, &table->meta, &table->rows[i]);
	return true;
}

bool
act_on_key(Table *table, BfTableAction action, uint64_t number, int64_t *answer, BfError *error)
{
	BfHash hash = hash_of(&table->meta.header, number);
	BfRequest request = {.hash = bf_shorten(&hash)};
	BfVisit visit = {.action = action, .requests = &request, .nrequests = 1, .answers = answer};

	*answer = BF_TRY_NEXT_LAYER;
	for (uint32_t layer = 1; *answer == BF_TRY_NEXT_LAYER; layer++)
	{
		CHECK(layer <= table->meta.header.nlayers);
		table->meta.type->locate(&table->meta, layer, &request);
		if (!visit_table_row(table, request.row_id, &visit, error))
			return false;
	}
	return true;
}

bool
take_snapshot(Table *table, BfFilter *filter, BfResize allocate, BfError *error)
{
	return table->meta.type->snapshot(&table->meta, &table->reader, filter, allocate, resize,
									  error);
}

/* Add a key, and find it in the table and in a snapshot. */
static bool
use_table(Table *table, BfError *error)
{
	BfSummary summary;
	BfFilter snapshot;
	int64_t copies;

	if (!act_on_key(table, BF_ACTION_ADD, 0, &copies, error))
		return false;
	MUST(act_on_key, table, BF_ACTION_FIND, 0, &copies);
	CHECK(copies > 0);
	MUST(table->meta.type->summarize, &table->meta, &table->reader, &summary);
	if (!take_snapshot(table, &snapshot, resize_within_limit, error))
		return false;
	CHECK(count_found(&snapshot, 0, 1) == 1);
	use_filter(&snapshot);
	return true;
}

static bool
read_meta(const Reader *reader, Bytes bytes, BfError *error)
{
	BfTableMeta meta = {0};
	Table table;

	if (!bf_meta_is_ours(with_checksum(bytes).data, bytes.size))
		return bf_fail_bytes(error, "table", "It is not metadata.");
	if (!bf_meta_read(&meta, bytes.data, bytes.size, error))
		return false;

	/* A key reaches the later layers only when rows are full, so take one there directly. */
	table = new_table(meta);
	for (uint32_t layer = meta.header.nlayers; layer > 1; layer--)
	{
		BfRequest request = {.hash = {1, UINT64_MAX}};
		int64_t answer;
		BfVisit visit = {
			.action = BF_ACTION_ADD, .requests = &request, .nrequests = 1, .answers = &answer};

		meta.type->locate(&table.meta, layer, &request);
		MUST(visit_table_row, &table, request.row_id, &visit);
		CHECK(answer == 0 && table.nrows == 1);
		table.nrows = 0;
	}
	return use_table(&table, error);
}

static Bytes
sample_meta(const Reader *reader, unsigned number)
{
	uint8_t bytes[BF_META_MAX_SIZE];
	BfTableMeta meta;

	if (number % 4 == 1)
		MUST(bf_meta_plan_counting, &meta, 300 * number, 0.01);
	else if (number % 4 == 3)
		MUST(bf_meta_plan_expiring, &meta, 300 * number, 1e-9, number * SECOND);
	else
		MUST(bf_meta_plan_plain, &meta, 300 * number + 1, 0.01, number);
	if (number % 3 > 0)
		meta.header.secret = (BfSecret){true, {(uint8_t) number, 1}};
	return copy_bytes(bytes, bf_meta_write(&meta, bytes));
}

/* Few enough fingerprints that a change to a row often takes it out of their range. */
static Table
table_of_one_row(const Reader *reader)
{
	BfTableMeta meta;

	if (strcmp(reader->name, "counting_row") == 0)
		MUST(bf_meta_plan_counting, &meta, 50, 0.01);
	else
		MUST(bf_meta_plan_expiring, &meta, 50, 0.01, 8 * SECOND);
	return new_table(meta);
}

static bool
read_row(const Reader *reader, Bytes bytes, BfError *error)
{
	Table table = table_of_one_row(reader);
	BfTableAction other = table.meta.lifetime > 0 ? BF_ACTION_EXPIRE : BF_ACTION_REMOVE;
	int64_t copies;

	table.rows[table.nrows++] = (BfRow){bf_row_id(1, 0), bytes.data, bytes.size};
	if (bytes.size >= BF_CHECKSUM_SIZE)
		bf_row_seal(&table.meta, table.rows);
	return bf_row_check(&table.meta, table.rows, error) &&
		   act_on_key(&table, BF_ACTION_FIND, 1, &copies, error) &&
		   act_on_key(&table, other, 1, &copies, error) && use_table(&table, error);
}

/* The clock goes back and forth, so that the row has ages both short and long. */
static Bytes
sample_row(const Reader *reader, unsigned number)
{
	Table table = table_of_one_row(reader);
	int64_t copies;

	for (unsigned i = 0; i < 10 + 10 * number; i++)
	{
		table.reader.now += i % 7 == 6 ? -(int64_t) number * SECOND : SECOND / 4;
		MUST(act_on_key, &table, BF_ACTION_ADD, i * i % 61, &copies);
	}
	return (Bytes){table.rows[0].data, table.rows[0].size};
}

__attribute__((constructor)) static void
register_readers(void)
{
	register_reader((Reader){"table", sample_meta, read_meta});
	register_reader((Reader){"counting_row", sample_row, read_row});
	register_reader((Reader){"expiring_row", sample_row, read_row});
}
