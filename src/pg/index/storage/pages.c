/*
 * pages.c
 *		Read, check and add the pages of an index.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xloginsert.h"
#include "miscadmin.h"

#include "pg/index/storage/pages.h"

/* The special space of every page */
typedef struct Label
{
	BlockNumber block;
	uint16 version;
	uint16 type;
} Label;

#define LABEL_OFFSET (BLCKSZ - MAXALIGN(sizeof(Label)))
#define GRID_END (MAXALIGN(SizeOfPageHeaderData) + sizeof(BfGrid))

static Label *
label_of(Page page)
{
	return (Label *) (page + LABEL_OFFSET);
}

/*
 * Raise an error for a corrupt index page, or if "damaged" is not NULL, only set *damaged.
 * "detail" is a full sentence, and is not translated.
 */
void
bf_report_damage(Relation index, BlockNumber block, const char *detail, bool *damaged)
{
	if (damaged == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INDEX_CORRUPTED),
			errmsg("index \"%s\" is damaged at block %u", RelationGetRelationName(index), block),
			errdetail_internal("%s", detail), errhint("REINDEX the index."));
	*damaged = true;
}

/*
 * Pin and lock a page, and return its buffer for the caller to release.  The page must have
 * the expected type and block number, and a format that we know.  If not, this raises an
 * error; or if "damaged" is not NULL, it sets *damaged and returns InvalidBuffer.
 *
 * The page's bounds are checked too, since a full-page image in WAL leaves out whatever lies
 * between pd_lower and pd_upper.
 */
Buffer
bf_read_index_page(Relation index, BlockNumber block, BfPageType type, int lock_mode, bool *damaged)
{
	Buffer buffer = ReadBuffer(index, block);
	PageHeader header = (PageHeader) BufferGetPage(buffer);
	const Label *label = label_of((Page) header);
	const char *fault;

	LockBuffer(buffer, lock_mode);
	if (unlikely(label->type != type || label->block != block || header->pd_upper != LABEL_OFFSET ||
				 header->pd_special != LABEL_OFFSET ||
				 (type == BF_FILTER_PAGE && header->pd_lower != GRID_END)))
		fault = "The page is not the one that belongs there.";
	else if (unlikely(label->version < 1 || label->version > BF_INDEX_FORMAT))
		fault = psprintf("The page has format version %d, and this library reads only 1 to %d.",
						 label->version, BF_INDEX_FORMAT);
	else
		return buffer;

	UnlockReleaseBuffer(buffer);
	bf_report_damage(index, block, fault, damaged);
	return InvalidBuffer;
}

/* Return a page's format version.  The version of page 0 is that of the index as a whole. */
int
bf_page_version(Page page)
{
	return label_of(page)->version;
}

/*
 * Initialize an empty page in BLCKSZ bytes of aligned memory.  Raises an error if the
 * server's pages are too small for a grid.
 */
void
bf_init_index_page(Page page, BfPageType type)
{
	if (GRID_END > LABEL_OFFSET)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a bloomfilter index needs a server with pages of at least 8 kB"));
	PageInit(page, BLCKSZ, sizeof(Label));

	/* Filter pages are alike in all formats, so they get version 1, which suits any index. */
	*label_of(page) =
		(Label){.version = type == BF_FILTER_PAGE ? 1 : BF_INDEX_FORMAT, .type = (uint16) type};
	if (type == BF_FILTER_PAGE)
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
