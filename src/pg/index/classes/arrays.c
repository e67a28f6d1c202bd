/*
 * arrays.c
 *		The operator class for arrays, which serves @> and &&.
 *
 * Each element is a key.  Neither operator takes a NULL element to equal anything.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/index/classes/keys.h"
#include "pg/index/classes/scalars.h"

static void
set_up(BfIndexColumn *column, Relation index, int number)
{
	Oid type = TupleDescAttr(RelationGetDescr(index), number)->atttypid;
	Oid element = get_base_element_type(type);

	if (!bf_init_scalar_reader(&column->reader, element))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a bloomfilter index does not support arrays of type %s",
					   format_type_be(element)));
	column->type = getBaseType(element);
	get_typlenbyvalalign(element, &column->element.typlen, &column->element.typbyval,
						 &column->element.typalign);
}

static void
value_keys(const BfIndexColumn *column, Datum array, BfIndexKeys *keys)
{
	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(array), 0,
												   unconstify(ArrayMetaState *, &column->element));
	Datum element;
	bool isnull;

	while (!keys->overflowed && array_iterate(elements, &element, &isnull))
		if (!isnull)
			bf_add_hash(column, bf_hash_scalar(&column->reader, element), keys);
}

static BfTerm
condition_term(const BfIndexColumn *column, BfStrategy strategy, Oid type, Datum operand,
			   BfTree *tree)
{
	if (strategy == BF_CONTAINS && array_contains_nulls(DatumGetArrayTypeP(operand)))
		return BF_NO_ROW;
	return bf_elements_term(column, operand, strategy == BF_CONTAINS, tree);
}

const BfColumnClass bf_array_class = {set_up, value_keys, condition_term,
									  1 << BF_CONTAINS | 1 << BF_OVERLAPS};
