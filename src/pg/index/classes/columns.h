/*
 * columns.h
 *		The keys that an index takes from a row, and the tree for a condition.
 */
#ifndef BF_INDEX_COLUMNS_H
#define BF_INDEX_COLUMNS_H

#include "access/skey.h"

#include "core/index/sizing.h"
#include "pg/index/classes/class.h"

typedef struct BfIndexColumns
{
	int count;
	BfIndexRate rate; /* its "hashes" is the most that any column uses */
	BfIndexColumn column[FLEXIBLE_ARRAY_MEMBER];
} BfIndexColumns;

extern const BfColumnClass *bf_column_class(Oid type, bool has_options);
extern BfIndexColumns *bf_index_columns(Relation index, BfIndexRate rate, int format_version);
extern void bf_warn_of_citext(Relation index);

extern bool bf_is_too_large(Datum value);
extern BfIndexKeys bf_row_keys(const BfIndexColumns *columns, const Datum *values,
							   const bool *nulls);

extern BfTree bf_new_tree(void);
extern BfTerm bf_condition_term(const BfIndexColumns *columns, const ScanKeyData *condition,
								BfTree *tree);

#endif
