/*
 * chunks.c
 *		Fetch slices of a toasted value straight from its chunks.
 *
 * The server goes down the TOAST table's index for every slice, and that is most
 * of the cost of probing a stored filter once.  For a value of modest size, one
 * look-up can note where all its chunks lie, and a slice then takes one page.
 *
 * Each chunk holds its value's id and its own number.  If those are not as
 * expected, the server fetches the slice instead.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/heapam.h"
#include "access/heaptoast.h"
#include "access/tableam.h"
#include "access/toast_internals.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "pg/base/chunks.h"
#include "pg/base/varlena.h"

/* The columns of a TOAST table */
enum
{
	CHUNK_ID = 1,
	CHUNK_SEQ,
	CHUNK_DATA
};

static int
list_chunks(Relation table, Relation index, Oid value_id, ItemPointerData *chunks)
{
	IndexScanDesc scan = bf_index_beginscan(table, index, SnapshotAny, 1);
	ScanKeyData key;
	ItemPointer tid;
	int n = 0;

	ScanKeyInit(&key, CHUNK_ID, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value_id));
	index_rescan(scan, &key, 1, NULL, 0);
	while (n < BF_MAX_MAPPED_CHUNKS &&
		   (tid = index_getnext_tid(scan, ForwardScanDirection)) != NULL)
		chunks[n++] = *tid;
	index_endscan(scan);
	return n;
}

/*
 * Record where a value's chunks lie, unless it has too many.  The value must be on disk and not
 * compressed.  Locks are kept, so that taking them again is cheap.
 */
void
bf_map_chunks(BfChunkMap *map, struct varlena *value)
{
	struct varatt_external pointer;
	Relation table;
	Relation *indexes;
	int nindexes;
	int valid;

	map->nchunks = 0;
	VARATT_EXTERNAL_GET_POINTER(pointer, value);
	Assert(VARATT_IS_EXTERNAL_ONDISK(value) && !VARATT_EXTERNAL_IS_COMPRESSED(pointer));
	if (VARATT_EXTERNAL_GET_EXTSIZE(pointer) > BF_MAX_MAPPED_CHUNKS * TOAST_MAX_CHUNK_SIZE)
		return;

	table = table_open(pointer.va_toastrelid, AccessShareLock);
	if (table->rd_tableam == GetHeapamTableAmRoutine())
	{
		valid = toast_open_indexes(table, AccessShareLock, &indexes, &nindexes);
		map->file = table->rd_rel->relfilenode;
		map->nchunks = list_chunks(table, indexes[valid], pointer.va_valueid, map->chunks);
		toast_close_indexes(indexes, nindexes, NoLock);
	}
	table_close(table, NoLock);
}

/* Copy len bytes from an offset within a chunk.  Returns false if the chunk is not as mapped. */
static bool
read_chunk(Relation table, const BfChunkMap *map, Oid value_id, size_t number, size_t offset,
		   size_t len, char *out)
{
	HeapTupleData tuple;
	Buffer buffer;
	Datum values[3];
	bool nulls[3];
	const struct varlena *data;
	bool as_mapped;

	Assert(offset + len <= TOAST_MAX_CHUNK_SIZE);
	if (number >= (size_t) map->nchunks)
		return false;
	tuple.t_self = map->chunks[number];
	if (!heap_fetch(table, SnapshotAny, &tuple, &buffer, false))
		return false;

	heap_deform_tuple(&tuple, RelationGetDescr(table), values, nulls);
	data = (struct varlena *) DatumGetPointer(values[CHUNK_DATA - 1]);
	as_mapped = !HeapTupleHasNulls(&tuple) && DatumGetObjectId(values[CHUNK_ID - 1]) == value_id &&
				(size_t) DatumGetInt32(values[CHUNK_SEQ - 1]) == number && !bf_is_toasted(data) &&
				VARSIZE_ANY_EXHDR(data) >= offset + len;
	if (as_mapped)
		memcpy(out, VARDATA_ANY(data) + offset, len);
	ReleaseBuffer(buffer);
	return as_mapped;
}

static bool
read_chunks(const BfChunkMap *map, struct varlena *value, size_t offset, size_t len, char *out)
{
	struct varatt_external pointer;
	Relation table;
	bool as_mapped;

	VARATT_EXTERNAL_GET_POINTER(pointer, value);
	table = table_open(pointer.va_toastrelid, AccessShareLock);
	as_mapped = table->rd_rel->relfilenode == map->file;
	for (size_t done = 0, part; as_mapped && done < len; done += part)
	{
		size_t within = (offset + done) % TOAST_MAX_CHUNK_SIZE;

		part = Min(len - done, TOAST_MAX_CHUNK_SIZE - within);
		as_mapped = read_chunk(table, map, pointer.va_valueid,
							   (offset + done) / TOAST_MAX_CHUNK_SIZE, within, part, out + done);
	}
	table_close(table, NoLock);
	return as_mapped;
}

/* As detoast_attr_slice(), in the current memory context.  The map may be NULL. */
struct varlena *
bf_fetch_slice(const BfChunkMap *map, struct varlena *value, size_t offset, size_t len)
{
	/* Leave a long slice to the server, which reads a run of chunks with fewer page visits. */
	if (map != NULL && map->nchunks > 0 && len <= TOAST_MAX_CHUNK_SIZE)
	{
		struct varlena *slice = bf_new_bytea(len);

		if (read_chunks(map, value, offset, len, VARDATA(slice)))
			return slice;
		pfree(slice);
	}
	return detoast_attr_slice(value, (int32) offset, (int32) len);
}
