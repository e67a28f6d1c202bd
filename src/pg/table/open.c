/*
 * open.c
 *		Open a filter table, having checked that the caller may use it.
 *
 * Reading bypasses the executor's checks, so they are made here.  A missing row
 * reads as "no keys here", so any table in which a row could be hidden or a
 * write diverted is refused as well.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_index.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "pg/table/table.h"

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
	[BF_TABLE_REMOVE] = {"bf_table_remove()", ACL_SELECT | ACL_UPDATE, RowExclusiveLock},
	[BF_TABLE_EXPIRE] = {"bf_table_expire()", ACL_SELECT | ACL_UPDATE | ACL_DELETE,
						 RowExclusiveLock},
	[BF_TABLE_SET_KEY_TYPE] = {"bf_table_set_key_type()", ACL_SELECT | ACL_UPDATE,
							   RowExclusiveLock},
	[BF_TABLE_SET_SECRET] = {"bf_table_set_secret()", ACL_SELECT | ACL_UPDATE | ACL_DELETE,
							 ExclusiveLock},
	[BF_TABLE_CLEAR] = {"bf_table_clear()", ACL_SELECT | ACL_UPDATE | ACL_DELETE, ExclusiveLock},
};

/* The owner of a relation, or InvalidOid if there is no such relation. */
Oid
bf_relation_owner(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	Oid owner;

	if (!HeapTupleIsValid(tuple))
		return InvalidOid;
	owner = ((Form_pg_class) GETSTRUCT(tuple))->relowner;
	ReleaseSysCache(tuple);
	return owner;
}

/* Raise the error for an OID that is no relation's. */
void
bf_table_refuse_missing(Oid relid)
{
	ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
					errmsg("relation with OID %u does not exist", relid)));
}

/*
 * Raise an error above READ COMMITTED.  A command that empties a table must see all the keys that
 * were added while it waited for its lock.
 */
void
bf_table_require_read_committed(const char *command)
{
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, (errcode(ERRCODE_INVALID_TRANSACTION_STATE),
						errmsg("%s requires the READ COMMITTED isolation level", command),
						errdetail("With an older snapshot, refilling the table would miss keys "
								  "that were added while waiting for its lock.")));
}

/*
 * Does the user have these rights?  For reading, SELECT on every column is enough, and a table
 * that was just dropped gives false rather than an error.
 */
static bool
has_rights(Oid relid, AclMode rights)
{
	bool missing = false;

	if (rights != ACL_SELECT)
		return pg_class_aclmask(relid, GetUserId(), rights, ACLMASK_ALL) == rights;
	return pg_class_aclcheck_ext(relid, GetUserId(), rights, &missing) == ACLCHECK_OK ||
		   (!missing &&
			pg_attribute_aclcheck_all(relid, GetUserId(), rights, ACLMASK_ALL) == ACLCHECK_OK);
}

/*
 * Raise an error unless the user has these rights.  Call this before locking the table, so that a
 * user without them cannot block others.
 */
static void
check_rights(Oid relid, AclMode rights)
{
	if (get_rel_relkind(relid) == '\0')
		bf_table_refuse_missing(relid);
	if (!has_rights(relid, rights))
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));
}

/* Why the relation could hide a row or divert a write, or NULL if it cannot. */
static const char *
find_fault(const BfTable *table)
{
	Relation relation = table->relation;
	const TriggerDesc *triggers = relation->trigdesc;

	if (relation->rd_rel->relkind != RELKIND_RELATION)
		return "It is not a plain table.";

	/* We read the heap's own marks on a row, to learn who wrote it and whether it was replaced. */
	if (relation->rd_tableam != GetHeapamTableAmRoutine())
		return psprintf("Its access method is \"%s\", but it must be \"heap\".",
						get_am_name(relation->rd_rel->relam));
	if (RELATION_IS_OTHER_TEMP(relation))
		return "It is a temporary table of another session.";
	if (!RelationIsPermanent(relation) && RecoveryInProgress())
		return "It is unlogged, so a standby does not have its rows.";
	if (check_enable_rls(RelationGetRelid(relation), InvalidOid, true) == RLS_ENABLED)
		return "Its row-level security could hide keys from the current user.";
	if (table->use != BF_TABLE_READ &&
		(relation->rd_rules != NULL || (triggers != NULL && (triggers->trig_insert_before_row ||
															 triggers->trig_update_before_row ||
															 triggers->trig_delete_before_row))))
		return "It has a rule or a BEFORE ROW trigger, which could discard keys.";
	return NULL;
}

/* Refuse a relation that could hide a row or divert a write. */
void
bf_table_require_plain(const BfTable *table)
{
	const char *fault = find_fault(table);

	if (fault != NULL)
		bf_table_refuse(table, ERRCODE_FEATURE_NOT_SUPPORTED, fault);
}

static AttrNumber
find_column(Relation relation, const char *name, Oid type)
{
	int column = attnameAttNum(relation, name, false);

	return (AttrNumber) (column > 0 && attnumTypeId(relation, column) == type ? column : 0);
}

static bool
find_columns(BfTable *table)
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
	return keyed_by_id && table->data_column != InvalidAttrNumber;
}

static void
require_columns(BfTable *table)
{
	if (!find_columns(table))
		bf_table_refuse(table, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
						"It lacks the columns \"id bigint PRIMARY KEY\" and \"data bytea\".");
}

/*
 * Push a snapshot if none is active.  That happens while a transaction commits, and in a domain's
 * CHECK that runs after a procedure's COMMIT.
 */
static void
ensure_snapshot(BfTable *table)
{
	table->pushed_snapshot = !ActiveSnapshotSet();
	if (table->pushed_snapshot)
		PushActiveSnapshot(GetTransactionSnapshot());
}

static void
open_relation(BfTable *table, Oid relid, BfTableUse use)
{
	check_rights(relid, uses[use].rights);
	if (use != BF_TABLE_READ && !isTempNamespace(get_rel_namespace(relid)))
		PreventCommandIfReadOnly(uses[use].command);

	*table = (BfTable){.use = use, .relation = try_relation_open(relid, uses[use].lock)};
	if (table->relation == NULL)
		bf_table_refuse_missing(relid);
	bf_table_require_plain(table);
	require_columns(table);
	ensure_snapshot(table);
	if (use != BF_TABLE_READ)
		CommandCounterIncrement();
}

static void
check_not_outdated(const BfTable *table)
{
	if (table->use != BF_TABLE_READ && IsolationUsesXactSnapshot())
		bf_table_check_not_cleared(table);
}

/* Open a table and read its metadata.  The lock is kept until the transaction ends. */
void
bf_table_open(BfTable *table, Oid relid, BfTableUse use)
{
	open_relation(table, relid, use);
	bf_table_read_meta(table);
	check_not_outdated(table);
}

/* The same, but a table that has no row of metadata is closed again, and the result is false. */
bool
bf_table_open_unless_blank(BfTable *table, Oid relid, BfTableUse use)
{
	open_relation(table, relid, use);
	if (!bf_table_try_read_meta(table))
	{
		if (!bf_table_read_latest_meta(table))
		{
			bf_table_close(table);
			return false;
		}
		bf_table_read_meta(table); /* to raise its error */
	}
	check_not_outdated(table);
	return true;
}

/* Get the metadata of any relation that the caller can read as a filter table.  Keeps no lock. */
bool
bf_table_peek(Oid relid, BfTableMeta *meta)
{
	BfTable table = {.use = BF_TABLE_READ};
	bool found;

	if (get_rel_relkind(relid) != RELKIND_RELATION || !has_rights(relid, ACL_SELECT) ||
		(table.relation = try_relation_open(relid, AccessShareLock)) == NULL)
		return false;
	ensure_snapshot(&table);
	found = find_fault(&table) == NULL && find_columns(&table) && bf_table_try_read_meta(&table);
	*meta = table.meta;
	bf_table_close(&table);
	if (OidIsValid(table.primary_key))
		UnlockRelationOid(table.primary_key, AccessShareLock);
	UnlockRelationOid(relid, AccessShareLock);
	return found;
}

/*
 * Get a table's latest metadata for a followed column's writer, who needs no rights on it.
 * Returns false if it has no row of metadata, and raises an error if it is damaged.
 * The table stays locked as for an add.
 */
bool
bf_table_read_unchecked(Oid relid, BfTableMeta *meta)
{
	BfTable table = {.use = BF_TABLE_READ, .relation = relation_open(relid, RowExclusiveLock)};
	bool found;

	if (table.relation->rd_tableam != GetHeapamTableAmRoutine())
		bf_table_require_plain(&table);
	require_columns(&table);
	found = bf_table_read_latest_meta(&table);
	*meta = table.meta;
	bf_table_close(&table);
	return found;
}

/* Raise an error unless this type of table has the action. */
void
bf_table_require_action(const BfTable *table, BfTableAction action)
{
	BfError error;

	if (!bf_meta_require_action(&table->meta, action, &error))
		bf_table_raise(table, &error);
}

/* Close a table, and keep its lock. */
void
bf_table_close(BfTable *table)
{
	if (table->pushed_snapshot)
		PopActiveSnapshot();
	relation_close(table->relation, NoLock);
}
