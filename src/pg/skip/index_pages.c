/*
 * index_pages.c
 *		Ask an index which of a table's pages may have a join's keys.
 *
 * The index is searched once for each key range, or for each key if all that it knows
 * is equality.  Only the numbers of the pages are kept.  Their rows are tested by the
 * filter as usual, so an index that gives too many pages costs time and nothing else.
 *
 * The search is worth only a small part of the scan that it might shorten.  So it is
 * given up as soon as the results so far suggest that most pages will be needed.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/genam.h"
#include "access/relscan.h"
#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/skip/index_pages.h"

/*
 * Each search of a BRIN index reads all of it, and one of its pages takes about as long
 * as 100 of the table's.  So the keys are covered by as few ranges as keep all the searches
 * to a tenth of the scan, within these limits.
 */
#define TABLE_PAGES_PER_INDEX_PAGE 1000
#define LEAST_SUMMARY_SEARCHES 8
#define MOST_SUMMARY_SEARCHES 32

/* An index that knows only equality is searched for at most this many keys. */
#define MOST_EQUAL_KEYS 256

/* A B-tree may give this many entries for each page of the table, and is too slow beyond that. */
#define ENTRIES_PER_PAGE 3

/* The index is given up if it leaves more than this share of the pages. */
#define MOST_PAGES_LEFT 0.9

/* After this many searches, the number of pages that all of them will give is projected. */
#define SEARCHES_TO_JUDGE 8

typedef struct Search
{
	IndexScanDesc scan;
	ScanKeyData keys[2];
	BfPageSet *pages;
	BlockNumber npages; /* of the table */
	double pages_found;
	double entries_left; /* how many more B-tree entries may be read */
} Search;

/*
 * The operator with this strategy in the keys' B-tree family, or InvalidOid if the index does
 * not support it.
 */
static Oid
find_operator(Oid index_family, Oid index_type, Oid key_type, int16 strategy)
{
	Oid opno = get_opfamily_member(bf_order_family(key_type), index_type, key_type, strategy);

	return OidIsValid(opno) && op_in_opfamily(opno, index_family) ? opno : InvalidOid;
}

/*
 * Can an index column of this operator family and input type be searched for keys of a
 * type?  Its equality must be the join's, which is in hash_family.
 */
bool
bf_index_can_find_keys(Oid index_family, Oid index_type, Oid key_type, Oid hash_family)
{
	Oid equality = find_operator(index_family, index_type, key_type, BTEqualStrategyNumber);

	return OidIsValid(equality) && op_in_opfamily(equality, hash_family);
}

/* Set up a scan key, except for its value.  Returns false if the index lacks the operator. */
static bool
init_scan_key(ScanKey key, Relation index, int column, const BfKeyRanges *ranges, int16 strategy)
{
	Oid family = index->rd_opfamily[column];
	Oid opno = find_operator(family, index->rd_opcintype[column], ranges->type, strategy);
	int index_strategy;
	Oid left_type;
	Oid right_type;

	if (!OidIsValid(opno))
		return false;
	get_op_opfamily_properties(opno, family, false, &index_strategy, &left_type, &right_type);
	ScanKeyEntryInitialize(key, 0, (AttrNumber) (column + 1), (StrategyNumber) index_strategy,
						   right_type, ranges->collation, get_opcode(opno), 0);
	return true;
}

static void
add_page(Search *search, BlockNumber page)
{
	int member = (int) (page >> search->pages->shift);

	if (page >= search->npages || bms_is_member(member, search->pages->members))
		return;
	search->pages->members = bms_add_member(search->pages->members, member);
	search->pages_found += 1 << search->pages->shift;
}

/* Add the page of each B-tree entry.  Returns false, partway, if there are too many entries. */
static bool
add_pages_of_entries(Search *search)
{
	ItemPointer entry;

	while ((entry = index_getnext_tid(search->scan, ForwardScanDirection)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (--search->entries_left < 0)
			return false;
		add_page(search, ItemPointerGetBlockNumber(entry));
	}
	return true;
}

static void
add_pages_of_bitmap(Search *search)
{
	TIDBitmap *bitmap = tbm_create(work_mem * 1024L, NULL);
	BfBitmapIterator *iterator;
	BlockNumber page;

	index_getbitmap(search->scan, bitmap);
	iterator = bf_bitmap_begin(bitmap);
	while ((page = bf_bitmap_next_page(iterator)) != InvalidBlockNumber)
		add_page(search, page);
	bf_bitmap_end(iterator);
	tbm_free(bitmap);
}

/*
 * Search for each range in turn.  Returns false on giving up.  Later keys may be on pages that
 * were already found, so the projected total can be too high.  It must therefore be over twice
 * the table's pages before we give up on that ground.
 */
static bool
search_ranges(Search *search, int nkeys, const BfKeyRange *ranges, int nranges)
{
	for (int i = 0; i < nranges; i++)
	{
		CHECK_FOR_INTERRUPTS();
		search->keys[0].sk_argument = ranges[i].low;
		search->keys[1].sk_argument = ranges[i].high;
		index_rescan(search->scan, search->keys, nkeys, NULL, 0);
		if (search->scan->indexRelation->rd_rel->relam != BTREE_AM_OID)
			add_pages_of_bitmap(search);
		else if (!add_pages_of_entries(search))
			return false;

		if (search->pages_found > MOST_PAGES_LEFT * search->npages ||
			(i + 1 == SEARCHES_TO_JUDGE &&
			 search->pages_found * nranges / (i + 1) > 2.0 * search->npages))
			return false;
	}
	return true;
}

static bool
search_index(Search *search, ScanState *scan, Relation index, int column, const BfKeyRanges *ranges)
{
	bool is_btree = index->rd_rel->relam == BTREE_AM_OID;
	bool is_ordered =
		init_scan_key(&search->keys[0], index, column, ranges, BTGreaterEqualStrategyNumber) &&
		init_scan_key(&search->keys[1], index, column, ranges, BTLessEqualStrategyNumber);
	BfKeyRange *items = ranges->items;
	int count = ranges->count;
	int nkeys = is_ordered ? 2 : 1;
	bool found;

	if (is_ordered)
	{
		int most =
			(int) (search->npages / RelationGetNumberOfBlocks(index) / TABLE_PAGES_PER_INDEX_PAGE);

		most = is_btree ? Max(count, 1) :
						  Min(Max(most, LEAST_SUMMARY_SEARCHES), MOST_SUMMARY_SEARCHES);
		items = palloc((size_t) most * sizeof(BfKeyRange));
		count = bf_key_ranges_widen(ranges, most, items);
	}
	else if (!ranges->is_exact || count > MOST_EQUAL_KEYS ||
			 !init_scan_key(&search->keys[0], index, column, ranges, BTEqualStrategyNumber))
		return false;

	search->scan = is_btree ? bf_index_beginscan(scan->ss_currentRelation, index,
												 scan->ps.state->es_snapshot, nkeys) :
							  bf_index_beginscan_bitmap(index, scan->ps.state->es_snapshot, nkeys);
	found = search_ranges(search, nkeys, items, count);
	index_endscan(search->scan);
	return found;
}

/*
 * Find those of a table's first "npages" pages that may have a key in the ranges, by the
 * index that "use" names.  Returns false if it rules out too few.  The result is in the
 * current memory context, with some garbage, and takes at most a quarter of work_mem.
 */
bool
bf_find_pages(ScanState *scan, const BfFilterUse *use, const BfKeyRanges *ranges,
			  BlockNumber npages, BfPageSet *pages)
{
	Index table = ((Scan *) scan->ps.plan)->scanrelid;
	Relation index = index_open(use->index, exec_rt_fetch(table, scan->ps.state)->rellockmode);
	Search search = {
		.pages = pages, .npages = npages, .entries_left = ENTRIES_PER_PAGE * (double) npages};
	int last;
	bool found;

	*pages = (BfPageSet){0};
	while ((npages >> pages->shift) / BITS_PER_BYTE > (uint64) work_mem * 1024 / 4 ||
		   npages >> pages->shift > PG_INT32_MAX / 2)
		pages->shift++;

	/*
	 * Growing a Bitmapset reallocates it for each new word.  Allocate it at full size instead,
	 * by adding a temporary member past the last page.
	 */
	last = (int) (npages >> pages->shift) + 1;
	pages->members = bms_make_singleton(last);
	found = search_index(&search, scan, index, use->index_column, ranges);
	pages->members = bms_del_member(pages->members, last);
	index_close(index, NoLock);
	return found;
}
