/*
 * remote.c
 *		Have postgres_fdw send a join's filter to the server that holds a table.
 *
 * The statement is first planned without the filter, so the filter never keeps a join or
 * aggregate from being pushed down.  For a scan of a single foreign table, we then ask
 * postgres_fdw to make its plan once more, with a further condition for each key:
 *
 *		$1 IS NULL OR bf_contains($1, key)
 *
 * A BloomSend sets the parameter.  The remote server plans with its value, and so
 * sees either a bare probe or nothing.
 *
 * A foreign column's value is whatever its declared type makes of the text that
 * arrives, and the remote column may be of any type that prints such text.  So the
 * key is printed there, and cast from that text to the declared type.  These
 * expressions are only ever turned into SQL, and need not be fit to be evaluated here.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "foreign/fdwapi.h"
#include "nodes/makefuncs.h"
#include "optimizer/restrictinfo.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/joins/rewrite/remote.h"
#include "pg/joins/sound/foreign.h"

/* The OID of the bloomfilter type.  The extension must exist in this database. */
Oid
bf_filter_type(void)
{
	Oid *types;
	int count;

	get_func_signature(bf_probe_function(), &types, &count);
	return types[0];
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
 * its own settings.  Every filter of dates that we send holds infinity, so such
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

/*
 * CASE WHEN column IS NULL THEN NULL ELSE concat(column) END is the column's text as it
 * would be fetched.  A cast to text is not: for boolean, inet and some extensions' types,
 * it gives another string than the type's output function does.
 */
static Expr *
as_printed(Var *column)
{
	NullTest *is_null = makeNode(NullTest);

	is_null->arg = (Expr *) column;
	is_null->nulltesttype = IS_NULL;
	return if_else((Expr *) is_null, (Expr *) makeNullConst(TEXTOID, -1, InvalidOid),
				   (Expr *) makeFuncExpr(F_CONCAT, TEXTOID, list_make1(column), InvalidOid,
										 InvalidOid, COERCE_EXPLICIT_CALL));
}

static Expr *
make_key(const BfPlannedTable *table, const BfKeyColumn *key)
{
	Expr *printed =
		as_printed(makeVar((int) table->rel->relid, key->position, TEXTOID, -1, InvalidOid, 0));
	Expr *text = without_collation(printed);
	Oid type;
	int32 typmod;
	Oid collation;

	get_atttypetypmodcoll(table->relid, key->position, &type, &typmod, &collation);
	type = getBaseTypeAndTypmod(type, &typmod);

	/*
	 * A string needs no cast, since a length limit can cut only trailing spaces, which a filter
	 * ignores.  The exception is "name", which truncates any long string.
	 */
	if (bf_is_string_type(key->type))
		return type == NAMEOID ? cast(text, NAMEOID, -1) : text;
	if (type == DATEOID || type == TIMESTAMPOID)
		text = unambiguous(printed, "____-__-__%");
	else if (type == TIMESTAMPTZOID)
		text = unambiguous(printed, "____-__-__ %+00");
	return type == key->type ? cast(text, type, typmod) :
							   cast(cast(text, type, typmod), key->type, -1);
}

/* The condition for one key column, whose filter is in the given parameter. */
Expr *
bf_remote_probe(const BfPlannedTable *table, const BfKeyColumn *key, int parameter)
{
	Param *filter = makeNode(Param);
	NullTest *is_absent = makeNode(NullTest);

	filter->paramkind = PARAM_EXEC;
	filter->paramid = parameter;
	filter->paramtype = bf_filter_type();
	filter->paramtypmod = -1;
	is_absent->arg = (Expr *) filter;
	is_absent->nulltesttype = IS_NULL;
	return make_orclause(
		list_make2(is_absent, makeFuncExpr(bf_probe_function(), BOOLOID,
										   list_make2(filter, make_key(table, key)), InvalidOid,
										   InvalidOid, COERCE_EXPLICIT_CALL)));
}

/*
 * Keep what it takes to plan a foreign scan again.  Call this from its GetForeignPlan, while
 * the planner's estimates can still be made.
 *
 * postgres_fdw sends only immutable functions, which concat() is not.  It decides what to
 * send when it sizes a table.  So it is made to size a copy of the table that has a further
 * condition, "true", and the probes later take that condition's place.
 */
void
bf_prepare_remote_probes(BfPlannedTable *table, ForeignPath *path, List *clauses)
{
	RestrictInfo *stand_in;

	table->foreign_path = path;
	if (bf_foreign_table_obstacle(table) != NULL)
		return;
	stand_in = make_simple_restrictinfo(table->root, (Expr *) makeBoolConst(true, false));
	table->foreign_clauses = lappend(list_copy(clauses), stand_in);
	table->foreign_rel = memcpy(palloc(sizeof(RelOptInfo)), table->rel, sizeof(RelOptInfo));
	table->foreign_rel->baserestrictinfo =
		lappend(list_copy(table->rel->baserestrictinfo), stand_in);
	GetFdwRoutineByServerId(table->rel->serverid)
		->GetForeignRelSize(table->root, table->foreign_rel, table->relid);
}

/* Add conditions from bf_remote_probe() to a foreign scan's query.  Nothing else in it changes. */
void
bf_add_remote_probes(PlannedStmt *statement, const BfPlannedTable *table, ForeignScan *scan,
					 List *probes)
{
	PlanInvalItem *dependency = makeNode(PlanInvalItem);
	ForeignScan *again;

	llast_node(RestrictInfo, table->foreign_clauses)->clause = make_ands_explicit(probes);
	again = GetFdwRoutineByServerId(table->rel->serverid)
				->GetForeignPlan(table->root, table->foreign_rel, table->relid, table->foreign_path,
								 NIL, table->foreign_clauses, NULL);
	Assert(list_length(again->scan.plan.qual) == list_length(scan->scan.plan.qual));
	scan->fdw_private = again->fdw_private;
	scan->fdw_exprs = again->fdw_exprs;

	/* A cached plan must not outlive the extension. */
	dependency->cacheId = PROCOID;
	dependency->hashValue = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(bf_probe_function()));
	statement->invalItems = lappend(statement->invalItems, dependency);
}
