/*
 * table.h
 *		Read and write the rows of a filter table, with the caller's rights.
 */
#ifndef BF_TABLE_H
#define BF_TABLE_H

#include "access/genam.h"
#include "storage/itemptr.h"
#include "utils/relcache.h"

#include "core/table/meta.h"
#include "pg/filter/hasher.h"

typedef enum BfTableUse
{
	BF_TABLE_READ,
	BF_TABLE_ADD,
	BF_TABLE_REMOVE,
	BF_TABLE_EXPIRE,
	BF_TABLE_SET_KEY_TYPE,
	BF_TABLE_SET_SECRET,
	BF_TABLE_CLEAR
} BfTableUse;

/* A row as it was read.  A write succeeds only if the row is still like this. */
typedef struct BfRowVersion
{
	bytea *data; /* NULL if there was no such row */
	ItemPointerData tid;
	TransactionId xmin;
	bool touched; /* may a later write have replaced it? */
} BfRowVersion;

typedef struct BfTable
{
	Relation relation;
	BfTableUse use;
	bool pushed_snapshot; /* did we push a snapshot, because none was active? */
	Oid primary_key;
	AttrNumber id_column;
	AttrNumber data_column;
	BfTableMeta meta;
	BfRowVersion meta_version;
	bool ends_checked; /* has this statement checked the first and last rows? See ends.c */
	bool size_checked; /* has this call looked for a change in the table's size? */

	/* For a reader, what its transaction has yet to write; see pending.c. */
	bool hides_rows;			 /* ignore the stored rows, as a clear is pending */
	struct BfChangeLog *changes; /* NULL if there are none */
} BfTable;

/* A pass over the rows after the metadata, each of which is checked on the way. */
typedef struct BfRowScan
{
	BfRowReader reader; /* first, so that a pointer to it is one to the scan */
	const BfTable *table;
	ScanDirection direction;
	Snapshot snapshot;
	Relation index;
	SysScanDesc scan; /* NULL between passes */
	BfRowVersion version;
	BfRow row;
} BfRowScan;

/* open.c */
extern Oid bf_relation_owner(Oid relid);
extern __attribute__((noreturn)) void bf_table_refuse_missing(Oid relid);
extern void bf_table_require_read_committed(const char *command);
extern void bf_table_require_plain(const BfTable *table);
extern bool bf_table_peek(Oid relid, BfTableMeta *meta);
extern bool bf_table_read_unchecked(Oid relid, BfTableMeta *meta);
extern bool bf_table_open_unless_blank(BfTable *table, Oid relid, BfTableUse use);
extern void bf_table_open(BfTable *table, Oid relid, BfTableUse use);
extern void bf_table_require_action(const BfTable *table, BfTableAction action);
extern void bf_table_close(BfTable *table);

/* read.c */
extern __attribute__((noreturn)) void bf_table_refuse(const BfTable *table, int sqlstate,
													  const char *detail);
extern __attribute__((noreturn)) void bf_table_raise(const BfTable *table, BfError *error);
extern bool bf_table_try_read_meta(BfTable *table);
extern bool bf_table_read_latest_meta(BfTable *table);
extern void bf_table_read_meta(BfTable *table);
extern void bf_table_check_not_cleared(const BfTable *table);
extern void bf_table_check_rows_current(const BfTable *table);
extern BfRowVersion bf_table_read_row(const BfTable *table, int64 id, BfRow *row);
extern void bf_table_begin_scan(BfRowScan *scan, const BfTable *table, ScanDirection direction);
extern void bf_table_end_scan(BfRowScan *scan);
extern BfSummary bf_table_summarize(const BfTable *table);

/* ends.c */
extern void bf_table_check_ends(BfTable *table);
extern void bf_table_check_ends_if_resized(BfTable *table);

/* write.c */
extern BfSecret bf_random_secret(void);
extern Oid bf_table_define(text *name, BfTableMeta *meta);
extern bool bf_table_swap_meta(BfTable *table);
extern bool bf_table_swap_row(const BfTable *table, const BfRow *row, BfRowVersion old);
extern bool bf_table_delete_row(const BfTable *table, BfRowVersion old);
extern void bf_table_reset(BfTable *table, BfTableMeta meta);

/* visit.c */
extern __attribute__((noreturn)) void bf_table_refuse_growth(const BfTable *table);
extern void bf_table_offer_kind(BfTable *table, BfKind kind, uint64 row_signature);
extern void bf_table_settle_kind(BfTable *table, BfHasher *hasher, Datum key);
extern size_t bf_table_visit_layer(BfTable *table, uint32 layer, BfTableAction action,
								   BfRequest *requests, size_t n, int64 *answers);
extern void bf_table_visit_keys(BfTable *table, BfTableAction action, BfRequest *requests, size_t n,
								int64 *answers);
extern void bf_table_visit_row(BfTable *table, int64 id, BfVisit *visit);

#endif
