/*
 * prefilters.c
 *		The joins' filters that one scan applies.
 *
 * A row may always be passed, since the join will judge it anyway.  So a filter
 * is skipped while it is not built yet, for a key that is toasted, and while it
 * is rested: one that removed few rows in its last trial sits out many more,
 * and is then tried again in case the data has changed.
 *
 * Batched filters judge a page before the scan's conditions, the most selective
 * first, each looking only at the rows that the last one passed.  The others,
 * whose hash function could be dear or fail, check single rows afterwards.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "executor/executor.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "pg/base/varlena.h"
#include "pg/executor/join_keys.h"
#include "pg/executor/prefilters.h"

/* In rows.  Probing one row in 65 costs less than can be measured. */
#define TRIAL_LENGTH 2048
#define REST_LENGTH (64 * TRIAL_LENGTH)

/* A filter pays if it passes at most this share.  Checking single rows costs more. */
#define BATCHED_BREAK_EVEN 0.8
#define SINGLE_BREAK_EVEN 0.5

typedef struct Prefilter
{
	int id;
	bool batched;
	BfBuildState *build; /* NULL if it was never connected */
	int ncolumns;
	AttrNumber *columns;
	BfJoinKey *keys;

	size_t tried; /* rows in this trial */
	size_t passed;
	double pass_rate; /* in the last trial */
	size_t rest;	  /* rows left to sit out */
} Prefilter;

struct BfPrefilters
{
	ScanState *node;
	List *all;
	List *batched; /* in order of pass_rate */
	List *single;
	bool out_of_order;
};

static Prefilter *
start_prefilter(List *description)
{
	Prefilter *prefilter = palloc0(sizeof(Prefilter));
	List *columns = list_nth(description, BF_PREFILTER_COLUMNS);
	List *operators = list_nth(description, BF_PREFILTER_OPERATORS);
	List *collations = list_nth(description, BF_PREFILTER_COLLATIONS);

	prefilter->id = intVal(list_nth(description, BF_PREFILTER_ID));
	prefilter->batched = boolVal(list_nth(description, BF_PREFILTER_BATCHED));
	prefilter->ncolumns = list_length(columns);
	prefilter->columns = palloc((size_t) prefilter->ncolumns * sizeof(AttrNumber));
	prefilter->keys = palloc((size_t) prefilter->ncolumns * sizeof(BfJoinKey));
	for (int i = 0; i < prefilter->ncolumns; i++)
	{
		prefilter->columns[i] = (AttrNumber) list_nth_int(columns, i);
		bf_join_key_init(&prefilter->keys[i], list_nth_oid(operators, i),
						 list_nth_oid(collations, i), BF_PROBE_SIDE);
	}
	return prefilter;
}

BfPrefilters *
bf_prefilters_start(List *descriptions, ScanState *node)
{
	BfPrefilters *prefilters = palloc0(sizeof(BfPrefilters));
	ListCell *cell;

	prefilters->node = node;
	foreach (cell, descriptions)
	{
		Prefilter *prefilter = start_prefilter(lfirst(cell));

		prefilters->all = lappend(prefilters->all, prefilter);
		if (prefilter->batched)
			prefilters->batched = lappend(prefilters->batched, prefilter);
		else
			prefilters->single = lappend(prefilters->single, prefilter);
	}
	return prefilters;
}

/* Find each filter's BloomBuild among those of the joins above the scan. */
void
bf_prefilters_connect(BfPrefilters *prefilters, List *builds)
{
	ListCell *cell;
	ListCell *build;

	foreach (cell, prefilters->all)
	{
		Prefilter *prefilter = lfirst(cell);

		foreach (build, builds)
			if (bf_build_id(lfirst(build)) == prefilter->id)
				prefilter->build = lfirst(build);
	}
}

/* Is there any need to call bf_prefilters_check_row()? */
bool
bf_prefilters_check_rows(const BfPrefilters *prefilters)
{
	return prefilters->single != NIL;
}

/* The filter to try on this many rows, or NULL if they pass without. */
static const BfJoinFilter *
filter_on_duty(Prefilter *prefilter, size_t nrows)
{
	if (prefilter->rest == 0)
		return prefilter->build != NULL ? bf_build_filter(prefilter->build) : NULL;
	prefilter->rest -= Min(nrows, prefilter->rest);
	bf_build_count_rows(prefilter->build, 0, nrows);
	return NULL;
}

static void
record_result(BfPrefilters *prefilters, Prefilter *prefilter, size_t tried, size_t passed)
{
	bf_build_count_rows(prefilter->build, tried - passed, 0);
	prefilter->tried += tried;
	prefilter->passed += passed;
	if (prefilter->tried < TRIAL_LENGTH)
		return;

	prefilter->pass_rate = (double) prefilter->passed / (double) prefilter->tried;
	prefilter->tried = prefilter->passed = 0;
	if (prefilter->pass_rate > (prefilter->batched ? BATCHED_BREAK_EVEN : SINGLE_BREAK_EVEN))
		prefilter->rest = REST_LENGTH;
	prefilters->out_of_order = true;
}

/* What a row's key amounts to, when it cannot be hashed. */
typedef enum Exception
{
	NONE,
	HAS_TOASTED_VALUE, /* pass it */
	HAS_NULL		   /* it matches nothing */
} Exception;

/* The slow way to mix in a column: past the values that are NULL or toasted. */
static void
hash_with_exceptions(BfJoinKey *key, const Datum *values, const bool *nulls, size_t n,
					 uint64 *hashes, uint8 *exceptions)
{
	for (size_t i = 0; i < n; i++)
	{
		if (nulls[i])
			exceptions[i] = HAS_NULL;
		else if (key->can_be_toasted && bf_is_toasted(DatumGetPointer(values[i])))
			exceptions[i] = Max(exceptions[i], HAS_TOASTED_VALUE);
		else
			hashes[i] = bf_join_key_hash_one(key, values[i], hashes[i]);
	}
}

static bool
any_toasted(const Datum *values, size_t n)
{
	bool found = false;

	for (size_t i = 0; i < n; i++)
		found |= bf_is_toasted(DatumGetPointer(values[i]));
	return found;
}

static void
apply_filter(Prefilter *prefilter, const BfJoinFilter *filter, const BfPage *page,
			 BfSelection *selection)
{
	size_t n = selection->count;
	Datum values[BF_PAGE_ROWS];
	bool nulls[BF_PAGE_ROWS];
	uint64 hashes[BF_PAGE_ROWS];
	uint8 exceptions[BF_PAGE_ROWS];
	bool found[BF_PAGE_ROWS];
	bool any_exception = false;

	memset(hashes, 0, n * sizeof(uint64));
	memset(exceptions, NONE, n);
	for (int i = 0; i < prefilter->ncolumns; i++)
	{
		BfJoinKey *key = &prefilter->keys[i];

		if (bf_page_read_column(page, prefilter->columns[i], selection, values, nulls) ||
			(key->can_be_toasted && any_toasted(values, n)))
		{
			hash_with_exceptions(key, values, nulls, n, hashes, exceptions);
			any_exception = true;
		}
		else
			bf_join_key_hash(key, values, n, hashes);
	}

	bf_join_filter_test(filter, hashes, n, found);
	for (size_t i = 0; any_exception && i < n; i++)
		if (exceptions[i] != NONE)
			found[i] = exceptions[i] == HAS_TOASTED_VALUE;
	bf_selection_keep(selection, found, true);
}

static int
compare_pass_rates(const ListCell *a, const ListCell *b)
{
	double first = ((const Prefilter *) lfirst(a))->pass_rate;
	double second = ((const Prefilter *) lfirst(b))->pass_rate;

	return (first > second) - (first < second);
}

/* Take out of the selection the rows that a batched filter rejects. */
void
bf_prefilters_judge_page(BfPrefilters *prefilters, const BfPage *page, BfSelection *selection)
{
	MemoryContext caller_context =
		MemoryContextSwitchTo(prefilters->node->ps.ps_ExprContext->ecxt_per_tuple_memory);
	ListCell *cell;

	if (prefilters->out_of_order)
		list_sort(prefilters->batched, compare_pass_rates);
	prefilters->out_of_order = false;

	foreach (cell, prefilters->batched)
	{
		Prefilter *prefilter = lfirst(cell);
		size_t nrows = selection->count;
		const BfJoinFilter *filter = nrows > 0 ? filter_on_duty(prefilter, nrows) : NULL;

		if (filter == NULL)
			continue;
		apply_filter(prefilter, filter, page, selection);
		record_result(prefilters, prefilter, nrows, selection->count);
	}
	MemoryContextSwitchTo(caller_context);
}

static bool
row_passes(Prefilter *prefilter, const BfJoinFilter *filter, TupleTableSlot *slot)
{
	uint64 hash = 0;
	bool found;

	for (int i = 0; i < prefilter->ncolumns; i++)
	{
		bool isnull;
		Datum value = slot_getattr(slot, prefilter->columns[i], &isnull);

		if (isnull)
			return false;
		hash = bf_join_key_hash_one(&prefilter->keys[i], value, hash);
	}
	bf_join_filter_test(filter, &hash, 1, &found);
	return found;
}

/* Does a row that has met the scan's conditions pass the filters that are not batched? */
bool
bf_prefilters_check_row(BfPrefilters *prefilters, TupleTableSlot *slot)
{
	MemoryContext caller_context =
		MemoryContextSwitchTo(prefilters->node->ps.ps_ExprContext->ecxt_per_tuple_memory);
	bool passes = true;

	for (int i = 0; passes && i < list_length(prefilters->single); i++)
	{
		Prefilter *prefilter = list_nth(prefilters->single, i);
		const BfJoinFilter *filter = filter_on_duty(prefilter, 1);

		if (filter == NULL)
			continue;
		passes = row_passes(prefilter, filter, slot);
		record_result(prefilters, prefilter, 1, passes);
	}
	MemoryContextSwitchTo(caller_context);
	return passes;
}

/* As in "Prefilters: 1 on (customer_id), 2 on (year, month)". */
void
bf_prefilters_explain(const BfPrefilters *prefilters, ExplainState *es)
{
	TupleDesc descriptor = RelationGetDescr(prefilters->node->ss_currentRelation);
	List *items = NIL;
	ListCell *cell;

	foreach (cell, prefilters->all)
	{
		const Prefilter *prefilter = lfirst(cell);
		StringInfoData item;

		initStringInfo(&item);
		appendStringInfo(&item, "%d on (", prefilter->id);
		for (int i = 0; i < prefilter->ncolumns; i++)
			appendStringInfo(&item, "%s%s",
							 quote_identifier(NameStr(
								 TupleDescAttr(descriptor, prefilter->columns[i] - 1)->attname)),
							 i + 1 < prefilter->ncolumns ? ", " : ")");
		items = lappend(items, item.data);
	}
	ExplainPropertyList("Prefilters", items, es);
}
