/*
 * directory.c
 *		The list of an index's groups.
 *
 * Page 0 has the newest groups, which is all of them for a table of up to about 25 GB.
 * When it is full they move to a new page, and each page points to the one before.
 * A reader needs no lock across pages: an entry on an older page stays there.
 *
 * Everything that is read is checked, since a wrong entry would silently lose rows.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/generic_xlog.h"
#include "storage/lmgr.h"

#include "core/base/hash.h"
#include "pg/index/directory.h"
#include "pg/index/pages.h"

#define FIRST_PAGE 0

/* The contents of a page */
typedef struct Listing
{
	uint64 checksum; /* of all the rest */
	uint64 changes;	 /* meaningful in page 0 only */
	BfIndexRate rate;
	BlockNumber previous; /* FIRST_PAGE if there is none */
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

/* Pin and lock a directory page, and verify its checksum. */
static Buffer
read_listing(Relation index, BlockNumber block, int lock_mode)
{
	Buffer buffer = bf_read_index_page(index, block, BF_DIRECTORY_PAGE, lock_mode);
	const Listing *listing = listing_of(BufferGetPage(buffer));

	if (listing->ngroups > MAX_GROUPS || listing->checksum != checksum_of(listing))
		bf_report_damage(index, block, "The directory does not match its checksum.");
	return buffer;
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
 * Raise an error unless the index has this page.  *npages caches the index's length.  Pages
 * are added before the entries that point to them, so only damage can leave one missing.
 */
static void
require_page(Relation index, BlockNumber block, BlockNumber *npages)
{
	if (block >= *npages && block >= (*npages = RelationGetNumberOfBlocks(index)))
		bf_report_damage(index, block, "The index ends before that page.");
}

/*
 * Copy the directory into the current memory context.  Groups that end at or before table
 * page "from_block" may be left out; pass 0 to get them all.  The caller need not lock the
 * directory.  Raises an error if it is damaged.
 */
BfDirectory
bf_read_directory(Relation index, BlockNumber from_block)
{
	BfDirectory directory = {0};
	BlockNumber block = FIRST_PAGE;
	BlockNumber npages = 0;

	do
	{
		Buffer buffer;
		const Listing *listing;
		BfGroup *later = directory.groups;

		require_page(index, block, &npages);
		buffer = read_listing(index, block, BUFFER_LOCK_SHARE);
		listing = listing_of(BufferGetPage(buffer));
		if (block == FIRST_PAGE)
			directory = (BfDirectory){listing->changes, listing->rate};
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
		if (group->shape.npages > 0)
			require_page(index, group->first_page + group->shape.npages - 1, &npages);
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
	Buffer buffer = bf_read_index_page(index, FIRST_PAGE, BF_DIRECTORY_PAGE, BUFFER_LOCK_SHARE);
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

/* A page, while it is being changed. */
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
	Change change = {read_listing(index, block, BUFFER_LOCK_EXCLUSIVE), GenericXLogStart(index)};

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

/* Replace a group's entry, which must be on directory page "block" or on an older one. */
static void
replace_on_older_page(Relation index, BlockNumber block, const BfGroup *group)
{
	Change change = start_change(index, block);
	int i = 0;

	while (change.listing->groups[0].first_block > group->first_block)
	{
		block = change.listing->previous;
		Assert(block != FIRST_PAGE);
		abandon_change(&change);
		change = start_change(index, block);
	}
	while (change.listing->groups[i].first_block != group->first_block)
		i++;
	change.listing->groups[i] = *group;
	finish_change(&change);
}

/*
 * Replace the entry that has the same "first_block", or else append the group, which must
 * then start where the last one ends.  Either way, the count of changes goes up.  Except in
 * a build, the caller must hold bf_lock_directory().
 *
 * An older page is changed before page 0, so that whoever sees the new count also sees the
 * new entry.
 */
void
bf_store_group(Relation index, const BfGroup *group)
{
	Change change = start_change(index, FIRST_PAGE);
	Listing *listing = change.listing;
	uint32 i = 0;

	if (listing->ngroups > 0 && group->first_block < listing->groups[0].first_block)
	{
		replace_on_older_page(index, listing->previous, group);
		finish_change(&change);
		return;
	}

	while (i < listing->ngroups && listing->groups[i].first_block != group->first_block)
		i++;
	if (i == MAX_GROUPS)
	{
		PGAlignedBlock copy;

		memcpy(copy.data, change.page, BLCKSZ);
		listing->previous = bf_append_index_page(index, MAIN_FORKNUM, copy.data);
		listing->ngroups = i = 0;
	}
	listing->groups[i] = *group;
	listing->ngroups = Max(listing->ngroups, i + 1);
	finish_change(&change);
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
