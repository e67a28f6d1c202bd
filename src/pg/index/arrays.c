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

#include "pg/index/columns.h"

static void
set_up(BfIndexColumn *column, Relation index, int number)
{
	Oid type = TupleDescAttr(RelationGetDescr(index), number)->atttypid;
	Oid element = get_base_element_type(type);

	if (!bf_init_scalar_reader(&column->reader, element))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a bloomfilter index does not support arrays of type %s",
					   format_type_be(element)));
	get_typlenbyvalalign(element, &column->element.typlen, &column->element.typbyval,
						 &column->element.typalign);
}

/*
 * Add a key for each element of an array that is not NULL, stopping if the list overflows.
 * The column's "reader" and "element" must describe the elements.  This also serves the text
 * arrays that jsonb's ?| and ?& take.
 */
void
bf_add_elements(const BfIndexColumn *column, Datum array, BfIndexKeys *keys)
{
	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(array), 0,
												   unconstify(ArrayMetaState *, &column->element));
	Datum element;
	bool isnull;

	while (!keys->overflowed && array_iterate(elements, &element, &isnull))
		if (!isnull)
			bf_add_hash(column, bf_hash_scalar(&column->reader, element), keys);
}

static void
condition_keys(const BfIndexColumn *column, BfStrategy strategy, Oid type, Datum operand,
			   BfIndexKeys *keys)
{
	keys->any = strategy == BF_OVERLAPS;
	bf_add_elements(column, operand, keys);
}

const BfColumnKind bf_array_kind = {set_up, bf_add_elements, condition_keys,
									1 << BF_CONTAINS | 1 << BF_OVERLAPS};
