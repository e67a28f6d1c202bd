/*
 * links.c
 *		The triggers that tie a filter table to the column that it follows.
 *
 * The link is stored only as triggers on the source, so the server renames, dumps
 * and drops it, and copies it to new partitions.  They share a function, and the
 * start of their names:
 *
 *	NAME_rows		Records each row's change.  It is a constraint trigger, because the
 *					FROM clause of one can refer to the filter table.
 *	NAME_column		Never fires.  Its UPDATE OF clause says which column is followed, and
 *					makes the server refuse to change that column's type.  The first
 *					trigger cannot have the clause: it would then miss an update in
 *					which only a BEFORE trigger sets the column.
 *	NAME_truncate	Empties the filter table after the source is truncated.  On a
 *					partition, it first removes that partition's keys from a counting
 *					table.  The server allows it no FROM clause, and does not copy it.
 *
 * We add dependencies so that the triggers are dropped together.  A dump does not keep
 * those, so a TRUNCATE trigger that finds itself alone does nothing.
 *
 * A restore creates the triggers in order of name, and a parallel one may be loading
 * partitions meanwhile.  So NAME_column must sort before NAME_rows, which needs it.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/follow/links.h"
#include "pg/table/table.h"

#define FUNCTION_NAME "bf_table_follow_trigger"
#define COLUMN_SUFFIX "_column"
#define ROWS_SUFFIX "_rows"
#define TRUNCATE_SUFFIX "_truncate"

static bool
is_our_function(Oid function, Oid extension_schema)
{
	const char *name = get_func_name(function);

	return name != NULL && strcmp(name, FUNCTION_NAME) == 0 &&
		   get_func_namespace(function) == extension_schema;
}

/* Return the name of the link that a trigger belongs to: the trigger's own, less its suffix. */
NameData
bf_link_name(const char *trigger)
{
	NameData name;
	char *suffix;

	namestrcpy(&name, trigger);
	if ((suffix = strrchr(NameStr(name), '_')) != NULL)
		*suffix = '\0';
	return name;
}

/* Test whether a trigger is the NAME_rows trigger for link->filter, and if so fill in the link. */
static bool
read_row_trigger(Oid trigger, Oid extension_schema, BfLink *link)
{
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	bool found = false;

	ScanKeyInit(&key, Anum_pg_trigger_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(trigger));
	scan = systable_beginscan(catalog, TriggerOidIndexId, true, NULL, 1, &key);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(tuple);

		found = form->tgconstrrelid == link->filter && !OidIsValid(form->tgparentid) &&
				TRIGGER_FOR_INSERT(form->tgtype) && is_our_function(form->tgfoid, extension_schema);
		link->source = form->tgrelid;
		link->name = bf_link_name(NameStr(form->tgname));
		link->row_trigger = trigger;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

/*
 * Find a filter table's link.  Returns false, leaving *link undefined, if it follows no
 * column.  This locks neither table.
 */
bool
bf_link_find(Oid filter, Oid extension_schema, BfLink *link)
{
	Relation catalog = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;
	bool found = false;

	link->filter = filter;
	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(filter));
	scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL, lengthof(keys), keys);
	while (!found && HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_depend form = (Form_pg_depend) GETSTRUCT(tuple);

		found = form->classid == TriggerRelationId &&
				read_row_trigger(form->objid, extension_schema, link);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return found;
}

static bool
is_named(const char *name, const char *start, const char *suffix)
{
	size_t len = strlen(start);

	return strncmp(name, start, len) == 0 && strcmp(name + len, suffix) == 0;
}

static const Trigger *
find_trigger(Relation relation, const char *start, const char *suffix)
{
	const TriggerDesc *all = relation->trigdesc;

	for (int i = 0; all != NULL && i < all->numtriggers; i++)
		if (is_named(all->triggers[i].tgname, start, suffix))
			return &all->triggers[i];
	return NULL;
}

/*
 * Return the column of a source or partition that the link called "name" follows, or
 * InvalidAttrNumber if its NAME_column trigger is gone.
 */
AttrNumber
bf_link_column(Relation relation, const char *name)
{
	const Trigger *trigger = find_trigger(relation, name, COLUMN_SUFFIX);

	if (trigger == NULL || trigger->tgnattr != 1)
		return InvalidAttrNumber;
	return trigger->tgattr[0];
}

/* Like bf_link_column(), but raise an error if the trigger is gone. */
AttrNumber
bf_link_require_column(Relation relation, const char *name)
{
	AttrNumber column = bf_link_column(relation, name);

	if (column == InvalidAttrNumber)
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("trigger \"%s%s\" on \"%s\" follows no column", name, ROWS_SUFFIX,
					RelationGetRelationName(relation)),
			 errdetail("The trigger \"%s%s\", which names the column, is missing.", name,
					   COLUMN_SUFFIX),
			 errhint(
				 "Call bf_table_unfollow(), and then bf_table_follow() if you still need it.")));
	return column;
}

/*
 * Return the NAME_rows trigger of the same link as a TRUNCATE trigger, or NULL if there is
 * none.  The result points into the relation's relcache entry.
 */
const Trigger *
bf_link_row_trigger(Relation relation, const Trigger *truncate_trigger)
{
	NameData name = bf_link_name(truncate_trigger->tgname);
	const Trigger *trigger = find_trigger(relation, NameStr(name), ROWS_SUFFIX);

	return trigger != NULL && trigger->tgfoid == truncate_trigger->tgfoid ? trigger : NULL;
}

/*
 * Raise an error unless the source's owner has the privileges of the filter table's owner.
 * The source's owner controls its triggers, and thereby what is written to the filter table.
 */
void
bf_link_require_owner(Oid source, Oid filter)
{
	if (!has_privs_of_role(bf_relation_owner(source), bf_relation_owner(filter)))
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("filter table \"%s\" cannot follow a column of \"%s\"",
						get_rel_name(filter), get_rel_name(source)),
				 errdetail("The owner of \"%s\" lacks the rights of the filter table's owner.",
						   get_rel_name(source)),
				 errhint("Give both tables the same owner.")));
}

static const char *
quote_relation(Oid relid)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
									  get_rel_name(relid));
}

static const char *
quote_function(Oid extension_schema)
{
	return quote_qualified_identifier(get_namespace_name(extension_schema), FUNCTION_NAME);
}

static const char *
trigger_name(const BfLink *link, const char *suffix)
{
	return psprintf("%s%s", NameStr(link->name), suffix);
}

static ObjectAddress
trigger_address(Oid relid, const BfLink *link, const char *suffix)
{
	return (ObjectAddress){TriggerRelationId,
						   get_trigger_oid(relid, trigger_name(link, suffix), false)};
}

/* Record that the trigger with suffix "dependent" is dropped along with "referenced". */
static void
drop_together(Oid relid, const BfLink *link, const char *dependent, const char *referenced)
{
	ObjectAddress from = trigger_address(relid, link, dependent);
	ObjectAddress to = trigger_address(relid, link, referenced);

	recordDependencyOn(&from, &to, DEPENDENCY_AUTO);
}

/*
 * Create a link's NAME_rows and NAME_column triggers, and return the link.  The caller must
 * then call bf_link_complete().
 */
BfLink
bf_link_create(Oid filter, Relation source, const char *column, Oid extension_schema)
{
	BfLink link = {.filter = filter, .source = RelationGetRelid(source)};
	Oid number = filter;

	/* After a restore, the name may be in use for a table that once had this OID. */
	do
		snprintf(NameStr(link.name), NAMEDATALEN, "bf_follow_%u", number++);
	while (find_trigger(source, NameStr(link.name), ROWS_SUFFIX) != NULL);

	bf_table_run_sql(
		psprintf("CREATE CONSTRAINT TRIGGER %s AFTER INSERT OR UPDATE OR DELETE ON %s FROM %s "
				 "FOR EACH ROW EXECUTE FUNCTION %s()",
				 trigger_name(&link, ROWS_SUFFIX), quote_relation(link.source),
				 quote_relation(filter), quote_function(extension_schema)));
	bf_table_run_sql(psprintf("CREATE CONSTRAINT TRIGGER %s AFTER UPDATE OF %s ON %s FROM %s "
							  "FOR EACH ROW WHEN (false) EXECUTE FUNCTION %s()",
							  trigger_name(&link, COLUMN_SUFFIX), quote_identifier(column),
							  quote_relation(link.source), quote_relation(filter),
							  quote_function(extension_schema)));
	drop_together(link.source, &link, ROWS_SUFFIX, COLUMN_SUFFIX);
	return link;
}

/* Enable a trigger ALWAYS, so that it also fires for changes applied by logical replication. */
static void
enable_always(Oid relid, const BfLink *link, const char *suffix)
{
	bf_table_run_sql(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", quote_relation(relid),
							  quote_identifier(trigger_name(link, suffix))));
}

static void
create_truncate_trigger(Oid relid, const BfLink *link, const char *when, Oid extension_schema)
{
	bf_table_run_sql(
		psprintf("CREATE OR REPLACE TRIGGER %s %s TRUNCATE ON %s EXECUTE FUNCTION %s()",
				 quote_identifier(trigger_name(link, TRUNCATE_SUFFIX)), when, quote_relation(relid),
				 quote_function(extension_schema)));
	drop_together(relid, link, TRUNCATE_SUFFIX, COLUMN_SUFFIX);
	enable_always(relid, link, TRUNCATE_SUFFIX);
}

/*
 * Enable a link's NAME_rows trigger ALWAYS, and create the source's TRUNCATE trigger.  For a
 * counting table, each existing leaf partition gets one too.  It is safe to call this again.
 * The caller must have locked the source and its partitions.
 */
void
bf_link_complete(const BfLink *link, bool counting, Oid extension_schema)
{
	List *relids = counting ? find_all_inheritors(link->source, NoLock, NULL) : NIL;
	ListCell *cell;

	enable_always(link->source, link, ROWS_SUFFIX);
	create_truncate_trigger(link->source, link, "AFTER", extension_schema);
	for_each_from(cell, relids, 1)
	{
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_RELATION)
			create_truncate_trigger(lfirst_oid(cell), link, "BEFORE", extension_schema);
	}
}

static void
drop_if_ours(Oid relid, const BfLink *link, const char *suffix, Oid extension_schema)
{
	Relation relation = relation_open(relid, NoLock);
	const Trigger *trigger = find_trigger(relation, NameStr(link->name), suffix);
	ObjectAddress address = {TriggerRelationId};

	if (trigger != NULL && is_our_function(trigger->tgfoid, extension_schema))
		address.objectId = trigger->tgoid;
	relation_close(relation, NoLock);
	if (OidIsValid(address.objectId))
		performDeletion(&address, DROP_RESTRICT, 0);
	CommandCounterIncrement();
}

/* Drop the triggers of a link from bf_link_find().  The caller has locked the source. */
void
bf_link_drop(const BfLink *link, Oid extension_schema)
{
	List *relids = find_all_inheritors(link->source, AccessExclusiveLock, NULL);
	ListCell *cell;

	foreach (cell, relids)
		drop_if_ours(lfirst_oid(cell), link, TRUNCATE_SUFFIX, extension_schema);
	performDeletion(&(ObjectAddress){TriggerRelationId, link->row_trigger}, DROP_RESTRICT, 0);
	CommandCounterIncrement();
	drop_if_ours(link->source, link, COLUMN_SUFFIX, extension_schema);
}
