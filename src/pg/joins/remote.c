/*
 * remote.c
 *		Have postgres_fdw send a join's filter to the server that holds a table.
 *
 * The statement is planned without the filter, so a join or aggregate that could
 * be pushed down whole has been.  For a scan of a single foreign table, we then ask
 * postgres_fdw to make its plan once more, with a further condition for each key:
 *
 *		$1 IS NULL OR bf_contains($1, key)
 *
 * A BloomSend sets the parameter.  The remote server plans with its value, and so
 * sees either a bare probe or nothing.
 *
 * A foreign column's value is whatever its declared type makes of the text that
 * arrives, and the remote column may be of any type that prints such text.  So the
 * key is cast to text there, and on to the declared type.  These expressions are
 * only ever turned into SQL, and need not be fit to be evaluated here.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "pg/joins/remote.h"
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
static Oid
find_probe_function(void)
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

/* The OID of the bloomfilter type.  The extension must exist in this database. */
Oid
bf_filter_type(void)
{
	Oid *types;
	int count;

	get_func_signature(find_probe_function(), &types, &count);
	return types[0];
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

static bool
is_text(Oid type)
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
	return key->type < FirstGenbkiObjectId && key->hash_function < FirstGenbkiObjectId &&
		   bf_key_is_supported(&reader) && reader.type != BF_KEY_ROW && key->type != INTERVALOID &&
		   (!is_text(key->type) || GetDatabaseEncoding() == PG_UTF8);
}

/*
 * Why a scan cannot be sent a filter, or NULL if it can.  Keys that cannot be sent
 * are taken out of "columns", which are the table's.
 */
const char *
bf_remote_obstacle(const BfPlannedTable *table, const ForeignScan *scan, BfKeyColumns *columns)
{
	bool any_key = false;

	if (scan->scan.scanrelid == 0)
		return "the rows are joined or grouped on the remote server";
	if (table == NULL || table->foreign_path == NULL)
		return "the table is foreign, and not one of postgres_fdw";
	if (!OidIsValid(find_probe_function()))
		return "the table is foreign, and the extension is not created in this database";
	if (!server_lists_extension(table->rel->serverid))
		return "the foreign server's option \"extensions\" does not list " EXTENSION_NAME;
	if (table->foreign_path->path.param_info != NULL)
		return "the foreign table is searched for a few rows at a time";

	/* A policy that is checked here would count, in EXPLAIN, the hidden rows that passed. */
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

static Expr *
cast(Expr *value, Oid type, int32 typmod)
{
	return (Expr *) makeRelabelType(value, type, typmod, InvalidOid, COERCE_EXPLICIT_CAST);
}

static Expr *
literal(const char *string)
{
	return (Expr *) makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(string), false,
							  false);
}

static Expr *
if_else(Expr *condition, Expr *then, Expr *otherwise)
{
	CaseExpr *result = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = condition;
	when->result = then;
	result->casetype = TEXTOID;
	result->args = list_make1(when);
	result->defresult = otherwise;
	return (Expr *) result;
}

/*
 * Replace a date's text by "infinity" unless it matches the pattern.  The remote
 * server would read a date that is not in ISO form, or a time with no zone, under
 * its own settings.  A BloomSend puts infinity into every filter of dates, so such
 * rows always pass.
 */
static Expr *
unambiguous(Expr *text, const char *pattern)
{
	Expr *matches = make_opclause(OID_TEXT_LIKE_OP, BOOLOID, false, text, literal(pattern),
								  InvalidOid, InvalidOid);

	return if_else(matches, text, literal("infinity"));
}

/*
 * Wrap text as CASE WHEN true THEN text ELSE ''::name::text END, to remove its
 * collation.  The remote column may have a nondeterministic one, which a filter
 * refuses, and postgres_fdw sends no COLLATE.  But a "name" has a collation of its
 * own, and an expression that mixes two collations has none.  The remote planner
 * simplifies the CASE away.
 */
static Expr *
without_collation(Expr *text)
{
	Const *name = makeConst(NAMEOID, -1, InvalidOid, NAMEDATALEN,
							PointerGetDatum(palloc0(NAMEDATALEN)), false, false);

	return if_else((Expr *) makeBoolConst(true, false), text, cast((Expr *) name, TEXTOID, -1));
}

static Expr *
make_key(const BfPlannedTable *table, const BfKeyColumn *key)
{
	Var *column = makeVar((int) table->rel->relid, key->position, TEXTOID, -1, InvalidOid, 0);
	Expr *text = without_collation(cast((Expr *) column, TEXTOID, -1));
	Oid type;
	int32 typmod;
	Oid collation;

	get_atttypetypmodcoll(table->relid, key->position, &type, &typmod, &collation);
	type = getBaseTypeAndTypmod(type, &typmod);

	/* A length limit can cut only trailing spaces, which a filter ignores.  A "name" cuts more. */
	if (is_text(key->type))
		return type == NAMEOID ? cast(text, NAMEOID, -1) : text;
	if (type == DATEOID || type == TIMESTAMPOID)
		text = unambiguous(cast((Expr *) column, TEXTOID, -1), "____-__-__%");
	else if (type == TIMESTAMPTZOID)
		text = unambiguous(cast((Expr *) column, TEXTOID, -1), "____-__-__ %+00");
	return type == key->type ? cast(text, type, typmod) :
							   cast(cast(text, type, typmod), key->type, -1);
}

static RestrictInfo *
make_condition(const BfPlannedTable *table, const BfKeyColumn *key, Oid function, int parameter)
{
	RestrictInfo *condition = makeNode(RestrictInfo);
	Param *filter = makeNode(Param);
	NullTest *is_absent = makeNode(NullTest);

	filter->paramkind = PARAM_EXEC;
	filter->paramid = parameter;
	filter->paramtype = bf_filter_type();
	filter->paramtypmod = -1;
	is_absent->arg = (Expr *) filter;
	is_absent->nulltesttype = IS_NULL;
	condition->clause = make_orclause(list_make2(
		is_absent, makeFuncExpr(function, BOOLOID, list_make2(filter, make_key(table, key)),
								InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL)));
	return condition;
}

/*
 * Add a filter test for each key column to a foreign scan's remote query.  The filters will
 * be in consecutive parameters, from first_parameter on.  Nothing else in the scan changes.
 */
void
bf_add_remote_probes(PlannedStmt *statement, BfPlannedTable *table, ForeignScan *scan,
					 const BfKeyColumns *columns, int first_parameter)
{
	Oid function = find_probe_function();
	PlanInvalItem *dependency = makeNode(PlanInvalItem);
	ForeignScan *again;

	/* Several joins may send their filters to one table. */
	for (int key = 0; key < columns->count; key++)
		table->foreign_clauses =
			lappend(table->foreign_clauses,
					make_condition(table, &columns->column[key], function, first_parameter + key));
	again = GetFdwRoutineByServerId(table->rel->serverid)
				->GetForeignPlan(table->root, table->rel, table->relid, table->foreign_path, NIL,
								 table->foreign_clauses, NULL);
	Assert(list_length(again->scan.plan.qual) == list_length(scan->scan.plan.qual));
	scan->fdw_private = again->fdw_private;
	scan->fdw_exprs = again->fdw_exprs;

	/* A cached plan must not outlive the extension. */
	dependency->cacheId = PROCOID;
	dependency->hashValue = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function));
	statement->invalItems = lappend(statement->invalItems, dependency);
}
