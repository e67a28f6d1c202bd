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

Expr *
bf_strip_relabeling(Expr *expr)
{
	while (IsA(expr, RelabelType))
		expr = ((RelabelType *) expr)->arg;
	return expr;
}

bool
bf_match_condition(Expr *clause, BfCondition *condition)
{
	condition->negated = is_notclause(clause);
	condition->call = (FuncExpr *) (condition->negated ? get_notclausearg(clause) : clause);
	if (!is_funcclause(condition->call) || list_length(condition->call->args) != 2)
		return false;

	condition->filter = bf_strip_relabeling(linitial(condition->call->args));
	condition->column = (Var *) bf_strip_relabeling(lsecond(condition->call->args));
	return IsA(condition->column, Var) && condition->column->varattno > 0 &&
		   is_bf_contains(condition->call->funcid);
}

BfConditionState *
bf_condition_start(const BfCondition *condition, PlanState *parent)
{
	BfConditionState *state = palloc(sizeof(BfConditionState));

	state->condition = *condition;
	state->filter = ExecInitExpr(condition->filter, parent);
	bf_probe_init(&state->probe, exprType(lsecond(condition->call->args)),
				  condition->call->inputcollid, CurrentMemoryContext);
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

static void
set_aside_unsafe_keys(const BfKeyReader *reader, Datum *keys, BfSelection *passed,
					  BfSelection *undecided)
{
	size_t kept = bf_key_count_safe(reader, keys, passed->count);

	for (size_t i = kept; i < passed->count; i++)
	{
		if (bf_key_count_safe(reader, &keys[i], 1) == 0)
			undecided->rows[undecided->count++] = passed->rows[i];
		else
		{
			keys[kept] = keys[i];
			passed->rows[kept++] = passed->rows[i];
		}
	}
	passed->count = kept;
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

	bf_page_read_keys(page, state->condition.column->varattno, passed, keys);
	set_aside_unsafe_keys(&state->probe.hasher.reader, keys, passed, undecided);
	bf_probe(&state->probe, filter, keys, passed->count, found);
	bf_selection_keep(passed, found, !state->condition.negated);
	return true;
}
