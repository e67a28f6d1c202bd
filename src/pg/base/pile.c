/*
 * pile.c
 *		The state of an aggregate whose merges rewrite the whole value.
 *
 * Merging each small input into a large state would take quadratic time.  So the
 * state is a stack of values, called a pile.  Inputs are merged only with values
 * of about their own size, as in a merge sort.  Each value in the pile is less
 * than half the size of the one below, so the pile takes at most twice the memory
 * of the largest.
 *
 * A pile is an expanded object.  The aggregate's state thus keeps the type of
 * its inputs, as Citus requires, and whoever detoasts it gets the merged value.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "utils/expandeddatum.h"
#include "utils/memutils.h"

#include "pg/base/pile.h"

/*
 * A state of up to this size gets no pile: it is quick to rewrite, and takes less memory than a
 * pile's context would.
 */
#define SMALLEST_BASE 1024

/* Sizes halve from at most 1 GB, and one more value can be waiting to be merged. */
#define MAX_HEIGHT 32

typedef struct Pile
{
	ExpandedObjectHeader header;
	BfMergeValues merge;
	int height;
	struct varlena *values[MAX_HEIGHT]; /* plain, and the oldest first */
} Pile;

static bool
outweighs(size_t size, size_t other)
{
	return size > 2 * other;
}

static struct varlena *
copy_into(const Pile *pile, const void *value)
{
	Assert(!VARATT_IS_EXTENDED(value));
	return memcpy(MemoryContextAlloc(pile->header.eoh_context, VARSIZE(value)), value,
				  VARSIZE(value));
}

static void
merge_top(Pile *pile)
{
	struct varlena **pair = &pile->values[pile->height - 2];
	MemoryContext work =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter merge", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(work);
	struct varlena *merged = copy_into(
		pile, DatumGetPointer(pile->merge(PointerGetDatum(pair[0]), PointerGetDatum(pair[1]))));

	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(work);
	pfree(pair[0]);
	pfree(pair[1]);
	pair[0] = merged;
	pile->height--;
}

static Size
flat_size(ExpandedObjectHeader *header)
{
	Pile *pile = (Pile *) header;

	while (pile->height > 1)
		merge_top(pile);
	return VARSIZE(pile->values[0]);
}

static void
flatten(ExpandedObjectHeader *header, void *result, Size size)
{
	const Pile *pile = (Pile *) header;

	Assert(pile->height == 1 && size == VARSIZE(pile->values[0]));
	memcpy(result, pile->values[0], size);
}

static const ExpandedObjectMethods pile_methods = {flat_size, flatten};

static Pile *
start_pile(FunctionCallInfo fcinfo, BfMergeValues merge)
{
	MemoryContext context;
	Pile *pile;

	if (!AggCheckCallContext(fcinfo, &context))
		elog(ERROR, "aggregate function called in non-aggregate context");
	context = AllocSetContextCreate(context, "bloomfilter pile", ALLOCSET_SMALL_SIZES);
	pile = MemoryContextAlloc(context, sizeof(Pile));
	EOH_init_header(&pile->header, &pile_methods, context);
	pile->merge = merge;
	pile->values[0] = copy_into(pile, PG_GETARG_VARLENA_P(0));
	pile->height = 1;
	return pile;
}

/* Is this a pile that may be added to?  Only its own aggregate is given such a pointer. */
static bool
is_pile(Datum state)
{
	return VARATT_IS_EXTERNAL_EXPANDED_RW(DatumGetPointer(state)) &&
		   DatumGetEOHP(state)->eoh_methods == &pile_methods;
}

/* Should an input of this many bytes go to bf_pile_add(), rather than be merged at once? */
bool
bf_needs_pile(Datum state, size_t input_size)
{
	return is_pile(state) ||
		   outweighs(toast_raw_datum_size(state), Max(input_size, SMALLEST_BASE / 2));
}

/*
 * Add a plain value to the state that is the call's first argument, and return
 * the new state.  If the two cannot be merged, the error may come later.
 */
Datum
bf_pile_add(FunctionCallInfo fcinfo, const void *input, BfMergeValues merge)
{
	Datum state = PG_GETARG_DATUM(0);
	Pile *pile = is_pile(state) ? (Pile *) DatumGetEOHP(state) : start_pile(fcinfo, merge);

	Assert(pile->merge == merge && pile->height < MAX_HEIGHT);
	pile->values[pile->height] = copy_into(pile, input);
	pile->height++;
	while (pile->height > 1 && !outweighs(VARSIZE(pile->values[pile->height - 2]),
										  VARSIZE(pile->values[pile->height - 1])))
		merge_top(pile);
	return EOHPGetRWDatum(&pile->header);
}

/* The value of a state, whether or not it is a pile.  More may be added to it afterwards. */
Datum
bf_pile_result(Datum state)
{
	if (VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(state)))
		return PointerGetDatum(PG_DETOAST_DATUM(state));
	return state;
}
