/*
 * connect.h
 *		Connect each BloomBuild to its join.
 */
#ifndef BF_CONNECT_H
#define BF_CONNECT_H

extern void bf_install_executor_hook(void);

#endif
