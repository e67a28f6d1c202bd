/*
 * compat_tables.h
 *		Differences between server versions that concern followed columns.
 */
#ifndef BF_COMPAT_TABLES_H
#define BF_COMPAT_TABLES_H

#if PG_VERSION_NUM >= 160000
#define bf_enable_trigger(rel, name, firing, lock) \
	EnableDisableTrigger(rel, name, InvalidOid, firing, false, false, lock)
#define bf_check_rights_as(query, parser, item, user) \
	((query)->rteperminfos = (parser)->p_rteperminfos, (item)->p_perminfo->checkAsUser = (user))
#else
#define bf_enable_trigger(rel, name, firing, lock) \
	EnableDisableTriggerNew(rel, name, firing, false, false, lock)
#define bf_check_rights_as(query, parser, item, user) ((item)->p_rte->checkAsUser = (user))
#endif

#if PG_VERSION_NUM < 170000
/* No subcommand is of this type yet. */
#define AT_SetExpression ((AlterTableType) 200)
#endif

#if PG_VERSION_NUM >= 180000
#define bf_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0)
#else
#define bf_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0, true)
#endif

#endif
