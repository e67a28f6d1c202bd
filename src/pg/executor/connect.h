/*
 * connect.h
 *		Connect each BloomBuild to its join and to the scans that use its filter.
 */
#ifndef BF_CONNECT_H
#define BF_CONNECT_H

extern void bf_install_executor_hook(void);

#endif
