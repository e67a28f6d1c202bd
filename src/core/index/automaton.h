/*
 * automaton.h
 *		The n-grams that a text must have in order to match a pattern.
 */
#ifndef BF_AUTOMATON_H
#define BF_AUTOMATON_H

#include "core/index/ngrams.h"
#include "core/index/tree.h"

#define BF_MAX_STATES 1024

/* More arcs than this between the same two states are treated as one arc that matches any text. */
#define BF_MAX_PARALLEL_ARCS 4

/* A character's bytes.  With a length of 0, it stands for any text, even an empty one. */
typedef struct BfCharacter
{
	uint8_t len;
	uint8_t bytes[4];
} BfCharacter;

typedef struct BfArc
{
	int from;
	int to;
	BfCharacter character;
} BfArc;

/*
 * A nondeterministic automaton.  A text that matches the pattern must contain the characters
 * along some path from "initial" to "final".
 */
typedef struct BfAutomaton
{
	BfTree *tree; /* gets the result, and provides memory */
	int nstates;  /* at most BF_MAX_STATES */
	int initial;
	int final;

	BfArc *arcs; /* start with none, and use bf_add_arc() */
	int narcs;
	int room;
} BfAutomaton;

extern void bf_add_arc(BfAutomaton *automaton, int from, int to, BfCharacter character);
extern BfTerm bf_automaton_term(const BfAutomaton *automaton, const BfNgrams *ngrams);

#endif
