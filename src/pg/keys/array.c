/*
 * array.c
 *		Arrays of keys, and the arrays of answers that go with them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "pg/keys/array.h"

/* Take an array apart into its keys, in the current memory context. */
BfKeyArray
bf_key_array(Datum array)
{
	BfKeyArray keys = {.array = DatumGetArrayTypeP(array)};
	int16 typlen;
	bool typbyval;
	char typalign;
	int nelements;

	get_typlenbyvalalign(ARR_ELEMTYPE(keys.array), &typlen, &typbyval, &typalign);
	deconstruct_array(keys.array, ARR_ELEMTYPE(keys.array), typlen, typbyval, typalign,
					  &keys.values, &keys.nulls, &nelements);
	keys.nelements = (size_t) nelements;
	for (size_t i = 0; i < keys.nelements; i++)
		if (!keys.nulls[i])
			keys.values[keys.nvalues++] = keys.values[i];
	return keys;
}

/* A bool[] of the keys' shape, from one answer for each key that is not NULL. */
Datum
bf_answer_array(const BfKeyArray *keys, const bool *answers)
{
	Datum *elements = palloc0(keys->nelements * sizeof(Datum));

	for (size_t i = 0; i < keys->nelements; i++)
		if (!keys->nulls[i])
			elements[i] = BoolGetDatum(*answers++);
	return PointerGetDatum(construct_md_array(elements, keys->nulls, ARR_NDIM(keys->array),
											  ARR_DIMS(keys->array), ARR_LBOUND(keys->array),
											  BOOLOID, 1, true, TYPALIGN_CHAR));
}
