/*
 * agg_support.c
 *		Estimate the memory that a group of bf_agg() takes, for agg_space.c.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/aggregate/builder.h"
#include "pg/filter/value.h"
#include "pg/planner/agg_space.h"

PG_FUNCTION_INFO_V1(bf_agg_support);

/* Arguments that are not known yet are taken as automatic sizing, which needs the most memory. */
static BfSizing
guess_sizing(List *arguments)
{
	BfSizing sizing = {.scheme = bf_default_scheme, .automatic = true, .fpp = BF_DEFAULT_FPP};
	BfError error;
	Datum value;

	if (bf_known_argument(arguments, 1, &value))
	{
		sizing.automatic = false;
		sizing.capacity = DatumGetFloat8(value);
	}
	if (bf_known_argument(arguments, 2, &value))
		sizing.fpp = DatumGetFloat8(value);
	if (bf_known_argument(arguments, 3, &value))
	{
		text *name = DatumGetTextPP(value);
		const BfScheme *scheme =
			bf_scheme_by_name(VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name), &error);

		sizing.scheme = scheme != NULL ? scheme : bf_default_scheme;
	}
	return sizing;
}

static double
group_memory(PlannerInfo *root, List *arguments, double rows)
{
	BfSizing sizing = guess_sizing(arguments);

	return bf_builder_estimate_memory(&sizing, rows);
}

Datum
bf_agg_support(PG_FUNCTION_ARGS)
{
	return bf_declare_agg_space(fcinfo, group_memory);
}
