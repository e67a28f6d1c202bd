/*
 * write.c
 *		Set a row's bits in a group's pages, and log that.
 *
 * The WAL record is of the server's generic type, which it replays with no library
 * loaded: for each page, a list of offsets and the bytes that go there.  We write it
 * ourselves, as GenericXLogFinish() would copy and compare whole pages to find them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/generic_xlog.h"
#include "access/rmgr.h"
#include "access/xloginsert.h"
#include "miscadmin.h"

#include "core/base/bits.h"
#include "pg/index/storage/pages.h"
#include "pg/index/storage/write.h"

#define ST_SORT sort_keys
#define ST_ELEMENT_TYPE BfIndexKey
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* A page that needs more bits than this is changed by several records. */
#define MOST_BITS 512

/* A fragment of a generic WAL record is an offset, a length and the data, here one byte. */
#define FRAGMENT_SIZE (2 * sizeof(OffsetNumber) + 1)

typedef struct LockedPage
{
	Buffer buffer;
	size_t nbits;
	uint16 bits[MOST_BITS]; /* offsets in the grid of the bits to set */
	char fragments[MOST_BITS * FRAGMENT_SIZE];
} LockedPage;

/* The pages that the next record will change, in order. */
typedef struct Writer
{
	Relation index;
	int npages;
	LockedPage pages[MAX_GENERIC_XLOG_PAGES];
} Writer;

/* Set a page's listed bits, and prepare the WAL fragments that describe them. */
static void
set_bits(LockedPage *locked)
{
	Page page = BufferGetPage(locked->buffer);
	uint8 *grid = (uint8 *) bf_grid_of(page);

	for (size_t i = 0; i < locked->nbits; i++)
	{
		uint8 *byte = grid + locked->bits[i] / 8;
		OffsetNumber header[2] = {(OffsetNumber) (byte - (uint8 *) page), 1};
		char *fragment = locked->fragments + i * FRAGMENT_SIZE;

		bf_bit_set(grid, locked->bits[i]);
		memcpy(fragment, header, sizeof(header));
		fragment[sizeof(header)] = (char) *byte;
	}
	MarkBufferDirty(locked->buffer);
}

/* Change the writer's pages, log them in one record, and release them. */
static void
flush(Writer *writer)
{
	LockedPage *end = writer->pages + writer->npages;

	if (writer->npages == 0)
		return;
	START_CRIT_SECTION();
	for (LockedPage *page = writer->pages; page < end; page++)
		set_bits(page);
	if (RelationNeedsWAL(writer->index))
	{
		XLogRecPtr position;

		XLogBeginInsert();
		for (LockedPage *page = writer->pages; page < end; page++)
		{
			XLogRegisterBuffer((uint8) (page - writer->pages), page->buffer, REGBUF_STANDARD);
			XLogRegisterBufData((uint8) (page - writer->pages), page->fragments,
								(int) (page->nbits * FRAGMENT_SIZE));
		}
		position = XLogInsert(RM_GENERIC_ID, 0);
		for (LockedPage *page = writer->pages; page < end; page++)
			PageSetLSN(BufferGetPage(page->buffer), position);
	}
	END_CRIT_SECTION();

	for (LockedPage *page = writer->pages; page < end; page++)
		UnlockReleaseBuffer(page->buffer);
	writer->npages = 0;
}

/*
 * Lock a page, which the caller must then pass to keep_if_changed().  Pages are held only in
 * ascending order, so that two writers cannot deadlock.  Those already held are flushed
 * first if this one would break that order, or would not fit in their record.
 */
static LockedPage *
lock_page(Writer *writer, BlockNumber block)
{
	LockedPage *page;

	if (writer->npages == MAX_GENERIC_XLOG_PAGES ||
		(writer->npages > 0 &&
		 BufferGetBlockNumber(writer->pages[writer->npages - 1].buffer) >= block))
		flush(writer);
	CHECK_FOR_INTERRUPTS();
	page = &writer->pages[writer->npages];
	page->buffer =
		bf_read_index_page(writer->index, block, BF_FILTER_PAGE, BUFFER_LOCK_EXCLUSIVE, NULL);
	page->nbits = 0;
	return page;
}

/* Add the page just locked to the next WAL record, or release it if it needs no change. */
static void
keep_if_changed(Writer *writer, const LockedPage *page)
{
	if (page->nbits > 0)
		writer->npages++;
	else
		UnlockReleaseBuffer(page->buffer);
}

/*
 * Add keys to the filter of one range, and WAL-log the bits that were not yet set.  The
 * group must have pages.  "keys" is sorted in place.
 */
void
bf_write_keys(Relation index, const BfGroup *group, unsigned range, BfIndexKey *keys, size_t n)
{
	Writer writer;
	size_t i = 0;

	writer.index = index;
	writer.npages = 0;
	sort_keys(keys, n);
	while (i < n)
	{
		uint32 number = bf_page_of(keys[i], group->shape);
		LockedPage *page = lock_page(&writer, group->first_page + number);
		const BfGrid *grid = bf_grid_of(BufferGetPage(page->buffer));

		for (; i < n && bf_page_of(keys[i], group->shape) == number &&
			   page->nbits + BF_MAX_INDEX_HASHES <= MOST_BITS;
			 i++)
			page->nbits +=
				bf_grid_lacks(grid, group->shape, range, keys[i], page->bits + page->nbits);
		keep_if_changed(&writer, page);
	}
	flush(&writer);
}

/* Mark a range as overflowed in every page of its group, so that it matches everything. */
void
bf_write_overflow(Relation index, const BfGroup *group, unsigned range)
{
	Writer writer;

	writer.index = index;
	writer.npages = 0;
	for (uint32 number = 0; number < group->shape.npages; number++)
	{
		LockedPage *page = lock_page(&writer, group->first_page + number);

		page->nbits = bf_grid_lacks_overflow(bf_grid_of(BufferGetPage(page->buffer)), group->shape,
											 range, page->bits);
		keep_if_changed(&writer, page);
	}
	flush(&writer);
}
