/*
 * table.h
 *		Read and write the rows of a filter table, with the caller's rights.
 */
#ifndef BF_TABLE_H
#define BF_TABLE_H

#include "storage/itemptr.h"
#include "utils/relcache.h"

#include "core/table/segments.h"

typedef enum BfTableUse
{
	BF_TABLE_READ,
	BF_TABLE_ADD,
	BF_TABLE_CLEAR
} BfTableUse;

/* A row as it was read, which is what a write expects to find still there. */
typedef struct BfRowVersion
{
	bytea *data; /* NULL if there was no such row */
	ItemPointerData tid;
	TransactionId xmin;
} BfRowVersion;

typedef struct BfTable
{
	Relation relation;
	BfTableUse use;
	bool pushed_snapshot; /* because none was active */
	Oid primary_key;
	AttrNumber id_column;
	AttrNumber data_column;
	BfTableMeta meta;
	BfRowVersion meta_version;
} BfTable;

typedef void (*BfSegmentVisitor)(const BfSegment *segment, void *arg);

/* open.c */
extern void bf_table_open(BfTable *table, Oid relid, BfTableUse use);
extern void bf_table_close(BfTable *table);

/* read.c */
extern __attribute__((noreturn)) void bf_table_refuse(const BfTable *table, int sqlstate,
													  const char *detail);
extern void bf_table_read_meta(BfTable *table);
extern void bf_table_check_not_cleared(const BfTable *table);
extern void bf_table_check_ends(BfTable *table);
extern BfRowVersion bf_table_read_segment(BfTable *table, int64 id, BfSegment *segment);
extern void bf_table_visit_segments(BfTable *table, BfSegmentVisitor visitor, void *arg);

/* write.c */
extern Oid bf_table_define(text *name, BfTableMeta *meta);
extern bool bf_table_swap_meta(BfTable *table);
extern bool bf_table_swap_segment(BfTable *table, const BfSegment *segment, BfRowVersion old);
extern void bf_table_delete_rows(BfTable *table);

#endif
