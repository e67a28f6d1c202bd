/*
 * regex.h
 *		The n-grams that a text must have in order to match a regular expression.
 */
#ifndef BF_INDEX_REGEX_H
#define BF_INDEX_REGEX_H

#include "core/index/automaton.h"

extern BfTerm bf_regex_term(BfTree *tree, const BfNgrams *ngrams, text *pattern, bool ignores_case,
							Oid collation);

#endif
