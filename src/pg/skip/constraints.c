/*
 * constraints.c
 *		Tell whether a table's constraints rule out all of a join's keys.
 *
 * A partition's bounds, at every level, are one constraint on it, and an inheritance
 * child or a TimescaleDB chunk has CHECK constraints.  While planning, we keep what
 * these say about the key's column: comparisons with constants and the remainder of a
 * hash, under AND and OR.  Anything else is taken to allow every key.
 *
 * When the keys are known, each comparison picks out the key ranges that have a value
 * which meets it.  AND intersects those sets and OR unites them, and the table can be
 * skipped if no range is left.  The server's own prover could do this too, but it
 * starts an executor for every pair of constants.
 *
 * What is kept goes into the plan, so it is made of lists: a Test, then its operands.
 * NIL allows every key.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/hash.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_proc.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "pg/skip/ages.h"
#include "pg/skip/constraints.h"

/*
 * The first element of a test's list is one of these, or else a B-tree strategy number.  A
 * strategy number is followed by a comparison function and a Const.
 */
typedef enum Test
{
	TEST_AND = BTMaxStrategyNumber + 1,
	TEST_OR,	   /* with no operands, it allows no key */
	TEST_REMAINDER /* a hash function, a modulus and a remainder */
} Test;

static List *
start_test(int test)
{
	return list_make1(makeInteger(test));
}

/*
 * Add an operand to an AND or an OR.  The test and the operand may each be NIL, which allows
 * every key.  A NIL operand leaves an AND as it is, and makes an OR NIL.
 */
static List *
add_operand(List *test, List *operand)
{
	if (test == NIL || operand != NIL)
		return test != NIL ? lappend(test, operand) : NIL;
	return intVal(linitial(test)) == TEST_AND ? test : NIL;
}

/* An AND of nothing allows every key. */
static List *
end_test(List *test)
{
	return list_length(test) == 1 && intVal(linitial(test)) == TEST_AND ? NIL : test;
}

static bool
is_key_column(const BfConstrainedColumn *key, const Node *node)
{
	while (IsA(node, RelabelType))
		node = (Node *) ((const RelabelType *) node)->arg;
	return IsA(node, Var) && ((const Var *) node)->varattno == key->column;
}

static List *
make_comparison(int strategy, Oid function, Const *value)
{
	return list_make3(makeInteger(strategy), makeInteger((int) function), value);
}

/*
 * Translate "column operator value".  A row that the join matches is equal to a key,
 * so the key compares with the value as the row does, provided that the operator is of
 * the same family and collation as the keys' order.
 */
static List *
translate_comparison(const BfConstrainedColumn *key, Oid opno, Oid collation, Const *value)
{
	Oid family = bf_order_family(key->key_type);
	bool is_inequality = !op_in_opfamily(opno, family);
	Oid member = is_inequality ? get_negator(opno) : opno;
	Oid column_type;
	Oid value_type;
	Oid function;
	int strategy;

	if (value->constisnull || collation != key->collation || !op_in_opfamily(member, family) ||
		op_volatile(opno) != PROVOLATILE_IMMUTABLE)
		return NIL;
	get_op_opfamily_properties(member, family, false, &strategy, &column_type, &value_type);
	function = bf_order_function(key->key_type, value_type);
	if (!OidIsValid(function) || func_volatile(function) != PROVOLATILE_IMMUTABLE)
		return NIL;
	if (!is_inequality)
		return make_comparison(strategy, function, value);
	if (strategy != BTEqualStrategyNumber)
		return NIL;
	return list_make3(makeInteger(TEST_OR), make_comparison(BTLessStrategyNumber, function, value),
					  make_comparison(BTGreaterStrategyNumber, function, value));
}

static List *
translate_operator(const BfConstrainedColumn *key, const OpExpr *call)
{
	Node *left = linitial(call->args);
	Node *right = llast(call->args);

	if (is_key_column(key, left) && IsA(right, Const))
		return translate_comparison(key, call->opno, call->inputcollid, (Const *) right);
	if (is_key_column(key, right) && IsA(left, Const))
		return translate_comparison(key, get_commutator(call->opno), call->inputcollid,
									(Const *) left);
	return NIL;
}

/*
 * Translate "column = ANY (array)", as in the bounds of a list partition, or
 * "column <> ALL (array)", as in those of a default partition.
 */
static List *
translate_list(const BfConstrainedColumn *key, const ScalarArrayOpExpr *call)
{
	const Const *list = lsecond(call->args);
	List *test = start_test(call->useOr ? TEST_OR : TEST_AND);
	ArrayType *array;
	Datum *values;
	bool *nulls;
	int count;
	int16 typlen;
	bool typbyval;
	char typalign;

	if (!is_key_column(key, linitial(call->args)) || !IsA(list, Const) || list->constisnull)
		return NIL;
	array = DatumGetArrayTypeP(list->constvalue);
	get_typlenbyvalalign(ARR_ELEMTYPE(array), &typlen, &typbyval, &typalign);
	deconstruct_array(array, ARR_ELEMTYPE(array), typlen, typbyval, typalign, &values, &nulls,
					  &count);
	for (int i = 0; i < count; i++)
		test = add_operand(test,
						   translate_comparison(key, call->opno, call->inputcollid,
												makeConst(ARR_ELEMTYPE(array), -1, InvalidOid,
														  typlen, values[i], nulls[i], typbyval)));
	return end_test(test);
}

/*
 * Translate satisfies_hash_partition(parent, modulus, remainder, column).  Equal values
 * hash alike throughout an operator family, so a key need not have the column's type.
 */
static List *
translate_remainder(const BfConstrainedColumn *key, const FuncExpr *call)
{
	Oid function = InvalidOid;
	Relation parent;
	PartitionKey partition_key;

	if (call->funcid != F_SATISFIES_HASH_PARTITION || list_length(call->args) != 4 ||
		!is_key_column(key, lfourth(call->args)))
		return NIL;
	parent =
		table_open(DatumGetObjectId(linitial_node(Const, call->args)->constvalue), AccessShareLock);
	partition_key = RelationGetPartitionKey(parent);
	if (partition_key->partopfamily[0] == key->hash_family &&
		partition_key->partcollation[0] == key->collation)
		function =
			get_opfamily_proc(key->hash_family, key->key_type, key->key_type, HASHEXTENDED_PROC);
	table_close(parent, AccessShareLock);
	if (!OidIsValid(function))
		return NIL;
	return list_make4(makeInteger(TEST_REMAINDER), makeInteger((int) function),
					  makeInteger(DatumGetInt32(lsecond_node(Const, call->args)->constvalue)),
					  makeInteger(DatumGetInt32(lthird_node(Const, call->args)->constvalue)));
}

/* Translate an expression to a test.  "is_bound" says that it comes from partition bounds. */
static List *
translate(const BfConstrainedColumn *key, const Node *node, bool is_bound)
{
	List *test;
	ListCell *cell;

	check_stack_depth();
	switch (nodeTag(node))
	{
		case T_OpExpr:
			return translate_operator(key, (const OpExpr *) node);
		case T_ScalarArrayOpExpr:
			return translate_list(key, (const ScalarArrayOpExpr *) node);
		case T_FuncExpr:
			return is_bound ? translate_remainder(key, (const FuncExpr *) node) : NIL;
		case T_NullTest:
			/* A row whose key is NULL matches nothing. */
			return ((const NullTest *) node)->nulltesttype == IS_NULL &&
						   is_key_column(key, (Node *) ((const NullTest *) node)->arg) ?
					   start_test(TEST_OR) :
					   NIL;
		case T_BoolExpr:
			if (((const BoolExpr *) node)->boolop == NOT_EXPR)
				return NIL;
			test = start_test(((const BoolExpr *) node)->boolop == OR_EXPR ? TEST_OR : TEST_AND);
			foreach (cell, ((const BoolExpr *) node)->args)
				test = add_operand(test, translate(key, lfirst(cell), is_bound));
			return end_test(test);
		default:
			return NIL;
	}
}

/* As translate(), but simplify the expression first, to get rid of NOT. */
static List *
simplify_and_translate(const BfConstrainedColumn *key, void *expression, bool is_bound)
{
	return translate(key, eval_const_expressions(NULL, expression), is_bound);
}

/*
 * Return what a table's constraints say about one column, or NIL if it is nothing of use.  If
 * they are too new for the active snapshot, return NIL and set *is_too_new.  The table must be
 * locked.
 *
 * Nothing enforces a foreign table's CHECK constraints, so only its bounds are used.
 */
List *
bf_key_constraint(const BfConstrainedColumn *column, bool *is_too_new)
{
	Relation table = table_open(column->table, NoLock);
	const TupleConstr *constraints = RelationGetDescr(table)->constr;
	bool is_foreign = table->rd_rel->relkind == RELKIND_FOREIGN_TABLE;
	List *bounds =
		simplify_and_translate(column, make_ands_explicit(RelationGetPartitionQual(table)), true);
	List *checks = start_test(TEST_AND);

	for (int i = 0; constraints != NULL && i < constraints->num_check && !is_foreign; i++)
		if (constraints->check[i].ccvalid)
			checks = add_operand(
				checks,
				simplify_and_translate(column, stringToNode(constraints->check[i].ccbin), false));
	table_close(table, NoLock);

	if ((bounds == NIL || bf_bounds_predate_snapshot(column->table, column->parents)) &&
		(end_test(checks) == NIL || bf_checks_predate_snapshot(column->table)))
		return end_test(checks) == NIL ? bounds : add_operand(checks, bounds);
	*is_too_new = true;
	return NIL;
}

/* The ranges that have a value which meets a comparison. */
static Bitmapset *
test_comparison(BfConstraintTester *tester, int strategy, Oid function, Datum value)
{
	const BfKeyRanges *ranges = tester->ranges;
	int first = 0;
	int end = ranges->count;

	if (tester->compare.fn_oid != function)
		fmgr_info(function, &tester->compare);
	if (strategy >= BTEqualStrategyNumber)
		first = bf_key_ranges_ending_before(ranges, &tester->compare, value,
											strategy == BTGreaterStrategyNumber);
	if (strategy <= BTEqualStrategyNumber)
		end = bf_key_ranges_starting_before(ranges, &tester->compare, value,
											strategy != BTLessStrategyNumber);
	return bms_add_range(NULL, first, end - 1);
}

/* The keys that belong in a hash partition.  A range of several keys could be in any. */
static Bitmapset *
test_remainder(BfConstraintTester *tester, Oid function, uint64 modulus, uint64 remainder)
{
	const BfKeyRanges *ranges = tester->ranges;
	Bitmapset *allowed = NULL;

	if (!ranges->is_exact)
		return bms_add_range(NULL, 0, ranges->count - 1);
	if (tester->hash.fn_oid != function)
	{
		fmgr_info(function, &tester->hash);
		tester->hashes = palloc((size_t) ranges->count * sizeof(uint64));
		for (int i = 0; i < ranges->count; i++)
			tester->hashes[i] =
				hash_combine64(0, DatumGetUInt64(FunctionCall2Coll(
									  &tester->hash, ranges->collation, ranges->items[i].low,
									  UInt64GetDatum(HASH_PARTITION_SEED))));
	}
	for (int i = 0; i < ranges->count; i++)
		if (tester->hashes[i] % modulus == remainder)
			allowed = bms_add_member(allowed, i);
	return allowed;
}

static Bitmapset *
allowed_ranges(BfConstraintTester *tester, const List *constraint)
{
	int test = intVal(linitial(constraint));
	Bitmapset *allowed = NULL;

	check_stack_depth();
	if (test == TEST_REMAINDER)
		return test_remainder(tester, (Oid) intVal(lsecond(constraint)),
							  (uint64) intVal(lthird(constraint)),
							  (uint64) intVal(lfourth(constraint)));
	if (test <= BTMaxStrategyNumber)
		return test_comparison(tester, test, (Oid) intVal(lsecond(constraint)),
							   lthird_node(Const, constraint)->constvalue);

	for (int i = 1; i < list_length(constraint); i++)
	{
		Bitmapset *operand = allowed_ranges(tester, list_nth(constraint, i));

		allowed = test == TEST_OR || i == 1 ? bms_add_members(allowed, operand) :
											  bms_int_members(allowed, operand);
		bms_free(operand);
		if (test == TEST_AND && bms_is_empty(allowed))
			break;
	}
	return allowed;
}

/* Could a table with this constraint have one of the keys?  Leaves garbage in the context. */
bool
bf_constraint_allows_a_key(BfConstraintTester *tester, const List *constraint)
{
	Assert(constraint != NIL);
	CHECK_FOR_INTERRUPTS();
	return !bms_is_empty(allowed_ranges(tester, constraint));
}
