/*
 * error.h
 *		How the core reports a failure, and how it can be interrupted.
 *
 * A function that can fail returns false and fills in a BfError.  The three
 * texts follow PostgreSQL's message style, since they reach users unchanged.
 */
#ifndef BF_ERROR_H
#define BF_ERROR_H

#include <stdbool.h>
#include <stddef.h>

typedef enum BfStatus
{
	BF_BAD_ARGUMENT,
	BF_BAD_TEXT,
	BF_BAD_BYTES,
	BF_OVER_LIMIT,
	BF_NO_SHAPE,
	BF_UNSUPPORTED,
	BF_OVERFLOW
} BfStatus;

typedef struct BfError
{
	BfStatus status;
	char message[192];
	char detail[512];
	const char *hint; /* a literal, or NULL */
} BfError;

#define BF_PRINTF(format_arg) __attribute__((format(printf, format_arg, (format_arg) + 1)))

extern bool bf_fail(BfError *error, BfStatus status, const char *message, const char *hint,
					const char *detail, ...) BF_PRINTF(5);
extern bool bf_fail_bytes(BfError *error, const char *form, const char *detail, ...) BF_PRINTF(3);

/*
 * Long loops call this hook now and then.  It need not return: the core owns
 * no memory and no lock, so it is always safe to jump out of.
 */
extern void (*bf_interrupt_hook)(void);

/* Bytes that a loop may cover between two polls; a multiple of any word size. */
#define BF_POLL_BYTES ((size_t) 1 << 20)

static inline void
bf_poll(void)
{
	if (bf_interrupt_hook != NULL)
		bf_interrupt_hook();
}

/* Poll once every BF_POLL_BYTES of a loop whose offset advances by a power of two. */
static inline void
bf_poll_at(size_t offset)
{
	if (offset % BF_POLL_BYTES == 0)
		bf_poll();
}

#endif
