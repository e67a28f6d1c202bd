/*
 * rewrite.c
 *		Put the nodes that build and apply the chosen filters into the plan.
 *
 * Nothing here decides anything.  Side filters are planned first, since they copy
 * parts of the plan as the server made it.  The targets are changed next, and the
 * BloomBuilds of hash joins go in last, as one may go directly above a target.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"

#include "pg/joins/effects.h"
#include "pg/joins/remote.h"
#include "pg/joins/rewrite.h"
#include "pg/joins/side_scan.h"
#include "pg/planner/safety.h"
#include "pg/planner/scan_path.h"
#include "pg/prefilter/build.h"
#include "pg/prefilter/relay.h"
#include "pg/prefilter/send.h"
#include "pg/scan/check.h"

/* A side filter is built once its target has returned one row for every 16 that it would read. */
#define EFFORT_PER_ROW_WAITED 16

/* A filter, and a place that is to apply it. */
typedef struct Application
{
	const BfPlace *place;
	BfFilterUse use;
	CustomScan *side_filter; /* a BloomBuild to attach at the place's holder, or NULL */
} Application;

/* A hash join's filter of some of its keys. */
typedef struct OwnFilter
{
	const BfJoin *join;
	List *sources;
	BfBuildData data;
} OwnFilter;

typedef struct Rewriter
{
	BfStatement *statement;
	List *applications;
	List *own_filters;
	List *senders;
} Rewriter;

static int
new_parameter(BfStatement *statement, Oid type)
{
	statement->plan->paramExecTypes = lappend_oid(statement->plan->paramExecTypes, type);
	return list_length(statement->plan->paramExecTypes) - 1;
}

static BfBuildData
new_filter(BfStatement *statement, double rows)
{
	return (BfBuildData){.id = ++statement->last_filter_id,
						 .handle = new_parameter(statement, InvalidOid),
						 .expected_rows = (int) Min(rows, PG_INT32_MAX)};
}

static BfKeyColumns
only_keys(const BfKeyColumns *columns, int key_set)
{
	BfKeyColumns kept = {0};

	Assert((bf_key_set(columns) & key_set) == key_set);
	for (int key = 0; key < columns->count; key++)
		if ((key_set & 1 << key) != 0)
			kept.column[kept.count++] = columns->column[key];
	return kept;
}

/* Set a BloomScan's or BloomCheck's hides_rows, and add a filter to it if one is given. */
static void
update_node(const BfStatement *statement, CustomScan *node, BfFilterUse *use)
{
	BfScanData data = bf_unpack_scan_data(node);

	if (use != NULL)
		data.filters = lappend(data.filters, use);
	data.hides_rows =
		node->scan.scanrelid > 0 && statement->tables[node->scan.scanrelid]->hides_rows;
	bf_pack_scan_data(node, &data);
}

static CustomScan *make_side_filter(BfStatement *statement, const BfSideFilter *filter);

/*
 * Make a side filter's scans apply one filter of its chain.  They may let no row
 * through untested, so that every process builds the same filter.
 */
static void
apply_link(const BfStatement *statement, const BfChoice *link, BfBuildData build, List *scans)
{
	ListCell *place_cell;
	ListCell *scan_cell;

	foreach (place_cell, link->target->places)
	{
		const BfPlace *place = lfirst(place_cell);
		BfKeyColumns columns =
			place->by_page ? place->columns : bf_columns_in_table(&place->columns, *place->plan);
		BfFilterUse use = {build.id, build.handle, only_keys(&columns, link->side_filter->key_set),
						   BF_MAY_PASS_NONE, place->comes_last};

		foreach (scan_cell, scans)
			if (((Scan *) lfirst(scan_cell))->scanrelid == place->table)
				update_node(statement, lfirst(scan_cell), &use);
	}
}

/* The plan that reads a side filter's keys, the BloomBuilds of its chain, and its data. */
typedef struct SidePlans
{
	Plan *input;
	List *chain;
	BfBuildData data;
} SidePlans;

static SidePlans
plan_side_filter(BfStatement *statement, const BfSideFilter *filter)
{
	List *scans;
	SidePlans plans = {bf_plan_side_scan(statement, filter, &scans)};
	List *sequential = NIL;
	bool widens_locks = false;
	ListCell *cell;

	foreach (cell, filter->scans)
	{
		const BfSideScan *scan = lfirst(cell);

		widens_locks |= !bf_is_sequential_scan(*scan->source->plan);
		if (scan->uses_index)
			continue;
		sequential = lappend(sequential, list_nth(scans, foreach_current_index(cell)));
		update_node(statement, llast(sequential), NULL);
	}
	foreach (cell, filter->chain)
	{
		const BfChoice *link = lfirst(cell);
		CustomScan *linked = make_side_filter(statement, link->side_filter);

		apply_link(statement, link, bf_unpack_build_data(linked), sequential);
		widens_locks |= bf_unpack_build_data(linked).widens_locks;
		plans.chain = lappend(plans.chain, linked);
	}

	plans.data = new_filter(statement, filter->keys);
	plans.data.keys = only_keys(&filter->source->columns, filter->key_set);
	for (int key = 0; key < plans.data.keys.count; key++)
		plans.data.keys.column[key].position = (AttrNumber) (key + 1);
	plans.data.key_set = (1 << plans.data.keys.count) - 1;
	plans.data.is_side = true;
	plans.data.rows_before_build = (int) Min(filter->effort / EFFORT_PER_ROW_WAITED, PG_INT32_MAX);
	plans.data.widens_locks = widens_locks;
	return plans;
}

static CustomScan *
make_side_filter(BfStatement *statement, const BfSideFilter *filter)
{
	SidePlans plans = plan_side_filter(statement, filter);
	CustomScan *build = bf_relay_plan(plans.input, &bf_build_methods, ++statement->last_node_id);

	build->custom_plans = list_concat(build->custom_plans, plans.chain);
	build->custom_exprs = get_tlist_exprs(build->custom_scan_tlist, true);
	bf_pack_build_data(build, &plans.data);
	return build;
}

/* A BloomSend that is to go above some foreign scans. */
typedef struct Sender
{
	Plan **holder;
	SidePlans plans;
} Sender;

/* Plan a filter for foreign scans.  It is sized for all of its source, and shrunk once built. */
static Sender *
plan_sender(BfStatement *statement, const BfChoice *choice)
{
	const BfSideFilter *filter = choice->side_filter;
	Sender *sender = palloc(sizeof(Sender));
	BfBuildData *data = &sender->plans.data;
	ListCell *cell;

	*sender = (Sender){((BfPlace *) linitial(choice->target->places))->holder,
					   plan_side_filter(statement, filter)};
	data->most_rows = (int) Min(filter->most_keys, PG_INT32_MAX - 1);
	data->expected_rows = (int) Min(filter->tuples, data->most_rows);
	data->first_parameter = list_length(statement->plan->paramExecTypes);
	for (int key = 0; key < data->keys.count; key++)
		new_parameter(statement, bf_filter_type());
	foreach (cell, choice->target->places)
	{
		const BfPlace *place = lfirst(cell);
		BfKeyColumns columns = only_keys(&place->columns, filter->key_set);

		Assert(place->holder == sender->holder);
		bf_add_remote_probes(statement->plan, statement->tables[place->table],
							 castNode(ForeignScan, *place->plan), &columns, data->first_parameter);
	}
	return sender;
}

static void
add_sender(BfStatement *statement, const Sender *sender)
{
	CustomScan *send = bf_relay_plan(*sender->holder, &bf_send_methods, ++statement->last_node_id);

	send->custom_plans =
		list_concat(lcons(sender->plans.input, sender->plans.chain), send->custom_plans);
	bf_pack_build_data(send, &sender->plans.data);
	*sender->holder = &send->scan.plan;
}

/* Find or create a hash join's own filter for a target.  Targets with the same keys share one. */
static BfBuildData
find_own_filter(Rewriter *rewriter, const BfChoice *choice)
{
	const Hash *hash = castNode(Hash, innerPlan(choice->join->plan));
	OwnFilter *own;
	ListCell *cell;

	foreach (cell, rewriter->own_filters)
	{
		own = lfirst(cell);
		if (own->join == choice->join && own->data.key_set == choice->target->key_set)
			return own->data;
	}
	own = palloc(sizeof(OwnFilter));
	*own =
		(OwnFilter){choice->join, choice->sources,
					new_filter(rewriter->statement, Max(hash->plan.plan_rows, hash->rows_total))};
	own->data.keys = choice->join->columns[BF_INNER];
	own->data.key_set = choice->target->key_set;
	own->data.keeps_null_keys = !bf_drops_unmatched(choice->join, BF_INNER);
	rewriter->own_filters = lappend(rewriter->own_filters, own);
	return own->data;
}

static void
plan_choice(Rewriter *rewriter, const BfChoice *choice)
{
	const BfSideFilter *side = choice->side_filter;
	int key_set = side != NULL ? side->key_set : choice->target->key_set;
	Plan **holder = NULL;
	BfBuildData build = {0};
	ListCell *cell;

	if (side == NULL)
		build = find_own_filter(rewriter, choice);
	foreach (cell, choice->target->places)
	{
		const BfPlace *place = lfirst(cell);
		Application *application = palloc0(sizeof(Application));

		if (side != NULL && place->holder != holder)
		{
			application->side_filter = make_side_filter(rewriter->statement, side);
			build = bf_unpack_build_data(application->side_filter);
		}
		holder = place->holder;
		application->place = place;
		application->use =
			(BfFilterUse){build.id, build.handle, only_keys(&place->columns, key_set),
						  place->leeway, place->comes_last};
		rewriter->applications = lappend(rewriter->applications, application);
	}
}

/* Find or insert the BloomCheck at a place.  Index entries and rows need separate nodes. */
static CustomScan *
check_at(BfStatement *statement, Plan **place, bool in_index)
{
	CustomScan *node = (CustomScan *) *place;

	if (IsA(node, CustomScan) && node->methods == &bf_check_methods)
	{
		BfScanData data = bf_unpack_scan_data(node);

		if (bf_tests_entries(&data) == in_index)
			return node;
		if (in_index)
			return check_at(statement, &outerPlan(node), true);
	}
	node = bf_relay_plan(*place, &bf_check_methods, ++statement->last_node_id);
	bf_pack_scan_data(node, &(BfScanData){0});
	*place = &node->scan.plan;
	return node;
}

static void
apply_filter(BfStatement *statement, Application *application)
{
	const BfPlace *place = application->place;
	CustomScan *node = place->by_page ? bf_as_bloom_scan(*place->plan) :
										check_at(statement, place->plan, place->in_index);

	if (place->by_page)
		*place->plan = &node->scan.plan;
	update_node(statement, node, &application->use);
	if (application->side_filter == NULL)
		return;
	if (place->holder != place->plan)
		node = check_at(statement, place->holder, false);
	node->custom_plans = lappend(node->custom_plans, application->side_filter);
}

/* Turn the sources' sequential scans into BloomScans, if that batches any of their comparisons. */
static void
batch_sources(const BfStatement *statement, List *sources)
{
	ListCell *cell;

	foreach (cell, sources)
	{
		const BfSource *source = lfirst(cell);
		Plan *plan = *source->plan;

		batch_sources(statement, source->branches);
		if (!IsA(plan, SeqScan) || bf_add_batchable_comparisons(NIL, plan->qual) == NIL ||
			list_member_int(statement->plan->resultRelations, (int) ((Scan *) plan)->scanrelid))
			continue;
		*source->plan = &bf_as_bloom_scan(plan)->scan.plan;
		update_node(statement, (CustomScan *) *source->plan, NULL);
	}
}

/*
 * The join's first BloomBuild takes over computing those of its keys that are
 * expressions.  The Hash node, and any further BloomBuild, get them as parameters.
 */
static void
add_own_filter(BfStatement *statement, OwnFilter *own)
{
	Hash *hash = (Hash *) innerPlan(own->join->plan);
	CustomScan *below = (CustomScan *) outerPlan(hash);
	CustomScan *build =
		bf_relay_plan(outerPlan(hash), &bf_build_methods, ++statement->last_node_id);

	own->data.computes_keys = !IsA(below, CustomScan) || below->methods != &bf_build_methods;
	own->data.first_parameter = own->data.computes_keys ?
									list_length(statement->plan->paramExecTypes) :
									bf_unpack_build_data(below).first_parameter;
	for (int key = 0; own->data.computes_keys && key < own->data.keys.count; key++)
	{
		ListCell *cell = list_nth_cell(hash->hashkeys, key);
		Param *value = makeNode(Param);

		value->paramkind = PARAM_EXEC;
		value->paramtype = exprType(lfirst(cell));
		value->paramid = new_parameter(statement, value->paramtype);
		if (own->data.keys.column[key].position == 0)
			lfirst(cell) = value;
	}

	build->scan.plan.parallel_aware = hash->plan.parallel_aware;
	build->custom_exprs = own->join->inner_keys;
	bf_pack_build_data(build, &own->data);
	outerPlan(hash) = &build->scan.plan;
}

/* Change the plan to use the filters that bf_choose_filters() returned in "joins". */
void
bf_rewrite_plan(BfStatement *statement, List *joins)
{
	Rewriter rewriter = {statement};
	ListCell *join_cell;
	ListCell *cell;

	foreach (join_cell, joins)
	{
		foreach (cell, ((BfJoinChoices *) lfirst(join_cell))->choices)
		{
			const BfChoice *choice = lfirst(cell);

			if (choice->target->is_remote && choice->side_filter != NULL)
				rewriter.senders = lappend(rewriter.senders, plan_sender(statement, choice));
			else if (choice->uses_own_filter || choice->side_filter != NULL)
				plan_choice(&rewriter, choice);
		}
	}
	foreach (cell, rewriter.applications)
		apply_filter(statement, lfirst(cell));
	foreach (cell, rewriter.senders)
		add_sender(statement, lfirst(cell));
	foreach (cell, rewriter.own_filters)
		batch_sources(statement, ((OwnFilter *) lfirst(cell))->sources);
	foreach (cell, rewriter.own_filters)
		add_own_filter(statement, lfirst(cell));
}
