/*
 * sources.c
 *		How a filter can get the keys of the join's other side, which is its source.
 *
 * The best way is to take the keys from the rows that the join itself reads.  That works only if
 * one process reads them all in one run, so not if the join looks them up one by one, or if
 * parallel workers divide them.
 *
 * In those cases the keys can come from a second scan of a table that has every key that reaches
 * the join.  Extra keys do no harm, so the search for such a table goes down through any node
 * that passes a column on unchanged, whichever rows it drops.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "pg/joins/sound/effects.h"
#include "pg/joins/sound/sources.h"
#include "pg/planner/safety.h"
#include "pg/planner/scan_path.h"

static bool
has_changing_param(Node *node, void *context)
{
	const BfStatement *statement = context;

	if (node == NULL)
		return false;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		return !bms_is_member(((Param *) node)->paramid, statement->constant_params);
	return IsA(node, SubPlan) || expression_tree_walker(node, has_changing_param, context);
}

static bool
has_subplan(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, SubPlan) || expression_tree_walker(node, has_subplan, context));
}

/*
 * Will a key's expression give the BloomBuild the same value that it gives the join?  A
 * second copy of a subquery is not told of rescans, and can answer from a stale hash table.
 * A Materialize may keep rows for which a parameter has since changed.  And unless the
 * join takes all the rows at once, a cursor's user can change a setting in between.
 */
static bool
can_compute_twice(const BfStatement *statement, const BfJoin *join, const BfSource *source,
				  Node *key)
{
	if (has_subplan(key, NULL) || bf_expression_has_effects(statement, key))
		return false;
	if (!IsA(join->plan, HashJoin) && has_changing_param(key, unconstify(BfStatement *, statement)))
		return false;
	return IsA(source->top->plan, Hash) || !contain_mutable_functions(key);
}

/*
 * Find the keys that a BloomBuild can evaluate.  A plain column always qualifies.  An
 * expression does only if all the earlier keys do, so that the BloomBuild, like the join, can
 * leave it unevaluated when one of them is NULL.
 */
static void
find_computable_keys(const BfStatement *statement, const BfJoin *join, BfSide side,
					 BfSource *source)
{
	bool has_all_so_far = true;

	source->columns = join->columns[side];
	for (int key = 0; key < source->columns.count; key++)
	{
		BfKeyColumn *column = &source->columns.column[key];

		if (OidIsValid(column->conversion))
			*column = (BfKeyColumn){.type = column->type,
									.collation = column->collation,
									.hash_function = column->hash_function};
		if (column->position > 0 ||
			(has_all_so_far && key < list_length(join->expressions[side]) &&
			 can_compute_twice(statement, join, source, list_nth(join->expressions[side], key))))
			source->key_set |= 1 << key;
		else
			has_all_so_far = false;
	}
}

static bool
hashing_can_fail(const BfSource *source)
{
	for (const BfKeyColumn *key = source->columns.column;
		 key < source->columns.column + source->columns.count; key++)
		if (OidIsValid(key->hash_function) && !bf_function_is_compiled(key->hash_function))
			return true;
	return false;
}

static const char *
source_obstacle(const BfJoin *join, BfSide side, const BfSource *source)
{
	bool is_hashed = IsA(source->top->plan, Hash);

	if (side == BF_INNER && IsA(join->plan, NestLoop) &&
		(((NestLoop *) join->plan)->nestParams != NIL || !IsA(source->top->plan, Material)))
		return "the other side is read anew for each row";
	if (source->top->is_partial && !is_hashed)
		return "the other side is divided among parallel workers";
	if (source->key_set == 0)
		return "the other side's key cannot be computed a second time";

	/* A hash function that can fail adds no risk to a hash join, which calls it anyway. */
	if (!IsA(join->plan, HashJoin) && hashing_can_fail(source))
		return "the key's hash function is not written in C";
	return NULL;
}

/* Describe one side of a join as the source of a filter. */
BfSource *
bf_describe_source(const BfStatement *statement, const BfJoin *join, BfSide side)
{
	BfSource *source = palloc0(sizeof(BfSource));

	source->top = source->input = bf_side_of(join, side);
	while (IsA(source->input->plan, Hash) || IsA(source->input->plan, Sort) ||
		   IsA(source->input->plan, Material))
	{
		source->is_blocked |= bf_reads_all_input_first(source->input->plan);
		source->input = bf_outer_input(source->input);
	}
	source->has_effects = bf_tree_has_effects(statement, source->top);
	find_computable_keys(statement, join, side, source);
	source->obstacle = source_obstacle(join, side, source);
	return source;
}

/* The planner leaves the parameters of a window's run condition out of extParam. */
static bool
has_changing_run_condition(const BfNode *node, void *statement)
{
	return IsA(node->plan, WindowAgg) &&
		   has_changing_param((Node *) ((WindowAgg *) node->plan)->runCondition, statement);
}

static bool
side_has_changing_param(const BfStatement *statement, const BfJoin *join, BfSide side)
{
	const BfNode *top = bf_side_of(join, side);
	void *context = unconstify(BfStatement *, statement);

	return !bms_is_subset(top->plan->extParam, statement->constant_params) ||
		   has_changing_param((Node *) join->expressions[side], context) ||
		   bf_any_node(top, has_changing_run_condition, context);
}

/*
 * Can the rows that one side of a join gave on its first run serve for every rescan?  Not if
 * that side has side effects, or depends on a parameter that changes.  This join, or one above
 * it, may also filter that side by its own other side.  So the same must hold for the other
 * side of each such join that can be rescanned.
 */
bool
bf_source_is_constant(const BfStatement *statement, const BfJoin *join, BfSide side)
{
	const BfNode *node = bf_side_of(join, side);

	if (side_has_changing_param(statement, join, side) || bf_tree_has_effects(statement, node))
		return false;
	for (; node->parent != NULL && node->parent->may_run_again; node = node->parent)
	{
		const BfJoin *above = node->parent->join;
		BfSide other = node == bf_outer_input(node->parent) ? BF_INNER : BF_OUTER;

		if (above != NULL && (side_has_changing_param(statement, above, other) ||
							  bf_tree_has_effects(statement, bf_side_of(above, other))))
			return false;
	}
	return true;
}

static bool
can_fail(const BfNode *node, void *context)
{
	const Plan *plan = node->plan;

	if (!bf_is_sequential_scan(plan) && !bf_is_index_scan(plan) && !IsA(plan, BitmapIndexScan) &&
		!IsA(plan, Hash) && !IsA(plan, Append) && node->join == NULL)
		return true;
	return bf_expression_can_fail((Node *) bf_node_expressions(plan));
}

/* Could reading the source, or computing its keys, raise an error?  If in doubt, it could. */
bool
bf_source_can_fail(const BfSource *source)
{
	return bf_key_set(&source->columns) != source->key_set || hashing_can_fail(source) ||
		   bf_any_node(source->input, can_fail, NULL);
}

static bool
may_not_end(const BfStatement *statement, const BfNode *node)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(node->plan, RecursiveUnion) || IsA(node->plan, ProjectSet))
		return true;
	if (IsA(node->plan, CteScan))
		return may_not_end(statement,
						   list_nth(statement->subplans, ((CteScan *) node->plan)->ctePlanId - 1));
	foreach (cell, bf_reads_all_input_first(node->plan) ? NIL : node->inputs)
		if (may_not_end(statement, lfirst(cell)))
			return true;
	return false;
}

/*
 * Might the source go on for ever, where the join would stop by itself?  A recursive CTE or
 * a set-returning function can, unless a node above it has to read all of it anyway.
 */
bool
bf_source_may_not_end(const BfStatement *statement, const BfSource *source)
{
	return may_not_end(statement, source->top);
}

static bool
locks_as_it_reads(const BfNode *node, void *context)
{
	return node->inputs == NIL ? !bf_is_sequential_scan(node->plan) :
								 list_length(node->inputs) > 1 ||
									 has_subplan((Node *) bf_node_expressions(node->plan), NULL);
}

/*
 * Under SERIALIZABLE, could reading all of the source take predicate locks that the join's
 * own reading would not?  A sequential scan locks its whole table at its first row.
 */
bool
bf_source_widens_locks(const BfSource *source)
{
	return !source->is_blocked && bf_any_node(source->input, locks_as_it_reads, NULL);
}

typedef struct Search
{
	const BfStatement *statement;
	const BfJoin *join;
	List *found;
} Search;

static void
add_table(Search *search, BfNode *scan, const BfKeyColumns *columns, bool has_every_key)
{
	BfSourceTable *found;

	if (bf_key_set(columns) == 0 || bf_table_obstacle(bf_table_of(search->statement, scan)) != NULL)
		return;
	found = palloc(sizeof(BfSourceTable));
	*found = (BfSourceTable){scan, bf_table_of(search->statement, scan), *columns, has_every_key};
	search->found = lappend(search->found, found);
}

static void
search_below(Search *search, BfNode *node, BfKeyColumns columns, bool has_every_key)
{
	Plan *plan = node->plan;
	ListCell *cell;

	check_stack_depth();
	if (bf_key_set(&columns) == 0)
		return;
	if (bf_is_sequential_scan(plan) || bf_is_index_scan(plan))
	{
		columns = bf_columns_in_table(&columns, plan);
		add_table(search, node, &columns, has_every_key);
		return;
	}

	switch (nodeTag(plan))
	{
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			/* A nullable side is searched too, since the NULLs that the join adds match nothing. */
			for (BfSide side = BF_OUTER; side <= BF_INNER; side++)
				search_below(search, bf_side_of(node->join, side),
							 bf_columns_on_side(&columns, search->join, node->join, side),
							 has_every_key);
			return;
		case T_Append:
		case T_MergeAppend:
			foreach (cell, node->inputs)
				search_below(search, lfirst(cell), columns, false);
			return;
		case T_SubqueryScan:
			columns = bf_columns_below(&columns, plan, (int) ((Scan *) plan)->scanrelid);
			break;
		case T_Result:
			/* A one-time filter may be a policy that hides the whole table. */
			if (((Result *) plan)->resconstantqual != NULL || node->inputs == NIL)
				return;
			columns = bf_columns_below(&columns, plan, OUTER_VAR);
			break;
		case T_Agg:
		case T_Gather:
		case T_GatherMerge:
		case T_Group:
		case T_Hash:
		case T_IncrementalSort:
		case T_Limit:
		case T_Material:
		case T_Memoize:
		case T_Sort:
		case T_Unique:
		case T_WindowAgg:
			columns = bf_columns_below(&columns, plan, OUTER_VAR);
			break;
		default:
			return;
	}
	search_below(search, bf_outer_input(node), columns, has_every_key);
}

/* The BfSourceTables on one side of a join.  Each has one or more of its keys. */
List *
bf_find_source_tables(const BfStatement *statement, const BfJoin *join, BfSide side)
{
	Search search = {statement, join};

	if (side == BF_OUTER || !join->looks_up)
		search_below(&search, bf_side_of(join, side), join->columns[side], true);
	else if (join->lookup != NULL && !IsA(join->lookup->plan, ForeignScan))
		add_table(&search, join->lookup, &join->lookup_columns, true);
	return search.found;
}

/*
 * The RestrictInfos that a second scan of a table applies or, with left_out, those that it omits.
 * The scan meets rows that the plan never would, and at another time, so it applies only
 * conditions that can neither fail nor change.  Omitting one only lets more rows through.
 */
List *
bf_second_scan_conditions(const BfPlannedTable *table, bool left_out)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach (cell, table->rel->baserestrictinfo)
	{
		RestrictInfo *condition = lfirst_node(RestrictInfo, cell);

		/* In a branch of a LATERAL subquery, a condition can use columns of other tables. */
		bool is_safe = bms_equal(condition->clause_relids, table->rel->relids) &&
					   !bf_expression_can_fail((Node *) condition->clause) &&
					   !contain_mutable_functions((Node *) condition->clause);

		if (is_safe != left_out)
			conditions = lappend(conditions, condition);
	}
	return conditions;
}
