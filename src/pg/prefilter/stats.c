/*
 * stats.c
 *		The counters of the view bf_stat_joins.
 *
 * Each process counts in its own memory, and adds that to the server's totals when
 * a statement ends.  The totals are a few words of the shared memory that the server
 * keeps spare, so the library need not be preloaded.  That memory starts out as
 * zeros, which is all the setting up that they need.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "port/atomics.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "pg/prefilter/stats.h"

PG_FUNCTION_INFO_V1(bf_stat_get_joins);
PG_FUNCTION_INFO_V1(bf_stat_reset_joins);

typedef struct Totals
{
	pg_atomic_uint64 counts[BF_NCOUNTERS];
	pg_atomic_uint64 reset_time; /* 0 if they were never reset */
} Totals;

uint64 bf_join_counts[BF_NCOUNTERS];

static Totals *totals;

static void
attach(void)
{
	bool found;

	if (totals == NULL)
		totals = ShmemInitStruct("bloomfilter joins", sizeof(Totals), &found);
}

/*
 * Attach to the totals, ignoring an out-of-memory error.  The lock table can use up all the
 * spare shared memory, and a statement must not fail just because it cannot be counted.  The
 * server holds no lock when it raises that error, so no subtransaction is needed to catch it.
 */
static void
try_to_attach(void)
{
	MemoryContext caller_context = CurrentMemoryContext;

	PG_TRY();
	{
		attach();
	}
	PG_CATCH();
	{
		if (geterrcode() != ERRCODE_OUT_OF_MEMORY)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller_context);
		FlushErrorState();
	}
	PG_END_TRY();
}

/* Add this process's counts to the server's totals. */
void
bf_flush_join_counts(void)
{
	for (int i = 0; i < BF_NCOUNTERS; i++)
	{
		if (likely(bf_join_counts[i] == 0))
			continue;
		if (totals == NULL)
			try_to_attach();
		if (totals != NULL)
			pg_atomic_fetch_add_u64(&totals->counts[i], (int64) bf_join_counts[i]);
		bf_join_counts[i] = 0;
	}
}

/* The one row of bf_stat_joins. */
Datum
bf_stat_get_joins(PG_FUNCTION_ARGS)
{
	Datum values[BF_NCOUNTERS + 1];
	bool nulls[BF_NCOUNTERS + 1] = {0};
	TupleDesc descriptor;
	TimestampTz reset_time;

	if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	attach();
	for (int i = 0; i < BF_NCOUNTERS; i++)
		values[i] = Int64GetDatum((int64) pg_atomic_read_u64(&totals->counts[i]));
	reset_time = (TimestampTz) pg_atomic_read_u64(&totals->reset_time);
	values[BF_NCOUNTERS] = TimestampTzGetDatum(reset_time != 0 ? reset_time : PgStartTime);
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls)));
}

/* Set the totals to zero. */
Datum
bf_stat_reset_joins(PG_FUNCTION_ARGS)
{
	attach();
	for (int i = 0; i < BF_NCOUNTERS; i++)
		pg_atomic_write_u64(&totals->counts[i], bf_join_counts[i] = 0);
	pg_atomic_write_u64(&totals->reset_time, (uint64) GetCurrentTimestamp());
	PG_RETURN_VOID();
}
