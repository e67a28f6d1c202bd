/*
 * workers.c
 *		Let parallel workers read parameters that come from temporary tables.
 *
 * The server sends a toasted parameter to its workers as a pointer.  If that
 * points into a temporary table, only the leader can follow it, and a worker
 * that tries raises an error.  Filters and sketches are nearly always toasted,
 * so the leader replaces such a pointer with the value before workers start.
 *
 * Parameters are the only way in: constants, arrays and rows never hold
 * pointers, and a worker scans no temporary table.  They are of two kinds, the
 * statement's own and the results of subqueries that are run ahead of a Gather.
 * A key can be of many types, so a parameter's type is not considered.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "catalog/namespace.h"
#include "executor/executor.h"
#include "executor/nodeSubplan.h"
#include "lib/ilist.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "pg/base/cache.h"
#include "pg/base/workers.h"

/* A Gather or Gather Merge that sends the results of subqueries.  It is freed with its query. */
typedef struct Sender
{
	dlist_node in_list;
	MemoryContextCallback on_free;
	PlanState *node;
	ExecProcNodeMtd next_row; /* the node's own */
	const Bitmapset *parameters;
	struct varlena **copies; /* by parameter, or NULL */
} Sender;

/* The Senders are kept in a list, since a plan node has no place for an extension's own data. */
static dlist_head senders = DLIST_STATIC_INIT(senders);

static ExecutorRun_hook_type next_run_hook;

/* Returns NULL unless the value is toasted in one of this session's temporary tables. */
static struct varlena *
copy_if_temporary(Oid type, Datum datum, bool isnull, MemoryContext context)
{
	struct varlena *value;
	MemoryContext caller_context;

	if (isnull || !OidIsValid(type) || get_typlen(type) != -1)
		return NULL;
	value = (struct varlena *) DatumGetPointer(datum);
	if (!VARATT_IS_EXTERNAL_ONDISK(value) ||
		!isTempToastNamespace(get_rel_namespace(bf_cache_key(value).toast_relation)))
		return NULL;

	caller_context = MemoryContextSwitchTo(context);
	value = detoast_attr(value);
	MemoryContextSwitchTo(caller_context);
	return value;
}

/*
 * Detoast those of the statement's parameters that point into temporary tables.
 * We change a copy of the list, since the caller may use its own again.  The copy
 * keeps the arguments of the list's hooks, because compiled expressions look for
 * them there.
 */
static void
copy_statement_parameters(EState *estate)
{
	ParamListInfo given = estate->es_param_list_info;
	ParamListInfo sent = makeParamList(given->numParams);

	memcpy(sent, given, offsetof(ParamListInfoData, params));
	sent->paramFetch = NULL;
	for (int i = 0; i < given->numParams; i++)
	{
		ParamExternData *parameter = &sent->params[i];
		ParamExternData workspace;
		struct varlena *copy;

		*parameter = given->paramFetch != NULL ?
						 *given->paramFetch(given, i + 1, true, &workspace) :
						 given->params[i];
		copy = copy_if_temporary(parameter->ptype, parameter->value, parameter->isnull,
								 estate->es_query_cxt);
		if (copy != NULL)
		{
			parameter->value = PointerGetDatum(copy);
			estate->es_param_list_info = sent;
		}
	}
}

/* Run the subqueries and detoast their results.  The Gather was about to run them anyway. */
static void
copy_subquery_results(Sender *sender)
{
	EState *estate = sender->node->state;

	ExecSetParamPlanMulti(sender->parameters, GetPerTupleExprContext(estate));
	for (int id = -1; (id = bms_next_member(sender->parameters, id)) >= 0;)
	{
		ParamExecData *parameter = &estate->es_param_exec_vals[id];
		struct varlena *copy =
			copy_if_temporary(list_nth_oid(estate->es_plannedstmt->paramExecTypes, id),
							  parameter->value, parameter->isnull, estate->es_query_cxt);

		if (copy == NULL)
			continue;

		/* The subquery has run again, so its last result is no longer in use. */
		if (sender->copies[id] != NULL)
			pfree(sender->copies[id]);
		sender->copies[id] = copy;
		parameter->value = PointerGetDatum(copy);
	}
}

static Sender *
sender_for(const PlanState *node)
{
	dlist_iter iterator;

	dlist_foreach (iterator, &senders)
	{
		Sender *sender = dlist_container(Sender, in_list, iterator.cur);

		if (sender->node == node)
			return sender;
	}
	elog(ERROR, "plan node is not known to send parameters");
}

/*
 * Return a Gather's next row, first detoasting its parameters if it is about to start workers.
 * It starts them when it is first asked for a row, and again after each rescan.
 */
static TupleTableSlot *
next_gathered_row(PlanState *node)
{
	Sender *sender = sender_for(node);
	bool started = IsA(node, GatherState) ? ((GatherState *) node)->initialized :
											((GatherMergeState *) node)->initialized;

	if (!started && node->state->es_use_parallel_mode)
		copy_subquery_results(sender);
	return sender->next_row(node);
}

static void
forget_sender(void *sender)
{
	dlist_delete(&((Sender *) sender)->in_list);
}

static bool
watch_senders(PlanState *node, void *context)
{
	const Bitmapset *parameters = NULL;

	if (IsA(node, GatherState))
		parameters = ((Gather *) node->plan)->initParam;
	else if (IsA(node, GatherMergeState))
		parameters = ((GatherMerge *) node->plan)->initParam;

	/* The walk can reach a subquery's nodes more than once. */
	if (!bms_is_empty(parameters) && node->ExecProcNodeReal != next_gathered_row)
	{
		size_t nparameters = (size_t) list_length(node->state->es_plannedstmt->paramExecTypes);
		Sender *sender = palloc(sizeof(Sender));

		*sender = (Sender){.on_free = {forget_sender, sender},
						   .node = node,
						   .next_row = node->ExecProcNodeReal,
						   .parameters = parameters,
						   .copies = palloc0(nparameters * sizeof(struct varlena *))};
		MemoryContextRegisterResetCallback(CurrentMemoryContext, &sender->on_free);
		dlist_push_head(&senders, &sender->in_list);
		ExecSetExecProcNode(node, next_gathered_row);
	}
	return planstate_tree_walker(node, watch_senders, context);
}

static bool
has_temporary_schema(void)
{
	Oid schema;
	Oid toast_schema;

	GetTempNamespaceState(&schema, &toast_schema);
	return OidIsValid(toast_schema);
}

/*
 * This is an ExecutorRun hook because ExecutorStart may be what loads the library.
 * Only a query that is run to its end in one call uses workers.
 */
static void
run_query(BF_RUN_PARAMETERS)
{
	if (query->plannedstmt->parallelModeNeeded && count == 0 && !query->already_executed &&
		has_temporary_schema())
	{
		MemoryContext caller_context = MemoryContextSwitchTo(query->estate->es_query_cxt);

		if (query->estate->es_param_list_info != NULL)
			copy_statement_parameters(query->estate);
		watch_senders(query->planstate, NULL);
		MemoryContextSwitchTo(caller_context);
	}
	(next_run_hook != NULL ? next_run_hook : standard_ExecutorRun)(BF_RUN_ARGUMENTS);
}

/* Install the executor hook that detoasts parameters before workers start. */
void
bf_install_worker_hook(void)
{
	next_run_hook = ExecutorRun_hook;
	ExecutorRun_hook = run_query;
}
