/*
 * errors.h
 *		Report the core's failures as the server's errors.
 */
#ifndef BF_ERRORS_H
#define BF_ERRORS_H

#include "nodes/nodes.h"

#include "core/base/error.h"

extern void bf_report(const BfError *error, Node *escontext);
extern __attribute__((noreturn)) void bf_raise(const BfError *error);

#endif
