/*
 * ends.c
 *		Notice rows that were loaded under another table's metadata.
 *
 * That happens when a restore skips the conflict on row 0 and loads the other rows.
 * They fail their checksums when they are read.  But the wrong metadata can send a key
 * to a different row, and the key would then just seem absent.
 *
 * Reading every row would cost too much, so we check the table's two ends: its first
 * row and its last.  Even that adds a quarter to a look-up, so it depends on the answer:
 *
 * - If the key is found, there is no check, since "present" is always a safe answer.
 * - If the key's row does not exist, the ends are checked once in each statement.
 * - If the key's row is valid and lacks the key, the table has rows of its own, but may
 *   have had others loaded beside them.  The ends are checked if the table's size or
 *   metadata has changed since this connection last checked them.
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
	scan.reader.next(&scan.reader);
	bf_table_end_scan(&scan);
}

/*
 * Raise an error if the first or last row is not this table's.  A writer must first give
 * the table a kind of key.  Otherwise a concurrent first add could change the metadata,
 * and its rows would fail the check.
 */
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

/* The same, unless this connection has checked the table at its present size and metadata. */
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
