/*
 * filler.h
 *		Fill a group's filters in memory from rows of the table, for a build or a refresh.
 */
#ifndef BF_INDEX_FILLER_H
#define BF_INDEX_FILLER_H

#include "core/index/draft.h"
#include "pg/index/classes/columns.h"
#include "pg/index/storage/directory.h"

typedef struct BfFiller
{
	const BfIndexColumns *columns;
	BfGroup group;
	BfDraft draft;
	double nrows;
	bool has_keys; /* true if any row had a key or made its range overflow */
	MemoryContext row_context;
} BfFiller;

extern BfFiller bf_start_filler(const BfIndexColumns *columns, const BfGroup *group);
extern void bf_end_filler(BfFiller *filler);

extern void bf_fill_with_row(Relation index, ItemPointer row, Datum *values, bool *nulls,
							 bool is_alive, void *state);

#endif
