/*
 * hook.h
 *		Prefilter the joins of a finished plan.
 */
#ifndef BF_JOINS_HOOK_H
#define BF_JOINS_HOOK_H

extern void bf_define_join_settings(void);
extern void bf_install_join_hooks(void);

#endif
