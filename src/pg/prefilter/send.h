/*
 * send.h
 *		BloomSend, which gives a join's filter to the foreign scans below it.
 */
#ifndef BF_SEND_H
#define BF_SEND_H

#include "nodes/extensible.h"

extern const CustomScanMethods bf_send_methods;

#endif
