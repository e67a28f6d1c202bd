/*
 * foreign.c
 *		Whether a foreign scan can send a join's filter to its remote server.
 *
 * The filter becomes a further condition in the remote query's WHERE clause.  That is
 * sound only if the query is a plain scan of one table, and if the remote server hashes
 * the keys as we do.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "foreign/foreign.h"
#include "mb/pg_wchar.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "pg/joins/sound/effects.h"
#include "pg/joins/sound/foreign.h"
#include "pg/keys/types.h"

#define EXTENSION_NAME "bloomfilter"

/* Is this a postgres_fdw table?  We go by the handler, since the wrapper can have any name. */
bool
bf_is_postgres_fdw(const RelOptInfo *rel)
{
	Oid handler = GetForeignDataWrapper(GetForeignServer(rel->serverid)->fdwid)->fdwhandler;

	return strcmp(get_func_name(handler), "postgres_fdw_handler") == 0;
}

/* The extension's bf_contains(), in whichever schema, or InvalidOid if it is not created. */
Oid
bf_probe_function(void)
{
	Oid extension = get_extension_oid(EXTENSION_NAME, true);
	CatCList *candidates = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum("bf_contains"));
	Oid found = InvalidOid;

	for (int i = 0; i < candidates->n_members && OidIsValid(extension); i++)
	{
		Oid function = ((Form_pg_proc) GETSTRUCT(&candidates->members[i]->tuple))->oid;

		if (getExtensionOfObject(ProcedureRelationId, function) == extension)
			found = function;
	}
	ReleaseSysCacheList(candidates);
	return found;
}

static bool
server_lists_extension(Oid server)
{
	List *names = NIL;
	ListCell *cell;

	foreach (cell, GetForeignServer(server)->options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, "extensions") == 0)
			SplitIdentifierString(pstrdup(defGetString(lfirst(cell))), ',', &names);
	foreach (cell, names)
		if (strcmp(lfirst(cell), EXTENSION_NAME) == 0)
			return true;
	return false;
}

/* Is it one of the server's types for strings? */
bool
bf_is_string_type(Oid type)
{
	return type == TEXTOID || type == VARCHAROID || type == BPCHAROID || type == NAMEOID;
}

/*
 * Would the remote server hash this key as we do?  Not an interval, because how
 * its text is read depends on a setting that the servers need not share.  Nor text
 * in a database that is not in UTF-8: we hash it as UTF-8, and an SQL_ASCII server
 * would hash the unconverted bytes.
 */
static bool
can_send_key(const BfKeyColumn *key)
{
	BfKeyReader reader;

	bf_key_reader_init(&reader, NULL, key->type, key->collation, NULL);
	return !OidIsValid(key->conversion) && key->type < FirstGenbkiObjectId &&
		   key->hash_function < FirstGenbkiObjectId && bf_key_is_supported(&reader) &&
		   reader.type != BF_KEY_ROW && key->type != INTERVALOID &&
		   (!bf_is_string_type(key->type) || GetDatabaseEncoding() == PG_UTF8);
}

/* Why a foreign table cannot be sent any filter, as it has been planned; or NULL. */
const char *
bf_foreign_table_obstacle(const BfPlannedTable *table)
{
	if (table == NULL || table->foreign_path == NULL)
		return "the table is foreign, and not one of postgres_fdw";

	/* postgres_fdw gives a path private data only if it does more than scan, as for a LIMIT. */
	if (table->foreign_path->fdw_private != NIL)
		return "the rows pass through LIMIT, OFFSET or a final sort on the remote server";
	if (!OidIsValid(bf_probe_function()))
		return "the table is foreign, and the extension is not created in this database";
	if (!server_lists_extension(table->rel->serverid))
		return "the foreign server's option \"extensions\" does not list " EXTENSION_NAME;
	if (table->foreign_path->path.param_info != NULL)
		return "the foreign table is searched for a few rows at a time";
	return NULL;
}

/*
 * Why a foreign scan cannot be sent a filter, or NULL if it can.  Keys that cannot be
 * sent are taken out of its table_columns.
 */
const char *
bf_foreign_scan_obstacle(const BfStatement *statement, BfFilteredNode *scan)
{
	const BfPlannedTable *table = scan->table;
	BfKeyColumns *columns = &scan->table_columns;
	const char *obstacle;
	bool any_key = false;

	if (bf_tree_has_effects(statement, scan->node))
		return BF_EFFECTS_OBSTACLE;
	if (((Scan *) scan->node->plan)->scanrelid == 0)
		return "the rows are joined or grouped on the remote server";
	if ((obstacle = bf_foreign_table_obstacle(table)) != NULL)
		return obstacle;

	/*
	 * If a policy is checked locally, EXPLAIN would count the hidden rows that passed the filter.
	 */
	if (table->hides_rows || bf_is_behind_barrier(table))
		return "the foreign table is under row-level security or a security barrier";

	for (BfKeyColumn *key = columns->column; key < columns->column + columns->count; key++)
	{
		if (key->position > 0 && !can_send_key(key))
			key->position = 0;
		any_key |= key->position > 0;
	}
	return any_key ? NULL : "the key is not a column of a type that can be sent to a remote server";
}
