/*
 * key_ranges.c
 *		The values of one of a join's keys, as a short list of ranges in order.
 *
 * A Bloom filter can test a row, but cannot tell that a whole partition or page
 * has no match.  That takes the keys in order.  While they are few, each is a range
 * by itself.  Past that, neighbours are joined until a few dozen ranges cover them
 * all.  For integers, dates and times the widest gaps are the ones that are kept, so
 * that the same week of two years stays two ranges.
 *
 * The order is that of the type's default B-tree class, in the join's collation.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/nbtree.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "pg/keys/scalars.h"
#include "pg/prefilter/key_ranges.h"

#define FIRST_ROOM 64

/* Up to this many keys are kept exactly.  More are covered by WIDE_RANGES ranges. */
#define MOST_EXACT_KEYS 2048
#define WIDE_RANGES 64

/* The B-tree operator family that orders keys of this type, or InvalidOid. */
Oid
bf_order_family(Oid key_type)
{
	return lookup_type_cache(key_type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

/* The function that compares a key with a value of another type, or InvalidOid. */
Oid
bf_order_function(Oid key_type, Oid other_type)
{
	return get_opfamily_proc(bf_order_family(key_type), key_type, other_type, BTORDER_PROC);
}

/* Start an empty list, for a type that has a bf_order_function() with itself. */
BfKeyRanges *
bf_key_ranges_create(Oid type, Oid collation, size_t max_bytes, MemoryContext context)
{
	BfKeyRanges *ranges = MemoryContextAlloc(context, sizeof(BfKeyRanges));
	BfKeyReader reader;

	*ranges = (BfKeyRanges){.type = type,
							.collation = collation,
							.order = {.ssup_cxt = context, .ssup_collation = collation},
							.max_bytes = max_bytes,
							.context = context};
	get_typlenbyval(type, &ranges->typlen, &ranges->typbyval);
	bf_key_reader_init(&reader, NULL, type, collation, NULL);
	ranges->form =
		bf_key_is_supported(&reader) && bf_key_type_is_integer(reader.type) && ranges->typbyval ?
			reader.form :
			BF_FORM_UNSUPPORTED;
	PrepareSortSupportFromOrderingOp(
		get_opfamily_member(bf_order_family(type), type, type, BTLessStrategyNumber),
		&ranges->order);
	bf_key_ranges_clear(ranges);
	return ranges;
}

/* Remove every key. */
void
bf_key_ranges_clear(BfKeyRanges *ranges)
{
	if (ranges->values != NULL)
		MemoryContextDelete(ranges->values);
	ranges->values = NULL;
	ranges->value_bytes = 0;
	ranges->count = ranges->nsorted = 0;
	ranges->is_exact = ranges->is_usable = true;
}

static inline int
compare_keys(const BfKeyRanges *ranges, Datum first, Datum second)
{
	return ranges->order.comparator(first, second, (SortSupport) &ranges->order);
}

static int
compare_lows(const void *first, const void *second, void *ranges)
{
	return compare_keys(ranges, ((const BfKeyRange *) first)->low,
						((const BfKeyRange *) second)->low);
}

static Datum
copy_key(BfKeyRanges *ranges, Datum key)
{
	size_t size;

	if (ranges->typbyval)
		return key;
	if (ranges->values == NULL)
		ranges->values = AllocSetContextCreate(ranges->context, "Key ranges", ALLOCSET_SMALL_SIZES);
	size = datumGetSize(key, false, ranges->typlen);
	key = PointerGetDatum(
		memcpy(MemoryContextAlloc(ranges->values, size), DatumGetPointer(key), size));
	ranges->value_bytes += GetMemoryChunkSpace(DatumGetPointer(key));
	return key;
}

static BfKeyRange
copy_range(BfKeyRanges *ranges, BfKeyRange range)
{
	Datum low = copy_key(ranges, range.low);

	return (BfKeyRange){low, range.high == range.low ? low : copy_key(ranges, range.high)};
}

/* Free the keys that are no longer the bound of a range. */
static void
free_unused_keys(BfKeyRanges *ranges)
{
	MemoryContext old_values = ranges->values;

	if (old_values == NULL)
		return;
	ranges->values = NULL;
	ranges->value_bytes = 0;
	for (int i = 0; i < ranges->count; i++)
		ranges->items[i] = copy_range(ranges, ranges->items[i]);
	MemoryContextDelete(old_values);
}

/* Put the ranges in order, and join those that overlap. */
static void
sort_ranges(BfKeyRanges *ranges)
{
	BfKeyRange *items = ranges->items;
	int last = 0;

	if (ranges->nsorted == ranges->count)
		return;
	qsort_arg(items, (size_t) ranges->count, sizeof(BfKeyRange), compare_lows, ranges);
	for (int i = 1; i < ranges->count; i++)
	{
		if (compare_keys(ranges, items[i].low, items[last].high) > 0)
			items[++last] = items[i];
		else if (compare_keys(ranges, items[i].high, items[last].high) > 0)
			items[last].high = items[i].high;
	}
	ranges->count = ranges->nsorted = last + 1;
}

/* The space between a range and the one before it. */
typedef struct Gap
{
	uint64 width;
	int before; /* the number of the range that follows it */
} Gap;

static int
widest_first(const void *first, const void *second)
{
	const Gap *a = first;
	const Gap *b = second;

	return a->width != b->width ? (a->width < b->width ? 1 : -1) : a->before - b->before;
}

/*
 * How far range i is from the one before.  A type that is not an integer has no
 * distance.  Its gaps are ranked by the trailing zeros of i instead, so that those
 * that are kept are evenly spaced.
 */
static uint64
gap_before(const BfKeyRanges *ranges, int i)
{
	BfKey end = {0};
	BfKey start = {0};

	if (ranges->form == BF_FORM_UNSUPPORTED)
		return (uint64) (i & -i);
	bf_key_read_in_place(ranges->form, ranges->items[i - 1].high, &end);
	bf_key_read_in_place(ranges->form, ranges->items[i].low, &start);
	return (uint64) start.integer - (uint64) end.integer - 1;
}

/*
 * Cover sorted ranges with at most "most" wider ones, and return how many it took.
 * Consecutive integers are always joined.  "wider" may be the list's own items.
 */
int
bf_key_ranges_widen(const BfKeyRanges *ranges, int most, BfKeyRange *wider)
{
	int ngaps = ranges->count - 1;
	Gap *gaps;
	bool *starts_range;
	int last = 0;

	Assert(ranges->nsorted == ranges->count && most > 0);
	if (ranges->count == 0)
		return 0;
	gaps = palloc((size_t) ranges->count * sizeof(Gap));
	starts_range = palloc0((size_t) ranges->count);
	for (int i = 0; i < ngaps; i++)
		gaps[i] = (Gap){gap_before(ranges, i + 1), i + 1};
	qsort(gaps, (size_t) ngaps, sizeof(Gap), widest_first);
	for (int i = 0; i < Min(ngaps, most - 1); i++)
		starts_range[gaps[i].before] = gaps[i].width > 0;

	wider[0] = ranges->items[0];
	for (int i = 1; i < ranges->count; i++)
	{
		if (starts_range[i])
			wider[++last].low = ranges->items[i].low;
		wider[last].high = ranges->items[i].high;
	}
	pfree(gaps);
	pfree(starts_range);
	return last + 1;
}

static void
widen_in_place(BfKeyRanges *ranges)
{
	ranges->count = ranges->nsorted = bf_key_ranges_widen(ranges, WIDE_RANGES, ranges->items);
	ranges->is_exact = false;
	free_unused_keys(ranges);
}

static size_t
bytes_used(const BfKeyRanges *ranges)
{
	return (size_t) ranges->count * sizeof(BfKeyRange) + ranges->value_bytes;
}

/*
 * Shrink the list to at most half of its limits, so that many more keys can be added before
 * this is needed again.  If the keys are too long for that, mark the list unusable.
 */
static void
compact(BfKeyRanges *ranges)
{
	CHECK_FOR_INTERRUPTS();
	sort_ranges(ranges);
	free_unused_keys(ranges);
	if (ranges->count > MOST_EXACT_KEYS || bytes_used(ranges) > ranges->max_bytes / 4)
		widen_in_place(ranges);
	if (bytes_used(ranges) <= ranges->max_bytes / 4)
		return;
	bf_key_ranges_clear(ranges);
	ranges->is_usable = false;
}

static void
append(BfKeyRanges *ranges, BfKeyRange range)
{
	if (ranges->count == ranges->room)
	{
		size_t size = (size_t) (ranges->room = Max(FIRST_ROOM, 2 * ranges->room)) * sizeof(range);

		ranges->items = ranges->items == NULL ? MemoryContextAlloc(ranges->context, size) :
												repalloc(ranges->items, size);
	}
	ranges->items[ranges->count++] = copy_range(ranges, range);
}

/* Is the key within one of the ranges that have been sorted so far? */
static bool
is_covered(const BfKeyRanges *ranges, Datum key)
{
	int first = 0;

	for (int end = ranges->nsorted; first < end;)
	{
		int middle = (first + end) / 2;

		if (compare_keys(ranges, ranges->items[middle].high, key) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	return first < ranges->nsorted && compare_keys(ranges, ranges->items[first].low, key) <= 0;
}

/* Add a key that is not NULL.  May leave garbage in the current memory context. */
void
bf_key_ranges_add(BfKeyRanges *ranges, Datum key)
{
	if (!ranges->is_usable)
		return;
	if (ranges->typlen == -1)
		key = PointerGetDatum(PG_DETOAST_DATUM_PACKED(key));
	if (is_covered(ranges, key))
		return;
	append(ranges, (BfKeyRange){key, key});
	if (ranges->count >= 2 * MOST_EXACT_KEYS || bytes_used(ranges) >= ranges->max_bytes / 2)
		compact(ranges);
}

/* Make the ranges ready for use.  Doing so a second time, or to a copy, changes nothing. */
void
bf_key_ranges_finish(BfKeyRanges *ranges)
{
	sort_ranges(ranges);
	if (ranges->count > MOST_EXACT_KEYS)
		widen_in_place(ranges);
}

/* Finish the ranges, and append them to a buffer for another process to read. */
void
bf_key_ranges_write(BfKeyRanges *ranges, StringInfo out)
{
	int header[] = {ranges->is_usable, 0, 0};

	bf_key_ranges_finish(ranges);
	header[1] = ranges->is_exact;
	header[2] = ranges->count;
	appendBinaryStringInfo(out, (char *) header, sizeof(header));
	for (int i = 0; i < 2 * ranges->count; i++)
	{
		Datum key = i % 2 == 0 ? ranges->items[i / 2].low : ranges->items[i / 2].high;
		int size = (int) datumEstimateSpace(key, false, ranges->typbyval, ranges->typlen);
		char *end;

		enlargeStringInfo(out, size);
		end = out->data + out->len;
		datumSerialize(key, false, ranges->typbyval, ranges->typlen, &end);
		out->len += size;
	}
}

/* Add the ranges that one or more calls of bf_key_ranges_write() put in a buffer. */
void
bf_key_ranges_read(BfKeyRanges *ranges, char *bytes, size_t size)
{
	for (char *end = bytes + size; bytes < end;)
	{
		int header[3];
		bool isnull;

		memcpy(header, bytes, sizeof(header));
		bytes += sizeof(header);
		ranges->is_usable &= header[0] != 0;
		ranges->is_exact &= header[1] != 0;
		for (int i = 0; i < header[2]; i++)
		{
			Datum low = datumRestore(&bytes, &isnull);

			append(ranges, (BfKeyRange){low, datumRestore(&bytes, &isnull)});
		}
	}
}

static int
count_bounds_before(const BfKeyRanges *ranges, bool highs, FmgrInfo *compare, Datum value,
					bool or_at)
{
	int first = 0;

	Assert(ranges->is_usable && ranges->nsorted == ranges->count);
	for (int end = ranges->count; first < end;)
	{
		int middle = (first + end) / 2;
		Datum bound = highs ? ranges->items[middle].high : ranges->items[middle].low;
		int order = DatumGetInt32(FunctionCall2Coll(compare, ranges->collation, bound, value));

		if (order < 0 || (order == 0 && or_at))
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

/* How many ranges start before a value, or also at it.  "compare" is a bf_order_function(). */
int
bf_key_ranges_starting_before(const BfKeyRanges *ranges, FmgrInfo *compare, Datum value, bool or_at)
{
	return count_bounds_before(ranges, false, compare, value, or_at);
}

/* How many ranges end before a value, or also at it. */
int
bf_key_ranges_ending_before(const BfKeyRanges *ranges, FmgrInfo *compare, Datum value, bool or_at)
{
	return count_bounds_before(ranges, true, compare, value, or_at);
}

/* Is a value within one of the ranges? */
bool
bf_key_ranges_cover(const BfKeyRanges *ranges, FmgrInfo *compare, Datum value)
{
	int i = bf_key_ranges_ending_before(ranges, compare, value, false);

	return i < ranges->count && DatumGetInt32(FunctionCall2Coll(compare, ranges->collation,
																ranges->items[i].low, value)) <= 0;
}
