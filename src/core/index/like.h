/*
 * like.h
 *		The n-grams that a text must have in order to match a LIKE pattern.
 */
#ifndef BF_LIKE_H
#define BF_LIKE_H

#include "core/index/ngrams.h"
#include "core/index/tree.h"

/* What is done to a text before it is compared with the pattern */
typedef enum BfCaseChange
{
	BF_CASE_KEPT,
	BF_CASE_LOWERED, /* by lower(), or by ILIKE, which lowers the pattern too */
	BF_CASE_RAISED	 /* by upper() */
} BfCaseChange;

extern BfTerm bf_like_term(BfTree *tree, const BfNgrams *ngrams, const uint8_t *pattern, size_t len,
						   BfCaseChange change, bool is_utf8);

#endif
