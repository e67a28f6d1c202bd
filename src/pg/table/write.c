/*
 * write.c
 *		The SQL that creates and changes a filter table.
 *
 * Writes go through the executor, so that locks, indexes, constraints and
 * replication behave as for any table.  Each is a compare-and-set: it fails if
 * the row is no longer as it was read, and the caller reads it again.  Above
 * READ COMMITTED the executor raises a serialization failure instead.
 *
 * The table's name is always quoted and qualified, and so is every type and
 * operator, so that search_path has no say in what runs.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "common/pg_prng.h"
#include "executor/spi.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "pg/filter/value.h"
#include "pg/table/table.h"

/* The free space lets a row's new version stay on its page, with no index entry. */
#define CREATE_SQL \
	"CREATE TABLE %s (id pg_catalog.int8 PRIMARY KEY, data pg_catalog.bytea NOT NULL) " \
	"WITH (fillfactor = 70)"
#define INSERT_SQL \
	"INSERT INTO %s (id, data) VALUES ($1, $2) ON CONFLICT (id) DO NOTHING RETURNING tableoid"
#define UPDATE_SQL \
	"UPDATE ONLY %s SET data = $2 " \
	"WHERE ctid OPERATOR(pg_catalog.=) $1 AND data OPERATOR(pg_catalog.=) $3 RETURNING tableoid"
#define DELETE_SQL \
	"DELETE FROM ONLY %s " \
	"WHERE ctid OPERATOR(pg_catalog.=) $1 AND data OPERATOR(pg_catalog.=) $3 RETURNING tableoid"
#define CLEAR_SQL "DELETE FROM ONLY %s WHERE id OPERATOR(pg_catalog.<>) %d"

/* Beyond this, plans that the current transaction has not used are dropped. */
#define MAX_KEPT_PLANS 64

typedef enum Write
{
	INSERT_ROW,
	UPDATE_ROW,
	DELETE_ROW
} Write;

/* Plans are looked up by the names in their SQL, so a renamed table simply gets new ones. */
typedef struct PlanKey
{
	NameData schema;
	NameData table;
	Write write;
} PlanKey;

typedef struct KeptPlan
{
	PlanKey key;
	SPIPlanPtr plan;
	int generation; /* of the plan that plan_for_any_size() made */
	TimestampTz last_transaction;
} KeptPlan;

static HTAB *kept_plans;

static void
check_spi(int result)
{
	if (result < 0)
		elog(ERROR, "could not write to filter table: %s", SPI_result_code_string(result));
}

/* Run a command that takes no parameters.  Every name in it must be quoted and qualified. */
static void
run_sql(const char *sql)
{
	check_spi(SPI_connect());
	check_spi(SPI_execute(sql, false, 0));
	check_spi(SPI_finish());
}

/*
 * Drop the plans that this transaction has not used.  Any other may still be running, if we were
 * called from a trigger that it fired.
 */
static void
drop_idle_plans(void)
{
	HASH_SEQ_STATUS iterator;
	KeptPlan *kept;

	hash_seq_init(&iterator, kept_plans);
	while ((kept = hash_seq_search(&iterator)) != NULL)
	{
		if (kept->last_transaction != GetCurrentTransactionStartTimestamp())
		{
			SPI_freeplan(kept->plan);
			hash_search(kept_plans, &kept->key, HASH_REMOVE, NULL);
		}
	}
}

/*
 * Make sure that the cached plan avoids a sequential scan.  The server would choose one while the
 * table is small, and keep it as the table grew.  So whenever there is no plan, or the server has
 * made one by itself, plan again with such scans disabled.
 */
static void
plan_for_any_size(KeptPlan *kept)
{
	CachedPlanSource *source = linitial(SPI_plan_get_plan_sources(kept->plan));
	int level;

	if (source->gplan != NULL && source->generation == kept->generation)
		return;
	if (source->gplan != NULL)
		source->gplan->is_valid = false;

	level = NewGUCNestLevel();
	set_config_option("enable_seqscan", "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	set_config_option("enable_tidscan", "on", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	ReleaseCachedPlan(SPI_plan_get_cached_plan(kept->plan), CurrentResourceOwner);
	AtEOXact_GUC(true, level);
	kept->generation = source->generation;
}

static SPIPlanPtr
prepare(const PlanKey *key)
{
	const char *name = quote_qualified_identifier(NameStr(key->schema), NameStr(key->table));
	const char *sql = key->write == INSERT_ROW ? psprintf(INSERT_SQL, name) :
					  key->write == UPDATE_ROW ? psprintf(UPDATE_SQL, name) :
												 psprintf(DELETE_SQL, name);
	Oid types[] = {key->write == INSERT_ROW ? INT8OID : TIDOID, BYTEAOID, BYTEAOID};
	SPIPlanPtr plan = SPI_prepare_cursor(sql, lengthof(types), types, CURSOR_OPT_GENERIC_PLAN);

	check_spi(plan == NULL ? SPI_result : SPI_keepplan(plan));
	return plan;
}

static SPIPlanPtr
plan_for(Relation relation, Write write)
{
	PlanKey key;
	KeptPlan *kept;

	if (kept_plans == NULL)
	{
		HASHCTL control = {.keysize = sizeof(PlanKey), .entrysize = sizeof(KeptPlan)};

		kept_plans = hash_create("bloomfilter plans", 8, &control, HASH_ELEM | HASH_BLOBS);
	}

	memset(&key, 0, sizeof(key));
	namestrcpy(&key.schema, get_namespace_name(RelationGetNamespace(relation)));
	namestrcpy(&key.table, RelationGetRelationName(relation));
	key.write = write;
	if ((kept = hash_search(kept_plans, &key, HASH_FIND, NULL)) == NULL)
	{
		SPIPlanPtr plan;

		if (hash_get_num_entries(kept_plans) >= MAX_KEPT_PLANS)
			drop_idle_plans();
		plan = prepare(&key);
		kept = hash_search(kept_plans, &key, HASH_ENTER, NULL);
		*kept = (KeptPlan){.key = key, .plan = plan};
	}
	kept->last_transaction = GetCurrentTransactionStartTimestamp();

	/* Under this setting the server plans every write, for the table's size at the time. */
	if (plan_cache_mode != PLAN_CACHE_MODE_FORCE_CUSTOM_PLAN)
		plan_for_any_size(kept);
	return kept->plan;
}

/* Replace a row, unless it has changed since it was read as "old".  NULL data means no row. */
static bool
swap(Relation relation, int64 id, BfRowVersion old, bytea *new)
{
	Write write = old.data == NULL ? INSERT_ROW : new == NULL ? DELETE_ROW : UPDATE_ROW;
	Datum arguments[] = {write == INSERT_ROW ? Int64GetDatum(id) : PointerGetDatum(&old.tid),
						 PointerGetDatum(write == DELETE_ROW ? old.data : new),
						 PointerGetDatum(write == INSERT_ROW ? new : old.data)};
	bool swapped;
	bool isnull;

	Assert(old.data != NULL ? ItemPointerIsValid(&old.tid) : new != NULL);
	check_spi(SPI_connect());
	check_spi(SPI_execute_plan(plan_for(relation, write), arguments, NULL, false, 0));
	swapped = SPI_processed > 0;

	/* Our lock does not stop the table's schema from being renamed, so check what we wrote to. */
	if (swapped && DatumGetObjectId(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1,
												  &isnull)) != RelationGetRelid(relation))
		ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
						errmsg("schema of filter table \"%s\" was concurrently renamed",
							   RelationGetRelationName(relation))));
	check_spi(SPI_finish());
	return swapped;
}

static bytea *
encode_meta(BfTableMeta *meta)
{
	bytea *data = bf_new_bytea(BF_META_MAX_SIZE);

	SET_VARSIZE(data, VARHDRSZ + bf_meta_write(meta, (uint8_t *) VARDATA(data)));
	return data;
}

/* Store table->meta, unless the row has changed since it was read. */
bool
bf_table_swap_meta(BfTable *table)
{
	Assert(table->use != BF_TABLE_READ && table->meta_version.data != NULL);
	return swap(table->relation, BF_META_ID, table->meta_version, encode_meta(&table->meta));
}

/*
 * Store a row, unless it has changed since bf_table_read_row() returned old.  Its
 * data must have come from bf_resize_value().
 */
bool
bf_table_swap_row(const BfTable *table, const BfRow *row, BfRowVersion old)
{
	Assert(table->use != BF_TABLE_READ && row->id > BF_META_ID);
	return swap(table->relation, row->id, old,
				(bytea *) DatumGetPointer(bf_finish_value(row->data, row->size)));
}

/* Delete a row, unless it has changed since bf_table_read_row() returned old. */
bool
bf_table_delete_row(const BfTable *table, BfRowVersion old)
{
	return swap(table->relation, 0, old, NULL);
}

/*
 * Delete every key, and give the table this metadata under its next generation.
 * This does not use TRUNCATE, after which older snapshots would see no keys.
 */
void
bf_table_reset(BfTable *table, BfTableMeta meta)
{
	const char *schema = get_namespace_name(RelationGetNamespace(table->relation));

	Assert(CheckRelationLockedByMe(table->relation, ExclusiveLock, true));
	run_sql(psprintf(CLEAR_SQL,
					 quote_qualified_identifier(schema, RelationGetRelationName(table->relation)),
					 BF_META_ID));
	meta.generation = table->meta.generation + 1;
	table->meta = meta;

	/* Our lock keeps out every other writer, but not the table's own triggers. */
	if (!bf_table_swap_meta(table))
		ereport(ERROR, (errcode(ERRCODE_TRIGGERED_DATA_CHANGE_VIOLATION),
						errmsg("filter table was changed while it was being cleared")));
	bf_table_read_meta(table);
}

/* Make the secret of a new table. */
BfSecret
bf_random_secret(void)
{
	BfSecret secret = {.is_set = true};

	if (!pg_strong_random(secret.bytes, BF_SECRET_SIZE))
		ereport(ERROR,
				(errcode(ERRCODE_SYSTEM_ERROR), errmsg("could not generate a random secret")));
	return secret;
}

/* Create a filter table.  The name is read as regclass input is. */
Oid
bf_table_define(text *name, BfTableMeta *meta)
{
	RangeVar *wanted = makeRangeVarFromNameList(textToQualifiedNameList(name));
	Oid schema = RangeVarGetCreationNamespace(wanted);
	Relation relation;
	Oid relid;

	/* This goes into every row's checksum, so that another table's rows cannot pass for its own. */
	meta->generation = pg_prng_uint64(&pg_global_prng_state);
	run_sql(psprintf(CREATE_SQL,
					 quote_qualified_identifier(get_namespace_name(schema), wanted->relname)));
	relid = get_relname_relid(wanted->relname, schema);
	relation = table_open(relid, NoLock);
	bf_table_require_plain(&(BfTable){.relation = relation});
	swap(relation, BF_META_ID, (BfRowVersion){NULL}, encode_meta(meta));
	table_close(relation, NoLock);
	return relid;
}
