/*
 * hooks.h
 *		What the nodes of a prefiltered plan need from the executor as a whole.
 */
#ifndef BF_PREFILTER_HOOKS_H
#define BF_PREFILTER_HOOKS_H

extern void bf_install_executor_hooks(void);

#endif
