/*
 * column.c
 *		Hash the values of a followed column.
 *
 * Plain and counting tables hash a key in the same way, whatever their size.  So this
 * needs only the filter table's secret.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_relation.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "core/table/forgetting.h"
#include "core/table/segments.h"
#include "pg/follow/column.h"

/*
 * Prepare to hash the values of a table's column.  Raises an error if they cannot be keys.
 * "context" must outlive the BfColumn.
 */
void
bf_column_init(BfColumn *column, Relation relation, AttrNumber number, BfSecret secret,
			   MemoryContext context)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), number - 1);

	Assert(bf_table_plain.scheme->keys.hash == bf_table_counting.scheme->keys.hash);
	if (attribute->attgenerated != '\0' && attribute->attgenerated != ATTRIBUTE_GENERATED_STORED)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot follow column \"%s\"", NameStr(attribute->attname)),
				 errdetail("It is a virtual generated column, which triggers cannot read.")));

	column->number = number;
	column->keys = (BfHeader){.scheme = bf_table_plain.scheme, .secret = secret};
	bf_hasher_init(&column->hasher, attribute->atttypid, attribute->attcollation, context);
	bf_hasher_require_suits(&column->hasher, &column->keys);
	if (column->hasher.reader.type != BF_KEY_ROW)
		bf_hasher_adopt_kind(&column->hasher, &column->keys, (Datum) 0);
}

static bool
hash_field(BfColumn *column, TupleTableSlot *row, AttrNumber field, BfShortHash *hash)
{
	bool isnull;
	Datum value = slot_getattr(row, field, &isnull);
	BfHash whole;

	if (isnull)
		return false;
	bf_hash_keys_to_add(&column->hasher, &column->keys, &value, 1, &whole);
	*hash = bf_shorten(&whole);
	return true;
}

/* Hash the column's value in a row, or return false if it is NULL. */
bool
bf_column_hash(BfColumn *column, TupleTableSlot *row, BfShortHash *hash)
{
	return hash_field(column, row, column->number, hash);
}

/*
 * Make the query that selects a column from one table.  It is not rewritten, so row-level
 * security does not apply, and it needs no rights, as building an index does not.
 *
 * It is a query rather than a scan of the heap because an extension may keep rows elsewhere.
 * TimescaleDB does so for a compressed chunk, and leaves them out if the query says ONLY.
 */
static Query *
make_query(Relation relation, AttrNumber number)
{
	Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), number - 1);
	ParseState *parser = make_parsestate(NULL);
	ParseNamespaceItem *item = addRangeTableEntryForRelation(
		parser, relation, AccessShareLock, NULL, !relation->rd_rel->relhassubclass, true);
	Var *var = makeVar(item->p_rtindex, number, attribute->atttypid, attribute->atttypmod,
					   attribute->attcollation, 0);
	Query *query = makeNode(Query);

	addNSItemToQuery(parser, item, true, false, false);
	query->commandType = CMD_SELECT;
	query->rtable = parser->p_rtable;
	query->jointree = makeFromExpr(parser->p_joinlist, NULL);
	query->targetList = list_make1(makeTargetEntry((Expr *) var, 1, NULL, false));
	bf_check_rights_as(query, parser, item, BOOTSTRAP_SUPERUSERID);
	return query;
}

typedef struct Receiver
{
	DestReceiver base;
	BfColumn *column;
	BfColumnCallback callback;
	void *state;
	MemoryContext caller_context;
	MemoryContext row_context;
} Receiver;

static bool
receive_row(TupleTableSlot *row, DestReceiver *base)
{
	Receiver *self = (Receiver *) base;
	MemoryContext executor_context = MemoryContextSwitchTo(self->row_context);
	BfShortHash hash;
	bool has_key = hash_field(self->column, row, 1, &hash);

	MemoryContextSwitchTo(self->caller_context);
	MemoryContextReset(self->row_context);
	if (has_key)
		self->callback(self->state, self->column, hash);
	MemoryContextSwitchTo(executor_context);
	return true;
}

/*
 * Call "callback" with the hash of each value in the column that is not NULL.  This reads
 * one table, not its descendants, with the latest snapshot and without row-level security.
 * The caller's lock must keep out other writers.
 */
void
bf_column_scan(BfColumn *column, Relation relation, BfColumnCallback callback, void *state)
{
	const char *text = "bloomfilter: read a followed column";
	Receiver receiver = {*None_Receiver, column, callback, state, CurrentMemoryContext};
	MemoryContext query_context;
	QueryDesc *query;

	if (relation->rd_rel->relkind != RELKIND_RELATION)
		return;
	query_context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter column", ALLOCSET_DEFAULT_SIZES);
	receiver.row_context =
		AllocSetContextCreate(query_context, "bloomfilter row", ALLOCSET_DEFAULT_SIZES);
	receiver.base.receiveSlot = receive_row;
	MemoryContextSwitchTo(query_context);

	CommandCounterIncrement();
	PushActiveSnapshot(GetLatestSnapshot());
	query = CreateQueryDesc(bf_plan_query(make_query(relation, column->number), text), text,
							GetActiveSnapshot(), InvalidSnapshot, &receiver.base, NULL, NULL, 0);
	ExecutorStart(query, 0);
	bf_run_to_end(query);
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
	PopActiveSnapshot();

	MemoryContextSwitchTo(receiver.caller_context);
	MemoryContextDelete(query_context);
}
