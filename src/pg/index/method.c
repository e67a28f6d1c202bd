/*
 * method.c
 *		Describe the access method to the server, with its storage parameter.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/reloptions.h"
#include "commands/vacuum.h"

#include "pg/index/classes/columns.h"
#include "pg/index/method.h"
#include "pg/index/planner/cost.h"
#include "pg/index/planner/paths.h"
#include "pg/index/storage/callbacks.h"

PG_FUNCTION_INFO_V1(bf_index_handler);

static relopt_kind options_kind;

/* Register the storage parameter and hooks.  Call this once, when the library is loaded. */
void
bf_init_index(void)
{
	options_kind = add_reloption_kind();
	add_real_reloption(options_kind, "fpp",
					   "Share of the table that a look-up of one absent key reads",
					   BF_DEFAULT_INDEX_FPP, 1e-6, 0.1, ShareUpdateExclusiveLock);
	bf_init_index_vacuum();
	bf_install_index_path_hook();
}

static bytea *
parse_options(Datum options, bool validate)
{
	static const relopt_parse_elt fields[] = {
		{"fpp", RELOPT_TYPE_REAL, offsetof(BfIndexOptions, fpp)}};

	return build_reloptions(options, validate, options_kind, sizeof(BfIndexOptions), fields,
							lengthof(fields));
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

	method->amstrategies = BF_LAST_STRATEGY;
	method->amsupport = BF_JSON_PATH_PROC;
	method->amoptsprocnum = BF_OPTIONS_PROC;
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
