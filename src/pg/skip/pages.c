/*
 * pages.c
 *		Choose the pages that a BloomScan reads, when an index can rule some out.
 *
 * Such a scan reads its table as a series of runs of consecutive pages.  It claims a
 * stretch of the table, from a counter that parallel workers share, and reads the runs
 * within it that the indexes leave.  Before each stretch it asks for any filter that it
 * does not have yet.  So stretches start short, and a filter that comes late still
 * saves the rest of the table.
 *
 * Each process searches the index for itself.  Their results can differ only by rows
 * that are too new for the statement to see.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "port/atomics.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/prefilter/handle.h"
#include "pg/prefilter/stats.h"
#include "pg/skip/index_pages.h"
#include "pg/skip/pages.h"

/* Workers take the table in at least this many stretches, so that they finish together. */
#define STRETCHES_PER_TABLE 256
#define LONGEST_STRETCH 4096

/* How much of the table has been claimed.  In shared memory if the scan is parallel. */
typedef struct Progress
{
	BlockNumber npages; /* when the scan began */
	pg_atomic_uint64 claimed;
} Progress;

/* A filter that has an index, and the pages that the index leaves. */
typedef struct Guide
{
	const BfFilterUse *use;
	bool is_settled;   /* have the keys been obtained since the scan last started? */
	uint64 generation; /* of the filter that the index was last searched for */
	bool is_useful;	   /* false if the search was given up, so that no page is ruled out */
	BfPageSet pages;
	MemoryContext context; /* holds "pages", or is NULL */
} Guide;

struct BfPageSkipper
{
	ScanState *scan;
	Guide *guides;
	int nguides;

	Progress *progress; /* NULL before the first run of a scan that is not parallel */
	Progress own_progress;

	/* What is left of the stretch that this process has claimed */
	BlockNumber next;
	BlockNumber end;
};

/* Make a scan's page skipper, or return NULL if none of its BfFilterUses has an index. */
BfPageSkipper *
bf_page_skipper_create(ScanState *scan, List *filters)
{
	BfPageSkipper *skipper = NULL;
	ListCell *cell;

	foreach (cell, filters)
	{
		if (!OidIsValid(((BfFilterUse *) lfirst(cell))->index))
			continue;
		if (skipper == NULL)
		{
			skipper = palloc0(sizeof(BfPageSkipper));
			skipper->scan = scan;
			skipper->guides = palloc0((size_t) list_length(filters) * sizeof(Guide));
		}
		skipper->guides[skipper->nguides++].use = lfirst(cell);
	}
	return skipper;
}

/* Start again.  A parallel scan's shared counter is reset by bf_page_skipper_init_shared(). */
void
bf_page_skipper_rescan(BfPageSkipper *skipper)
{
	skipper->next = skipper->end = 0;
	if (skipper->progress == &skipper->own_progress)
		skipper->progress = NULL;
	for (int i = 0; i < skipper->nguides; i++)
		skipper->guides[i].is_settled = false;
}

/* The size of the shared memory that a parallel scan needs. */
Size
bf_page_skipper_shared_size(void)
{
	return sizeof(Progress);
}

/* Set up the counter of claimed pages, or reset it.  In a parallel scan, the leader does this. */
void
bf_page_skipper_init_shared(BfPageSkipper *skipper, void *shared)
{
	skipper->progress = shared;
	skipper->progress->npages = RelationGetNumberOfBlocks(skipper->scan->ss_currentRelation);
	pg_atomic_init_u64(&skipper->progress->claimed, 0);
}

/* Start using the shared counter.  Every process calls this, including the leader. */
void
bf_page_skipper_attach(BfPageSkipper *skipper, void *shared)
{
	skipper->progress = shared;
}

/* Search the index if the keys are known by now, unless it was already searched for them. */
static void
settle(BfPageSkipper *skipper, Guide *guide)
{
	EState *estate = skipper->scan->ps.state;
	BfPrefilter *prefilter = bf_prefilter_find(estate, guide->use->handle);
	const BfKeyRanges *ranges = bf_prefilter_ranges(prefilter, guide->use);
	MemoryContext caller_context;

	guide->is_settled = ranges != NULL;
	if (ranges == NULL || guide->generation == prefilter->generation)
		return;
	if (guide->context == NULL)
		guide->context =
			AllocSetContextCreate(estate->es_query_cxt, "Pages to read", ALLOCSET_DEFAULT_SIZES);
	MemoryContextReset(guide->context);
	caller_context = MemoryContextSwitchTo(guide->context);
	guide->is_useful =
		bf_find_pages(skipper->scan, guide->use, ranges, skipper->progress->npages, &guide->pages);
	MemoryContextSwitchTo(caller_context);
	guide->generation = prefilter->generation;
}

/* Claim the next stretch of the table.  Returns false if none is left. */
static bool
claim_stretch(BfPageSkipper *skipper)
{
	Progress *progress = skipper->progress;
	uint64 start = pg_atomic_read_u64(&progress->claimed);
	uint64 length = progress->npages;

	if (start >= progress->npages)
		return false;
	if (progress != &skipper->own_progress)
		length = Min(length / STRETCHES_PER_TABLE, LONGEST_STRETCH);
	for (Guide *guide = skipper->guides; guide < skipper->guides + skipper->nguides; guide++)
	{
		if (!guide->is_settled)
			settle(skipper, guide);
		if (!guide->is_settled)
			length = Min(length, Min(start / 4, LONGEST_STRETCH));
	}

	length = Max(length, 1);
	start = pg_atomic_fetch_add_u64(&progress->claimed, (int64) length);
	skipper->next = (BlockNumber) Min(start, progress->npages);
	skipper->end = (BlockNumber) Min(start + length, progress->npages);
	return start < progress->npages;
}

static bool
rules_out_pages(const Guide *guide)
{
	return guide->is_settled && guide->is_useful;
}

/* The first page of the stretch, from this one on, that every index leaves; or its end. */
static BlockNumber
first_wanted_page(const BfPageSkipper *skipper, BlockNumber page)
{
	for (int i = 0; i < skipper->nguides && page < skipper->end; i++)
	{
		const BfPageSet *pages = &skipper->guides[i].pages;
		int member = (int) (page >> pages->shift);

		if (!rules_out_pages(&skipper->guides[i]) || bms_is_member(member, pages->members))
			continue;
		member = bms_next_member(pages->members, member);
		page = member < 0 ? skipper->end : (BlockNumber) member << pages->shift;

		/* Ask the other indexes again, about the new page. */
		i = -1;
	}
	return Min(page, skipper->end);
}

/* The first page of the stretch, after this one, that some index rules out; or its end. */
static BlockNumber
end_of_run(const BfPageSkipper *skipper, BlockNumber first)
{
	BlockNumber end = skipper->end;

	for (const Guide *guide = skipper->guides; guide < skipper->guides + skipper->nguides; guide++)
	{
		BlockNumber page = first;

		if (!rules_out_pages(guide))
			continue;
		while (page < end &&
			   bms_is_member((int) (page >> guide->pages.shift), guide->pages.members))
			page++;
		end = page;
	}
	return end;
}

/* Find the next run of pages to read.  Returns its length, which is 0 at the end of the table. */
BlockNumber
bf_next_page_run(BfPageSkipper *skipper, BlockNumber *first)
{
	NodeInstrumentation *counts = skipper->scan->ps.instrument;

	if (skipper->progress == NULL)
		bf_page_skipper_init_shared(skipper, &skipper->own_progress);
	while (skipper->next < skipper->end || claim_stretch(skipper))
	{
		*first = first_wanted_page(skipper, skipper->next);
		bf_join_counts[BF_PAGES_SKIPPED] += *first - skipper->next;
		if (counts != NULL)
			BF_SKIP_COUNT(counts) += *first - skipper->next;
		skipper->next = end_of_run(skipper, *first);
		if (skipper->next > *first)
			return skipper->next - *first;
	}
	return 0;
}

/* Name the indexes in EXPLAIN, and give the pages skipped over all loops and processes. */
void
bf_page_skipper_explain(const BfPageSkipper *skipper, ExplainState *es)
{
	const NodeInstrumentation *counts = skipper->scan->ps.instrument;
	List *names = NIL;

	for (int i = 0; i < skipper->nguides; i++)
		names = lappend(names, get_rel_name(skipper->guides[i].use->index));
	ExplainPropertyList("Skips by Index", names, es);
	if (es->analyze && counts != NULL)
		ExplainPropertyFloat("Pages Skipped", NULL, BF_SKIP_COUNT(counts), 0, es);
}
