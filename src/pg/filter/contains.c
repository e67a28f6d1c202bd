/*
 * contains.c
 *		bf_contains() and its array forms.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/base/aligned.h"
#include "pg/filter/contains.h"
#include "pg/filter/probe.h"
#include "pg/keys/array.h"

PG_FUNCTION_INFO_V1(bf_contains);
PG_FUNCTION_INFO_V1(bf_contains_each);
PG_FUNCTION_INFO_V1(bf_contains_any);
PG_FUNCTION_INFO_V1(bf_contains_all);

/* keep_warm() ignores a larger filter, which would not stay in the processor's cache anyway. */
#define MAX_WARM_SIZE ((size_t) 4 * 1024 * 1024)

typedef struct CallSite
{
	BfProbe probe;
	size_t sweep; /* the offset that was last kept warm */
} CallSite;

static BfProbe *
probe_for_call(FunctionCallInfo fcinfo)
{
	FmgrInfo *call = fcinfo->flinfo;

	if (unlikely(call->fn_extra == NULL))
	{
		CallSite *site = MemoryContextAllocZero(call->fn_mcxt, sizeof(CallSite));

		bf_probe_init_for_call(&site->probe, fcinfo);
		call->fn_extra = site;
	}
	return &((CallSite *) call->fn_extra)->probe;
}

static pg_noinline Datum
probe_any_row(FunctionCallInfo fcinfo)
{
	bool found;

	bf_probe(probe_for_call(fcinfo), PG_GETARG_DATUM(0), &PG_GETARG_DATUM(1), 1, &found);
	PG_RETURN_BOOL(found);
}

/*
 * Prefetch one block of the filter on each call, in turn.  Probes fall at random,
 * so some blocks would go untouched until the scanned rows pushed them out of the
 * processor's cache, and the next probe of one would wait for memory.  The
 * prefetch itself does not wait.
 */
static inline void
keep_warm(CallSite *site, const BfFilter *filter)
{
	if (filter->size > MAX_WARM_SIZE)
		return;
	site->sweep += BF_CACHE_LINE_SIZE;
	if (unlikely(site->sweep >= filter->size))
		site->sweep = 0;
	__builtin_prefetch(filter->data + site->sweep);
}

/* The fast path is for a row like the one before, whose filter is in memory or cached whole. */
Datum
bf_contains(PG_FUNCTION_ARGS)
{
	CallSite *site = fcinfo->flinfo->fn_extra;
	struct varlena *value = (struct varlena *) PG_GETARG_POINTER(0);
	const BfFilter *filter;
	BfKey key = {0};

	if (unlikely(site == NULL))
		return probe_any_row(fcinfo);
	filter = bf_is_toasted(value) ? bf_cache_peek(value) : bf_probe_view(&site->probe, value);
	if (unlikely(filter == NULL || !bf_hasher_try_read(&site->probe.hasher, &filter->header,
													   PG_GETARG_DATUM(1), &key)))
		return probe_any_row(fcinfo);

	keep_warm(site, filter);
	PG_RETURN_BOOL(bf_filter_test_key(filter, site->probe.hasher.reader.type, key));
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

/*
 * Evaluate ANY (decisive is true) or ALL.  With no decisive answer, a NULL key
 * makes the result NULL.
 */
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
