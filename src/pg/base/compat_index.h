/*
 * compat_index.h
 *		Differences between server versions that only the index meets.
 */
#ifndef BF_COMPAT_INDEX_H
#define BF_COMPAT_INDEX_H

#if PG_VERSION_NUM >= 170000
#define bf_restrict_search_path() RestrictSearchPath()
#else
#define bf_restrict_search_path() ((void) 0)
#endif

#endif
