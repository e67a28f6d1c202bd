/*
 * scheme_list.h
 *		All the schemes.
 */
#ifndef BF_SCHEME_LIST_H
#define BF_SCHEME_LIST_H

#include "core/filter/scheme.h"

/* In order of id, and ending with NULL. */
extern const BfScheme *const bf_schemes[];

extern const BfScheme *const bf_default_scheme;
extern const BfScheme *const bf_json_scheme; /* JSON does not name its scheme */

extern const BfScheme *bf_scheme_by_id(unsigned id);
extern const BfScheme *bf_scheme_by_name(const char *name, size_t len, BfError *error);

#endif
