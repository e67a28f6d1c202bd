/*
 * chunks.h
 *		Fetch slices of a toasted value straight from its chunks.
 */
#ifndef BF_CHUNKS_H
#define BF_CHUNKS_H

#include "storage/itemptr.h"

/* This many chunks hold about 64 kB.  Mapping more would cost as much as a few index look-ups. */
#define BF_MAX_MAPPED_CHUNKS 32

/* Where each chunk of a value lies. */
typedef struct BfChunkMap
{
	Oid file;	 /* the TOAST table's, as a rewrite moves the chunks */
	int nchunks; /* 0 if they are not known */
	ItemPointerData chunks[BF_MAX_MAPPED_CHUNKS];
} BfChunkMap;

extern void bf_map_chunks(BfChunkMap *map, struct varlena *value);
extern struct varlena *bf_fetch_slice(const BfChunkMap *map, struct varlena *value, size_t offset,
									  size_t len);

#endif
