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
#include "access/relation.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_index.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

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
	[BF_TABLE_CLEAR] = {"bf_table_clear()", ACL_SELECT | ACL_UPDATE | ACL_DELETE, ExclusiveLock},
};

static __attribute__((noreturn)) void
refuse_missing(Oid relid)
{
	ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
					errmsg("relation with OID %u does not exist", relid)));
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
		bf_table_refuse(table, ERRCODE_FEATURE_NOT_SUPPORTED, "It is not a plain table.");
	bf_table_require_heap(table);
	if (RELATION_IS_OTHER_TEMP(relation))
		bf_table_refuse(table, ERRCODE_FEATURE_NOT_SUPPORTED,
						"It is a temporary table of another session.");
	if (!RelationIsPermanent(relation) && RecoveryInProgress())
		bf_table_refuse(table, ERRCODE_FEATURE_NOT_SUPPORTED,
						"It is unlogged, so a standby does not have its rows.");
	if (check_enable_rls(RelationGetRelid(relation), InvalidOid, true) == RLS_ENABLED)
		bf_table_refuse(table, ERRCODE_FEATURE_NOT_SUPPORTED,
						"Its row-level security could hide keys from the current user.");
	if (table->use != BF_TABLE_READ &&
		(relation->rd_rules != NULL || (triggers != NULL && (triggers->trig_insert_before_row ||
															 triggers->trig_update_before_row ||
															 triggers->trig_delete_before_row))))
		bf_table_refuse(table, ERRCODE_FEATURE_NOT_SUPPORTED,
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
		bf_table_refuse(table, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
						"It lacks the columns \"id bigint PRIMARY KEY\" and \"data bytea\".");
}

/* The lock is kept until the transaction ends. */
void
bf_table_open(BfTable *table, Oid relid, BfTableUse use)
{
	check_rights(relid, uses[use].rights);
	if (use != BF_TABLE_READ && !isTempNamespace(get_rel_namespace(relid)))
		PreventCommandIfReadOnly(uses[use].command);

	table->use = use;
	table->ends_checked = table->size_checked = false;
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
	if (use != BF_TABLE_READ && IsolationUsesXactSnapshot())
		bf_table_check_not_cleared(table);
}

void
bf_table_require_action(const BfTable *table, BfTableAction action)
{
	BfError error;

	if (!bf_meta_require_action(&table->meta, action, &error))
		bf_table_raise(table, &error);
}

void
bf_table_close(BfTable *table)
{
	if (table->pushed_snapshot)
		PopActiveSnapshot();
	relation_close(table->relation, NoLock);
}
