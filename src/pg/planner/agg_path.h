/*
 * agg_path.h
 *		Put BloomAgg in the place of an Aggregate node that it can stand in for.
 */
#ifndef BF_AGG_PATH_H
#define BF_AGG_PATH_H

extern void bf_install_agg_hook(void);

#endif
