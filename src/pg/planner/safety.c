/*
 * safety.c
 *		Find the conditions that are safe to test on more rows than the plan would.
 *
 * Testing a whole page, or reading a table ahead of the plan for a filter, shows a
 * condition rows that it might never have met.  It must raise no error for them.
 * The catalog does not say which functions can fail, so we go by what is known of
 * the server's own, and take any other to be unsafe.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/planner/safety.h"
#include "pg/scan/comparison.h"

/* The first family of an access method that has the operator, or InvalidOid. */
Oid
bf_operator_family(Oid opno, Oid access_method)
{
	CatCList *members = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(opno));
	Oid family = InvalidOid;

	for (int i = 0; i < members->n_members && !OidIsValid(family); i++)
	{
		Form_pg_amop member = (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple);

		if (member->amopmethod == access_method)
			family = member->amopfamily;
	}
	ReleaseSysCacheList(members);
	return family;
}

/*
 * Is the function written in C?  We trust such an operator class function not to
 * fail on any value of its type, since no index could be built otherwise.  We do
 * not trust one in SQL.
 */
bool
bf_function_is_compiled(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Oid language;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;
	ReleaseSysCache(tuple);
	return language == INTERNALlanguageId || language == ClanguageId;
}

/*
 * Is this a B-tree operator written in C, or the negator of a B-tree operator?  Arrays and rows
 * do not qualify, since their elements may have no comparison function.
 */
static bool
is_ordering_operator(Oid opno, Oid type)
{
	return OidIsValid(opno) && bf_function_is_compiled(get_opcode(opno)) &&
		   !OidIsValid(get_base_element_type(type)) && !type_is_rowtype(type) &&
		   (OidIsValid(bf_operator_family(opno, BTREE_AM_OID)) ||
			OidIsValid(bf_operator_family(get_negator(opno), BTREE_AM_OID)));
}

/*
 * Is this a constant pattern that LIKE cannot fail on?  It fails if the last
 * character is an escape.
 */
static bool
is_safe_pattern(const Const *pattern, Oid collation)
{
	const char *chars;

	if (!IsA(pattern, Const) || pattern->constisnull || type_is_array(pattern->consttype))
		return false;
	chars = TextDatumGetCString(pattern->constvalue);
	return (chars[0] == '\0' || chars[strlen(chars) - 1] != '\\') &&
		   get_collation_isdeterministic(collation);
}

static bool
is_safe_call(Node *call, Oid function, Oid opno, List *arguments)
{
	Oid type = exprType(linitial(arguments));
	Oid collation = exprInputCollation(call);

	/* The parser accepts conflicting collations, and the function then fails when it runs. */
	if (!OidIsValid(collation) && type_is_collatable(type))
		return false;

	switch (function)
	{
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_BPCHARLIKE:
		case F_BPCHARNLIKE:
			return is_safe_pattern(lsecond(arguments), collation);
		default:
			/* A leakproof function raises no error that depends on its arguments. */
			return (function < FirstGenbkiObjectId && get_func_leakproof(function)) ||
				   is_ordering_operator(opno, type);
	}
}

/* Is this expression an operand, meaning one whose value is the same for every row? */
static bool
is_operand(Node *node)
{
	return !contain_var_clause(node) && !contain_subplans(node) &&
		   !contain_volatile_functions(node);
}

/*
 * Could evaluating this expression raise an error?  The context points to a bool,
 * which is true if the caller will wait until the executor has evaluated each
 * operand once.  Operands are then safe.
 */
static bool
can_fail(Node *node, void *context)
{
	bool waits_for_operands = *(const bool *) context;
	bool safe;

	if (node == NULL || (waits_for_operands && is_operand(node)))
		return false;

	switch (nodeTag(node))
	{
		case T_Var:
			return ((Var *) node)->varattno <= 0;
		case T_Param:
			return ((Param *) node)->paramkind != PARAM_EXTERN;
		case T_FuncExpr:
			safe = ((FuncExpr *) node)->args != NIL &&
				   is_safe_call(node, ((FuncExpr *) node)->funcid, InvalidOid,
								((FuncExpr *) node)->args);
			break;
		case T_OpExpr:
		case T_DistinctExpr:
			safe = is_safe_call(node, get_opcode(((OpExpr *) node)->opno), ((OpExpr *) node)->opno,
								((OpExpr *) node)->args);
			break;
		case T_ScalarArrayOpExpr:
			safe = is_safe_call(node, get_opcode(((ScalarArrayOpExpr *) node)->opno),
								((ScalarArrayOpExpr *) node)->opno,
								((ScalarArrayOpExpr *) node)->args);
			break;
		case T_ArrayExpr:
			safe = !((ArrayExpr *) node)->multidims;
			break;
		case T_Const:
		case T_SQLValueFunction:
		case T_List:
		case T_TargetEntry:
		case T_BoolExpr:
		case T_BooleanTest:
		case T_NullTest:
		case T_CoalesceExpr:
		case T_RelabelType:
			safe = true;
			break;
		default:
			return true;
	}
	return !safe || expression_tree_walker(node, can_fail, context);
}

/* Do the table's conditions include row-level security? */
bool
bf_has_hidden_rows(const PlannerInfo *root, const RelOptInfo *rel)
{
	return rel->baserestrict_min_security < root->qual_security_level;
}

/*
 * Append to "batchable" the index of each condition that is a comparison and can
 * be tested for a whole page.  The search stops at the first condition that can
 * fail, since running a later one ahead of it could hide its error or change how
 * often it is called.
 */
List *
bf_add_batchable_comparisons(List *batchable, List *clauses)
{
	ListCell *cell;

	foreach (cell, clauses)
	{
		bool is_comparison = bf_is_comparison(lfirst(cell));

		if (list_member_int(batchable, foreach_current_index(cell)))
			continue;
		if (can_fail(lfirst(cell), &is_comparison))
			break;
		if (is_comparison)
			batchable = lappend_int(batchable, foreach_current_index(cell));
	}
	return batchable;
}

/* Could evaluating this expression, or a list of them, raise an error?  If in doubt, it could. */
bool
bf_expression_can_fail(Node *expression)
{
	bool waits_for_operands = false;

	return can_fail(expression, &waits_for_operands);
}
