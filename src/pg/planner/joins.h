/*
 * joins.h
 *		Prefilter the hash joins of a finished plan.
 */
#ifndef BF_JOINS_H
#define BF_JOINS_H

#define BF_PREFILTER_JOINS_SETTING "bloomfilter.prefilter_joins"

extern bool bf_prefilter_joins_enabled;

extern void bf_install_join_hooks(void);

#endif
