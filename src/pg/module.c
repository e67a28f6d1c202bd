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
#include "pg/follow/record.h"
#include "pg/index/method.h"
#include "pg/joins/hook.h"
#include "pg/planner/agg_path.h"
#include "pg/planner/scan_path.h"
#include "pg/scan/agg.h"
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
	bf_define_join_settings();
	MarkGUCPrefixReserved("bloomfilter");
	bf_init_index();

	RegisterCustomScanMethods(&bf_scan_methods);
	RegisterCustomScanMethods(&bf_agg_methods);
	RegisterCustomScanMethods(&bf_feed_methods);
	bf_install_commit_hook();
	bf_install_follow_hook();
	bf_install_worker_hook();
	bf_install_scan_hook();
	bf_install_agg_hook();
	bf_install_join_hooks();
}
