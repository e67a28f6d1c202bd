/*
 * assert.h
 *		The server's Assert(), for code that includes no server header.
 *
 * As in the server, assertions are compiled in only under USE_ASSERT_CHECKING.
 * They state what our own code guarantees, and never check input.
 */
#ifndef BF_ASSERT_H
#define BF_ASSERT_H

/* A file that has included postgres.h keeps the server's definition. */
#ifndef Assert
#ifdef USE_ASSERT_CHECKING
#include <assert.h>
#define Assert(condition) assert(condition)
#else
#define Assert(condition) ((void) 0)
#endif
#endif

#endif
