/*
 * sources.c
 *		Find the tables that one side of a join takes its keys from.
 *
 * A source is a table whose qualifying rows hold every key that reaches the join
 * from that side.  Extra keys do no harm, so the search goes down through any node
 * that passes a column on unchanged, whichever rows it drops.  A NULL that a node
 * makes up matches nothing.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"

#include "pg/joins/sources.h"
#include "pg/planner/scan_path.h"

typedef struct Search
{
	const BfStatement *statement;
	const BfJoin *join;
} Search;

static List *search_below(const Search *search, Plan **place, BfKeyColumns columns);

static List *
reach_scan(const Search *search, Plan **place, const BfKeyColumns *columns,
		   const BfKeyColumns *outputs)
{
	Index table = ((Scan *) *place)->scanrelid;
	BfSource *source;

	if (bf_key_set(columns) == 0 || bf_table_obstacle(search->statement->tables[table]) != NULL)
		return NIL;
	source = palloc(sizeof(BfSource));
	*source = (BfSource){place, NIL, bms_make_singleton((int) table), *columns, *outputs};
	return list_make1(source);
}

/*
 * The first of a branch's sources that has all the keys, with the same types as
 * the Append.  The types must agree because one node hashes the keys of every
 * branch.
 */
static BfSource *
first_complete(List *sources, const BfKeyColumns *columns)
{
	ListCell *cell;

	foreach (cell, sources)
	{
		BfSource *source = lfirst(cell);
		bool complete = bf_key_set(&source->columns) == bf_key_set(columns);

		for (int key = 0; key < columns->count; key++)
			complete &= source->columns.column[key].type == columns->column[key].type;
		if (complete)
			return source;
	}
	return NULL;
}

static List *
search_branches(const Search *search, Plan **place, const BfKeyColumns *columns)
{
	BfSource *source = palloc(sizeof(BfSource));
	ListCell *cell;

	*source = (BfSource){.plan = place, .columns = *columns};
	foreach (cell, bf_branches_of(*place))
	{
		BfSource *branch =
			first_complete(search_below(search, (Plan **) &lfirst(cell), *columns), columns);

		if (branch == NULL)
			return NIL;
		source->branches = lappend(source->branches, branch);
		source->tables = bms_add_members(source->tables, branch->tables);
	}
	return list_make1(source);
}

static List *
search_join(const Search *search, const BfJoin *join, const BfKeyColumns *columns)
{
	List *sources = NIL;

	for (BfSide side = BF_OUTER; side <= BF_INNER; side++)
		sources = list_concat(sources,
							  search_below(search, bf_side_of(join, side),
										   bf_columns_on_side(columns, search->join, join, side)));
	return sources;
}

static List *
search_below(const Search *search, Plan **place, BfKeyColumns columns)
{
	Plan *plan = *place;

	check_stack_depth();
	if (bf_key_set(&columns) == 0)
		return NIL;
	if (bf_is_sequential_scan(plan) || bf_is_index_scan(plan))
	{
		BfKeyColumns in_table = bf_columns_in_table(&columns, plan);

		return reach_scan(search, place, &in_table, &columns);
	}

	switch (nodeTag(plan))
	{
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			return search_join(search, bf_join_of(search->statement, plan), &columns);
		case T_Append:
		case T_MergeAppend:
			return search_branches(search, place, &columns);
		case T_SubqueryScan:
			return search_below(search, &((SubqueryScan *) plan)->subplan,
								bf_columns_below(&columns, plan, (int) ((Scan *) plan)->scanrelid));
		case T_CteScan:
			return search_below(search,
								(Plan **) &lfirst(list_nth_cell(search->statement->plan->subplans,
																((CteScan *) plan)->ctePlanId - 1)),
								bf_columns_below(&columns, plan, (int) ((Scan *) plan)->scanrelid));
		case T_Result:
			/* A one-time filter may be a policy, or may guard the table's conditions. */
			if (((Result *) plan)->resconstantqual != NULL)
				return NIL;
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
		case T_ProjectSet:
		case T_Sort:
		case T_Unique:
		case T_WindowAgg:
			break;
		default:
			return NIL;
	}
	return search_below(search, &outerPlan(plan), bf_columns_below(&columns, plan, OUTER_VAR));
}

/* The BfSources on one side of a join.  Each has one or more of its keys. */
List *
bf_find_sources(const BfStatement *statement, const BfJoin *join, BfSide side)
{
	Search search = {statement, join};

	if (side == BF_INNER && join->lookup != NULL)
		return reach_scan(&search, join->lookup, &join->lookup_columns, &(BfKeyColumns){0});
	return search_below(&search, bf_side_of(join, side), join->columns[side]);
}
