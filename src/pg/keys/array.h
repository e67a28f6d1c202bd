/*
 * array.h
 *		Arrays of keys, and the arrays of answers that go with them.
 */
#ifndef BF_KEY_ARRAY_H
#define BF_KEY_ARRAY_H

#include "utils/array.h"

typedef struct BfKeyArray
{
	ArrayType *array;
	Datum *values; /* those that are not NULL */
	size_t nvalues;
	bool *nulls; /* for every element */
	size_t nelements;
} BfKeyArray;

extern BfKeyArray bf_key_array(Datum array);
extern Datum bf_answer_array(const BfKeyArray *keys, const bool *answers);

#endif
