/*
 * compat.h
 *		Every difference between the supported versions of the server.
 *
 * Include it straight after postgres.h.
 */
#ifndef BF_COMPAT_H
#define BF_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "bloomfilter requires PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM >= 160000

#include "catalog/pg_proc_d.h"
#include "nodes/miscnodes.h"
#include "varatt.h"

#define bf_tuples_returned(rel) ((rel)->pgstat_info->counts.tuples_returned)
#define bf_query_relids(root) ((root)->all_query_rels)
#define bf_function_aclcheck(...) object_aclcheck(ProcedureRelationId, __VA_ARGS__)
#define bf_allow_hot_updates(method) ((method)->amsummarizing = true)
#define bf_ask_for_heap_slot(node) ((node)->slotOps = &TTSOpsBufferHeapTuple)
#define bf_enable_trigger(rel, name, firing, lock) \
	EnableDisableTrigger(rel, name, InvalidOid, firing, false, false, lock)
#define bf_check_rights_as(query, parser, item, user) \
	((query)->rteperminfos = (parser)->p_rteperminfos, (item)->p_perminfo->checkAsUser = (user))

#else

/* The library is built with hidden symbols, as later versions do by themselves. */
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
extern PGDLLEXPORT void _PG_init(void); /* NOLINT: the server chose the name */

#include "fmgr.h"

#undef PG_FUNCTION_INFO_V1
#define PG_FUNCTION_INFO_V1(name) \
	extern PGDLLEXPORT const Pg_finfo_record *pg_finfo_##name(void); \
	const Pg_finfo_record *pg_finfo_##name(void) \
	{ \
		static const Pg_finfo_record record = {1}; \
		return &record; \
	} \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS)

/* There are no soft errors yet. */
#define errsave(context, ...) ereport(ERROR, __VA_ARGS__)

#define bf_tuples_returned(rel) ((rel)->pgstat_info->t_counts.t_tuples_returned)
#define bf_query_relids(root) ((root)->all_baserels)
#define bf_function_aclcheck(...) pg_proc_aclcheck(__VA_ARGS__)
#define bf_allow_hot_updates(method) ((void) 0)
#define bf_ask_for_heap_slot(node) ((void) 0)
#define bf_enable_trigger(rel, name, firing, lock) \
	EnableDisableTriggerNew(rel, name, firing, false, false, lock)
#define bf_check_rights_as(query, parser, item, user) ((item)->p_rte->checkAsUser = (user))

/* No join is of this type yet. */
#define JOIN_RIGHT_ANTI ((JoinType) 100)

#endif

#if PG_VERSION_NUM >= 170000
#define bf_estimate_array_length(root, array) estimate_array_length(root, array)
#define bf_restrict_search_path() RestrictSearchPath()
#else
#define bf_restrict_search_path() ((void) 0)
#define bf_estimate_array_length(root, array) estimate_array_length(array)

/* No subcommand is of this type yet. */
#define AT_SetExpression ((AlterTableType) 200)
#endif

#if PG_VERSION_NUM >= 180000

#include "commands/explain_format.h"
#include "commands/explain_state.h"

#define BF_RUN_PARAMETERS QueryDesc *query, ScanDirection direction, uint64 count
#define BF_RUN_ARGUMENTS query, direction, count
#define bf_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0)
#define bf_primary_key_index(rel) RelationGetPrimaryKeyIndex(rel, false)
#define bf_index_beginscan(table, index, snapshot, nkeys) \
	index_beginscan(table, index, snapshot, NULL, nkeys, 0 BF_NO_FLAGS)
#define bf_begin_index_scan_of(node) \
	index_beginscan((node)->ss.ss_currentRelation, (node)->iss_RelationDesc, \
					(node)->ss.ps.state->es_snapshot, bf_index_instrumentation(node), \
					(node)->iss_NumScanKeys, 0 BF_NO_FLAGS)
#define bf_index_beginscan_bitmap(index, snapshot, nkeys) \
	index_beginscan_bitmap(index, snapshot, NULL, nkeys)
#define BfBitmapIterator TBMPrivateIterator
#define bf_bitmap_begin(bitmap) tbm_begin_private_iterate(bitmap)
#define bf_bitmap_end(iterator) tbm_end_private_iterate(iterator)
#define bf_bitmap_next_page(iterator) \
	__extension__({ \
		TBMIterateResult next; \
		tbm_private_iterate(iterator, &next) ? next.blockno : InvalidBlockNumber; \
	})
#define bf_vacuum_delay_point() vacuum_delay_point(false)
#define bf_count_index_scan(scan) \
	do \
	{ \
		pgstat_count_index_scan((scan)->indexRelation); \
		if ((scan)->instrument != NULL) \
			(scan)->instrument->nsearches++; \
	} while (0)
#define bf_path_is_disabled(path) ((path)->disabled_nodes > 0)

/*
 * EXPLAIN calls a node disabled if it counts more disabled nodes than its children
 * do, and for a custom scan it looks only at custom_plans.  So put a Result there
 * that carries the input's count.  It is never run.
 */
#define bf_account_for_disabled_input(custom) \
	do \
	{ \
		Plan *stand_in = &makeNode(Result)->plan; \
		stand_in->disabled_nodes = (custom)->scan.plan.disabled_nodes; \
		(custom)->custom_plans = list_make1(stand_in); \
	} while (0)

#else

#define BF_RUN_PARAMETERS QueryDesc *query, ScanDirection direction, uint64 count, bool once
#define BF_RUN_ARGUMENTS query, direction, count, once
#define bf_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0, true)
#define bf_primary_key_index(rel) RelationGetPrimaryKeyIndex(rel)
#define bf_index_beginscan(table, index, snapshot, nkeys) \
	index_beginscan(table, index, snapshot, nkeys, 0)
#define bf_begin_index_scan_of(node) \
	index_beginscan((node)->ss.ss_currentRelation, (node)->iss_RelationDesc, \
					(node)->ss.ps.state->es_snapshot, (node)->iss_NumScanKeys, 0)
#define bf_index_beginscan_bitmap(index, snapshot, nkeys) \
	index_beginscan_bitmap(index, snapshot, nkeys)
#define BfBitmapIterator TBMIterator
#define bf_bitmap_begin(bitmap) tbm_begin_iterate(bitmap)
#define bf_bitmap_end(iterator) tbm_end_iterate(iterator)
#define bf_bitmap_next_page(iterator) \
	__extension__({ \
		const TBMIterateResult *next = tbm_iterate(iterator); \
		next != NULL ? next->blockno : InvalidBlockNumber; \
	})
#define bf_vacuum_delay_point() vacuum_delay_point()
#define bf_count_index_scan(scan) pgstat_count_index_scan((scan)->indexRelation)
#define bf_path_is_disabled(path) ((path)->startup_cost >= disable_cost)
#define bf_account_for_disabled_input(custom) ((void) 0)

/* No join is of this type yet. */
#define JOIN_RIGHT_SEMI ((JoinType) 101)

#endif

#if PG_VERSION_NUM >= 190000

#include "executor/instrument.h"

/* A last argument, with its comma, of the functions that start a scan or make its slot. */
#define BF_NO_FLAGS , 0

#define BF_PLANNER_PARAMETERS \
	Query *query, const char *text, int options, ParamListInfo parameters, ExplainState *es
#define BF_PLANNER_ARGUMENTS query, text, options, parameters, es
#define bf_plan_query(query, text) pg_plan_query(query, text, 0, NULL, NULL)
#define bf_index_instrumentation(node) ((node)->iss_Instrument)
#define bf_writes_table(statement, table) bms_is_member(table, (statement)->resultRelationRelids)
#define replorigin_session_origin_lsn (replorigin_xact_state.origin_lsn)

/* These now report a result that is out of range as a soft error. */
#define BF_CONVERT_OR_OVERFLOW(function, value, overflow) \
	__extension__({ \
		ErrorSaveContext errors = {T_ErrorSaveContext}; \
		TimestampTz converted = function(value, (Node *) &errors); \
		*(overflow) = errors.error_occurred; \
		converted; \
	})
#define date2timestamptz_opt_overflow(date, overflow) \
	BF_CONVERT_OR_OVERFLOW(date2timestamptz_safe, date, overflow)
#define timestamp2timestamptz_opt_overflow(timestamp, overflow) \
	BF_CONVERT_OR_OVERFLOW(timestamp2timestamptz_safe, timestamp, overflow)

#else

#define BF_NO_FLAGS
#define BF_PLANNER_PARAMETERS Query *query, const char *text, int options, ParamListInfo parameters
#define BF_PLANNER_ARGUMENTS query, text, options, parameters
#define bf_plan_query(query, text) pg_plan_query(query, text, 0, NULL)
#define bf_index_instrumentation(node) (&(node)->iss_Instrument)
#define bf_writes_table(statement, table) list_member_int((statement)->resultRelations, table)
#define NodeInstrumentation Instrumentation
#define TupleDescFinalize(descriptor) ((void) 0)

#endif

#endif
