/*
 * join_predicate.c
 *		A join's filter, as a predicate.
 *
 * The join will drop an unmatched row anyway, so as far as the plan's
 * BfUntestedRows allows, rows are let through untested when that is quicker:
 *
 * - While the filter is not built.
 *
 * - While it removes too few rows to pay.  Rows often lie in order of the key, so
 *   a run of matches says little about the rest.  So the filter is paused for just
 *   an eighth as many rows as it has been useless for, and is then sampled again.
 *
 * - When the node has returned no row yet, or none for a long time.  The join above
 *   may need just one more row to find that it can stop, and should not have to
 *   wait for the rest of the table.
 *
 * In EXPLAIN, pauses and counts would reveal something about the rows that
 * row-level security hides.  So a filter that sees such rows has neither.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/base/varlena.h"
#include "pg/prefilter/handle.h"
#include "pg/prefilter/join_keys.h"
#include "pg/prefilter/stats.h"
#include "pg/scan/join_predicate.h"

/*
 * These are numbers of rows.  Even with the longest pause, one row in 65 is still tested, which
 * has no measurable cost.
 */
#define SAMPLE_LENGTH 256
#define LONGEST_PAUSE ((size_t) 64 * SAMPLE_LENGTH)
#define MAX_PASSED_AT_ONCE 256
#define USELESS_ROWS_PER_PAUSED_ROW 8

/*
 * A filter pays if it passes at most this share of the rows.  The share is lower when rows are
 * tested one by one, because that costs more than testing a page.
 */
#define PAGE_BREAK_EVEN 0.8
#define ROW_BREAK_EVEN 0.5

/* Pass a row untested after this many consecutive removals, plus a quarter of all earlier ones. */
#define MIN_REMOVALS_IN_A_ROW 2048

/* The rough cost in nanoseconds of hashing a column, calling a function, and reading a byte */
#define COLUMN_COST 3
#define FUNCTION_COST 25
#define BYTE_COST 0.125

typedef struct JoinPredicate
{
	BfPredicate predicate;
	const BfFilterUse *use;
	BfJoinKey keys[BF_MAX_KEYS];
	double fixed_cost;
	FmgrInfo compare; /* of the ordered key, if its ranges are tested */
	bool adapts;
	bool counts_rows;
	BfPrefilter *prefilter; /* NULL until it is first needed */

	size_t sampled; /* rows in this sample */
	size_t sample_passed;
	size_t useless; /* rows since the last sample that paid */
	/* Rows let through for lack of a filter, and not yet reported to request() */
	size_t unreported;
	size_t pause; /* rows left to let through */

	const uint64 *returned; /* the node's count of the rows that it has returned */
	uint64 returned_before;
	size_t removed;
	size_t removed_before; /* "removed" when the node last returned a row */

	/* For BF_MAY_PASS_RUNS: the last row's key, and whether its run is being tested */
	uint64 run_hash;
	bool run_is_null;
	bool run_is_known; /* false after rows passed without being hashed */
	bool run_is_tested;
} JoinPredicate;

/* Is there a filter, or might there be one later? */
static bool
find_prefilter(JoinPredicate *self)
{
	if (unlikely(self->prefilter == NULL))
		self->prefilter =
			bf_prefilter_find(self->predicate.context->ecxt_estate, self->use->handle);
	return self->prefilter != NULL;
}

/* The filter if it is ready, and this node may use it.  This reads no rows of the source. */
static const BfJoinFilter *
ready_filter(JoinPredicate *self)
{
	const BfJoinFilter *filter = self->prefilter->peek(self->prefilter);

	return filter != NULL && self->use->untested == BF_MAY_PASS_NONE ?
			   bf_prefilter_demand(self->prefilter) :
			   filter;
}

static void
count_for_explain(JoinPredicate *self, size_t removed, size_t while_paused)
{
	NodeInstrumentation *counts = self->prefilter->owner->instrument;

	if (counts == NULL)
		return;
	BF_REMOVED_COUNT(counts) += (double) removed;
	BF_PAUSED_COUNT(counts) += (double) while_paused;
}

/* Is the filter paused?  If so, count this many rows against the pause. */
static bool
is_paused(JoinPredicate *self, size_t nrows)
{
	if (self->pause == 0)
		return false;
	self->pause -= Min(nrows, self->pause);
	self->useless += nrows;
	count_for_explain(self, 0, nrows);
	return true;
}

/* Has the node returned no row yet, or none for so long that the next should pass untested? */
static bool
must_pass_a_row(JoinPredicate *self)
{
	if (!self->adapts)
		return false;
	if (*self->returned != self->returned_before)
	{
		self->returned_before = *self->returned;
		self->removed_before = self->removed;
	}
	return *self->returned == 0 ||
		   self->removed - self->removed_before > MIN_REMOVALS_IN_A_ROW + self->removed_before / 4;
}

static void
record(JoinPredicate *self, size_t tested, size_t passed, double break_even)
{
	if (!self->counts_rows)
		return;
	count_for_explain(self, tested - passed, 0);
	if (!self->use->is_uncounted)
	{
		bf_join_counts[BF_ROWS_TESTED] += tested;
		bf_join_counts[BF_ROWS_REMOVED] += tested - passed;
	}
	self->removed += tested - passed;
	self->sampled += tested;
	self->sample_passed += passed;
	if (self->sampled < SAMPLE_LENGTH || !self->adapts)
		return;

	if ((double) self->sample_passed > break_even * (double) self->sampled)
		self->useless += self->sampled;
	else
		self->useless = 0;
	self->pause = Min(self->useless / USELESS_ROWS_PER_PAUSED_ROW, LONGEST_PAUSE);
	self->sampled = self->sample_passed = 0;
}

/* Update the cost per row from the keys' length, since long keys take time to read from memory. */
static void
measure_cost(JoinPredicate *self, size_t bytes, size_t nrows)
{
	self->predicate.cost = self->fixed_cost + BYTE_COST * (double) bytes / (double) nrows;
}

/* Choose how to test a page.  It goes row by row if the filter might start up partway through. */
static BfApproach
prepare(BfPredicate *predicate, size_t nrows)
{
	JoinPredicate *self = (JoinPredicate *) predicate;

	Assert(self->use->untested != BF_MAY_PASS_RUNS);
	if (!find_prefilter(self) || is_paused(self, nrows))
		return BF_ALL_PASS;
	if (self->use->comes_last || ready_filter(self) == NULL || must_pass_a_row(self))
		return BF_BY_ROW;
	return BF_BY_PAGE;
}

/*
 * Mix a column into the hashes.  If some values are NULL or toasted, their rows
 * leave the selection instead, and false is returned.
 */
static bool
hash_column(BfJoinKey *key, AttrNumber column, BfBatch *batch, BfSelection *selection,
			BfSelection *undecided, uint64 *hashes, size_t *bytes)
{
	Datum values[BF_PAGE_ROWS];
	bool flags[BF_PAGE_ROWS];
	bool all_plain = true;

	if (bf_batch_read_column(batch, column, selection, values, flags))
	{
		bf_selection_keep(selection, flags, false);
		return false;
	}
	for (size_t i = 0; key->is_varlena && i < selection->count; i++)
	{
		flags[i] = !bf_is_toasted(DatumGetPointer(values[i]));
		all_plain &= flags[i];
		*bytes += VARSIZE_ANY(DatumGetPointer(values[i]));
	}
	for (size_t i = 0; all_plain && OidIsValid(key->conversion.fn_oid) && i < selection->count; i++)
		values[i] = bf_join_key_convert(key, values[i]);
	if (all_plain)
		bf_join_key_hash(key, values, selection->count, hashes);
	else
		bf_selection_set_aside(selection, flags, undecided);
	return all_plain;
}

/*
 * Is the value within the filter's key ranges?  Below a grouping, rows that pass the filter
 * must pass this test too.  Skipping leaves out some rows whose keys are outside the ranges, so
 * if others with those keys passed as false positives, part of a group would be left.
 */
static bool
is_in_ranges(JoinPredicate *self, const BfJoinFilter *filter, Datum value)
{
	return !filter->ranges->is_usable ||
		   bf_key_ranges_cover(filter->ranges, &self->compare,
							   bf_join_key_convert(&self->keys[self->use->ordered_key], value));
}

static void
test_page_against_ranges(JoinPredicate *self, const BfJoinFilter *filter, BfBatch *batch,
						 BfSelection *selection)
{
	Datum values[BF_PAGE_ROWS];
	bool flags[BF_PAGE_ROWS];

	bf_batch_read_column(batch, self->use->keys.column[self->use->ordered_key].position, selection,
						 values, flags);
	for (size_t i = 0; i < selection->count; i++)
		flags[i] = is_in_ranges(self, filter, values[i]);
	bf_selection_keep(selection, flags, true);
}

static void
test_page(BfPredicate *predicate, BfBatch *batch, BfSelection *selection, BfSelection *undecided)
{
	JoinPredicate *self = (JoinPredicate *) predicate;
	const BfJoinFilter *filter = ready_filter(self);
	size_t before = selection->count + undecided->count;
	uint64 hashes[BF_PAGE_ROWS];
	bool found[BF_PAGE_ROWS];
	size_t bytes = 0;
	int hashed = 0;

	/* Whenever rows leave the selection, start again from the first column. */
	while (hashed < self->use->keys.count)
	{
		if (hashed == 0)
			memset(hashes, 0, selection->count * sizeof(uint64));
		hashed = hash_column(&self->keys[hashed], self->use->keys.column[hashed].position, batch,
							 selection, undecided, hashes, &bytes) ?
					 hashed + 1 :
					 0;
	}
	measure_cost(self, bytes, before);

	bf_join_filter_test(filter, hashes, selection->count, found);
	bf_selection_keep(selection, found, true);
	if (OidIsValid(self->use->range_function))
		test_page_against_ranges(self, filter, batch, selection);
	record(self, before - undecided->count, selection->count, PAGE_BREAK_EVEN);
}

/* Hash the current row's key.  Returns false if the key is NULL, and so matches nothing. */
static bool
hash_row(JoinPredicate *self, uint64 *hash)
{
	ExprContext *context = self->predicate.context;
	MemoryContext caller_context = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	bool isnull = false;
	size_t bytes = 0;

	*hash = 0;
	for (int i = 0; i < self->use->keys.count; i++)
	{
		Datum value =
			slot_getattr(context->ecxt_scantuple, self->use->keys.column[i].position, &isnull);

		if (isnull)
			break;
		if (self->keys[i].is_varlena)
			bytes += VARSIZE_ANY(DatumGetPointer(value));
		*hash =
			bf_join_key_hash_one(&self->keys[i], bf_join_key_convert(&self->keys[i], value), *hash);
	}
	measure_cost(self, bytes, 1);
	MemoryContextSwitchTo(caller_context);
	return !isnull;
}

/*
 * If the filter is paused or not built, let a block of further rows through with
 * this one.  Deciding for each row would add a tenth to the time of an index scan.
 */
static void
pass_rows_untested(JoinPredicate *self)
{
	size_t *rows_to_pass = &self->predicate.rows_to_pass;

	if (self->pause > 0)
		is_paused(self, *rows_to_pass = Min(self->pause, MAX_PASSED_AT_ONCE));
	else if (ready_filter(self) == NULL && !self->use->never_pauses)
		self->unreported = *rows_to_pass = Min(*self->returned / 4, MAX_PASSED_AT_ONCE);
	self->run_is_known &= *rows_to_pass == 0;
}

/* The filter to test one row with, or NULL if the row is let through. */
static const BfJoinFilter *
filter_for_row(JoinPredicate *self)
{
	size_t waiting = 1 + self->unreported;

	if (self->use->untested == BF_MAY_PASS_NONE)
		return bf_prefilter_demand(self->prefilter);
	if (is_paused(self, 1) || must_pass_a_row(self))
		return NULL;
	self->unreported = 0;
	return self->prefilter->request(self->prefilter, waiting);
}

/* As filter_for_row(), except that a run of equal keys is tested throughout or not at all. */
static const BfJoinFilter *
filter_for_run(JoinPredicate *self, uint64 hash, bool isnull)
{
	const BfJoinFilter *filter = filter_for_row(self);

	if (!self->run_is_known)
		self->run_is_tested = false;
	else if (hash != self->run_hash || isnull != self->run_is_null)
		self->run_is_tested = filter != NULL;
	self->run_is_known = true;
	self->run_hash = hash;
	self->run_is_null = isnull;

	/* A rescan may have taken the filter away. */
	filter = self->run_is_tested ? ready_filter(self) : NULL;
	self->run_is_tested = filter != NULL;
	return filter;
}

static bool
row_is_in_ranges(JoinPredicate *self, const BfJoinFilter *filter)
{
	ExprContext *context = self->predicate.context;
	MemoryContext caller_context = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	AttrNumber position = self->use->keys.column[self->use->ordered_key].position;
	bool isnull;
	bool result =
		is_in_ranges(self, filter, slot_getattr(context->ecxt_scantuple, position, &isnull));

	MemoryContextSwitchTo(caller_context);
	return result;
}

static bool
test_row(BfPredicate *predicate)
{
	JoinPredicate *self = (JoinPredicate *) predicate;
	const BfJoinFilter *filter;
	uint64 hash;
	bool found = false;

	if (!find_prefilter(self))
		return true;
	if (self->use->untested == BF_MAY_PASS_RUNS)
	{
		found = hash_row(self, &hash);
		filter = filter_for_run(self, hash, !found);
	}
	else if ((filter = filter_for_row(self)) != NULL)
		found = hash_row(self, &hash);
	if (filter == NULL)
	{
		pass_rows_untested(self);
		return true;
	}

	if (found)
		bf_join_filter_test(filter, &hash, 1, &found);
	if (found && OidIsValid(self->use->range_function))
		found = row_is_in_ranges(self, filter);
	record(self, 1, found, ROW_BREAK_EVEN);
	return found;
}

static const BfPredicateKind join_kind = {prepare, test_page, test_row, .is_bloom = true};

/* Make a predicate of a join's filter.  "returned" is the node's count of the rows it returns. */
BfPredicate *
bf_join_predicate_start(const BfFilterUse *use, bool sees_hidden_rows, const uint64 *returned)
{
	JoinPredicate *self = palloc0(sizeof(JoinPredicate));

	self->predicate.kind = &join_kind;
	self->use = use;
	self->counts_rows = !sees_hidden_rows;
	self->adapts = use->untested != BF_MAY_PASS_NONE && !use->never_pauses;
	self->returned = returned;
	for (int i = 0; i < use->keys.count; i++)
	{
		Assert(use->keys.column[i].position > 0);
		bf_join_key_init(&self->keys[i], &use->keys.column[i]);
		self->fixed_cost +=
			OidIsValid(use->keys.column[i].hash_function) ? FUNCTION_COST : COLUMN_COST;
		self->fixed_cost += OidIsValid(use->keys.column[i].conversion) ? FUNCTION_COST : 0;
	}
	if (OidIsValid(use->range_function))
		fmgr_info(use->range_function, &self->compare);
	self->predicate.cost = self->fixed_cost;
	return &self->predicate;
}
