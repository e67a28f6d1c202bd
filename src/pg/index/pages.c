/*
 * pages.c
 *		Read, check and add the pages of an index.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xloginsert.h"
#include "miscadmin.h"

#include "pg/index/pages.h"

#define FORMAT_VERSION 1

/* The special space of every page */
typedef struct Label
{
	BlockNumber block;
	uint16 version;
	uint16 kind;
} Label;

#define LABEL_OFFSET (BLCKSZ - MAXALIGN(sizeof(Label)))
#define GRID_END (MAXALIGN(SizeOfPageHeaderData) + sizeof(BfGrid))

static Label *
label_of(Page page)
{
	return (Label *) (page + LABEL_OFFSET);
}

/* Raise an error for a corrupt index page.  "detail" is a full sentence, and is not translated. */
void
bf_report_damage(Relation index, BlockNumber block, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_INDEX_CORRUPTED),
			errmsg("index \"%s\" is damaged at block %u", RelationGetRelationName(index), block),
			errdetail_internal("%s", detail), errhint("REINDEX the index."));
}

/*
 * Pin and lock a page, and return its buffer for the caller to release.  Raises an error
 * unless the page has the expected kind, block number and format version.
 *
 * The page's bounds are checked too, since a full-page image in WAL leaves out whatever lies
 * between pd_lower and pd_upper.
 */
Buffer
bf_read_index_page(Relation index, BlockNumber block, BfPageKind kind, int lock_mode)
{
	Buffer buffer = ReadBuffer(index, block);
	PageHeader header = (PageHeader) BufferGetPage(buffer);
	const Label *label = label_of((Page) header);

	LockBuffer(buffer, lock_mode);
	if (unlikely(label->kind != kind || label->block != block || header->pd_upper != LABEL_OFFSET ||
				 header->pd_special != LABEL_OFFSET ||
				 (kind == BF_FILTER_PAGE && header->pd_lower != GRID_END)))
		bf_report_damage(index, block, "The page is not the one that belongs there.");
	if (unlikely(label->version != FORMAT_VERSION))
		bf_report_damage(index, block,
						 psprintf("The page has format version %d, and this library reads only %d.",
								  label->version, FORMAT_VERSION));
	return buffer;
}

/*
 * Initialize an empty page in BLCKSZ bytes of aligned memory.  Raises an error if the
 * server's pages are too small for a grid.
 */
void
bf_init_index_page(Page page, BfPageKind kind)
{
	if (GRID_END > LABEL_OFFSET)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a bloomfilter index needs a server with pages of at least 8 kB"));
	PageInit(page, BLCKSZ, sizeof(Label));
	*label_of(page) = (Label){.version = FORMAT_VERSION, .kind = (uint16) kind};
	if (kind == BF_FILTER_PAGE)
		((PageHeader) page)->pd_lower = GRID_END;
}

/*
 * Write a page at the end of a fork, WAL-log it if needed, and return its block number.
 * That number is also stored in "contents".  Nobody else may be extending the index.
 *
 * The init fork of an unlogged index is logged too, since it must survive a crash.
 */
BlockNumber
bf_append_index_page(Relation index, ForkNumber fork, Page contents)
{
	Buffer buffer = ReadBufferExtended(index, fork, P_NEW, RBM_NORMAL, NULL);
	BlockNumber block = BufferGetBlockNumber(buffer);

	label_of(contents)->block = block;
	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	START_CRIT_SECTION();
	memcpy(BufferGetPage(buffer), contents, BLCKSZ);
	MarkBufferDirty(buffer);
	if (RelationNeedsWAL(index) || fork == INIT_FORKNUM)
		log_newpage_buffer(buffer, true);
	END_CRIT_SECTION();
	UnlockReleaseBuffer(buffer);
	return block;
}
