/*
 * error.c
 *		Fill in a BfError.
 */
#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void (*bf_interrupt_hook)(void) = NULL;

/* Fill in an error and return false, so that a failure is a single return statement. */
bool
bf_fail(BfError *error, BfStatus status, const char *message, const char *hint, const char *detail,
		...)
{
	va_list args;

	error->status = status;
	error->hint = hint;
	snprintf(error->message, sizeof(error->message), "%s", message);
	va_start(args, detail);
	vsnprintf(error->detail, sizeof(error->detail), detail, args);
	va_end(args);
	return false;
}

/* Reject bytes that are not a valid filter of the named format.  Returns false. */
bool
bf_fail_bytes(BfError *error, const char *form, const char *detail, ...)
{
	va_list args;

	error->status = BF_BAD_BYTES;
	error->hint = NULL;
	snprintf(error->message, sizeof(error->message), "invalid %s Bloom filter", form);
	va_start(args, detail);
	vsnprintf(error->detail, sizeof(error->detail), detail, args);
	va_end(args);
	return false;
}
