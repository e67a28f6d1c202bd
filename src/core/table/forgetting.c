/*
 * forgetting.c
 *		Counting and expiring filter tables, whose rows hold fingerprints.
 *
 * The fingerprints are those of the counting scheme, and each row has an equal
 * share of their range.  A row keeps a mark for each fingerprint that it holds:
 *
 *		counting	the number of copies
 *		expiring	the tick of the last add; a tick is a quarter of the lifetime
 *
 * A fingerprint is gone when its mark is below a floor: 1, or the oldest tick
 * that is still alive.  Readers skip such entries and writers leave them out,
 * so a right answer never depends on when a row was last written.
 *
 * An expiring table cannot remove a key.  It cannot tell a renewal from another
 * key with the same fingerprint, so it would lose that key too.
 *
 * A row that is given more keys than planned just gets longer.
 */
#include "core/table/forgetting.h"

#include <inttypes.h>

#include "core/base/assert.h"
#include "core/filter/sizing.h"
#include "core/schemes/counting.h"
#include "core/schemes/counting_edit.h"
#include "core/table/entries.h"
#include "core/table/row.h"

/* A key outlives the end of its tick by the lifetime, so it lasts at most 1.25 times that. */
#define TICKS_PER_LIFETIME 4

/*
 * A key's life is counted from the time that was read before its row was written.  If
 * the write then waits for another transaction, the key would expire early by that wait.
 * So an add that takes more than this many microseconds is repeated, with a new time.
 */
#define MAX_ADD_DELAY 5000

/* The size of a row at capacity.  An update logs about half of it, or all if the row moves. */
#define PLANNED_ROW_BITS 2048

/* Roughly how many bits an entry takes, beyond those needed for the mean gap between places. */
#define ENTRY_OVERHEAD_BITS 6

/* Every write copies its row, so a table is useless well before it has one this long. */
#define MAX_ROW_SIZE ((size_t) 16 * 1024 * 1024)

/* A snapshot gathers at most this many tallies, or 256 MB, before it adds them to its value. */
#define MAX_TALLIES ((size_t) 1 << 24)

#define NO_MORE_PLACES UINT64_MAX

/* Steps through the fingerprints that a row still holds. */
typedef struct Reader
{
	BfEntryCursor cursor;
	uint64_t places; /* in this row */
	uint64_t newest; /* the tick from which ages are counted; 0 in a counting table */
	uint64_t floor;

	uint64_t place; /* the current entry's, or NO_MORE_PLACES */
	uint64_t mark;
	int64_t expired;
	bool damaged;
} Reader;

/* Builds the next version of a row. */
typedef struct Writer
{
	BfEntryCursor cursor;
	uint8_t *data; /* NULL if the action only reads: a find or a count */
	uint64_t newest;
} Writer;

static bool
expires(const BfTableMeta *meta)
{
	return meta->type == &bf_table_expiring;
}

static uint64_t
divide_up(uint64_t a, uint64_t b)
{
	Assert(a > 0 && b > 0);
	return (a - 1) / b + 1;
}

static uint64_t
row_width(const BfTableMeta *meta)
{
	return divide_up(meta->range, meta->first_rows);
}

/* Plan a counting table, or fail if the capacity or rate is out of range. */
bool
bf_meta_plan_counting(BfTableMeta *meta, double capacity, double fpp, BfError *error)
{
	BfShape shape;
	uint64_t range;
	uint64_t entry_bits;
	uint64_t width;

	if (!bf_shape_for_capacity(&shape, &bf_scheme_counting, capacity, fpp, 0, error))
		return false;

	range = bf_counting_range(&shape.header);
	entry_bits =
		ENTRY_OVERHEAD_BITS + 64 - (uint64_t) __builtin_clzll(range / shape.header.capacity | 1);
	width = divide_up(range, divide_up(shape.header.capacity, PLANNED_ROW_BITS / entry_bits));
	*meta = (BfTableMeta){
		.type = &bf_table_counting,
		.header = shape.header,
		.first_rows = divide_up(range, width < BF_MAX_PLACES ? width : BF_MAX_PLACES),
		.range = range,
	};
	meta->header.nlayers = 1;
	return true;
}

/* Plan an expiring table in the same way.  The lifetime is in microseconds. */
bool
bf_meta_plan_expiring(BfTableMeta *meta, double capacity, double fpp, int64_t lifetime,
					  BfError *error)
{
	if (lifetime < BF_MIN_LIFETIME)
		return bf_fail(error, BF_BAD_ARGUMENT, "lifetime must be at least one second", NULL,
					   "It is %g seconds.", (double) lifetime / 1e6);
	if (!bf_meta_plan_counting(meta, capacity, fpp, error))
		return false;
	meta->type = &bf_table_expiring;
	meta->lifetime = lifetime;
	return true;
}

static void
write_plan(const BfTableMeta *meta, uint8_t *out)
{
	bf_store64(out, (uint64_t) meta->lifetime);
}

static bool
read_plan(BfTableMeta *meta, const uint8_t *data)
{
	meta->range = bf_counting_range(&meta->header);
	meta->lifetime = (int64_t) bf_load64(data);
	return meta->range > 0 && meta->header.nlayers == 1 &&
		   (expires(meta) ? meta->lifetime >= BF_MIN_LIFETIME : meta->lifetime == 0) &&
		   meta->first_rows >= 1 && meta->first_rows <= BF_MAX_ROWS &&
		   row_width(meta) <= BF_MAX_PLACES &&
		   meta->first_rows == divide_up(meta->range, row_width(meta));
}

static void
locate(const BfTableMeta *meta, uint32_t layer, BfRequest *request)
{
	BfHash hash = bf_lengthen(request->hash);
	uint64_t fingerprint = bf_counting_fingerprint(&hash, meta->range);
	uint64_t width = row_width(meta);

	request->row_id = bf_row_id(layer, fingerprint / width);
	request->place = fingerprint % width;
}

/* Ticks count from 1, so that a mark of 0 always means "not held". */
static uint64_t
tick_at(const BfTableMeta *meta, int64_t time)
{
	return time > 0 ? (uint64_t) (time / (meta->lifetime / TICKS_PER_LIFETIME)) + 1 : 1;
}

/*
 * How many low bits of an entry's first varint hold its number.  Few are needed: nearly every
 * count is 1, and an age is at most 4 ticks unless the clock has stepped back.
 */
static unsigned
number_bits(const BfTableMeta *meta)
{
	return expires(meta) ? 3 : 1;
}

BF_INLINE void
advance(Reader *reader)
{
	BfEntry entry;

	while (reader->cursor.at != reader->cursor.end && !reader->damaged)
	{
		reader->damaged = !bf_read_entry(&reader->cursor, reader->places, &entry) ||
						  entry.number >= (reader->newest > 0 ? reader->newest : BF_MAX_COPIES);
		if (reader->damaged)
			break;
		reader->place = entry.place;
		reader->mark = reader->newest > 0 ? reader->newest - entry.number : entry.number + 1;
		if (reader->mark >= reader->floor)
			return;
		reader->expired++;
	}
	reader->place = NO_MORE_PLACES;
}

BF_INLINE Reader
start_reading(const BfTableMeta *meta, const BfRow *row, int64_t now)
{
	uint64_t width = row_width(meta);
	uint64_t rest_of_range = meta->range - bf_row_index(row->id) * width;
	Reader reader = {.places = width < rest_of_range ? width : rest_of_range, .floor = 1};

	if (row->data != NULL)
	{
		reader.cursor = (BfEntryCursor){.at = row->data + BF_CHECKSUM_SIZE,
										.end = row->data + row->size,
										.number_bits = number_bits(meta)};
		if (expires(meta))
		{
			reader.damaged = !bf_read_varint(&reader.cursor, &reader.newest) || reader.newest == 0;
			reader.floor = tick_at(meta, now > 0 ? now - meta->lifetime : 0);
		}
	}
	advance(&reader);
	return reader;
}

/*
 * Fail if any entry read so far was invalid.  A correct checksum does not rule that out, since
 * anyone can compute one.
 */
BF_INLINE bool
finish_reading(const Reader *reader, const BfRow *row, BfError *error)
{
	return !reader->damaged || bf_row_damaged(row->id, "an impossible entry", error);
}

/*
 * Start a new version of a row.  The buffer is large enough for every entry to take its largest
 * size, or else for MAX_ROW_SIZE.  It has room for one more entry beyond that, so keep() can
 * write an entry before anything checks whether it fitted.
 */
BF_INLINE Writer
start_writing(const BfTableMeta *meta, const BfRow *row, const BfVisit *visit, uint64_t newest)
{
	uint64_t most = BF_CHECKSUM_SIZE + BF_MAX_VARINT_SIZE +
					((uint64_t) row->size + visit->nrequests) * BF_MAX_ENTRY_SIZE;
	size_t room = most < MAX_ROW_SIZE ? (size_t) most : MAX_ROW_SIZE;
	Writer writer = {.data = visit->resize(NULL, room + BF_MAX_ENTRY_SIZE), .newest = newest};

	writer.cursor = (BfEntryCursor){.at = writer.data + BF_CHECKSUM_SIZE,
									.end = writer.data + room,
									.number_bits = number_bits(meta)};
	if (newest > 0)
		bf_write_varint(&writer.cursor, newest);
	return writer;
}

BF_INLINE void
keep(Writer *writer, uint64_t place, uint64_t mark)
{
	Assert(mark > 0);
	Assert(writer->data == NULL || writer->newest == 0 || mark <= writer->newest);
	if (writer->data != NULL && writer->cursor.at <= writer->cursor.end)
		bf_write_entry(&writer->cursor,
					   (BfEntry){place, writer->newest > 0 ? writer->newest - mark : mark - 1});
}

BF_INLINE void
keep_until(Reader *reader, Writer *writer, uint64_t place)
{
	for (; reader->place < place; advance(reader))
		keep(writer, reader->place, reader->mark);
}

static bool
finish_writing(const BfTableMeta *meta, const BfRow *row, Writer writer, BfVisit *visit,
			   BfError *error)
{
	if (writer.cursor.at > writer.cursor.end)
		return bf_fail(error, BF_OVER_LIMIT, "filter table is too far over its capacity",
					   "Create a table with a larger capacity, and add the keys to that.",
					   "It was created for %" PRIu64 " keys, and a row would pass %zu bytes.",
					   meta->header.capacity, MAX_ROW_SIZE);
	visit->changed = (BfRow){row->id, writer.data, (size_t) (writer.cursor.at - writer.data)};

	/* A removal keeps a row that it empties, as the next add would only make it again. */
	visit->deletes_row = visit->action == BF_ACTION_EXPIRE && writer.cursor.next_place == 0;
	bf_row_seal(meta, &visit->changed);
	return true;
}

/* Answer one request and change its mark.  The tick is 0 in a counting table. */
BF_INLINE bool
act(BfVisit *visit, const BfRequest *request, uint64_t tick, uint64_t *mark, BfError *error)
{
	visit->answers[request->key] = tick > 0 ? *mark > 0 : (int64_t) *mark;
	if (visit->action == BF_ACTION_REMOVE && *mark > 0)
		(*mark)--;
	else if (visit->action == BF_ACTION_ADD && tick == 0)
		return (*mark)++ < BF_MAX_COPIES ||
			   bf_fail(error, BF_OVERFLOW, "filter table has too many copies of a key", NULL,
					   "The most is %" PRIu64 ".", BF_MAX_COPIES);
	else if (visit->action == BF_ACTION_ADD && tick > *mark)
		*mark = tick; /* only forward, in case the clock has stepped back */
	return true;
}

/* Merge the requests with the row's entries, both being in order of place. */
static bool
visit_row(const BfTableMeta *meta, const BfRow *row, BfVisit *visit, BfError *error)
{
	const BfRequest *requests = visit->requests;
	uint64_t tick = expires(meta) ? tick_at(meta, visit->now) : 0;
	Reader reader = start_reading(meta, row, visit->now);
	Writer writer = {0};
	bool changed = false;

	Assert(meta->type->actions & 1U << visit->action);
	if (visit->action != BF_ACTION_FIND && visit->action != BF_ACTION_COUNT)
		writer = start_writing(meta, row, visit, tick > reader.newest ? tick : reader.newest);

	for (size_t i = 0; i < visit->nrequests;)
	{
		uint64_t place = requests[i].place;
		uint64_t old_mark = 0;
		uint64_t mark;

		Assert(place < reader.places);
		Assert(i == 0 || place > requests[i - 1].place);
		keep_until(&reader, &writer, place);
		if (reader.place == place)
		{
			old_mark = reader.mark;
			advance(&reader);
		}
		for (mark = old_mark; i < visit->nrequests && requests[i].place == place; i++)
		{
			bf_poll_at(i + 1);
			if (!act(visit, &requests[i], tick, &mark, error))
				return false;
		}
		if (mark > 0)
			keep(&writer, place, mark);
		changed |= mark != old_mark;
	}
	if (writer.data != NULL)
		keep_until(&reader, &writer, NO_MORE_PLACES);
	if (!finish_reading(&reader, row, error))
		return false;

	visit->changed.data = NULL;
	visit->expired = reader.expired;
	visit->deadline =
		expires(meta) && visit->action == BF_ACTION_ADD ? visit->now + MAX_ADD_DELAY : 0;
	if (writer.data == NULL || (!changed && reader.expired == 0))
		return true;
	return finish_writing(meta, row, writer, visit, error);
}

/* Do the rows of these two expiring tables give fingerprints and ticks the same meaning? */
bool
bf_meta_same_expiring_plan(const BfTableMeta *a, const BfTableMeta *b)
{
	return expires(a) && expires(b) && a->range == b->range && a->first_rows == b->first_rows &&
		   a->lifetime == b->lifetime && bf_same_secret(&a->header.secret, &b->header.secret);
}

/*
 * Replace a row of an expiring table by a copy that includes the renewals in "later", a newer
 * version of the row.  Each fingerprint, expired or not, gets the later of its two ticks.
 * Fingerprints that only "later" has are left out.
 */
bool
bf_row_take_renewals(const BfTableMeta *meta, BfRow *row, const BfRow *later, BfResize resize,
					 BfError *error)
{
	Reader ours = start_reading(meta, row, 0);
	Reader theirs = start_reading(meta, later, 0);
	BfVisit visit = {.resize = resize};
	Writer writer =
		start_writing(meta, row, &visit, ours.newest > theirs.newest ? ours.newest : theirs.newest);

	Assert(expires(meta) && row->id == later->id);
	for (; ours.place != NO_MORE_PLACES; advance(&ours))
	{
		while (theirs.place < ours.place)
			advance(&theirs);
		keep(&writer, ours.place,
			 theirs.place == ours.place && theirs.mark > ours.mark ? theirs.mark : ours.mark);
	}
	if (!finish_reading(&ours, row, error) || !finish_reading(&theirs, later, error) ||
		!finish_writing(meta, row, writer, &visit, error))
		return false;
	*row = visit.changed;
	return true;
}

/* The summary's bits are those that the rows store, as they are for a counting value. */
static bool
summarize(const BfTableMeta *meta, BfRowReader *rows, BfSummary *summary, BfError *error)
{
	BfLayer layer = {.hashes = 1, .extra = meta->range};
	uint64_t bits = 0;
	uint64_t bits_set = 0;

	*summary = (BfSummary){.header = meta->header};
	for (const BfRow *row; (row = rows->next(rows)) != NULL;)
	{
		Reader reader = start_reading(meta, row, rows->now);

		for (; reader.place != NO_MORE_PLACES; advance(&reader))
			layer.count++;
		if (!finish_reading(&reader, row, error))
			return false;
		summary->bytes += row->size;
		for (size_t i = BF_CHECKSUM_SIZE; i < row->size; i++, bits += 8)
			bits_set += (uint64_t) __builtin_popcount(row->data[i]);
	}

	/* The scheme's count and rate follow from how much of the range is taken, and need no bits. */
	bf_summary_add_layer(summary, &layer, bf_scheme_counting.probing.estimate(&layer, NULL));
	bf_summary_finish(summary);
	summary->bits = bits;
	summary->estimate.bits_set = bits_set;
	return true;
}

static bool
add_tallies(BfFilter *filter, const BfTally *tallies, size_t n, BfResize resize, BfError *error)
{
	return bf_counting_edit(filter, BF_EDIT_ADD, (BfOperand){.tallies = tallies, .n = n}, resize,
							error);
}

static bool
snapshot(const BfTableMeta *meta, BfRowReader *rows, BfFilter *filter, BfResize resize,
		 BfResize scratch, BfError *error)
{
	size_t room = BF_BATCH;
	BfTally *tallies = (BfTally *) scratch(NULL, room * sizeof(BfTally));
	size_t n = 0;

	if (!bf_counting_create(filter, &meta->header, tallies, 0, resize, error))
		return false;
	for (const BfRow *row; (row = rows->next(rows)) != NULL;)
	{
		uint64_t first = bf_row_index(row->id) * row_width(meta);
		Reader reader = start_reading(meta, row, rows->now);

		for (; reader.place != NO_MORE_PLACES; advance(&reader))
		{
			if (n == MAX_TALLIES)
			{
				if (!add_tallies(filter, tallies, n, resize, error))
					return false;
				n = 0;
			}
			else if (n == room)
			{
				room *= 2;
				tallies = (BfTally *) scratch((uint8_t *) tallies, room * sizeof(BfTally));
			}
			tallies[n++] = (BfTally){first + reader.place, expires(meta) ? 1 : reader.mark};
		}
		if (!finish_reading(&reader, row, error))
			return false;
	}
	return add_tallies(filter, tallies, n, resize, error);
}

#define FORGETTING_TABLE \
	.version = 2, .scheme = &bf_scheme_counting, .plan_size = 8, .write_plan = write_plan, \
	.read_plan = read_plan, .min_row_size = BF_CHECKSUM_SIZE, .max_row_size = MAX_ROW_SIZE, \
	.locate = locate, .visit = visit_row, .summarize = summarize, .snapshot = snapshot

const BfTableType bf_table_counting = {
	.name = "a counting",
	.id = 1,
	.actions =
		1 << BF_ACTION_FIND | 1 << BF_ACTION_ADD | 1 << BF_ACTION_COUNT | 1 << BF_ACTION_REMOVE,
	FORGETTING_TABLE,
};

const BfTableType bf_table_expiring = {
	.name = "an expiring",
	.id = 2,
	.actions = 1 << BF_ACTION_FIND | 1 << BF_ACTION_ADD | 1 << BF_ACTION_EXPIRE,
	FORGETTING_TABLE,
};
