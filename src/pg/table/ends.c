/*
 * ends.c
 *		Notice rows that were loaded under another table's metadata.
 *
 * Such rows fail their checksums.  But under the wrong metadata a key may never
 * be led to one of them, and would just seem absent.  Reading every row would cost
 * too much, so we read the first and the last.  Even that adds a quarter to a
 * look-up, so how often it is done depends on the answer:
 *
 *		present							never
 *		absent, with no row to say so	in every statement
 *		absent, by a row that is sound	when the table's size or stamp has changed
 *
 * The last is for a table that had keys of its own before the load.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "pg/table/table.h"

#define NREMEMBERED 61

static void
check_end(const BfTable *table, ScanDirection direction)
{
	BfRowScan scan;

	bf_table_begin_scan(&scan, table, direction);
	scan.source.next(&scan.source);
	bf_table_end_scan(&scan);
}

/* A writer must have settled the kind of key, or a concurrent first add could outdate it. */
void
bf_table_check_ends(BfTable *table)
{
	Assert(table->use == BF_TABLE_READ || table->meta.header.kind != BF_KIND_NONE);
	if (table->ends_checked)
		return;
	check_end(table, ForwardScanDirection);
	check_end(table, BackwardScanDirection);
	table->ends_checked = true;
}

void
bf_table_check_ends_if_resized(BfTable *table)
{
	static struct Checked
	{
		Oid relid;
		BlockNumber pages;
		uint64 stamp;
	} remembered[NREMEMBERED];

	Oid relid = RelationGetRelid(table->relation);
	struct Checked *last = &remembered[relid % NREMEMBERED];
	BlockNumber pages;

	if (table->ends_checked || table->size_checked)
		return;
	table->size_checked = true;
	pages = RelationGetNumberOfBlocks(table->relation);
	if (last->relid != relid || last->pages != pages || last->stamp != table->meta.stamp)
	{
		bf_table_check_ends(table);
		*last = (struct Checked){relid, pages, table->meta.stamp};
	}
}
