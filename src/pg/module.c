/*
 * module.c
 *		Load the library: settings and hooks.
 *
 * A query that names one of our functions needs no preloading.  The planner
 * calls its support function, and so loads the library, before it considers any
 * scan.  Joins are prefiltered only once something has loaded it.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "core/base/cpu.h"
#include "core/base/error.h"
#include "pg/base/cache.h"
#include "pg/base/workers.h"
#include "pg/index/method.h"
#include "pg/joins/hook.h"
#include "pg/planner/agg_path.h"
#include "pg/planner/scan_path.h"
#include "pg/prefilter/build.h"
#include "pg/prefilter/connect.h"
#include "pg/prefilter/send.h"
#include "pg/scan/agg.h"
#include "pg/scan/check.h"
#include "pg/scan/scan.h"
#include "pg/table/pending.h"

PG_MODULE_MAGIC;

static void
check_for_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();
}

void
_PG_init(void)
{
	bf_cpu_detect();
	bf_interrupt_hook = check_for_interrupts;

	DefineCustomIntVariable("bloomfilter.cache_size",
							"Sets the memory that a transaction uses to keep stored Bloom filters.",
							"One filter of any size is kept besides.", &bf_cache_size_kb,
							BF_DEFAULT_CACHE_SIZE_KB, 0, MAX_KILOBYTES, PGC_USERSET, GUC_UNIT_KB,
							NULL, NULL, NULL);
	DefineCustomBoolVariable("bloomfilter.enable_scan",
							 "Enables the planner's use of nodes that read a page at a time.", NULL,
							 &bf_enable_scan, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		BF_PREFILTER_JOINS_SETTING,
		"Drops rows that a join will not match as they are read, with Bloom filters.", NULL,
		&bf_prefilter_joins_enabled, false, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"bloomfilter.explain_joins",
		"Says which tables each join prefilters, or why none, when a query is planned.", NULL,
		&bf_explain_joins, false, PGC_USERSET, 0, NULL, NULL, NULL);
	MarkGUCPrefixReserved("bloomfilter");
	bf_define_index_options();

	RegisterCustomScanMethods(&bf_scan_methods);
	RegisterCustomScanMethods(&bf_check_methods);
	RegisterCustomScanMethods(&bf_build_methods);
	RegisterCustomScanMethods(&bf_send_methods);
	RegisterCustomScanMethods(&bf_agg_methods);
	RegisterCustomScanMethods(&bf_feed_methods);
	bf_install_commit_hook();
	bf_install_worker_hook();
	bf_install_scan_hook();
	bf_install_agg_hook();
	bf_install_join_hooks();
	bf_install_executor_hook();
}
