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

#endif

#if PG_VERSION_NUM >= 180000

#include "commands/explain_format.h"
#include "commands/explain_state.h"

#define bf_primary_key_index(rel) RelationGetPrimaryKeyIndex(rel, false)
#define bf_index_beginscan(table, index, snapshot, nkeys) \
	index_beginscan(table, index, snapshot, NULL, nkeys, 0)
#define bf_path_is_disabled(path) ((path)->disabled_nodes > 0)
#define bf_is_right_join(type) \
	((type) == JOIN_RIGHT || (type) == JOIN_RIGHT_ANTI || (type) == JOIN_RIGHT_SEMI)

#else

#define bf_primary_key_index(rel) RelationGetPrimaryKeyIndex(rel)
#define bf_index_beginscan(table, index, snapshot, nkeys) \
	index_beginscan(table, index, snapshot, nkeys, 0)
#define bf_path_is_disabled(path) ((path)->startup_cost >= disable_cost)

#if PG_VERSION_NUM >= 160000
#define bf_is_right_join(type) ((type) == JOIN_RIGHT || (type) == JOIN_RIGHT_ANTI)
#else
#define bf_is_right_join(type) ((type) == JOIN_RIGHT)
#endif

#endif

#endif
