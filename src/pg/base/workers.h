/*
 * workers.h
 *		Let parallel workers read parameters that come from temporary tables.
 */
#ifndef BF_WORKERS_H
#define BF_WORKERS_H

extern void bf_install_worker_hook(void);

#endif
