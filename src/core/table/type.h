/*
 * type.h
 *		The interface of a type of filter table: plain, counting or expiring.
 *
 * Every type keeps its metadata in row 0 and sends each key to one row.  The
 * server fetches, locks and stores rows; a type says which row a key needs, and
 * what the row's bytes mean.
 */
#ifndef BF_TABLE_TYPE_H
#define BF_TABLE_TYPE_H

#include "core/filter/summary.h"
#include "core/schemes/blocked_model.h"

/* The metadata sorts first, and then the layers in order. */
#define BF_META_ID 0
#define BF_ROW_INDEX_BITS 48
#define BF_MAX_ROWS (UINT64_C(1) << BF_ROW_INDEX_BITS) /* in one layer */

typedef struct BfTableType BfTableType;

typedef struct BfTableMeta
{
	const BfTableType *type;
	BfHeader header;	 /* nlayers counts the planned layers */
	uint64_t generation; /* starts anywhere, and is advanced by each clear */
	uint64_t first_rows; /* in layer 1; each later layer multiplies this by the growth */
	uint64_t stamp;		 /* the metadata's checksum, which seeds those of the rows */

	/* Plain tables */
	uint16_t hashes[BF_BLOCKED_MAX_LAYERS];
	uint16_t segment_capacity[BF_BLOCKED_MAX_LAYERS]; /* 0 if segments are never full */

	/* Counting and expiring tables */
	uint64_t range;	  /* of the fingerprints; not stored */
	int64_t lifetime; /* in microseconds; 0 in every table but an expiring one */
} BfTableMeta;

typedef struct BfRow
{
	int64_t id;
	uint8_t *data; /* NULL if the table has no such row */
	size_t size;
} BfRow;

typedef enum BfTableAction
{
	BF_ACTION_FIND,
	BF_ACTION_ADD,
	BF_ACTION_COUNT,
	BF_ACTION_REMOVE,
	BF_ACTION_EXPIRE /* is given no keys */
} BfTableAction;

/* One key of a batch, and where it must be looked for next. */
typedef struct BfRequest
{
	int64_t row_id;
	uint64_t place; /* within the row, for a type that wants its requests in order */
	BfShortHash hash;
	uint32_t key; /* its index in the batch */
} BfRequest;

/* The answer for a key whose row is full and lacks it, so that a later layer may have it. */
#define BF_TRY_NEXT_LAYER (-1)

/* What is asked of one row, and what comes of it. */
typedef struct BfVisit
{
	BfTableAction action;
	int64_t now;			   /* microseconds since the year 2000 */
	const BfRequest *requests; /* in order of place, and then of key */
	size_t nrequests;
	BfResize resize;

	/*
	 * The answers, indexed by a request's "key".  Each says whether the key was present just
	 * before its request was applied: 0 or 1, or the number of copies in a counting table.  A
	 * plain table can also answer BF_TRY_NEXT_LAYER.
	 */
	int64_t *answers;
	BfRow changed;	  /* to be stored, unless its data is NULL */
	bool deletes_row; /* delete the row instead of storing "changed" */
	int64_t expired;  /* the number of keys that were dropped for their age */
	int64_t deadline; /* if the row is stored later than this, repeat the visit; 0 for none */
} BfVisit;

/* The rows of a table in order of id, and the time that decides which keys have expired. */
typedef struct BfRowReader
{
	/*
	 * Returns the next row, which lasts until the next call.  After the last row it returns NULL,
	 * and the call after that starts again from the first.
	 */
	const BfRow *(*next)(struct BfRowReader *reader);
	int64_t now;
} BfRowReader;

/* Any row that these functions are given has passed bf_row_check(). */
struct BfTableType
{
	const char *name; /* with its article: "a plain" */
	uint8_t id;		  /* stored */
	uint8_t version;  /* the format version that introduced this type */
	unsigned actions; /* a bit for each BfTableAction that it supports */
	const BfScheme *scheme;

	/*
	 * The plan is the type's own part of the metadata.  read_plan() is called after the common
	 * fields are read, and returns whether the metadata as a whole is valid.
	 */
	size_t plan_size; /* for each layer */
	void (*write_plan)(const BfTableMeta *meta, uint8_t *out);
	bool (*read_plan)(BfTableMeta *meta, const uint8_t *data);

	size_t min_row_size;
	size_t max_row_size;

	/* Set a request's row and place from its hash.  Layers count from 1. */
	void (*locate)(const BfTableMeta *meta, uint32_t layer, BfRequest *request);
	bool (*visit)(const BfTableMeta *meta, const BfRow *row, BfVisit *visit, BfError *error);

	/*
	 * summarize() describes the table, and counts the bytes of its rows but not of its metadata.
	 * snapshot() copies it to a filter value; "scratch" must align memory for any type.
	 */
	bool (*summarize)(const BfTableMeta *meta, BfRowReader *rows, BfSummary *summary,
					  BfError *error);
	bool (*snapshot)(const BfTableMeta *meta, BfRowReader *rows, BfFilter *filter, BfResize resize,
					 BfResize scratch, BfError *error);
};

#endif
