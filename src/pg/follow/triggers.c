/*
 * triggers.c
 *		Create and drop the triggers through which a filter table follows a column.
 *
 * Nothing but these triggers records that a column is followed, so the server renames,
 * dumps and drops that fact with them.  They share a function, and the start of their names:
 *
 *	NAME_rows		Records each row's change.  It is a constraint trigger, because the
 *					FROM clause of one can refer to the filter table.
 *	NAME_column		Never fires.  Its UPDATE OF clause says which column is followed, and
 *					makes the server refuse to change that column's type.  The first
 *					trigger cannot have the clause: it would then miss an update in
 *					which only a BEFORE trigger sets the column.
 *	NAME_truncate	On the followed table, it fires after a TRUNCATE and refills the filter
 *					table.  On a descendant, it fires before one, and removes that table's
 *					keys from a counting table.  The server allows it no FROM clause.
 *
 * The server copies the first two to partitions.  Inheritance children get theirs from us.
 *
 * We add dependencies so that the triggers are dropped together.  A dump does not keep
 * those, so a TRUNCATE trigger that finds itself alone does nothing.
 *
 * A restore creates the triggers in order of name, and a parallel one may be loading
 * partitions meanwhile.  So NAME_column must sort before NAME_rows, which needs it.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "commands/comment.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/follow/triggers.h"

/* Return one of our triggers, or NULL.  The result points into the relcache entry. */
const Trigger *
bf_trigger_find(Relation relation, const NameData *prefix, const char *suffix)
{
	const TriggerDesc *all = relation->trigdesc;
	size_t len = strlen(NameStr(*prefix));

	for (int i = 0; all != NULL && i < all->numtriggers; i++)
	{
		const char *name = all->triggers[i].tgname;

		if (strncmp(name, NameStr(*prefix), len) == 0 && strcmp(name + len, suffix) == 0)
			return &all->triggers[i];
	}
	return NULL;
}

/* Tell the state of the NAME_rows trigger of a table that the caller has locked. */
BfTriggerState
bf_row_trigger_state(const BfFollowing *following, Oid relid)
{
	Relation relation = relation_open(relid, NoLock);
	const Trigger *found = bf_trigger_find(relation, &following->name, BF_ROWS_SUFFIX);
	Trigger trigger = found != NULL ? *found : (Trigger){InvalidOid};
	bool has_column = bf_followed_column(relation, &following->name) != InvalidAttrNumber;

	relation_close(relation, NoLock);
	if (trigger.tgconstrrelid != following->filter || !has_column)
		return BF_TRIGGER_ABSENT;
	if (trigger.tgenabled == TRIGGER_DISABLED || trigger.tgenabled == TRIGGER_FIRES_ON_REPLICA)
		return BF_TRIGGER_DISABLED;
	if (trigger.tgenabled != TRIGGER_FIRES_ALWAYS || bf_trigger_missed_rows(trigger.tgoid))
		return BF_TRIGGER_MAY_HAVE_MISSED;
	return BF_TRIGGER_COMPLETE;
}

/* Return the followed column's number in a table, or InvalidAttrNumber without NAME_column. */
AttrNumber
bf_followed_column(Relation relation, const NameData *prefix)
{
	const Trigger *trigger = bf_trigger_find(relation, prefix, BF_COLUMN_SUFFIX);

	if (trigger == NULL || trigger->tgnattr != 1)
		return InvalidAttrNumber;
	return trigger->tgattr[0];
}

/* Like bf_followed_column(), but raise an error if the trigger is gone. */
AttrNumber
bf_require_followed_column(Relation relation, const NameData *prefix)
{
	AttrNumber column = bf_followed_column(relation, prefix);

	if (column == InvalidAttrNumber)
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("trigger \"%s%s\" on \"%s\" follows no column", NameStr(*prefix),
					BF_ROWS_SUFFIX, RelationGetRelationName(relation)),
			 errdetail("The trigger \"%s%s\", which names the column, is missing.",
					   NameStr(*prefix), BF_COLUMN_SUFFIX),
			 errhint(
				 "Call bf_table_unfollow(), and then bf_table_follow() if you still need it.")));
	return column;
}

/* Return the followed column's name, which is the same in every descendant. */
char *
bf_followed_column_name(const BfFollowing *following)
{
	Relation table = relation_open(following->table, AccessShareLock);
	char *name =
		get_attname(following->table, bf_require_followed_column(table, &following->name), false);

	relation_close(table, NoLock);
	return name;
}

/*
 * Does the followed table's owner have the privileges of the filter table's owner?  That is
 * required, since whoever controls the triggers controls what is written to the filter table.
 */
bool
bf_owners_agree(const BfFollowing *following)
{
	return has_privs_of_role(bf_relation_owner(following->table),
							 bf_relation_owner(following->filter));
}

/* Raise an error unless bf_owners_agree(). */
void
bf_require_owners_agree(const BfFollowing *following)
{
	if (!bf_owners_agree(following))
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("filter table \"%s\" cannot follow a column of \"%s\"",
						get_rel_name(following->filter), get_rel_name(following->table)),
				 errdetail("The owner of \"%s\" lacks the rights of the filter table's owner.",
						   get_rel_name(following->table)),
				 errhint("Give both tables the same owner.")));
}

static char *
trigger_name(const BfFollowing *following, const char *suffix)
{
	return psprintf("%s%s", NameStr(following->name), suffix);
}

static Oid
trigger_oid(const BfFollowing *following, Oid relid, const char *suffix)
{
	return get_trigger_oid(relid, trigger_name(following, suffix), true);
}

/* Return the OID of the triggers' function, given a call of any function of the extension. */
Oid
bf_trigger_function(FunctionCallInfo fcinfo)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(BF_TRIGGER_FUNCTION),
						   PointerGetDatum(buildoidvector(NULL, 0)),
						   ObjectIdGetDatum(get_func_namespace(fcinfo->flinfo->fn_oid)));
}

/* Choose the name for the triggers of a filter table that follows nothing yet. */
BfFollowing
bf_following_plan(Oid filter, Oid table, Oid function)
{
	BfFollowing following = {filter, table, function};
	Oid number = filter;

	/* After a restore, the name may be in use for a table that once had this OID. */
	do
		snprintf(NameStr(following.name), NAMEDATALEN, "bf_follow_%u", number++);
	while (OidIsValid(trigger_oid(&following, table, BF_ROWS_SUFFIX)) ||
		   OidIsValid(trigger_oid(&following, table, BF_COLUMN_SUFFIX)));
	return following;
}

/* Would bf_triggers_create() be allowed for the current user? */
bool
bf_may_create_triggers(const BfFollowing *following, Oid relid)
{
	return pg_class_aclcheck(relid, GetUserId(), ACL_TRIGGER) == ACLCHECK_OK &&
		   pg_class_aclcheck(following->filter, GetUserId(), ACL_TRIGGER) == ACLCHECK_OK &&
		   bf_function_aclcheck(following->function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
}

/*
 * Create a trigger unless it exists.  Those that fire are enabled ALWAYS, so that they also
 * see the changes of logical replication, and are dropped along with NAME_column.
 *
 * This does not go through SQL, which would call our own event trigger.
 */
static void
create_trigger(const BfFollowing *following, Oid relid, const char *suffix, CreateTrigStmt trigger)
{
	ObjectAddress column = {TriggerRelationId, trigger_oid(following, relid, BF_COLUMN_SUFFIX)};
	bool never_fires = trigger.columns != NIL;
	ObjectAddress created;

	if (OidIsValid(trigger_oid(following, relid, suffix)))
		return;
	trigger.type = T_CreateTrigStmt;
	trigger.trigname = trigger_name(following, suffix);
	trigger.funcname = list_make1(makeString(pstrdup(BF_TRIGGER_FUNCTION)));
	trigger.isconstraint = trigger.row;
	created = CreateTriggerFiringOn(
		&trigger, NULL, relid, trigger.row ? following->filter : InvalidOid, InvalidOid, InvalidOid,
		following->function, InvalidOid, never_fires ? makeBoolConst(false, false) : NULL, false,
		false, never_fires ? TRIGGER_FIRES_ON_ORIGIN : TRIGGER_FIRES_ALWAYS);
	if (OidIsValid(column.objectId))
		recordDependencyOn(&created, &column, DEPENDENCY_AUTO);
	CommandCounterIncrement();
}

/* Give the followed table, or a descendant that is not foreign, those triggers that it lacks. */
void
bf_triggers_create(const BfFollowing *following, Oid relid, const char *column, bool counting)
{
	bool is_followed = relid == following->table;

	create_trigger(following, relid, BF_COLUMN_SUFFIX,
				   (CreateTrigStmt){.row = true,
									.timing = TRIGGER_TYPE_AFTER,
									.events = TRIGGER_TYPE_UPDATE,
									.columns = list_make1(makeString(pstrdup(column)))});
	create_trigger(following, relid, BF_ROWS_SUFFIX,
				   (CreateTrigStmt){.row = true,
									.timing = TRIGGER_TYPE_AFTER,
									.events = TRIGGER_TYPE_INSERT | TRIGGER_TYPE_UPDATE |
											  TRIGGER_TYPE_DELETE});
	if (is_followed || (counting && get_rel_relkind(relid) == RELKIND_RELATION))
		create_trigger(
			following, relid, BF_TRUNCATE_SUFFIX,
			(CreateTrigStmt){.timing = is_followed ? TRIGGER_TYPE_AFTER : TRIGGER_TYPE_BEFORE,
							 .events = TRIGGER_TYPE_TRUNCATE});
}

/*
 * Enable a table's triggers ALWAYS.  The caller vouches that the filter table has its keys,
 * and holds a lock on the table that keeps other changes of its triggers out.
 */
void
bf_triggers_enable(const BfFollowing *following, Oid relid)
{
	static const char *const suffixes[] = {BF_ROWS_SUFFIX, BF_TRUNCATE_SUFFIX};
	Relation relation = relation_open(relid, NoLock);
	Oid rows = trigger_oid(following, relid, BF_ROWS_SUFFIX);

	for (size_t i = 0; i < lengthof(suffixes); i++)
	{
		if (OidIsValid(trigger_oid(following, relid, suffixes[i])))
			bf_enable_trigger(relation, trigger_name(following, suffixes[i]), TRIGGER_FIRES_ALWAYS,
							  NoLock);
	}
	if (bf_trigger_missed_rows(rows))
		DeleteComments(rows, TriggerRelationId, 0);
	relation_close(relation, NoLock);
	CommandCounterIncrement();
}

/* Note that the filter table may lack keys of a table, until bf_triggers_enable() is called. */
void
bf_triggers_mark_missed(const BfFollowing *following, Oid relid)
{
	Oid rows = trigger_oid(following, relid, BF_ROWS_SUFFIX);

	if (!bf_trigger_missed_rows(rows))
		CreateComments(rows, TriggerRelationId, 0, BF_MISSED_ROWS_COMMENT);
	CommandCounterIncrement();
}

/*
 * Drop a table's triggers, and so their copies on its partitions.  The triggers may themselves be
 * copies, which the server leaves on a detached partition because it mistakes them for the
 * triggers of a foreign key.
 */
void
bf_triggers_drop(const BfFollowing *following, Oid relid)
{
	static const char *const suffixes[] = {BF_TRUNCATE_SUFFIX, BF_ROWS_SUFFIX, BF_COLUMN_SUFFIX};

	for (size_t i = 0; i < lengthof(suffixes); i++)
	{
		Relation relation = relation_open(relid, AccessExclusiveLock);
		const Trigger *trigger = bf_trigger_find(relation, &following->name, suffixes[i]);
		ObjectAddress address = {TriggerRelationId};

		if (trigger != NULL && trigger->tgfoid == following->function)
			address.objectId = trigger->tgoid;
		relation_close(relation, NoLock);
		if (!OidIsValid(address.objectId))
			continue;
		deleteDependencyRecordsForClass(TriggerRelationId, address.objectId, TriggerRelationId,
										DEPENDENCY_PARTITION_PRI);
		deleteDependencyRecordsForClass(TriggerRelationId, address.objectId, RelationRelationId,
										DEPENDENCY_PARTITION_SEC);
		CommandCounterIncrement();
		performDeletion(&address, DROP_RESTRICT, 0);
		CommandCounterIncrement();
	}
}
