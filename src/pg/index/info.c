/*
 * info.c
 *		bf_index_info(), which tells how well an index is filtering.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include <math.h>

#include "access/relation.h"
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "catalog/objectaddress.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "core/base/bits.h"
#include "pg/base/varlena.h"
#include "pg/index/classes/columns.h"
#include "pg/index/storage/directory.h"
#include "pg/index/method.h"
#include "pg/index/storage/pages.h"

PG_FUNCTION_INFO_V1(bf_index_info);

/* Estimate how many of a group's table pages a look-up of an absent key reads. */
static double
pages_read_in_vain(Relation index, const BfGroup *group, unsigned hashes, BlockNumber nblocks)
{
	double pages = 0;

	Assert(group->shape.nranges > 0);
	for (uint32 page = 0; page < group->shape.npages; page++)
	{
		Buffer buffer = bf_read_index_page(index, group->first_page + page, BF_FILTER_PAGE,
										   BUFFER_LOCK_SHARE, NULL);
		BfGrid grid = *bf_grid_of(BufferGetPage(buffer));
		uint32 counts[BF_GRID_LANES];

		UnlockReleaseBuffer(buffer);
		CHECK_FOR_INTERRUPTS();
		bf_grid_count(&grid, counts);
		for (unsigned lane = 0; lane < BF_GRID_LANES; lane++)
		{
			unsigned range = lane % group->shape.nranges;
			bool is_marked = bf_bit_test(grid.rows[BF_OVERFLOW_ROW], lane) ||
							 bf_bit_test(grid.rows[BF_REFRESH_ROW], lane);

			pages += (is_marked ? 1 : pow((double) counts[lane] / BF_LANE_BITS, hashes)) *
					 (bf_range_end(group, range, nblocks) - bf_range_start(group, range, nblocks)) /
					 bf_lanes_per_range(group->shape);
		}
	}
	return pages;
}

static __attribute__((noreturn)) void
refuse_relation(Oid relid)
{
	const char *name = get_rel_name(relid);

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("\"%s\" is not a bloomfilter index", name),
			get_rel_relkind(relid) == RELKIND_PARTITIONED_INDEX ?
				errhint("Ask about each partition's index. pg_partition_tree() lists them.") :
				0);
}

/*
 * Open an index's table, which must be locked before the index.  The SELECT privilege is
 * checked first, so that a user without it takes no lock.
 */
static Relation
open_table_of(Oid index)
{
	Oid table =
		get_rel_relkind(index) == RELKIND_INDEX ? IndexGetRelation(index, true) : InvalidOid;
	AclResult allowed;

	if (!OidIsValid(table))
		refuse_relation(index);
	allowed = pg_class_aclcheck(table, GetUserId(), ACL_SELECT);
	if (allowed != ACLCHECK_OK)
		aclcheck_error(allowed, get_relkind_objtype(get_rel_relkind(table)), get_rel_name(table));
	return table_open(table, AccessShareLock);
}

static void
require_readable(Relation index)
{
	if (!bf_is_our_index(index))
		refuse_relation(RelationGetRelid(index));
	if (RELATION_IS_OTHER_TEMP(index))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access temporary indexes of other sessions"));
	if (!RelationIsPermanent(index) && RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access unlogged indexes during recovery"));
	if (!index->rd_index->indisready)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("index \"%s\" has not been built", RelationGetRelationName(index)));
}

Datum
bf_index_info(PG_FUNCTION_ARGS)
{
	Relation table = open_table_of(PG_GETARG_OID(0));
	Relation index = relation_open(PG_GETARG_OID(0), AccessShareLock);
	BfDirectory directory;
	unsigned hashes;
	BlockNumber nblocks;
	int64 nranges = 0;
	double pages = 0;
	Datum values[3];
	bool nulls[3] = {0};

	require_readable(index);
	directory = bf_read_directory(index, 0, NULL);
	hashes = bf_index_columns(index, directory.rate, directory.format_version)->rate.hashes;
	nblocks = RelationGetNumberOfBlocks(table);
	for (BfGroup *group = directory.groups; group < directory.groups + directory.ngroups; group++)
	{
		for (unsigned range = 0; range < group->shape.nranges; range++)
			nranges += bf_range_start(group, range, nblocks) < bf_range_end(group, range, nblocks);
		pages += pages_read_in_vain(index, group, hashes, nblocks);
	}

	values[0] = Int64GetDatum(nranges);
	values[1] = Int64GetDatum((int64) RelationGetNumberOfBlocks(index) * BLCKSZ);
	values[2] = Float8GetDatum(pages / Max(nblocks, 1));
	relation_close(index, AccessShareLock);
	table_close(table, AccessShareLock);
	return bf_result_row(fcinfo, values, nulls);
}
