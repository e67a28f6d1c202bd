/*
 * comparison.c
 *		A comparison or other simple condition, as a predicate that tests whole pages.
 *
 * The condition is a tree of terms, each of which gives a value for every selected
 * row.  An operator's own function is called for each, so NaN, collations and
 * mixed types mean just what they always do.  What is saved is putting each row in
 * a slot, taking it apart, and stepping through an expression.
 *
 * The planner has made sure that none of the functions can fail.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "pg/base/varlena.h"
#include "pg/scan/comparison.h"
#include "pg/scan/key_columns.h"

/* A longer IN list is left to the server, which searches it faster by hashing. */
#define LONGEST_LIST 8

/* The rough cost in nanoseconds of a call on a fixed-length value, and on a varlena */
#define FIXED_LENGTH_COST 3
#define VARLENA_COST 12

typedef enum TermKind
{
	COLUMN,
	OPERAND, /* anything that is the same for every row */
	CALL,	 /* of a strict function */
	IN_LIST, /* value op ANY (array), or ALL */
	NULL_TEST,
	NOT,
	UNSUPPORTED
} TermKind;

typedef struct Term
{
	TermKind kind;
	Expr *expr;
	List *arguments; /* one or two Terms */
	bool is_varlena;

	FunctionCallInfo call;

	/* For an operand, or for the list's array.  The values are for this page. */
	ExprState *operand;
	NullableDatum value;
	Datum *elements;
	bool *element_nulls;
	int nelements;
} Term;

/* A term's result for each selected row. */
typedef struct Vector
{
	Datum values[BF_PAGE_ROWS];
	bool nulls[BF_PAGE_ROWS];
} Vector;

typedef struct Comparison
{
	BfPredicate predicate;
	Term *top;
	List *terms; /* all of them, each after its arguments */
} Comparison;

static Oid
function_of(const Expr *expr)
{
	if (IsA(expr, FuncExpr))
		return ((const FuncExpr *) expr)->funcid;
	return get_opcode(IsA(expr, OpExpr) ? ((const OpExpr *) expr)->opno :
										  ((const ScalarArrayOpExpr *) expr)->opno);
}

static TermKind
classify(Expr *expr, List **arguments)
{
	*arguments = NIL;
	if (!contain_var_clause((Node *) expr))
		return OPERAND;
	switch (nodeTag(expr))
	{
		case T_Var:
			return ((Var *) expr)->varattno > 0 ? COLUMN : UNSUPPORTED;
		case T_FuncExpr:
		case T_OpExpr:
			*arguments = IsA(expr, OpExpr) ? ((OpExpr *) expr)->args : ((FuncExpr *) expr)->args;
			return list_length(*arguments) <= 2 && func_strict(function_of(expr)) ? CALL :
																					UNSUPPORTED;
		case T_ScalarArrayOpExpr:
			*arguments = ((ScalarArrayOpExpr *) expr)->args;
			return !contain_var_clause(lsecond(*arguments)) && func_strict(function_of(expr)) ?
					   IN_LIST :
					   UNSUPPORTED;
		case T_NullTest:
			*arguments = list_make1(((NullTest *) expr)->arg);
			return ((NullTest *) expr)->argisrow ? UNSUPPORTED : NULL_TEST;
		case T_BoolExpr:
			*arguments = ((BoolExpr *) expr)->args;
			return is_notclause(expr) ? NOT : UNSUPPORTED;
		default:
			return UNSUPPORTED;
	}
}

/* Is the condition made only of supported terms?  This does not tell whether it can fail. */
bool
bf_is_comparison(Expr *clause)
{
	List *arguments;
	ListCell *cell;

	check_stack_depth();
	if (classify(bf_strip_relabeling(clause), &arguments) == UNSUPPORTED)
		return false;
	foreach (cell, arguments)
		if (!bf_is_comparison(lfirst(cell)))
			return false;
	return true;
}

static Term *
start_term(Comparison *self, Expr *expr, PlanState *parent)
{
	Term *term = palloc0(sizeof(Term));
	List *arguments;
	ListCell *cell;

	term->expr = bf_strip_relabeling(expr);
	term->kind = classify(term->expr, &arguments);
	term->is_varlena = get_typlen(exprType((Node *) term->expr)) == -1;
	foreach (cell, arguments)
		term->arguments = lappend(term->arguments, start_term(self, lfirst(cell), parent));
	self->terms = lappend(self->terms, term);

	if (term->kind == OPERAND)
		term->operand = ExecInitExpr(term->expr, parent);
	else if (term->kind == CALL || term->kind == IN_LIST)
	{
		FmgrInfo *function = palloc(sizeof(FmgrInfo));

		fmgr_info(function_of(term->expr), function);
		fmgr_info_set_expr((Node *) term->expr, function);
		term->call = palloc0(SizeForFunctionCallInfo(2));
		InitFunctionCallInfoData(*term->call, function, (short) list_length(arguments),
								 exprInputCollation((Node *) term->expr), NULL, NULL);
	}
	return term;
}

/* Unpack an IN list's array into its elements.  Returns false if there are too many. */
static bool
unpack_list(Term *list)
{
	const Term *operand = lsecond(list->arguments);
	ArrayType *array;
	int16 length;
	bool by_value;
	char alignment;

	list->nelements = 0;
	if (operand->value.isnull)
		return true;
	array = DatumGetArrayTypeP(operand->value.value);
	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > LONGEST_LIST)
		return false;
	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, &list->elements,
					  &list->element_nulls, &list->nelements);
	return true;
}

static BfApproach
prepare(BfPredicate *predicate, size_t nrows)
{
	ListCell *cell;

	predicate->cost = 1;
	foreach (cell, ((Comparison *) predicate)->terms)
	{
		Term *term = lfirst(cell);

		if (term->kind == OPERAND)
		{
			if (!bf_operand_is_ready(predicate, term->operand))
				return BF_NOT_READY;
			term->value.value =
				ExecEvalExpr(term->operand, predicate->context, &term->value.isnull);

			/* A page's worth of detoasted copies could take gigabytes. */
			if (term->is_varlena && !term->value.isnull &&
				bf_is_toasted(DatumGetPointer(term->value.value)))
				return BF_BY_ROW;
		}
		if (term->kind == IN_LIST && !unpack_list(term))
			return BF_BY_ROW;
		if (term->call != NULL)
			predicate->cost +=
				Max(term->nelements, 1) * (((Term *) linitial(term->arguments))->is_varlena ?
											   VARLENA_COST :
											   FIXED_LENGTH_COST);
	}
	return BF_BY_PAGE;
}

/* Replace each value that is not NULL by the function's result on it and a second argument. */
static pg_attribute_always_inline void
call_each(FunctionCallInfo call, Vector *first, const Datum *seconds, size_t stride, size_t n)
{
	PGFunction function = call->flinfo->fn_addr;

	for (size_t i = 0; i < n; i++)
	{
		if (first->nulls[i])
			continue;
		call->args[0].value = first->values[i];
		call->args[1].value = seconds[i * stride];
		call->isnull = false;
		first->values[i] = function(call);
		first->nulls[i] = call->isnull;
	}
}

/* Evaluate ANY or ALL.  One true settles ANY and one false ALL; failing that, a NULL gives NULL. */
static void
search_list(const Term *list, Vector *result, size_t n)
{
	bool decisive = ((ScalarArrayOpExpr *) list->expr)->useOr;
	bool array_is_null = ((Term *) lsecond(list->arguments))->value.isnull;
	FunctionCallInfo call = list->call;

	for (size_t i = 0; i < n; i++)
	{
		bool unknown = array_is_null || (result->nulls[i] && list->nelements > 0);
		bool decided = false;

		for (int j = 0; j < list->nelements && !result->nulls[i] && !decided; j++)
		{
			call->args[0].value = result->values[i];
			call->args[1].value = list->elements[j];
			call->isnull = list->element_nulls[j];
			if (!call->isnull)
				decided = DatumGetBool(FunctionCallInvoke(call)) == decisive && !call->isnull;
			unknown |= call->isnull;
		}
		result->values[i] = BoolGetDatum(decided == decisive);
		result->nulls[i] = unknown && !decided;
	}
}

/*
 * Read a column of the selected rows.  If any values are toasted, move their rows to
 * "undecided" and return false; the caller must then start again.
 */
static bool
read_column(const Term *term, BfBatch *batch, BfSelection *selection, BfSelection *undecided,
			Vector *result)
{
	bool plain[BF_PAGE_ROWS];

	bf_batch_read_column(batch, ((Var *) term->expr)->varattno, selection, result->values,
						 result->nulls);
	if (!term->is_varlena)
		return true;
	for (size_t i = 0; i < selection->count; i++)
		plain[i] = result->nulls[i] || !bf_is_toasted(DatumGetPointer(result->values[i]));
	if (memchr(plain, false, selection->count) == NULL)
		return true;
	bf_selection_set_aside(selection, plain, undecided);
	return false;
}

/* Compute a term for each selected row.  Returns false if the selection shrank: start again. */
static bool
evaluate(const Term *term, BfBatch *batch, BfSelection *selection, BfSelection *undecided,
		 Vector *result)
{
	const Term *last = term->arguments != NIL ? llast(term->arguments) : NULL;
	size_t n = selection->count;
	Vector second;

	check_stack_depth();
	if (last != NULL && !evaluate(linitial(term->arguments), batch, selection, undecided, result))
		return false;
	switch (term->kind)
	{
		case COLUMN:
			return read_column(term, batch, selection, undecided, result);
		case OPERAND:
			for (size_t i = 0; i < n; i++)
				result->values[i] = term->value.value;
			memset(result->nulls, term->value.isnull, n);
			break;
		case CALL:
			Assert(last != NULL);
			if (list_length(term->arguments) == 1 || (last->kind == OPERAND && !last->value.isnull))
			{
				call_each(term->call, result, &last->value.value, 0, n);
				break;
			}
			if (!evaluate(last, batch, selection, undecided, &second))
				return false;
			for (size_t i = 0; i < n; i++)
				result->nulls[i] |= second.nulls[i];
			call_each(term->call, result, second.values, 1, n);
			break;
		case IN_LIST:
			search_list(term, result, n);
			break;
		case NULL_TEST:
			Assert(last != NULL);
			for (size_t i = 0; i < n; i++)
				result->values[i] = BoolGetDatum(
					result->nulls[i] != (((NullTest *) term->expr)->nulltesttype == IS_NOT_NULL));
			memset(result->nulls, false, n);
			break;
		case NOT:
			Assert(last != NULL);
			for (size_t i = 0; i < n; i++)
				result->values[i] = BoolGetDatum(!DatumGetBool(result->values[i]));
			break;
		case UNSUPPORTED:
			pg_unreachable();
	}
	return true;
}

static void
test_page(BfPredicate *predicate, BfBatch *batch, BfSelection *selection, BfSelection *undecided)
{
	bool passes[BF_PAGE_ROWS];
	Vector result;

	while (!evaluate(((Comparison *) predicate)->top, batch, selection, undecided, &result))
		continue;
	for (size_t i = 0; i < selection->count; i++)
		passes[i] = !result.nulls[i] & DatumGetBool(result.values[i]);
	bf_selection_keep(selection, passes, true);
}

static const BfPredicateKind comparison_kind = {prepare, test_page};

/* Make a predicate of a clause, or return NULL if it is not a comparison. */
BfPredicate *
bf_comparison_start(Expr *clause, PlanState *parent)
{
	Comparison *self;

	if (!bf_is_comparison(clause))
		return NULL;
	self = palloc0(sizeof(Comparison));
	self->predicate.kind = &comparison_kind;
	self->top = start_term(self, clause, parent);
	return &self->predicate;
}
