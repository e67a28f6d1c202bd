/*
 * probe.c
 *		Look keys up in a filter value: bf_contains() and its array forms.
 *
 * Nothing here may take time in proportion to the filter's size.  A filter in
 * memory is probed where it lies, and a toasted one through the cache.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "nodes/primnodes.h"

#include "pg/base/aligned.h"
#include "pg/base/cache.h"
#include "pg/keys/array.h"
#include "pg/keys/in_place.h"
#include "pg/filter/probe.h"

PG_FUNCTION_INFO_V1(bf_contains);
PG_FUNCTION_INFO_V1(bf_contains_each);
PG_FUNCTION_INFO_V1(bf_contains_any);
PG_FUNCTION_INFO_V1(bf_contains_all);

/* A larger filter would not stay in a cache that other cores share, whatever we did. */
#define MAX_WARM_SIZE ((size_t) 4 * 1024 * 1024)

/* Bits to test for a key, over all layers: a rate of 1e-9, or four layers at 1%. */
#define MAX_CHEAP_HASHES 48

/* A plan can have a call site for each of thousands of partitions. */
#define MAX_COPIES 8

/* A filter that is ready to be probed. */
typedef struct Target
{
	struct varlena *value;
	const BfFilter *filter;
	BfCacheEntry *partial; /* its cache entry, if only its head is in memory */
} Target;

static int ncopies; /* of constants, in this process */

void
bf_probe_init(BfProbe *probe, Oid key_type, Oid collation, MemoryContext context)
{
	memset(probe, 0, sizeof(BfProbe));
	bf_key_reader_init(&probe->keys, key_type, collation, context);
}

static pg_noinline void
remember_head(BfProbe *probe, const char *data, size_t size)
{
	BfFilter filter;
	size_t head_size;
	uint8_t *head;

	bf_value_open(&filter, data, size);
	head_size = bf_head_size(filter.header.nlayers);
	head = MemoryContextAlloc(probe->keys.context, head_size);
	memcpy(head, data, head_size);
	if (probe->head != NULL)
		pfree(probe->head);
	probe->head = head;
	probe->filter = filter;
}

static pg_attribute_always_inline const BfFilter *
view_in_memory(BfProbe *probe, struct varlena *value)
{
	char *data = VARDATA_ANY(value);
	size_t size = VARSIZE_ANY_EXHDR(value);

	/* Comparing a head is cheaper than validating it, and trusts no address. */
	if (unlikely(probe->head == NULL || size != probe->filter.size ||
				 memcmp(data, probe->head, bf_head_size(probe->filter.header.nlayers)) != 0))
		remember_head(probe, data, size);
	probe->filter.data = (uint8_t *) data;
	return &probe->filter;
}

static Target
open_target(BfProbe *probe, Datum filter)
{
	Target target = {(struct varlena *) DatumGetPointer(filter)};

	if (VARATT_IS_EXTERNAL_INDIRECT(target.value))
	{
		struct varatt_indirect indirect;

		VARATT_EXTERNAL_GET_POINTER(indirect, target.value);
		target.value = indirect.pointer;
	}

	if (bf_is_toasted(target.value))
	{
		BfCacheEntry *entry = bf_cache_lookup(target.value);

		target.filter = &entry->filter;
		target.partial = entry->whole ? NULL : entry;
	}
	else
		target.filter = view_in_memory(probe, target.value);
	return target;
}

/* A filter without a kind has no keys, but refuses those that it could never have. */
static void
probe_keyless(BfProbe *probe, const BfFilter *filter, Datum key)
{
	BfHeader header = filter->header;

	bf_key_adopt_kind(&probe->keys, &header, key);
}

static void
probe_batch(BfProbe *probe, Datum filter, const Datum *keys, size_t n, BfHash *hashes, bool *found)
{
	Target target = open_target(probe, filter);

	if (unlikely(target.filter->header.kind == BF_KIND_NONE))
	{
		probe_keyless(probe, target.filter, keys[0]);
		memset(found, 0, n * sizeof(bool));
		return;
	}

	bf_key_hash(&probe->keys, &target.filter->header, keys, n, hashes);
	if (unlikely(target.partial != NULL))
		bf_cache_test_partial(target.partial, target.value, hashes, n, found);
	else
		bf_filter_test(target.filter, hashes, n, found);
}

/* Would a key of the probe's type be answered, rather than refused for its type? */
bool
bf_probe_suits(BfProbe *probe, Datum filter)
{
	return bf_key_suits(&probe->keys, &open_target(probe, filter).filter->header);
}

/*
 * Is a batch cheaper, for each key, than evaluating the simplest condition on a
 * row?  Not if the filter must be read from its table first, or has many bits to
 * test, or the keys' bytes must be built.
 */
bool
bf_probe_is_cheap(BfProbe *probe, Datum filter)
{
	Target target = open_target(probe, filter);

	return target.partial == NULL && probe->keys.form < BF_FORM_NUMERIC &&
		   target.filter->header.nlayers * target.filter->newest.hashes <= MAX_CHEAP_HASHES;
}

void
bf_probe(BfProbe *probe, Datum filter, const Datum *keys, size_t n, bool *found)
{
	BfHash hashes[BF_BATCH];

	for (size_t i = 0; i < n; i += BF_BATCH)
	{
		CHECK_FOR_INTERRUPTS();
		probe_batch(probe, filter, keys + i, Min(n - i, BF_BATCH), hashes, found + i);
	}
}

static BfProbe *
probe_for_call(FunctionCallInfo fcinfo)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (unlikely(call->fn_extra == NULL))
	{
		BfProbe *probe = MemoryContextAlloc(call->fn_mcxt, sizeof(BfProbe));

		bf_probe_init(probe, bf_key_argument_type(fcinfo), PG_GET_COLLATION(), call->fn_mcxt);
		call->fn_extra = probe;
	}
	return call->fn_extra;
}

static pg_noinline Datum
probe_any_row(FunctionCallInfo fcinfo)
{
	BfHash hash;
	bool found;

	probe_batch(probe_for_call(fcinfo), PG_GETARG_DATUM(0), &PG_GETARG_DATUM(1), 1, &hash, &found);
	PG_RETURN_BOOL(found);
}

static void
forget_copy(void *arg)
{
	ncopies--;
}

/*
 * A plan's constant cannot change, so it need not be looked at again, and an
 * aligned copy halves its cache misses.  Parameters are mostly planned as such.
 */
static pg_noinline void
copy_if_constant(FunctionCallInfo fcinfo, BfProbe *probe, const BfFilter *filter)
{
	Node *call = fcinfo->flinfo->fn_expr;
	Const *argument;

	if (probe->constant != NULL || ncopies == MAX_COPIES || call == NULL || !IsA(call, FuncExpr))
		return;
	argument = linitial(((FuncExpr *) call)->args);
	if (!IsA(argument, Const) || argument->constvalue != PG_GETARG_DATUM(0))
		return;

	probe->copy = *filter;
	probe->copy.data = bf_allocate_aligned(probe->keys.context, filter->size,
										   bf_head_size(filter->header.nlayers), NULL);
	memcpy(probe->copy.data, filter->data, filter->size);
	probe->constant = (struct varlena *) PG_GETARG_POINTER(0);
	probe->on_free.func = forget_copy;
	MemoryContextRegisterResetCallback(probe->keys.context, &probe->on_free);
	ncopies++;
}

/*
 * Probes fall at random, so some of a filter's blocks go untouched for long
 * enough that the rows being scanned push them out of the processor's cache,
 * and a lone probe must then wait for memory.  Touching each block in turn
 * prevents that, and nothing waits for it.
 */
static inline void
keep_warm(FunctionCallInfo fcinfo, BfProbe *probe, const BfFilter *filter)
{
	if (filter->size > MAX_WARM_SIZE)
		return;
	probe->sweep += BF_CACHE_LINE_SIZE;
	if (unlikely(probe->sweep >= filter->size))
	{
		/* With a probe made for each block, a copy has been paid for. */
		copy_if_constant(fcinfo, probe, filter);
		probe->sweep = 0;
	}
	__builtin_prefetch(filter->data + probe->sweep);
}

/* Nearly every row is like the one before, and has its filter at hand. */
Datum
bf_contains(PG_FUNCTION_ARGS)
{
	BfProbe *probe = fcinfo->flinfo->fn_extra;
	struct varlena *value = (struct varlena *) PG_GETARG_POINTER(0);
	const BfFilter *filter;
	BfKey key = {0};

	if (unlikely(probe == NULL))
		return probe_any_row(fcinfo);
	if (bf_is_toasted(value))
		filter = bf_cache_peek(value);
	else
		filter = value == probe->constant ? &probe->copy : view_in_memory(probe, value);
	if (unlikely(filter == NULL ||
				 !bf_key_try_read(&probe->keys, &filter->header, PG_GETARG_DATUM(1), &key)))
		return probe_any_row(fcinfo);

	keep_warm(fcinfo, probe, filter);
	PG_RETURN_BOOL(bf_filter_test_key(filter, probe->keys.type, key));
}

static bool *
probe_array(FunctionCallInfo fcinfo, const BfKeyArray *keys)
{
	bool *found = palloc(keys->nvalues * sizeof(bool));

	bf_probe(probe_for_call(fcinfo), PG_GETARG_DATUM(0), keys->values, keys->nvalues, found);
	return found;
}

Datum
bf_contains_each(PG_FUNCTION_ARGS)
{
	BfKeyArray keys = bf_key_array(PG_GETARG_DATUM(1));

	return bf_answer_array(&keys, probe_array(fcinfo, &keys));
}

/* As in ANY and ALL, one decisive answer settles it; failing that, a NULL key leaves it open. */
static Datum
quantify(FunctionCallInfo fcinfo, bool decisive)
{
	BfKeyArray keys = bf_key_array(PG_GETARG_DATUM(1));

	if (memchr(probe_array(fcinfo, &keys), decisive, keys.nvalues) != NULL)
		PG_RETURN_BOOL(decisive);
	if (keys.nvalues < keys.nelements)
		PG_RETURN_NULL();
	PG_RETURN_BOOL(!decisive);
}

Datum
bf_contains_any(PG_FUNCTION_ARGS)
{
	return quantify(fcinfo, true);
}

Datum
bf_contains_all(PG_FUNCTION_ARGS)
{
	return quantify(fcinfo, false);
}
