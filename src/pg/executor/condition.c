/*
 * condition.c
 *		A condition that probes a filter, judged for a page's rows at once.
 *
 * A batch must raise no error that a sequential scan would not, although it
 * looks at rows which that scan's earlier conditions, or a LIMIT, might spare.
 * So it takes on only what cannot fail.  A filter that has not been computed
 * yet or is of the wrong kind, or a key that would need detoasting, leaves a
 * row undecided, and its conditions are then evaluated in the ordinary way and
 * order.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "pg/executor/condition.h"
#include "pg/filter/contains.h"

/* The extension can be in any schema, so its function is known by its code. */
static bool
is_bf_contains(Oid function)
{
	FmgrInfo info;

	if (!OidIsValid(get_func_support(function)))
		return false;
	fmgr_info(function, &info);
	return info.fn_addr == bf_contains;
}

bool
bf_match_condition(Expr *clause, BfCondition *condition)
{
	condition->negated = is_notclause(clause);
	condition->call = (FuncExpr *) (condition->negated ? get_notclausearg(clause) : clause);
	if (!is_funcclause(condition->call) || list_length(condition->call->args) != 2)
		return false;

	condition->filter = bf_strip_relabeling(linitial(condition->call->args));
	if (!is_bf_contains(condition->call->funcid))
		return false;
	condition->columns = bf_key_columns(lsecond(condition->call->args));
	return condition->columns != NIL;
}

BfConditionState *
bf_condition_start(const BfCondition *condition, PlanState *parent)
{
	BfConditionState *state = palloc0(sizeof(BfConditionState));
	Expr *key = lsecond(condition->call->args);
	ListCell *cell;

	state->condition = *condition;
	state->filter = ExecInitExpr(condition->filter, parent);
	foreach (cell, condition->columns)
		state->columns = lappend_int(state->columns, lfirst_node(Var, cell)->varattno);
	bf_probe_init(&state->probe, exprType((Node *) key), condition->call->inputcollid,
				  CurrentMemoryContext);
	bf_key_reader_for_columns(&state->probe.hasher.reader, key);
	return state;
}

/* A scalar subquery runs when its value is first needed, and can fail. */
static bool
filter_is_computed(const BfCondition *condition, ExprContext *context)
{
	const Param *param = (Param *) condition->filter;

	return !IsA(param, Param) || param->paramkind != PARAM_EXEC ||
		   context->ecxt_param_exec_vals[param->paramid].execPlan == NULL;
}

/*
 * Take out of "passed" the rows that fail the condition, and move those that
 * cannot be judged here to "undecided", in no particular order.  Returns false,
 * having changed nothing, if none can be judged.
 */
bool
bf_condition_judge(BfConditionState *state, ExprContext *context, bool only_if_cheap,
				   const BfPage *page, BfSelection *passed, BfSelection *undecided)
{
	Datum keys[BF_PAGE_ROWS];
	bool found[BF_PAGE_ROWS];
	Datum filter;
	bool isnull;

	if (!filter_is_computed(&state->condition, context))
		return false;
	filter = ExecEvalExpr(state->filter, context, &isnull);
	if (isnull)
	{
		passed->count = 0;
		return true;
	}
	if (!bf_probe_suits(&state->probe, filter) ||
		(only_if_cheap && !bf_probe_is_cheap(&state->probe, filter)))
		return false;

	bf_read_page_keys(&state->probe.hasher.reader, state->columns, page, passed, undecided, keys);
	bf_probe(&state->probe, filter, keys, passed->count, found);
	bf_selection_keep(passed, found, !state->condition.negated);
	return true;
}
