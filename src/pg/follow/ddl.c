/*
 * ddl.c
 *		Keep filter tables complete after commands that change rows without firing triggers.
 *
 * Our event trigger runs after CREATE TABLE and ALTER TABLE.  A table that has joined a
 * followed one gets our triggers, and its keys are read.  So are those of a table whose
 * trigger is enabled again, or whose generated column has been computed anew.  The keys are
 * written at commit, like any other change.  A table that has left loses the triggers.
 *
 * The command is never refused.  Where we cannot catch up, the catalogs are left in a state
 * for which look-ups raise an error; see pg/table/following.c.
 *
 * An event trigger is not told what a trigger's state was before.  So one that is found
 * disabled gets a comment, which is removed once its table's keys have been read.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "commands/event_trigger.h"
#include "commands/trigger.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/table/forgetting.h"
#include "pg/follow/record.h"
#include "pg/follow/triggers.h"

PG_FUNCTION_INFO_V1(bf_table_follow_ddl);

/* What a command has done to a table and its descendants. */
typedef struct Command
{
	Oid table;
	bool joined_parent;
	bool left_parent;
	bool changed_triggers;
	List *recomputed; /* the names of generated columns, as String nodes */
} Command;

/*
 * Add to a list what each of a table's NAME_rows triggers is for, unless it is there already.
 * If "strays" is true, take the triggers that no longer serve a followed table instead.
 */
static List *
add_followings(List *followings, Oid relid, bool strays)
{
	Relation relation = relation_open(relid, AccessShareLock);
	const TriggerDesc *all = CopyTriggerDesc(relation->trigdesc);

	relation_close(relation, AccessShareLock);
	for (int i = 0; all != NULL && i < all->numtriggers; i++)
	{
		const Trigger *trigger = &all->triggers[i];
		BfFollowing following;
		bool listed = false;
		ListCell *cell;

		foreach (cell, followings)
			listed |= ((BfFollowing *) lfirst(cell))->filter == trigger->tgconstrrelid;
		if (!listed && bf_is_row_trigger(trigger) &&
			bf_following_of_trigger(relid, trigger, &following) != strays)
			followings = lappend(followings,
								 memcpy(palloc(sizeof(following)), &following, sizeof(following)));
	}
	return followings;
}

static void
drop_stray_triggers(Oid relid)
{
	List *strays = add_followings(NIL, relid, true);
	ListCell *cell;

	foreach (cell, strays)
		bf_triggers_drop(lfirst(cell), relid);
}

static bool
is_counting(Oid filter)
{
	BfTableMeta meta;

	return bf_table_read_unchecked(filter, &meta) && meta.type == &bf_table_counting;
}

static void
create_triggers(const BfFollowing *following, const List *tables)
{
	const char *column = bf_followed_column_name(following);
	bool counting = is_counting(following->filter);
	ListCell *cell;

	foreach (cell, tables)
	{
		if (get_rel_relkind(lfirst_oid(cell)) != RELKIND_FOREIGN_TABLE &&
			bf_may_create_triggers(following, lfirst_oid(cell)))
			bf_triggers_create(following, lfirst_oid(cell), column, counting);
	}
}

/*
 * Bring one filter table up to date with the tables that a command has changed.
 *
 * If all of the column must be read, a counting table is emptied first, to keep its counts
 * exact.  If only part is read, keys that it already had gain a copy, which loses none.
 */
static void
catch_up(const BfFollowing *following, const List *tables, const Command *command)
{
	bool allowed = bf_owners_agree(following);
	bool has_new_values =
		command->joined_parent ||
		(command->recomputed != NIL &&
		 list_member(command->recomputed, makeString(bf_followed_column_name(following))));
	List *unread = NIL;
	bool refilled;
	ListCell *cell;

	if (command->joined_parent)
		create_triggers(following, tables);
	foreach (cell, tables)
	{
		BfTriggerState state = bf_row_trigger_state(following, lfirst_oid(cell));

		if (state == BF_TRIGGER_DISABLED)
			bf_triggers_mark_missed(following, lfirst_oid(cell));
		else if (state == BF_TRIGGER_MAY_HAVE_MISSED ||
				 (state == BF_TRIGGER_COMPLETE && has_new_values))
			unread = lappend_oid(unread, lfirst_oid(cell));
	}

	refilled = allowed && command->table == following->table &&
			   list_length(unread) == list_length(tables) && is_counting(following->filter) &&
			   bf_record_refill(following);
	foreach (cell, unread)
	{
		if (refilled || (allowed && bf_record_keys_of(following, lfirst_oid(cell))))
			bf_triggers_enable(following, lfirst_oid(cell));
		else
			bf_triggers_mark_missed(following, lfirst_oid(cell));
	}
}

static void
handle_command(const Command *command)
{
	List *tables = find_all_inheritors(command->table, AccessShareLock, NULL);
	List *followings = NIL;
	ListCell *cell;

	if (command->left_parent)
	{
		foreach (cell, tables)
			drop_stray_triggers(lfirst_oid(cell));
	}
	if (command->changed_triggers || command->recomputed != NIL)
	{
		Command in_place = *command;

		in_place.joined_parent = false;
		foreach (cell, tables)
			followings = add_followings(followings, lfirst_oid(cell), false);
		foreach (cell, followings)
			catch_up(lfirst(cell), tables, &in_place);
	}
	if (command->joined_parent)
	{
		List *parents = bf_parents_of(command->table);

		followings = NIL;
		foreach (cell, parents)
			followings = add_followings(followings, lfirst_oid(cell), false);
		foreach (cell, followings)
			catch_up(lfirst(cell), tables, command);
	}
}

static bool
changes_triggers(AlterTableType type)
{
	return type == AT_EnableTrig || type == AT_EnableAlwaysTrig || type == AT_EnableReplicaTrig ||
		   type == AT_EnableTrigAll || type == AT_EnableTrigUser || type == AT_DisableTrig ||
		   type == AT_DisableTrigAll || type == AT_DisableTrigUser;
}

static Command
read_alter_table(const AlterTableStmt *statement)
{
	const RangeVar *table = statement->relation;
	Command command = {InvalidOid};
	ListCell *cell;

	foreach (cell, statement->cmds)
	{
		const AlterTableCmd *subcommand = lfirst_node(AlterTableCmd, cell);
		bool detaches = subcommand->subtype == AT_DetachPartition ||
						subcommand->subtype == AT_DetachPartitionFinalize;

		if (subcommand->subtype == AT_AttachPartition || detaches)
			table = castNode(PartitionCmd, subcommand->def)->name;
		if (subcommand->subtype == AT_SetExpression)
			command.recomputed = lappend(command.recomputed, makeString(subcommand->name));
		command.joined_parent |=
			subcommand->subtype == AT_AttachPartition || subcommand->subtype == AT_AddInherit;
		command.left_parent |= detaches || subcommand->subtype == AT_DropInherit;
		command.changed_triggers |= changes_triggers(subcommand->subtype);
	}
	if (command.joined_parent || command.left_parent || command.changed_triggers ||
		command.recomputed != NIL)
		command.table = RangeVarGetRelid(table, NoLock, true);
	return command;
}

/*
 * Describe a CREATE TABLE, which matters only if it made a new child or partition.  IF NOT EXISTS
 * may instead have found a table that is already followed, whose keys must not be added again.
 */
static Command
read_create_table(const CreateStmt *statement)
{
	Oid relid = InvalidOid;
	Relation relation;

	if (statement->inhRelations != NIL)
		relid = get_relname_relid(statement->relation->relname,
								  RangeVarGetCreationNamespace(statement->relation));
	if (OidIsValid(relid) && (relation = try_relation_open(relid, AccessShareLock)) != NULL)
	{
		bool is_new = relation->rd_createSubid != InvalidSubTransactionId &&
					  (!RELKIND_HAS_STORAGE(relation->rd_rel->relkind) ||
					   RelationGetNumberOfBlocks(relation) == 0);

		relation_close(relation, AccessShareLock);
		if (is_new)
			return (Command){relid, .joined_parent = true};
	}
	return (Command){InvalidOid};
}

/* The function of our event trigger. */
Datum
bf_table_follow_ddl(PG_FUNCTION_ARGS)
{
	const Node *statement;
	Command command = {InvalidOid};

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, (errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
						errmsg("bf_table_follow_ddl() is only for the extension's event trigger")));
	statement = ((EventTriggerData *) fcinfo->context)->parsetree;
	if (IsA(statement, AlterTableStmt))
		command = read_alter_table((const AlterTableStmt *) statement);
	else if (IsA(statement, CreateStmt))
		command = read_create_table((const CreateStmt *) statement);
	if (OidIsValid(command.table) && bf_any_trigger_calls(bf_trigger_function(fcinfo)))
		handle_command(&command);
	PG_RETURN_VOID();
}
