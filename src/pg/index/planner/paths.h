/*
 * paths.h
 *		Add paths that use the index for derived conditions.
 */
#ifndef BF_INDEX_PATHS_H
#define BF_INDEX_PATHS_H

extern void bf_install_index_path_hook(void);

#endif
