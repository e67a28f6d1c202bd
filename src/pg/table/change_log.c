/*
 * change_log.c
 *		A list of keys to add and remove, which can be searched and takes bounded memory.
 *
 * The newest changes are in a hash table.  When that is full, they are sorted and
 * appended to a temporary file as one run.  Memory keeps the first key of each page
 * of the file, so a search reads about one page of each run.
 *
 * A change records the subtransaction that made it, as a row does, and is ignored
 * if that has been rolled back.  So nothing needs to be done at a savepoint.
 *
 * A removal also records its command, and is hidden from snapshots that still see
 * the deleted row.  An addition is never hidden, since a filter may have extra keys.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "commands/tablespace.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/wait_event.h"

#include "pg/table/change_log.h"

#define FIRST_ROOM 16
#define PAGE_CHANGES 128
#define RUN_PAGES 1024
#define RUN_CHANGES (RUN_PAGES * PAGE_CHANGES) /* 4 MB */

typedef struct Change
{
	BfShortHash hash;
	TransactionId xid;
	CommandId command; /* of a removal */
	int32 copies;	   /* negative for a removal */
	uint32 next;	   /* in its bucket, counting from 1; 0 at the end */
} Change;

struct BfChangeLog
{
	Change *changes;
	uint32 *buckets; /* as many as there is room for changes */
	uint32 nchanges;
	uint32 room;

	File file;	/* 0 until it is needed */
	List *runs; /* for each, the bf_neutral_order() of the first change on each page */
};

#define ST_SORT sort_changes
#define ST_ELEMENT_TYPE Change
#define ST_COMPARE(a, b) \
	((bf_neutral_order((a)->hash) > bf_neutral_order((b)->hash)) - \
	 (bf_neutral_order((a)->hash) < bf_neutral_order((b)->hash)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Make an empty log, whose memory lasts until the transaction ends. */
BfChangeLog *
bf_change_log_create(void)
{
	BfChangeLog *log = MemoryContextAllocZero(TopTransactionContext, sizeof(BfChangeLog));

	log->room = FIRST_ROOM;
	log->changes = MemoryContextAlloc(TopTransactionContext, FIRST_ROOM * sizeof(Change));
	log->buckets = MemoryContextAlloc(TopTransactionContext, FIRST_ROOM * sizeof(uint32));
	memset(log->buckets, 0, FIRST_ROOM * sizeof(uint32));
	return log;
}

static uint32 *
bucket_of(const BfChangeLog *log, BfShortHash hash)
{
	return &log->buckets[hash.low & (log->room - 1)];
}

static void
link_change(BfChangeLog *log, uint32 i)
{
	uint32 *bucket = bucket_of(log, log->changes[i].hash);

	log->changes[i].next = *bucket;
	*bucket = i + 1;
}

static void
fill_buckets(BfChangeLog *log)
{
	memset(log->buckets, 0, log->room * sizeof(uint32));
	for (uint32 i = 0; i < log->nchanges; i++)
		link_change(log, i);
}

static void
grow(BfChangeLog *log)
{
	uint32 room = log->room * 2;

	log->changes = repalloc(log->changes, room * sizeof(Change));
	log->buckets = repalloc(log->buckets, room * sizeof(uint32));
	log->room = room;
	fill_buckets(log);
}

/* The file must outlive the statement and the subtransaction that first need it. */
static void
open_file(BfChangeLog *log)
{
	ResourceOwner caller = CurrentResourceOwner;

	PrepareTempTablespaces();
	CurrentResourceOwner = TopTransactionResourceOwner;
	log->file = OpenTemporaryFile(false);
	CurrentResourceOwner = caller;
}

static off_t
page_offset(int run, int page)
{
	return ((off_t) run * RUN_PAGES + page) * PAGE_CHANGES * (off_t) sizeof(Change);
}

/*
 * Sort the changes in memory, and move them to the file as one run.  The transaction can survive
 * an error here by way of a savepoint, so the log must be valid at every step that can fail.
 */
static void
spill(BfChangeLog *log)
{
	const int size = (int) sizeof(Change) * RUN_CHANGES;
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	int64 *firsts = palloc(RUN_PAGES * sizeof(int64));

	Assert(log->nchanges == RUN_CHANGES);
	if (log->file == 0)
		open_file(log);
	sort_changes(log->changes, log->nchanges);
	fill_buckets(log);
	if (FileWrite(log->file, (char *) log->changes, size, page_offset(list_length(log->runs), 0),
				  WAIT_EVENT_BUFFILE_WRITE) != size)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not write to file \"%s\": %m", FilePathName(log->file))));

	for (size_t page = 0; page < RUN_PAGES; page++)
		firsts[page] = bf_neutral_order(log->changes[page * PAGE_CHANGES].hash);
	log->runs = lappend(log->runs, firsts);
	log->nchanges = 0;
	fill_buckets(log);
	MemoryContextSwitchTo(caller);
}

/* Record that the current command adds or removes one copy of a key. */
void
bf_change_log_append(BfChangeLog *log, BfShortHash hash, bool removal)
{
	Change change = {.hash = hash,
					 .xid = GetCurrentTransactionId(),
					 .command = removal ? GetCurrentCommandId(true) : InvalidCommandId,
					 .copies = removal ? -1 : 1};
	int nseen = 0;

	/*
	 * Try to combine this with an earlier change of the key.  An update of many rows alternates
	 * removals with additions, so look at two of the key's changes.
	 */
	for (uint32 i = *bucket_of(log, hash); i != 0 && nseen < 2; i = log->changes[i - 1].next)
	{
		Change *earlier = &log->changes[i - 1];

		if (!bf_same_hash(earlier->hash, hash))
			continue;
		if (earlier->xid == change.xid && earlier->command == change.command &&
			abs(earlier->copies) < PG_INT32_MAX)
		{
			earlier->copies += change.copies;
			return;
		}
		nseen++;
	}

	if (log->nchanges == RUN_CHANGES)
		spill(log);
	else if (log->nchanges == log->room)
		grow(log);
	log->changes[log->nchanges] = change;
	link_change(log, log->nchanges++);
}

static void
read_page(const BfChangeLog *log, int run, int page, Change *changes)
{
	const int size = (int) sizeof(Change) * PAGE_CHANGES;

	CHECK_FOR_INTERRUPTS();
	if (FileRead(log->file, (char *) changes, size, page_offset(run, page),
				 WAIT_EVENT_BUFFILE_READ) != size)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not read file \"%s\": %m", FilePathName(log->file))));
}

static bool
is_visible(const Change *change, CommandId command)
{
	return (change->copies > 0 || change->command < command) &&
		   TransactionIdIsCurrentTransactionId(change->xid);
}

static void
count_if_equal(const Change *change, BfShortHash hash, CommandId command, int64 *added,
			   int64 *removed)
{
	if (bf_same_hash(change->hash, hash) && is_visible(change, command))
		*(change->copies > 0 ? added : removed) += abs(change->copies);
}

/* The first page of a run that can have a key with this place in the order. */
static int
first_page_for(const int64 *firsts, int64 order)
{
	int page = 0;

	for (int step = RUN_PAGES / 2; step > 0; step /= 2)
		if (firsts[page + step] < order)
			page += step;
	return page;
}

/* Count the copies of one key that were added and removed, as the given command sees them. */
void
bf_change_log_find(const BfChangeLog *log, BfShortHash hash, CommandId command, int64 *added,
				   int64 *removed)
{
	int64 order = bf_neutral_order(hash);
	Change changes[PAGE_CHANGES];

	*added = *removed = 0;
	for (uint32 i = *bucket_of(log, hash); i != 0; i = log->changes[i - 1].next)
		count_if_equal(&log->changes[i - 1], hash, command, added, removed);

	for (int run = 0; run < list_length(log->runs); run++)
	{
		const int64 *firsts = list_nth(log->runs, run);

		for (int page = first_page_for(firsts, order); page < RUN_PAGES && firsts[page] <= order;
			 page++)
		{
			read_page(log, run, page, changes);
			for (int i = 0; i < PAGE_CHANGES; i++)
				count_if_equal(&changes[i], hash, command, added, removed);
		}
	}
}

static void
report_visible(const Change *changes, size_t n, CommandId command, BfChangeCallback callback,
			   void *state)
{
	for (size_t i = 0; i < n; i++)
		if (is_visible(&changes[i], command))
			callback(state, changes[i].hash, changes[i].copies);
}

/* Report every change that the given command sees, in no order.  InvalidCommandId sees all. */
void
bf_change_log_read(const BfChangeLog *log, CommandId command, BfChangeCallback callback,
				   void *state)
{
	Change changes[PAGE_CHANGES];

	for (int run = 0; run < list_length(log->runs); run++)
	{
		for (int page = 0; page < RUN_PAGES; page++)
		{
			read_page(log, run, page, changes);
			report_visible(changes, PAGE_CHANGES, command, callback, state);
		}
	}
	report_visible(log->changes, log->nchanges, command, callback, state);
}

/* Delete the log's file before a commit.  After an abort, the server deletes it. */
void
bf_change_log_close(BfChangeLog *log)
{
	if (log->file != 0)
		FileClose(log->file);
	log->file = 0;
}
