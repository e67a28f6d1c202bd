/*
 * send.h
 *		BloomSend, which builds the filters that the foreign scans below it send.
 */
#ifndef BF_SEND_H
#define BF_SEND_H

#include "nodes/extensible.h"

extern const CustomScanMethods bf_send_methods;

#endif
