/*
 * verify.c
 *		Check a rewritten plan, in a build with assertions.
 *
 * A filter that reads the wrong column drops rows without any error.  So the plan is
 * walked afresh, trusting nothing that the earlier steps noted.  Each filter must have
 * one builder, which its users can reach, and every column that a node names must be
 * there with the key's type.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"

#include "pg/joins/plan/node.h"
#include "pg/joins/rewrite/verify.h"
#include "pg/prefilter/build.h"
#include "pg/prefilter/join_keys.h"
#include "pg/prefilter/send.h"
#include "pg/prefilter/workers.h"
#include "pg/scan/check.h"
#include "pg/scan/scan.h"
#include "pg/skip/partitions.h"

#ifdef USE_ASSERT_CHECKING

typedef struct Verifier
{
	PlannedStmt *plan;
	List *builds; /* of BfNode */
} Verifier;

static bool
is_ours(const BfNode *node, const CustomScanMethods *methods)
{
	return IsA(node->plan, CustomScan) && ((CustomScan *) node->plan)->methods == methods;
}

static BfBuildData
build_data_of(const BfNode *node)
{
	return bf_unpack_build_data((CustomScan *) node->plan);
}

/*
 * Does a column of this type suit the key?  The two types may differ by one or more
 * binary-compatible casts.
 */
static bool
has_key_type(Oid type, const BfKeyColumn *key)
{
	Oid wanted = bf_key_column_type(key);
	Oid function;

	return OidIsValid(type) &&
		   (IsBinaryCoercible(type, wanted) || IsBinaryCoercible(wanted, getBaseType(type)) ||
			find_coercion_pathway(wanted, type, COERCION_EXPLICIT, &function) ==
				COERCION_PATH_RELABELTYPE);
}

static Oid
type_of_output(const Plan *plan, AttrNumber position)
{
	if (position < 1 || position > list_length(plan->targetlist))
		return InvalidOid;
	return exprType((Node *) list_nth_node(TargetEntry, plan->targetlist, position - 1)->expr);
}

static bool
check_build(const BfNode *node, void *context)
{
	Verifier *verifier = context;
	BfBuildData data;
	ListCell *cell;

	if (!is_ours(node, &bf_build_methods))
		return false;
	data = build_data_of(node);
	foreach (cell, verifier->builds)
		Assert(build_data_of(lfirst(cell)).handle != data.handle);
	verifier->builds = lappend(verifier->builds, unconstify(BfNode *, node));

	Assert(list_length(((CustomScan *) node->plan)->custom_exprs) == data.keys.count);
	Assert(!node->plan->parallel_aware ||
		   (data.budget.timing == BF_READ_NEVER && !data.keeps_rows));
	for (int i = 0; i < data.keys.count; i++)
		Assert(
			has_key_type(data.keys.column[i].position > 0 ?
							 type_of_output(outerPlan(node->plan), data.keys.column[i].position) :
							 exprType(list_nth(((CustomScan *) node->plan)->custom_exprs, i)),
						 &data.keys.column[i]));
	return false;
}

static const BfNode *
find_build(const Verifier *verifier, int handle)
{
	ListCell *cell;

	foreach (cell, verifier->builds)
		if (build_data_of(lfirst(cell)).handle == handle)
			return lfirst(cell);
	return NULL;
}

static bool
is_same_node(const BfNode *node, void *other)
{
	return node == other;
}

/* Can a node that uses a filter reach its builder?  A Gather between them needs a BloomShare. */
static bool
can_reach(const BfNode *user, const BfNode *build)
{
	bool has_share = false;

	for (const BfNode *node = user; node != NULL; node = node->parent)
	{
		if (bf_any_node(node, is_same_node, unconstify(BfNode *, build)))
			return node != user;
		has_share |= is_ours(node, &bf_share_methods) &&
					 build_data_of(node).handle == build_data_of(build).handle;
		if ((IsA(node->plan, Gather) || IsA(node->plan, GatherMerge)) && !has_share)
			return false;
	}
	return false;
}

static void
check_use(const Verifier *verifier, const BfNode *node, const BfFilterUse *use)
{
	const BfNode *build = find_build(verifier, use->handle);
	Index table = ((Scan *) node->plan)->scanrelid;
	BfBuildData data;
	int next = 0;

	Assert(build != NULL && can_reach(node, build));
	data = build_data_of(build);
	Assert(data.id == use->id && pg_popcount32((uint32) data.key_set) == use->keys.count);
	for (int i = 0; i < data.keys.count; i++)
	{
		const BfKeyColumn *key = &use->keys.column[next];

		if ((data.key_set & 1 << i) == 0)
			continue;
		Assert(OidIsValid(key->hash_function) == OidIsValid(data.keys.column[i].hash_function));
		Assert(use->ordered_key != next || data.ordered_key == i);
		Assert(key->index_position == 0 || IsA(outerPlan(node->plan), IndexScan));
		Assert(has_key_type(
			table > 0 ? get_atttype(rt_fetch(table, verifier->plan->rtable)->relid, key->position) :
						type_of_output(outerPlan(node->plan), key->position),
			key));
		next++;
	}
}

static bool
check_uses(const BfNode *node, void *context)
{
	const CustomScan *plan = (CustomScan *) node->plan;
	ListCell *cell;

	if (is_ours(node, &bf_scan_methods) || is_ours(node, &bf_check_methods))
		foreach (cell, bf_unpack_scan_data(plan).filters)
			check_use(context, node, lfirst(cell));
	else if (is_ours(node, &bf_skip_methods))
	{
		BfSkipData data = bf_unpack_skip_data(plan);

		check_use(context, node, &data.use);
	}
	else if (is_ours(node, &bf_send_methods))
		Assert(can_reach(node, find_build(context, build_data_of(node).handle)));
	return false;
}

/* Fail an assertion if the plan's filters do not fit together.  Always returns true otherwise. */
bool
bf_plan_is_consistent(PlannedStmt *plan)
{
	BfStatement statement = {plan};
	Verifier verifier = {plan};

	bf_survey_plan(&statement);
	bf_visit_nodes(&statement, check_build, &verifier);
	bf_visit_nodes(&statement, check_uses, &verifier);
	return true;
}

#endif
