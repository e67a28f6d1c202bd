/*
 * lexemes.c
 *		The operator class for tsvector, which serves @@.
 *
 * Each lexeme is a key.  Positions and weights are left for the executor to recheck.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "tsearch/ts_type.h"

#include "pg/index/classes/keys.h"

static void
value_keys(const BfIndexColumn *column, Datum value, BfIndexKeys *keys)
{
	TSVector vector = DatumGetTSVector(value);

	for (const WordEntry *word = ARRPTR(vector); word < ARRPTR(vector) + vector->size; word++)
		bf_add_hash(column, bf_hash_string(STRPTR(vector) + word->pos, word->len), keys);
}

/*
 * Return the term for a tsquery item and its operands.  A prefix match or a negation rules
 * nothing out.  A phrase operator needs both its operands, so it is treated as AND.
 */
static BfTerm
item_term(const BfIndexColumn *column, TSQuery query, const QueryItem *item, BfTree *tree)
{
	BfTerm left;
	BfTerm right;

	check_stack_depth();
	if (item->type == QI_VAL && !item->qoperand.prefix)
		return bf_hash_term(
			column,
			bf_hash_string(GETOPERAND(query) + item->qoperand.distance, item->qoperand.length),
			tree);
	if (item->type != QI_OPR || item->qoperator.oper == OP_NOT)
		return BF_ANY_ROW;

	left = item_term(column, query, item + item->qoperator.left, tree);
	right = item_term(column, query, item + 1, tree);
	return item->qoperator.oper == OP_OR ? bf_tree_or(tree, left, right) :
										   bf_tree_and(tree, left, right);
}

static BfTerm
condition_term(const BfIndexColumn *column, BfStrategy strategy, Oid type, Datum operand,
			   BfTree *tree)
{
	TSQuery query = DatumGetTSQuery(operand);

	return query->size > 0 ? item_term(column, query, GETQUERY(query), tree) : BF_NO_ROW;
}

const BfColumnClass bf_lexeme_class = {NULL, value_keys, condition_term, 1 << BF_TEXT_SEARCH};
