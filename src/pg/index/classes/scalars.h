/*
 * scalars.h
 *		Equality with any or all of an array's elements, which other classes use too.
 */
#ifndef BF_INDEX_SCALARS_H
#define BF_INDEX_SCALARS_H

#include "pg/index/classes/class.h"

extern BfTerm bf_elements_term(const BfIndexColumn *column, Datum array, bool needs_all,
							   BfTree *tree);

#endif
