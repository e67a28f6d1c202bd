/*
 * method.c
 *		Describe the access method to the server, with its storage parameter.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/reloptions.h"
#include "commands/vacuum.h"

#include "pg/index/columns.h"
#include "pg/index/method.h"

#define DEFAULT_FPP 0.0001

PG_FUNCTION_INFO_V1(bf_index_handler);

typedef struct Options
{
	int32 header; /* of a varlena */
	double fpp;
} Options;

static relopt_kind options_kind;

/* Register the storage parameter "fpp".  Call this once, when the library is loaded. */
void
bf_init_index(void)
{
	options_kind = add_reloption_kind();
	add_real_reloption(options_kind, "fpp",
					   "Share of the table that a look-up of one absent key reads", DEFAULT_FPP,
					   1e-6, 0.1, ShareUpdateExclusiveLock);
}

static bytea *
parse_options(Datum options, bool validate)
{
	static const relopt_parse_elt fields[] = {{"fpp", RELOPT_TYPE_REAL, offsetof(Options, fpp)}};

	return build_reloptions(options, validate, options_kind, sizeof(Options), fields,
							lengthof(fields));
}

/*
 * Return an index's "fpp" parameter, or the default.  Filters are sized by the value that it
 * had when the index was built, which ALTER INDEX may have changed since.
 */
double
bf_index_fpp(Relation index)
{
	return index->rd_options != NULL ? ((Options *) index->rd_options)->fpp : DEFAULT_FPP;
}

/* Test whether a relation is a bloomfilter index.  A partitioned index does not count. */
bool
bf_is_our_index(Relation index)
{
	return index->rd_rel->relkind == RELKIND_INDEX && index->rd_indam->ambuild == bf_index_build;
}

/*
 * Return the access method's IndexAmRoutine.
 *
 * amsearcharray is left false, so the executor runs one scan for each element of an array.
 * Parallel VACUUM is off because a refresh evaluates the index's expressions, which may not
 * be parallel safe.
 */
Datum
bf_index_handler(PG_FUNCTION_ARGS)
{
	IndexAmRoutine *method = makeNode(IndexAmRoutine);

	method->amstrategies = BF_ILIKE;
	method->amsupport = method->amoptsprocnum = BF_OPTIONS_PROC;
	method->amcanmulticol = true;
	method->amoptionalkey = true;
	method->amsearchnulls = true;
	method->amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL;
	bf_allow_hot_updates(method);

	method->ambuild = bf_index_build;
	method->ambuildempty = bf_index_build_empty;
	method->aminsert = bf_index_insert;
	method->ambulkdelete = bf_index_bulk_delete;
	method->amvacuumcleanup = bf_index_vacuum_cleanup;
	method->amcostestimate = bf_index_estimate_cost;
	method->amoptions = parse_options;
	method->amvalidate = bf_index_validate;
	method->ambeginscan = bf_index_begin_scan;
	method->amrescan = bf_index_rescan;
	method->amgetbitmap = bf_index_get_bitmap;
	method->amendscan = bf_index_end_scan;
	PG_RETURN_POINTER(method);
}
