/*
 * directory.c
 *		The list of an index's groups.
 *
 * Page 0 has the newest groups, which is all of them for a table of up to about 25 GB.
 * When a page overflows, its first entries move to a new page, to which it then points.  A
 * reader follows those pointers and needs no lock across pages, since an entry only ever moves
 * to a page that the reader has yet to visit.
 *
 * Everything that is read is checked, since a wrong entry would silently lose rows.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/generic_xlog.h"
#include "storage/lmgr.h"

#include "core/base/hash.h"
#include "pg/index/storage/directory.h"
#include "pg/index/storage/pages.h"

#define FIRST_PAGE 0

/* The contents of a directory page */
typedef struct Listing
{
	uint64 checksum; /* covers the fields and entries that follow */
	uint64 changes;	 /* meaningful in page 0 only */
	BfIndexRate rate;
	BlockNumber previous; /* page with the earlier groups, or FIRST_PAGE if none */
	uint32 ngroups;
	BfGroup groups[FLEXIBLE_ARRAY_MEMBER];
} Listing;

#define MAX_GROUPS ((sizeof(BfGrid) - sizeof(Listing)) / sizeof(BfGroup))

static Listing *
listing_of(Page page)
{
	return (Listing *) PageGetContents(page);
}

static uint64
checksum_of(const Listing *listing)
{
	return XXH3_64bits(&listing->changes,
					   (size_t) ((const char *) &listing->groups[listing->ngroups] -
								 (const char *) &listing->changes));
}

/* Update a directory page's checksum and pd_lower after a change. */
static void
seal(Page page)
{
	Listing *listing = listing_of(page);

	listing->checksum = checksum_of(listing);
	((PageHeader) page)->pd_lower = (uint16) ((char *) &listing->groups[listing->ngroups] - page);
}

/* Like bf_read_index_page(), for a directory page, whose checksum is verified too. */
static Buffer
read_listing(Relation index, BlockNumber block, int lock_mode, bool *damaged)
{
	Buffer buffer = bf_read_index_page(index, block, BF_DIRECTORY_PAGE, lock_mode, damaged);
	const Listing *listing;

	if (!BufferIsValid(buffer))
		return InvalidBuffer;
	listing = listing_of(BufferGetPage(buffer));
	if (listing->ngroups <= MAX_GROUPS && listing->checksum == checksum_of(listing))
		return buffer;
	UnlockReleaseBuffer(buffer);
	bf_report_damage(index, block, "The directory does not match its checksum.", damaged);
	return InvalidBuffer;
}

/*
 * Make the entry for a group that starts at "first_block".  This allocates no index pages
 * and stores nothing.  The group is cut short if it would reach InvalidBlockNumber.
 */
BfGroup
bf_new_group(BlockNumber first_block, BfGroupShape shape)
{
	return (BfGroup){
		first_block,
		Min((uint32) shape.nranges * shape.range_pages, InvalidBlockNumber - first_block), shape};
}

/* Write an empty directory as page 0 of a fork.  Raises an error if the fork was not empty. */
void
bf_create_directory(Relation index, ForkNumber fork, BfIndexRate rate)
{
	PGAlignedBlock page;

	bf_init_index_page(page.data, BF_DIRECTORY_PAGE);
	listing_of(page.data)->rate = rate;
	seal(page.data);
	if (bf_append_index_page(index, fork, page.data) != FIRST_PAGE)
		elog(ERROR, "index \"%s\" already contains data", RelationGetRelationName(index));
}

/*
 * Test whether the index has this page, and report damage if not.  Pages are added before the
 * entries that point to them, so none should be missing.  An index never shrinks, so the length
 * that this backend saw last usually saves a system call.
 */
static bool
has_page(Relation index, BlockNumber block, bool *damaged)
{
	BlockNumber seen = RelationGetSmgr(index)->smgr_cached_nblocks[MAIN_FORKNUM];

	if ((seen != InvalidBlockNumber && block < seen) || block < RelationGetNumberOfBlocks(index))
		return true;
	bf_report_damage(index, block, "The index ends before that page.", damaged);
	return false;
}

/*
 * Copy the directory into the current memory context.  Groups that end at or before table
 * page "from_block" may be left out; pass 0 to get them all.  The caller need not lock the
 * directory.  Damage raises an error; or if "damaged" is not NULL, it sets *damaged, and the
 * result must not be used.
 */
BfDirectory
bf_read_directory(Relation index, BlockNumber from_block, bool *damaged)
{
	BfDirectory directory = {0};
	BlockNumber block = FIRST_PAGE;

	do
	{
		Buffer buffer;
		const Listing *listing;
		BfGroup *later = directory.groups;

		if (!has_page(index, block, damaged))
			return directory;
		buffer = read_listing(index, block, BUFFER_LOCK_SHARE, damaged);
		if (!BufferIsValid(buffer))
			return directory;
		listing = listing_of(BufferGetPage(buffer));
		if (block == FIRST_PAGE)
			directory = (BfDirectory){listing->changes, listing->rate,
									  bf_page_version(BufferGetPage(buffer))};
		directory.groups =
			palloc((listing->ngroups + (size_t) directory.ngroups) * sizeof(BfGroup));
		memcpy(directory.groups, listing->groups, listing->ngroups * sizeof(BfGroup));
		if (later != NULL)
		{
			memcpy(directory.groups + listing->ngroups, later,
				   (size_t) directory.ngroups * sizeof(BfGroup));
			pfree(later);
		}
		directory.ngroups += (int) listing->ngroups;
		block = listing->previous;
		UnlockReleaseBuffer(buffer);
	} while (block != FIRST_PAGE && directory.groups[0].first_block > from_block);

	for (BfGroup *group = directory.groups; group < directory.groups + directory.ngroups; group++)
	{
		Assert(group == directory.groups ||
			   group->first_block == group[-1].first_block + group[-1].nblocks);
		if (group->shape.npages > 0 &&
			!has_page(index, group->first_page + group->shape.npages - 1, damaged))
			break;
	}
	return directory;
}

/*
 * Find the group that covers a table page, or return NULL if this copy of the directory has
 * none.  The result points into the copy.  The search runs backwards, since most rows go
 * into the last group.
 */
BfGroup *
bf_find_group(const BfDirectory *directory, BlockNumber block)
{
	for (int i = directory->ngroups - 1; i >= 0; i--)
		if (directory->groups[i].first_block <= block)
			return bf_group_covers(&directory->groups[i], block) ? &directory->groups[i] : NULL;
	return NULL;
}

/*
 * Read the directory's current count of changes.  If it differs from a copy's, that copy is
 * out of date or a refresh has begun since it was taken.
 */
uint64
bf_count_changes(Relation index)
{
	Buffer buffer =
		bf_read_index_page(index, FIRST_PAGE, BF_DIRECTORY_PAGE, BUFFER_LOCK_SHARE, NULL);
	uint64 changes = listing_of(BufferGetPage(buffer))->changes;

	UnlockReleaseBuffer(buffer);
	return changes;
}

/*
 * Take the heavyweight lock that is needed to change the directory or to add index pages.
 * It does not block readers.  A build needs no lock, since nobody else can write to its
 * index.
 */
void
bf_lock_directory(Relation index)
{
	LockPage(index, FIRST_PAGE, ExclusiveLock);
}

/* Release the lock taken by bf_lock_directory(). */
void
bf_unlock_directory(Relation index)
{
	UnlockPage(index, FIRST_PAGE, ExclusiveLock);
}

/* A directory page that is locked for a change, with the WAL record being built for it */
typedef struct Change
{
	Buffer buffer;
	GenericXLogState *log;
	Page page;
	Listing *listing;
} Change;

static Change
start_change(Relation index, BlockNumber block)
{
	Change change = {read_listing(index, block, BUFFER_LOCK_EXCLUSIVE, NULL),
					 GenericXLogStart(index)};

	change.page = GenericXLogRegisterBuffer(change.log, change.buffer, 0);
	change.listing = listing_of(change.page);
	return change;
}

static void
finish_change(const Change *change)
{
	change->listing->changes++;
	seal(change->page);
	GenericXLogFinish(change->log);
	UnlockReleaseBuffer(change->buffer);
}

static void
abandon_change(const Change *change)
{
	GenericXLogAbort(change->log);
	UnlockReleaseBuffer(change->buffer);
}

/* Test whether the entry for a group that starts at "first_block" is on an older page. */
static bool
is_on_older_page(const Listing *listing, BlockNumber first_block)
{
	return listing->ngroups > 0 && first_block < listing->groups[0].first_block;
}

/*
 * Put groups into a directory page, in place of the entry that starts where they do, or else at
 * the end.  If the page overflows, its first entries move to new pages.
 */
static void
put_groups(Relation index, const Change *change, const BfGroup *groups, size_t count)
{
	Listing *listing = change->listing;
	BfGroup *all = palloc((listing->ngroups + count) * sizeof(BfGroup));
	size_t before = 0;
	size_t after;
	size_t total;

	while (before < listing->ngroups && listing->groups[before].first_block != groups->first_block)
		before++;
	after = listing->ngroups - Min(before + 1, listing->ngroups);
	total = before + count + after;
	memcpy(all, listing->groups, before * sizeof(BfGroup));
	memcpy(all + before, groups, count * sizeof(BfGroup));
	memcpy(all + before + count, listing->groups + listing->ngroups - after,
		   after * sizeof(BfGroup));

	for (size_t done = 0;;)
	{
		PGAlignedBlock copy;

		listing->ngroups = (uint32) Min(total - done, MAX_GROUPS);
		memcpy(listing->groups, all + done, listing->ngroups * sizeof(BfGroup));
		if ((done += listing->ngroups) == total)
			break;
		seal(change->page);
		memcpy(copy.data, change->page, BLCKSZ);
		listing->previous = bf_append_index_page(index, MAIN_FORKNUM, copy.data);
	}
	pfree(all);
}

/*
 * Store consecutive groups in one step, and add one to the count of changes.  They replace the
 * entry that starts where they do, and must then cover the same table pages.  If there is no
 * such entry, they must start where the last group ends.  Except in a build, the caller must
 * hold bf_lock_directory().
 *
 * An older page is changed before page 0, so that whoever sees the new count also sees the
 * new entries.
 */
void
bf_store_groups(Relation index, const BfGroup *groups, int count)
{
	Change first = start_change(index, FIRST_PAGE);

	if (is_on_older_page(first.listing, groups->first_block))
	{
		Change older = start_change(index, first.listing->previous);

		while (is_on_older_page(older.listing, groups->first_block))
		{
			BlockNumber block = older.listing->previous;

			Assert(block != FIRST_PAGE);
			abandon_change(&older);
			older = start_change(index, block);
		}
		put_groups(index, &older, groups, (size_t) count);
		finish_change(&older);
	}
	else
		put_groups(index, &first, groups, (size_t) count);
	finish_change(&first);
}

/*
 * Shorten the last group to end where the table now ends.  Does nothing unless that group
 * starts at "first_block" and the table ends inside it.  The caller must hold
 * bf_lock_directory().
 *
 * The table's length is read under the buffer lock on page 0.  So an insert into a later
 * table page reads the count of changes after this change, and starts again.
 */
void
bf_end_last_group(Relation index, Relation table, BlockNumber first_block)
{
	Change change = start_change(index, FIRST_PAGE);
	BfGroup *last = &change.listing->groups[change.listing->ngroups - 1];
	BlockNumber end = RelationGetNumberOfBlocks(table);

	Assert(change.listing->ngroups > 0);
	if (last->first_block != first_block || end <= first_block || !bf_group_covers(last, end))
	{
		abandon_change(&change);
		return;
	}
	last->nblocks = end - first_block;
	finish_change(&change);
}
