/*
 * tables.h
 *		A filter table in memory, for the core's tests and fuzzers.
 */
#ifndef BF_TEST_TABLES_H
#define BF_TEST_TABLES_H

#include "core/table/forgetting.h"
#include "core/table/meta.h"
#include "core/table/row.h"
#include "core/table/segments.h"
#include "readers.h"

#define MAX_TABLE_ROWS 64
#define SECOND INT64_C(1000000)

typedef struct Table
{
	BfRowReader reader; /* first; its time is the table's clock */
	BfTableMeta meta;
	BfRow rows[MAX_TABLE_ROWS]; /* in order of id */
	size_t nrows;
	size_t next;
	uint64_t writes;
} Table;

/* The table has bytea keys, unless the metadata has another kind. */
extern Table new_table(BfTableMeta meta);
extern bool visit_table_row(Table *table, int64_t id, BfVisit *visit, BfError *error);

/* Act on one made-up key.  The answer is the copies held before. */
extern bool act_on_key(Table *table, BfTableAction action, uint64_t number, int64_t *answer,
					   BfError *error);

extern bool take_snapshot(Table *table, BfFilter *filter, BfResize allocate, BfError *error);

#endif
