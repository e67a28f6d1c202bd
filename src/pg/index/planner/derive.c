/*
 * derive.c
 *		Find a condition that the index serves, and that follows from one that it does not.
 *
 * From "'x' = ANY (tags)" follows "tags @> ARRAY['x']".  The derived condition is only ever
 * given to the index, to choose ranges.  The executor tests rows with the original.  So the
 * derived one may match more rows, but never fewer.
 *
 * Operators and functions are recognized by OID, or by the C function behind them.  We never go
 * by SQL name, since a user could give the same name to something else.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_language.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "pg/index/classes/class.h"
#include "pg/index/planner/derive.h"

/* The index column that a condition is wanted for */
typedef struct Target
{
	PlannerInfo *root;
	IndexOptInfo *index;
	int column;
} Target;

/* A call of an operator or function */
typedef struct Call
{
	Oid function; /* InvalidOid if the expression is no call */
	Oid operator;
	Oid collation;
	Expr *left;
	Expr *right; /* NULL if there is one argument */
	bool is_any; /* "left op ANY (right)" */
} Call;

/* Operators of contrib's modules, and the strategy that serves each */
static const struct
{
	const char *symbol; /* of the C function */
	BfStrategy strategy;
} contrib_operators[] = {
	{"_int_contains", BF_CONTAINS}, {"_int_overlap", BF_OVERLAPS}, {"citext_eq", BF_EQUAL},
	{"texticlike", BF_ILIKE},		{"texticregexeq", BF_IREGEX},
};

static Expr *
without_relabeling(Expr *expression)
{
	while (IsA(expression, RelabelType))
		expression = ((RelabelType *) expression)->arg;
	return expression;
}

/* Take apart a call that has one or two arguments. */
static Call
call_of(Expr *expression)
{
	Call call = {0};
	List *arguments = NIL;

	expression = without_relabeling(expression);
	if (IsA(expression, FuncExpr))
	{
		call.function = ((FuncExpr *) expression)->funcid;
		arguments = ((FuncExpr *) expression)->args;
	}
	else if (IsA(expression, OpExpr))
	{
		call.operator=((OpExpr *) expression)->opno;
		arguments = ((OpExpr *) expression)->args;
	}
	else if (IsA(expression, ScalarArrayOpExpr) && ((ScalarArrayOpExpr *) expression)->useOr)
	{
		call.operator=((ScalarArrayOpExpr *) expression)->opno;
		call.is_any = true;
		arguments = ((ScalarArrayOpExpr *) expression)->args;
	}
	if (arguments == NIL || list_length(arguments) > 2)
		return (Call){0};

	if (OidIsValid(call.operator))
		call.function = get_opcode(call.operator);
	call.collation = exprInputCollation((Node *) expression);
	call.left = linitial(arguments);
	call.right = list_length(arguments) == 2 ? lsecond(arguments) : NULL;

	/* Under a nondeterministic collation, strings with other bytes can match. */
	return !OidIsValid(call.collation) || get_collation_isdeterministic(call.collation) ? call :
																						  (Call){0};
}

/* Swap an operator's arguments.  The result is no call if the operator has no commutator. */
static Call
commuted(Call call)
{
	Oid operator= OidIsValid(call.operator) && !call.is_any ? get_commutator(call.operator) :
															  InvalidOid;

	if (!OidIsValid(operator))
		return (Call){0};
	return (Call){get_opcode(operator), operator, call.collation, call.right, call.left};
}

static bool
is_column(const Target *target, Expr *expression)
{
	return match_index_to_operand((Node *) without_relabeling(expression), target->column,
								  target->index);
}

/* Like is_column(), but also for a char(n) cast to text, which only drops trailing spaces. */
static bool
is_text_column(const Target *target, Expr *expression)
{
	Call cast = call_of(expression);

	return is_column(target, expression) ||
		   (cast.function == F_TEXT_BPCHAR && is_column(target, cast.left));
}

/*
 * Make "column op operand", or with "is_any", "column op ANY (operand)".  The operator is the
 * one that the column's family has for the strategy and types.  Returns NULL if there is none,
 * or if the operand cannot be computed before the scan.
 *
 * We deliberately give the condition no collation, which the index does not need.  The planner
 * drops any of the query's conditions that the index conditions imply, but a derived ILIKE does
 * not mean quite what an ILIKE in the query does.  Because their collations differ, the planner
 * never takes one to imply the other.
 */
static Expr *
make_condition(const Target *target, BfStrategy strategy, Oid left_type, Oid right_type,
			   Expr *operand, bool is_any)
{
	IndexOptInfo *index = target->index;
	Oid operator=
		get_opfamily_member(index->opfamily[target->column], left_type, right_type, strategy);
	Expr *column = list_nth_node(TargetEntry, index->indextlist, target->column)->expr;
	ScalarArrayOpExpr *any;

	if (!OidIsValid(operator) || contain_volatile_functions((Node *) operand) ||
		bms_is_member((int) index->rel->relid, pull_varnos(target->root, (Node *) operand)))
		return NULL;
	if (!is_any)
		return make_opclause(operator, BOOLOID, false, copyObjectImpl(column), operand, InvalidOid,
							 InvalidOid);

	any = makeNode(ScalarArrayOpExpr);
	any->opno = operator;
	any->useOr = true;
	any->args = list_make2(copyObjectImpl(column), operand);
	any->location = -1;
	return (Expr *) any;
}

static Expr *
make_text(const char *string)
{
	return (Expr *) makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(string),
							  false, false);
}

/* Test whether the user may execute a function that a derived condition would add to the query. */
static bool
may_call(const Target *target, Oid function)
{
	target->root->glob->dependsOnRole = true;
	return bf_function_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
}

/*
 * Make a call of a function, or its result if the arguments are constants.  The function must
 * have passed may_call().
 */
static Expr *
make_call(Oid function, Oid type, List *arguments)
{
	FuncExpr *call =
		makeFuncExpr(function, type, arguments, InvalidOid, C_COLLATION_OID, COERCE_EXPLICIT_CALL);
	ListCell *cell;

	foreach (cell, arguments)
		if (!IsA(without_relabeling(lfirst(cell)), Const))
			return (Expr *) call;
	return (Expr *) eval_const_expressions(NULL, (Node *) call);
}

/* Make an array of one element, or return NULL if its type has no array type. */
static Expr *
make_array(Expr *element)
{
	ArrayExpr *array = makeNode(ArrayExpr);

	array->element_typeid = exprType((Node *) element);
	array->array_typeid = get_array_type(array->element_typeid);
	array->elements = list_make1(element);
	array->location = -1;
	if (!OidIsValid(array->array_typeid))
		return NULL;
	return IsA(element, Const) ? (Expr *) eval_const_expressions(NULL, (Node *) array) :
								 (Expr *) array;
}

/*
 * Make an expression for the LIKE pattern that matches just this string.  The expression uses
 * replace(), so the caller must have checked that function with may_call().
 */
static Expr *
make_literal_pattern(Expr *string)
{
	for (const char *special = "\\%_"; *special != '\0'; special++)
		string = make_call(F_REPLACE, TEXTOID,
						   list_make3(string, make_text(psprintf("%c", *special)),
									  make_text(psprintf("\\%c", *special))));
	return string;
}

/* Return the strategy for an operator of intarray or citext, or 0 for any other. */
static int
contrib_strategy(Call call)
{
	HeapTuple tuple;
	Oid language;
	bool isnull;
	int strategy = 0;

	if (!OidIsValid(call.operator) || call.function < FirstNormalObjectId)
		return 0;
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(call.function));
	language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;

	/* Only a superuser can create a function in these languages. */
	if (language == ClanguageId || language == INTERNALlanguageId)
	{
		char *symbol =
			TextDatumGetCString(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &isnull));

		for (size_t i = 0; i < lengthof(contrib_operators); i++)
			if (strcmp(symbol, contrib_operators[i].symbol) == 0)
				strategy = contrib_operators[i].strategy;
	}
	ReleaseSysCache(tuple);
	return strategy;
}

/* Derive an index condition from "value = ANY (column)", or from intarray's @> or &&. */
static Expr *
derive_for_array(const Target *target, Call call)
{
	Expr *array = without_relabeling(call.right);
	Oid family;
	int strategy;

	if (!call.is_any)
	{
		strategy = is_column(target, call.left) ? contrib_strategy(call) : 0;
		return make_condition(target, strategy, ANYARRAYOID, ANYARRAYOID, call.right, false);
	}

	/* A varchar[] is cast to text[] first, which changes no element. */
	if (IsA(array, ArrayCoerceExpr) &&
		IsA(without_relabeling(((ArrayCoerceExpr *) array)->elemexpr), CaseTestExpr))
		array = ((ArrayCoerceExpr *) array)->arg;
	if (!is_column(target, array))
		return NULL;

	/* The operator must be the elements' ordinary equality, perhaps with another type. */
	family = lookup_type_cache(getBaseType(get_base_element_type(exprType((Node *) array))),
							   TYPECACHE_BTREE_OPFAMILY)
				 ->btree_opf;
	if (call.operator>= FirstNormalObjectId ||
			get_op_opfamily_strategy(call.operator, family) != BTEqualStrategyNumber ||
		(array = make_array(call.left)) == NULL)
		return NULL;
	return make_condition(target, BF_CONTAINS, ANYARRAYOID, ANYARRAYOID, array, false);
}

/*
 * Test whether an array is sure to be empty, or to have one dimension that starts at 1, so that
 * || cannot fail on it.
 */
static bool
is_flat(Expr *array)
{
	Call call = call_of(array);

	if (IsA(array, Const))
	{
		const ArrayType *value;

		if (((Const *) array)->constisnull)
			return true;
		value = DatumGetArrayTypeP(((Const *) array)->constvalue);
		return ARR_NDIM(value) == 0 || (ARR_NDIM(value) == 1 && ARR_LBOUND(value)[0] == 1);
	}
	if (IsA(array, ArrayExpr))
		return !((ArrayExpr *) array)->multidims;
	return call.function == F_ARRAY_CAT && is_flat(call.left) && is_flat(call.right);
}

/*
 * If an expression takes a part out of the column, return the path to that part as a text[].
 * Otherwise return NULL.  Every array index is given as "0", since the index ignores them.
 */
static Expr *
path_from_column(const Target *target, Expr *expression)
{
	Call call = call_of(expression);
	Expr *before;
	Expr *steps;

	switch (call.function)
	{
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
			steps = make_array(call.right);
			break;
		case F_JSONB_ARRAY_ELEMENT:
		case F_JSONB_ARRAY_ELEMENT_TEXT:
			steps = make_array(make_text("0"));
			break;
		case F_JSONB_EXTRACT_PATH:
		case F_JSONB_EXTRACT_PATH_TEXT:
			steps = call.right;
			break;
		default:
			return NULL;
	}
	if (exprType((Node *) steps) != TEXTARRAYOID)
		return NULL;
	if (is_column(target, call.left))
		return steps;
	if ((before = path_from_column(target, call.left)) == NULL || !is_flat(before) ||
		!is_flat(steps) || !may_call(target, F_ARRAY_CAT))
		return NULL;
	return make_call(F_ARRAY_CAT, TEXTARRAYOID, list_make2(before, steps));
}

/* Derive a jsonpath condition from "column ->> key = value", or the same with #>> or nesting. */
static Expr *
derive_for_document(const Target *target, Call call)
{
	Oid function;
	Expr *path;
	Expr *values;

	if (call.function != F_TEXTEQ || (path = path_from_column(target, call.left)) == NULL)
		return NULL;
	function = get_opfamily_proc(target->index->opfamily[target->column], JSONBOID, JSONBOID,
								 BF_JSON_PATH_PROC);
	if (!OidIsValid(function) || !may_call(target, function))
		return NULL;
	values = call.is_any ? call.right : make_array(call.right);
	return make_condition(target, BF_PATH_IS_TRUE, JSONBOID, JSONPATHOID,
						  make_call(function, JSONPATHOID, list_make2(path, values)), false);
}

/*
 * Test whether a comparison such as "strpos(...) > 0" is false when its left operand is 0.  If
 * so, a row can match only if the substring is found.
 */
static bool
excludes_zero(Call call)
{
	const Const *bound = (Const *) call.right;

	if (!IsA(bound, Const) || bound->consttype != INT4OID || bound->constisnull)
		return false;
	switch (call.function)
	{
		case F_INT4GT:
			return DatumGetInt32(bound->constvalue) >= 0;
		case F_INT4GE:
		case F_INT4EQ:
			return DatumGetInt32(bound->constvalue) > 0;
		case F_INT4NE:
			return DatumGetInt32(bound->constvalue) == 0;
		default:
			return false;
	}
}

/*
 * Turn the right operand of an equality into a LIKE pattern that matches just that string, or
 * for "= ANY", into an array of such patterns.  Returns NULL if the array is not a constant,
 * since SQL has no simple way to escape each of its elements, or if the user may not call
 * replace().
 */
static Expr *
equality_as_pattern(const Target *target, Call call)
{
	const Const *list = (Const *) call.right;
	ArrayExpr *patterns;
	Datum *values;
	bool *nulls;
	int count;

	if (!may_call(target, F_REPLACE))
		return NULL;
	if (!call.is_any)
		return make_literal_pattern(call.right);
	if (!IsA(list, Const) || list->constisnull)
		return NULL;
	deconstruct_array(DatumGetArrayTypeP(list->constvalue), get_base_element_type(list->consttype),
					  -1, false, TYPALIGN_INT, &values, &nulls, &count);
	patterns = makeNode(ArrayExpr);
	patterns->array_typeid = TEXTARRAYOID;
	patterns->element_typeid = TEXTOID;
	patterns->location = -1;
	for (int i = 0; i < count; i++)
		if (!nulls[i])
			patterns->elements =
				lappend(patterns->elements,
						make_literal_pattern(make_text(TextDatumGetCString(values[i]))));
	return (Expr *) eval_const_expressions(NULL, (Node *) patterns);
}

/*
 * Make the index condition for "lower(column) LIKE pattern", or if "is_lowered" is false, for
 * "upper(column) LIKE pattern".  Returns NULL if "pattern" is NULL.
 */
static Expr *
make_caseless(const Target *target, bool is_lowered, Expr *pattern, bool is_any)
{
	if (pattern == NULL)
		return NULL;
	return make_condition(target, is_lowered ? BF_ILIKE : BF_UPPER_LIKE,
						  is_lowered ? TEXTOID : NAMEOID, TEXTOID, pattern, is_any);
}

/*
 * Make the index condition for finding "needle" anywhere in "haystack".  Returns NULL unless
 * "haystack" is the column, or lower() or upper() of it.
 */
static Expr *
make_substring(const Target *target, Expr *haystack, Expr *needle)
{
	Call change = call_of(haystack);
	bool changes_case = change.function == F_LOWER_TEXT || change.function == F_UPPER_TEXT;
	Expr *pattern;

	if (!is_text_column(target, changes_case ? change.left : haystack) ||
		!may_call(target, F_REPLACE) || !may_call(target, F_TEXTCAT))
		return NULL;
	pattern =
		make_call(F_TEXTCAT, TEXTOID, list_make2(make_text("%"), make_literal_pattern(needle)));
	pattern = make_call(F_TEXTCAT, TEXTOID, list_make2(pattern, make_text("%")));
	return changes_case ? make_caseless(target, change.function == F_LOWER_TEXT, pattern, false) :
						  make_condition(target, BF_LIKE, TEXTOID, TEXTOID, pattern, false);
}

/*
 * Derive a condition on an n-gram column from a substring search, from = or LIKE on lower() or
 * upper() of the column, or from one of citext's operators.
 */
static Expr *
derive_for_ngrams(const Target *target, Call call)
{
	Call inner = call_of(call.left);
	int strategy;

	if (call.function == F_STARTS_WITH && !call.is_any)
		return make_substring(target, call.left, call.right);
	if (inner.function == F_STRPOS || inner.function == F_POSITION_TEXT_TEXT)
		return excludes_zero(call) ? make_substring(target, inner.left, inner.right) : NULL;
	if ((inner.function == F_LOWER_TEXT || inner.function == F_UPPER_TEXT) &&
		(call.function == F_TEXTLIKE || call.function == F_TEXTEQ) &&
		is_text_column(target, inner.left))
		return make_caseless(target, inner.function == F_LOWER_TEXT,
							 call.function == F_TEXTEQ ? equality_as_pattern(target, call) :
														 call.right,
							 call.is_any);

	if (!is_column(target, call.left))
		return NULL;
	strategy = contrib_strategy(call);
	if (strategy == BF_EQUAL)
		return make_caseless(target, true, equality_as_pattern(target, call), call.is_any);

	/* Case folding in a regular expression depends on the collation.  We use the index's. */
	if (strategy == BF_IREGEX && call.collation != target->index->indexcollations[target->column])
		return NULL;
	return make_condition(target, strategy, TEXTOID, TEXTOID, call.right, call.is_any);
}

/*
 * Serve a bare "column", "NOT column", IS TRUE and IS FALSE.  The planner simplifies
 * "column = true" and "column = false" to the first two, so we turn them back into equalities.
 */
static Expr *
derive_for_boolean(const Target *target, Expr *clause)
{
	bool wanted = !is_notclause(clause);

	if (!wanted)
		clause = get_notclausearg(clause);
	else if (IsA(clause, BooleanTest))
	{
		wanted = ((BooleanTest *) clause)->booltesttype == IS_TRUE;
		if (!wanted && ((BooleanTest *) clause)->booltesttype != IS_FALSE)
			return NULL;
		clause = ((BooleanTest *) clause)->arg;
	}
	if (!is_column(target, clause))
		return NULL;
	return make_condition(target, BF_EQUAL, BOOLOID, BOOLOID, (Expr *) makeBoolConst(wanted, false),
						  false);
}

/*
 * Return a condition on an index column, counted from 0, that holds for every row that meets
 * "clause".  Returns NULL if we know of none.
 */
Expr *
bf_derive_condition(PlannerInfo *root, IndexOptInfo *index, int column, Expr *clause)
{
	Target target = {root, index, column};
	Expr *(*derive)(const Target *, Call);
	Expr *result;
	Call call;

	switch (index->opcintype[column])
	{
		case BOOLOID:
			return derive_for_boolean(&target, clause);
		case ANYARRAYOID:
			derive = derive_for_array;
			break;
		case JSONBOID:
			derive = derive_for_document;
			break;
		case ANYELEMENTOID:
			derive = derive_for_ngrams;
			break;
		default:
			return NULL;
	}

	if ((call = call_of(clause)).right == NULL)
		return NULL;
	if ((result = derive(&target, call)) != NULL || (call = commuted(call)).right == NULL)
		return result;
	return derive(&target, call);
}
