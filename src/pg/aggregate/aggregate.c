/*
 * aggregate.c
 *		The support functions of bf_agg(), whose state is a BfBuilder.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/aggregate/aggregate.h"
#include "pg/aggregate/arguments.h"
#include "pg/keys/call.h"

PG_FUNCTION_INFO_V1(bf_agg_transition);
PG_FUNCTION_INFO_V1(bf_agg_final);
PG_FUNCTION_INFO_V1(bf_agg_serialize);
PG_FUNCTION_INFO_V1(bf_agg_deserialize);
PG_FUNCTION_INFO_V1(bf_agg_combine);

/* The transition function's arguments, of which the last three are optional */
enum
{
	ARG_STATE,
	ARG_KEY,
	ARG_CAPACITY,
	ARG_FPP,
	ARG_SCHEME
};

#define HAS_ARG(n) (PG_NARGS() > (n) && !PG_ARGISNULL(n))

static const char *
describe_sizing(const BfSizing *sizing)
{
	return psprintf("capacity %s, rate %g and scheme %s",
					sizing->automatic ? "NULL" : psprintf("%.15g", sizing->capacity), sizing->fpp,
					sizing->scheme->name);
}

/* The state's builder, which is started if this is the group's first row. */
static BfBuilder *
builder_for(FunctionCallInfo fcinfo, BfSizing sizing)
{
	BfBuilder *builder = (BfBuilder *) PG_GETARG_POINTER(ARG_STATE);
	const BfSizing *first;
	MemoryContext context;

	if (PG_ARGISNULL(ARG_STATE))
	{
		if (!AggCheckCallContext(fcinfo, &context))
			elog(ERROR, "aggregate function called in non-aggregate context");
		return bf_builder_create(&sizing, context);
	}

	first = bf_builder_sizing(builder);
	if (sizing.capacity != first->capacity || sizing.fpp != first->fpp ||
		sizing.scheme != first->scheme || sizing.automatic != first->automatic)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("sizing arguments of bf_agg must be the same for every row of a group"),
				 errdetail("One row has %s. Another has %s.", describe_sizing(first),
						   describe_sizing(&sizing))));
	return builder;
}

static pg_noinline Datum
add_any_row(FunctionCallInfo fcinfo)
{
	BfBuilder *builder = builder_for(
		fcinfo, bf_sizing_from_arguments(&fcinfo->args[ARG_CAPACITY], PG_NARGS() - ARG_CAPACITY));
	BfHasher *hasher = fcinfo->flinfo->fn_extra;

	if (hasher == NULL)
		hasher = bf_hasher_for_call(fcinfo, bf_aggregate_key_collation(fcinfo));
	if (!PG_ARGISNULL(ARG_KEY))
		bf_builder_add_row(builder, hasher, PG_GETARG_DATUM(ARG_KEY));
	PG_RETURN_POINTER(builder);
}

static inline bool
is_named(const BfScheme *scheme, const text *name)
{
	const char *letter = scheme->name;

	if (bf_is_toasted(name))
		return false;
	for (size_t i = 0; i < VARSIZE_ANY_EXHDR(name); i++)
		if (*letter++ != VARDATA_ANY(name)[i])
			return false;
	return *letter == '\0';
}

/* A quick test that the row's sizing arguments are the group's.  If false, check them properly. */
static inline bool
repeats_sizing(FunctionCallInfo fcinfo, const BfSizing *sizing)
{
	if (PG_NARGS() <= ARG_CAPACITY)
		return true;
	if (PG_ARGISNULL(ARG_CAPACITY) != sizing->automatic ||
		(!sizing->automatic && PG_GETARG_FLOAT8(ARG_CAPACITY) != sizing->capacity))
		return false;
	if (PG_NARGS() <= ARG_FPP)
		return true;
	if ((HAS_ARG(ARG_FPP) ? PG_GETARG_FLOAT8(ARG_FPP) : BF_DEFAULT_FPP) != sizing->fpp)
		return false;
	return HAS_ARG(ARG_SCHEME) ? is_named(sizing->scheme, (text *) PG_GETARG_POINTER(ARG_SCHEME)) :
								 sizing->scheme == bf_default_scheme;
}

/* Add a row.  The fast path is for a row with a key and the same sizing as the one before. */
Datum
bf_agg_transition(PG_FUNCTION_ARGS)
{
	BfBuilder *builder = (BfBuilder *) PG_GETARG_POINTER(ARG_STATE);

	if (unlikely(PG_ARGISNULL(ARG_STATE) || PG_ARGISNULL(ARG_KEY) ||
				 !repeats_sizing(fcinfo, bf_builder_sizing(builder))))
		return add_any_row(fcinfo);
	bf_builder_add_row(builder, fcinfo->flinfo->fn_extra, PG_GETARG_DATUM(ARG_KEY));
	PG_RETURN_POINTER(builder);
}

/* Return the group's filter, or the empty filter if it had no rows. */
Datum
bf_agg_final(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(ARG_STATE))
		return bf_value_empty();
	return bf_builder_result((BfBuilder *) PG_GETARG_POINTER(ARG_STATE));
}

/* Pack a worker's state for the leader. */
Datum
bf_agg_serialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(bf_builder_pack((BfBuilder *) PG_GETARG_POINTER(ARG_STATE)));
}

/*
 * The result goes only to bf_agg_combine(), which reads the packed form as it
 * is.  Making a builder of it first would do all the work twice.
 */
Datum
bf_agg_deserialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(PG_GETARG_BYTEA_PP(0));
}

Datum
bf_agg_combine(PG_FUNCTION_ARGS)
{
	const bytea *packed;
	BfBuilder *builder;

	if (PG_ARGISNULL(1))
	{
		fcinfo->isnull = PG_ARGISNULL(ARG_STATE);
		return PG_GETARG_DATUM(ARG_STATE);
	}

	packed = (bytea *) PG_GETARG_POINTER(1);
	builder = builder_for(fcinfo, bf_packed_sizing(packed));
	bf_builder_absorb(builder, packed);
	PG_RETURN_POINTER(builder);
}
