/*
 * read.c
 *		Open a filter table, and read its rows.
 *
 * Rows are read straight from the primary key, as a query for each would cost
 * more than all the rest of a look-up.  That bypasses the executor's checks, so
 * bf_table_open() makes them.  A missing row reads as "no keys here", so it
 * also refuses any table in which a row could be hidden or a write diverted.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/stratnum.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_index.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "pg/base/errors.h"
#include "pg/table/table.h"
#include "pg/filter/value.h"

static const struct
{
	const char *command; /* NULL if it writes nothing */
	AclMode rights;
	LOCKMODE lock;
} uses[] = {
	[BF_TABLE_READ] = {NULL, ACL_SELECT, AccessShareLock},

	/*
	 * An add that finds its key present writes nothing, so only its table lock
	 * keeps a clear from losing the key.  A clear does not block look-ups.
	 */
	[BF_TABLE_ADD] = {"bf_table_add()", ACL_SELECT | ACL_INSERT | ACL_UPDATE, RowExclusiveLock},
	[BF_TABLE_CLEAR] = {"bf_table_clear()", ACL_SELECT | ACL_UPDATE | ACL_DELETE, ExclusiveLock},
};

static __attribute__((noreturn)) void
refuse_missing(Oid relid)
{
	ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
					errmsg("relation with OID %u does not exist", relid)));
}

static __attribute__((noreturn)) void
refuse_table(const BfTable *table, int sqlstate, const char *detail)
{
	ereport(ERROR, (errcode(sqlstate),
					errmsg("\"%s\" cannot be used as a filter table",
						   RelationGetRelationName(table->relation)),
					errdetail_internal("%s", detail),
					sqlstate == ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE ?
						errhint("Make filter tables with bf_table_create(), and empty them only "
								"with bf_table_clear().") :
						0));
}

static __attribute__((noreturn)) void
raise_for_table(const BfTable *table, BfError *error)
{
	size_t len = strlen(error->message);

	snprintf(error->message + len, sizeof(error->message) - len, ": \"%s\"",
			 RelationGetRelationName(table->relation));
	bf_raise(error);
}

/* Done before locking, so that a user without rights cannot hold up others. */
static void
check_rights(Oid relid, AclMode rights)
{
	if (get_rel_relkind(relid) == '\0')
		refuse_missing(relid);
	if (pg_class_aclmask(relid, GetUserId(), rights, ACLMASK_ALL) == rights)
		return;

	/* To read, a right on every column will do. */
	if (rights != ACL_SELECT ||
		pg_attribute_aclcheck_all(relid, GetUserId(), rights, ACLMASK_ALL) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));
}

static void
check_plain(const BfTable *table)
{
	Relation relation = table->relation;
	const TriggerDesc *triggers = relation->trigdesc;

	if (relation->rd_rel->relkind != RELKIND_RELATION)
		refuse_table(table, ERRCODE_FEATURE_NOT_SUPPORTED, "It is not a plain table.");
	if (RELATION_IS_OTHER_TEMP(relation))
		refuse_table(table, ERRCODE_FEATURE_NOT_SUPPORTED,
					 "It is a temporary table of another session.");
	if (!RelationIsPermanent(relation) && RecoveryInProgress())
		refuse_table(table, ERRCODE_FEATURE_NOT_SUPPORTED,
					 "It is unlogged, so a standby does not have its rows.");
	if (check_enable_rls(RelationGetRelid(relation), InvalidOid, true) == RLS_ENABLED)
		refuse_table(table, ERRCODE_FEATURE_NOT_SUPPORTED,
					 "Its row-level security could hide keys from the current user.");
	if (table->use != BF_TABLE_READ &&
		(relation->rd_rules != NULL || (triggers != NULL && (triggers->trig_insert_before_row ||
															 triggers->trig_update_before_row ||
															 triggers->trig_delete_before_row))))
		refuse_table(table, ERRCODE_FEATURE_NOT_SUPPORTED,
					 "It has a rule or a BEFORE ROW trigger, which could discard keys.");
}

static AttrNumber
find_column(Relation relation, const char *name, Oid type)
{
	int column = attnameAttNum(relation, name, false);

	return (AttrNumber) (column > 0 && attnumTypeId(relation, column) == type ? column : 0);
}

static void
check_columns(BfTable *table)
{
	bool keyed_by_id = false;

	table->id_column = find_column(table->relation, "id", INT8OID);
	table->data_column = find_column(table->relation, "data", BYTEAOID);
	table->primary_key = bf_primary_key_index(table->relation);
	if (OidIsValid(table->primary_key))
	{
		Relation index = index_open(table->primary_key, AccessShareLock);

		keyed_by_id = index->rd_index->indnkeyatts == 1 &&
					  index->rd_index->indkey.values[0] == table->id_column;
		index_close(index, NoLock);
	}
	if (!keyed_by_id || table->data_column == InvalidAttrNumber)
		refuse_table(table, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
					 "It lacks the columns \"id bigint PRIMARY KEY\" and \"data bytea\".");
}

/*
 * A look-up sees what its query sees.  A writer sees what a new statement
 * would, which under READ COMMITTED includes whatever it has just waited for.
 * The caller must unregister the result.
 */
static Snapshot
register_snapshot(const BfTable *table)
{
	return RegisterSnapshot(table->use == BF_TABLE_READ ? GetActiveSnapshot() :
														  GetTransactionSnapshot());
}

/* A copy of a row's data.  NULL reads as no bytes, which is never valid. */
static bytea *
copy_data(const BfTable *table, HeapTuple tuple)
{
	bool isnull;
	Datum data =
		heap_getattr(tuple, table->data_column, RelationGetDescr(table->relation), &isnull);

	return isnull ? bf_new_bytea(0) : DatumGetByteaPCopy(data);
}

/* An MVCC snapshot must be registered. */
static BfRowVersion
fetch(const BfTable *table, int64 id, Snapshot snapshot)
{
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	BfRowVersion version = {NULL};

	ScanKeyInit(&key, table->id_column, BTEqualStrategyNumber, F_INT8EQ, Int64GetDatum(id));
	scan = systable_beginscan(table->relation, table->primary_key, true, snapshot, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		version = (BfRowVersion){copy_data(table, tuple), tuple->t_self,
								 HeapTupleHeaderGetXmin(tuple->t_data)};
	systable_endscan(scan);
	return version;
}

static __attribute__((noreturn)) void
fail_to_serialize(const BfTable *table, const char *change)
{
	ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
					errmsg("could not serialize access due to concurrent %s of filter table \"%s\"",
						   change, RelationGetRelationName(table->relation)),
					errhint("The transaction might succeed if retried.")));
}

/*
 * A query locks its tables before it takes its snapshot, but we are called too
 * late for that.  If another transaction has rewritten, reloaded or created the
 * table in between, the snapshot sees none of its rows, though a retry would.
 */
static void
check_not_rewritten(const BfTable *table)
{
	BfRowVersion latest = fetch(table, BF_META_ID, SnapshotSelf);

	if (latest.data != NULL && !TransactionIdIsCurrentTransactionId(latest.xmin))
		fail_to_serialize(table, "rewrite");
}

static BfRowVersion
fetch_meta(const BfTable *table, Snapshot snapshot, BfTableMeta *meta)
{
	BfRowVersion version = fetch(table, BF_META_ID, snapshot);
	const bytea *data = version.data;
	BfError error;

	if (data == NULL)
		check_not_rewritten(table);
	if (data == NULL || !bf_meta_is_ours((uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ))
		refuse_table(table, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
					 "It has no row of filter metadata that this transaction can see.");
	if (!bf_meta_read(meta, (uint8_t *) VARDATA(data), VARSIZE(data) - VARHDRSZ, &error))
		raise_for_table(table, &error);
	return version;
}

void
bf_table_read_meta(BfTable *table)
{
	Snapshot snapshot = register_snapshot(table);

	table->meta_version = fetch_meta(table, snapshot, &table->meta);
	UnregisterSnapshot(snapshot);
}

/* A snapshot from before a clear would find keys present that no longer are. */
static void
check_not_cleared(const BfTable *table)
{
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	BfTableMeta latest;

	fetch_meta(table, snapshot, &latest);
	UnregisterSnapshot(snapshot);
	if (latest.generation != table->meta.generation)
		fail_to_serialize(table, "clear");
}

/* The lock is kept until the transaction ends. */
void
bf_table_open(BfTable *table, Oid relid, BfTableUse use)
{
	check_rights(relid, uses[use].rights);
	if (use != BF_TABLE_READ && !isTempNamespace(get_rel_namespace(relid)))
		PreventCommandIfReadOnly(uses[use].command);

	table->use = use;
	table->relation = try_relation_open(relid, uses[use].lock);
	if (table->relation == NULL)
		refuse_missing(relid);
	check_plain(table);
	check_columns(table);

	/* After a procedure's COMMIT, a domain's CHECK can run with no snapshot. */
	table->pushed_snapshot = !ActiveSnapshotSet();
	if (table->pushed_snapshot)
		PushActiveSnapshot(GetTransactionSnapshot());

	if (use != BF_TABLE_READ)
		CommandCounterIncrement();
	bf_table_read_meta(table);
	if (use == BF_TABLE_ADD && IsolationUsesXactSnapshot())
		check_not_cleared(table);
}

void
bf_table_close(BfTable *table)
{
	if (table->pushed_snapshot)
		PopActiveSnapshot();
	relation_close(table->relation, NoLock);
}

static void
decode_row(const BfTable *table, int64 id, const bytea *data, BfRow *row)
{
	BfError error;

	if (!bf_row_read(row, &table->meta, id, (const uint8_t *) VARDATA(data),
					 VARSIZE(data) - VARHDRSZ, &error))
		raise_for_table(table, &error);
}

/* A row that does not exist yet has no keys. */
BfRowVersion
bf_table_read_row(BfTable *table, int64 id, BfRow *row)
{
	Snapshot snapshot = register_snapshot(table);
	BfRowVersion version = fetch(table, id, snapshot);

	UnregisterSnapshot(snapshot);
	if (version.data != NULL)
		decode_row(table, id, version.data, row);
	else
		*row = (BfRow){.id = id};
	return version;
}

/* Validate up to limit rows, from one end of the table, and show them to the visitor if any. */
static void
scan_rows(BfTable *table, ScanDirection direction, uint64 limit, BfRowVisitor visitor, void *arg)
{
	Snapshot snapshot = register_snapshot(table);
	Relation index = index_open(table->primary_key, AccessShareLock);
	SysScanDesc scan = systable_beginscan_ordered(table->relation, index, snapshot, 0, NULL);
	HeapTuple tuple;

	while (limit > 0 && HeapTupleIsValid(tuple = systable_getnext_ordered(scan, direction)))
	{
		bool isnull;
		int64 id = DatumGetInt64(
			heap_getattr(tuple, table->id_column, RelationGetDescr(table->relation), &isnull));
		bytea *data;
		BfRow row;

		CHECK_FOR_INTERRUPTS();
		if (id == BF_META_ID)
			continue;
		data = copy_data(table, tuple);
		decode_row(table, id, data, &row);
		pfree(data);
		if (visitor != NULL)
			visitor(&row, arg);
		limit--;
	}
	systable_endscan_ordered(scan);
	index_close(index, NoLock);
	UnregisterSnapshot(snapshot);
}

/* In order of id, so that sums over the rows do not depend on where they lie. */
void
bf_table_visit_rows(BfTable *table, BfRowVisitor visitor, void *arg)
{
	scan_rows(table, ForwardScanDirection, PG_UINT64_MAX, visitor, arg);
}

/*
 * Rows that were loaded from another filter table fail their checksums.  But
 * under the wrong metadata a key may never be led to one of them, and would
 * just seem absent.  Reading every row would cost too much, so read the first
 * and the last, and only once for a command that calls us for each of its rows.
 *
 * A writer must have settled the kind of key, or a concurrent first add could
 * outdate its metadata.
 */
void
bf_table_check_ends(BfTable *table)
{
	static struct
	{
		Oid relid;
		TimestampTz statement;
		CommandId command;
	} checked;

	if (checked.relid == RelationGetRelid(table->relation) &&
		checked.statement == GetCurrentStatementStartTimestamp() &&
		checked.command == GetCurrentCommandId(false))
		return;

	scan_rows(table, ForwardScanDirection, 1, NULL, NULL);
	scan_rows(table, BackwardScanDirection, 1, NULL, NULL);
	checked.relid = RelationGetRelid(table->relation);
	checked.statement = GetCurrentStatementStartTimestamp();
	checked.command = GetCurrentCommandId(false);
}
