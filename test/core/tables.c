/*
 * tables.c
 *		The rows of filter tables: pinned bytes, exact models, and expiry by a clock of our own.
 */
#include <inttypes.h>
#include <stdio.h>

#include "../readers/tables.h"
#include "core/base/hash.h"
#include "core/schemes/counting.h"
#include "core/table/entries.h"
#include "tests.h"

#define NKEYS 500

static Table
counting_table(double capacity, double fpp)
{
	BfTableMeta meta;

	MUST(bf_meta_plan_counting, &meta, capacity, fpp);
	return new_table(meta);
}

static Table
expiring_table(double capacity, double fpp, int64_t lifetime)
{
	BfTableMeta meta;

	MUST(bf_meta_plan_expiring, &meta, capacity, fpp, lifetime);
	return new_table(meta);
}

static int64_t
act(Table *table, BfTableAction action, uint64_t number)
{
	int64_t answer;

	MUST(act_on_key, table, action, number, &answer);
	return answer;
}

static bool
found_at(Table *table, int64_t time, uint64_t number)
{
	table->reader.now = time;
	return act(table, BF_ACTION_FIND, number) > 0;
}

static uint64_t
fingerprint_of(Table *table, uint64_t number)
{
	BfHash hash = hash_of(&table->meta.header, number);

	return bf_counting_fingerprint(&hash, table->meta.range);
}

static size_t
bytes_of(const Table *table)
{
	size_t bytes = 0;

	for (size_t i = 0; i < table->nrows; i++)
		bytes += table->rows[i].size;
	return bytes;
}

static void
check_pinned(Table *table, uint64_t meta_digest, uint64_t row_digest)
{
	uint8_t bytes[BF_META_MAX_SIZE];
	uint64_t digests[] = {XXH64(bytes, bf_meta_write(&table->meta, bytes), 0),
						  XXH64(table->rows[0].data, table->rows[0].size, 0)};

	if (digests[0] != meta_digest || digests[1] != row_digest)
		fprintf(stderr, "0x%016" PRIx64 ", 0x%016" PRIx64 "\n", digests[0], digests[1]);
	CHECK(digests[0] == meta_digest && digests[1] == row_digest);
}

/* These are the bytes that 1.0 writes. */
TEST(plain_rows_are_pinned)
{
	uint8_t bytes[BF_META_MAX_SIZE];
	Table table = {0};
	BfHash hash;
	BfRequest request = {0};
	int64_t answer;
	BfVisit visit = {
		.action = BF_ACTION_ADD, .requests = &request, .nrequests = 1, .answers = &answer};

	MUST(bf_meta_plan_plain, &table.meta, 1e6, 0.01, 2);
	hash = hash_of(&table.meta.header, 1);
	bf_meta_write(&table.meta, bytes);
	request.hash = bf_shorten(&hash);
	bf_table_plain.locate(&table.meta, 3, &request);
	MUST(visit_table_row, &table, request.row_id, &visit);
	check_pinned(&table, 0x519d212cde18e77c, 0xdb236abf1a55d74e);
}

TEST(rows_of_fingerprints_are_pinned)
{
	Table counting = counting_table(1000, 0.01);
	Table expiring = expiring_table(1000, 1e-6, 60 * SECOND);

	for (uint64_t i = 0; i < 600; i++)
	{
		expiring.reader.now += i == 550 ? -200 * SECOND : SECOND / 4;
		act(&counting, BF_ACTION_ADD, i * i % 401);
		act(&expiring, BF_ACTION_ADD, i * i % 401);
	}
	check_pinned(&counting, 0x9264fcafdc3a7aa6, 0x96f1ffc9c0c49dfb);
	check_pinned(&expiring, 0x9a00561b2f7d37d5, 0x0356acfdd2016a1b);
}

/* The keys outnumber the fingerprints, so most share one. */
TEST(counting_table_matches_an_exact_model)
{
	Table table = counting_table(300, 0.75);
	int64_t held[NKEYS] = {0};
	int64_t of_fingerprint[400] = {0};

	CHECK(table.meta.range == BF_LENGTHOF(of_fingerprint) && table.meta.first_rows > 1);
	for (int step = 0; step < 6000; step++)
	{
		uint64_t key = random_below(1 + random_below(NKEYS));
		int64_t *shared = &of_fingerprint[fingerprint_of(&table, key)];
		bool remove = random_below(3) < (step < 3000 ? 1 : 2) && (held[key] > 0 || *shared == 0);
		int64_t change = remove ? -(held[key] > 0) : 1;

		CHECK(act(&table, remove ? BF_ACTION_REMOVE : BF_ACTION_ADD, key) == *shared);
		held[key] += change;
		*shared += change;
	}

	/* The bytes depend on the keys held, and a snapshot is the value of the same keys. */
	{
		Table fresh = counting_table(300, 0.75);
		BfFilter value = new_filter(&bf_scheme_counting, 300, 0.75, 0);
		BfFilter snapshot;

		for (uint64_t key = 0; key < NKEYS; key++)
		{
			CHECK(act(&table, BF_ACTION_COUNT, key) >= held[key]);
			for (int64_t i = 0; i < held[key]; i++)
			{
				act(&fresh, BF_ACTION_ADD, key);
				add_keys(&value, key, 1);
			}
		}
		for (size_t i = 0; i < table.nrows; i++)
			CHECK(same_bytes((Bytes){table.rows[i].data, table.rows[i].size},
							 (Bytes){fresh.rows[i].data, fresh.rows[i].size}));
		MUST(take_snapshot, &table, &snapshot, resize);
		CHECK(same_filter(&snapshot, &value));
	}
}

/* The clock mostly advances, but also leaps ahead and steps back. */
TEST(expiring_table_keeps_its_bounds)
{
	const int64_t lifetime = 10 * SECOND + 3;
	Table table = expiring_table(300, 0.75, lifetime);
	int64_t added[400] = {0}; /* the latest time, for each fingerprint */
	int64_t latest = 0;
	int ngone = 0;

	for (int step = 0; step < 8000; step++)
	{
		uint64_t key = random_below(NKEYS);
		int64_t *last = &added[fingerprint_of(&table, key)];
		bool add = random_below(2) == 0;
		int64_t now = table.reader.now += step % 1000 == 499 ? -5 * lifetime :
										  step % 1000 == 999 ? 7 * lifetime :
															   (int64_t) random_below(50000);
		bool found = act(&table, add ? BF_ACTION_ADD : BF_ACTION_FIND, key) > 0;

		/* A key that the clock has once left behind may have been dropped for good. */
		latest = now > latest ? now : latest;
		CHECK(found || latest > *last + lifetime);
		CHECK(!found || now < *last + lifetime + lifetime / 4);
		ngone += !found && *last > 0;
		if (add)
			*last = found && *last > now ? *last : now;
	}
	CHECK(ngone > 1000);
}

TEST(keys_expire_between_the_edges)
{
	static const int64_t lifetimes[] = {SECOND, SECOND + 3, 86400 * SECOND, INT64_MAX / 4};

	for (size_t i = 0; i < BF_LENGTHOF(lifetimes); i++)
	{
		int64_t lifetime = lifetimes[i];
		int64_t tick = lifetime / 4;
		int64_t times[] = {0, 1, tick - 1, tick, 5 * tick - 1, 5 * tick, 5 * tick + tick / 2};

		for (size_t j = 0; j < BF_LENGTHOF(times); j++)
		{
			Table table = expiring_table(10, 1e-6, lifetime);
			int64_t start = table.reader.now = times[j];

			CHECK(act(&table, BF_ACTION_ADD, 1) == 0);
			CHECK(found_at(&table, start + lifetime, 1));
			CHECK(!found_at(&table, start + lifetime + tick, 1));
			CHECK(found_at(&table, INT64_MIN, 1));
		}
	}
}

TEST(an_add_renews_a_key)
{
	Table table = expiring_table(10, 1e-6, 8 * SECOND);
	int64_t start = table.reader.now;

	/* Within a tick there is nothing to write. */
	CHECK(act(&table, BF_ACTION_ADD, 1) == 0);
	table.reader.now += SECOND;
	CHECK(act(&table, BF_ACTION_ADD, 1) == 1 && table.writes == 1);

	table.reader.now = start + 7 * SECOND;
	CHECK(act(&table, BF_ACTION_ADD, 1) == 1);

	/* By a clock that has stepped back, it takes nothing off, and a new key has a whole life. */
	table.reader.now = start - 100 * SECOND;
	CHECK(act(&table, BF_ACTION_ADD, 1) == 1 && act(&table, BF_ACTION_ADD, 2) == 0);
	CHECK(found_at(&table, start - 92 * SECOND, 2));
	CHECK(found_at(&table, start + 15 * SECOND, 1));

	table.reader.now = start + 17 * SECOND;
	CHECK(act(&table, BF_ACTION_ADD, 1) == 0);
}

/* No number of ticks wraps round to bring a key back. */
TEST(keys_stay_gone_after_any_idleness)
{
	Table table = expiring_table(10, 1e-6, SECOND);
	int64_t start = table.reader.now;
	BfVisit visit = {.action = BF_ACTION_EXPIRE};

	act(&table, BF_ACTION_ADD, 1);
	act(&table, BF_ACTION_ADD, 2);
	for (int shift = 3; shift < 45; shift++)
		CHECK(!found_at(&table, start + (SECOND / 4 << shift), 1));
	CHECK(!found_at(&table, INT64_MAX, 1));
	MUST(visit_table_row, &table, table.rows[0].id, &visit);
	CHECK(visit.expired == 2 && visit.deletes_row);
}

TEST(steady_traffic_keeps_a_steady_size)
{
	Table table = expiring_table(500, 0.01, 4 * SECOND);
	size_t early = 0;

	for (uint64_t key = 0; key < 8000; key++)
	{
		table.reader.now += SECOND / 100;
		act(&table, BF_ACTION_ADD, key);
		if (key < 1000)
			early = bytes_of(&table) > early ? bytes_of(&table) : early;
		CHECK(bytes_of(&table) <= early + early / 10);
	}
}

/* Give key 1 this many copies, in a table that has no other. */
static void
set_copies(Table *table, uint64_t copies)
{
	BfRow *row = table->rows;
	BfEntryCursor cursor = {.number_bits = 1};

	*row = (BfRow){bf_row_id(1, 0), resize(NULL, BF_CHECKSUM_SIZE + BF_MAX_ENTRY_SIZE)};
	cursor.at = row->data + BF_CHECKSUM_SIZE;
	bf_write_entry(&cursor, (BfEntry){fingerprint_of(table, 1), copies - 1});
	row->size = (size_t) (cursor.at - row->data);
	table->nrows = 1;
}

TEST(a_count_in_a_table_never_wraps)
{
	Table table = counting_table(10, 0.01);
	int64_t answer;
	BfError error;

	set_copies(&table, INT64_MAX - 1);
	CHECK(act(&table, BF_ACTION_ADD, 1) == INT64_MAX - 1);
	CHECK(!act_on_key(&table, BF_ACTION_ADD, 1, &answer, &error) && error.status == BF_OVERFLOW);
	CHECK(act(&table, BF_ACTION_COUNT, 1) == INT64_MAX);

	set_copies(&table, (uint64_t) INT64_MAX + 1);
	CHECK(!act_on_key(&table, BF_ACTION_COUNT, 1, &answer, &error) && error.status == BF_BAD_BYTES);
}

/* Every plan is one that the reader accepts, and has room for the first and last fingerprints. */
TEST(tables_of_extreme_shapes_work)
{
	static const double shapes[][2] = {{1, 0.999},	{1, 3e-19},	  {40, 1e-17},
									   {1e14, 0.9}, {1e14, 1e-4}, {12345, 0.3}};

	for (size_t i = 0; i < 2 * BF_LENGTHOF(shapes); i++)
	{
		const double *shape = shapes[i / 2];
		Table table = i % 2 == 0 ? counting_table(shape[0], shape[1]) :
								   expiring_table(shape[0], shape[1], SECOND);

		for (int round = 0; round < 4; round++)
		{
			BfRequest request = {.hash.high = round % 2 == 0 ? 0 : UINT64_MAX};
			int64_t answer;
			BfVisit visit = {
				.action = BF_ACTION_ADD, .requests = &request, .nrequests = 1, .answers = &answer};

			table.meta.type->locate(&table.meta, 1, &request);
			MUST(visit_table_row, &table, request.row_id, &visit);
			CHECK(answer == round / 2);
		}
	}
}

TEST(a_row_has_a_limit)
{
	Table table = counting_table(1, 1e-18);
	size_t n = 3000000;
	BfRequest *requests = (BfRequest *) resize(NULL, n * sizeof(BfRequest));
	int64_t answer;
	BfVisit visit = {
		.action = BF_ACTION_ADD, .requests = requests, .nrequests = n, .answers = &answer};
	BfError error;

	for (size_t i = 0; i < n; i++)
		requests[i] = (BfRequest){.place = i << 36};
	CHECK(!visit_table_row(&table, bf_row_id(1, 0), &visit, &error));
	CHECK(error.status == BF_OVER_LIMIT && table.nrows == 0);
}

TEST(a_newer_type_of_table_is_refused)
{
	Table table = counting_table(10, 0.01);
	uint8_t bytes[BF_META_MAX_SIZE];
	size_t size = bf_meta_write(&table.meta, bytes);
	BfError error;

	bytes[6] = 3;
	with_checksum((Bytes){bytes, size});
	CHECK(!bf_meta_read(&table.meta, bytes, size, &error));
	CHECK(strstr(error.message, "upgrade the extension") != NULL);
}
