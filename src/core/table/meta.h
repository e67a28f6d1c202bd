/*
 * meta.h
 *		The metadata of a filter table, which is its row 0.
 */
#ifndef BF_TABLE_META_H
#define BF_TABLE_META_H

#include "core/table/type.h"

#define BF_META_FIXED_SIZE 56 /* the part that every table has */
#define BF_META_MAX_SIZE \
	(BF_META_FIXED_SIZE + BF_SECRET_SIZE + 4 * BF_BLOCKED_MAX_LAYERS + BF_CHECKSUM_SIZE)

extern size_t bf_meta_size(const BfTableMeta *meta);
extern size_t bf_meta_write(BfTableMeta *meta, uint8_t *out);
extern bool bf_meta_is_ours(const uint8_t *data, size_t size);
extern bool bf_meta_read(BfTableMeta *meta, const uint8_t *data, size_t size, BfError *error);
extern bool bf_meta_has_action(const BfTableMeta *meta, BfTableAction action);
extern bool bf_meta_require_action(const BfTableMeta *meta, BfTableAction action, BfError *error);

#endif
