/*
 * automaton.c
 *		The n-grams that a text must have in order to match a pattern.
 *
 * LIKE patterns and regular expressions are both given as automata.  We follow every path
 * through one, remembering the last few bytes.  A path needs all the n-grams that it spells,
 * and the pattern needs any one of its paths.  Paths that reach a state with the same last
 * bytes share the rest of their tree, which keeps it small.
 *
 * A loop can be taken any number of times, so we require nothing of the text that it matches.
 */
#include "core/index/automaton.h"

/* One walk over the automaton follows at most this many arcs.  Further arcs match any text. */
#define MAX_ARCS_FOLLOWED 4096

/* A cached result of term_from(), for one state and one window of preceding bytes */
typedef struct Known
{
	BfNgramWindow window;
	BfTerm term;
	struct Known *next;
} Known;

typedef struct State
{
	int first_arc; /* this state's arcs run up to the next state's first_arc */
	Known *known;

	/* States that can reach each other form a component, identified by one member's number. */
	int component;
	bool is_in_loop;

	/* For find_components() */
	int order;
	int below;
} State;

typedef struct Walk
{
	const BfAutomaton *automaton;
	const BfNgrams *ngrams;
	State *states;
	int most_parallel;
	int arcs_followed;

	/* For find_components() */
	int nvisited;
	int top;
} Walk;

/*
 * Add an arc to the automaton.  The caller must add arcs in order of "from", and keep those
 * with the same "from" and "to" together.
 *
 * A duplicate (ignoring ASCII case) is skipped.  So is any arc between two states that already
 * have more than BF_MAX_PARALLEL_ARCS, since that many are treated as matching any text.
 */
void
bf_add_arc(BfAutomaton *automaton, int from, int to, BfCharacter character)
{
	Assert(from < BF_MAX_STATES && to < BF_MAX_STATES);
	Assert(automaton->narcs == 0 || automaton->arcs[automaton->narcs - 1].from <= from);
	character.bytes[0] = bf_ascii_lower(character.bytes[0]);
	for (int i = automaton->narcs - 1, nparallel = 1;
		 i >= 0 && automaton->arcs[i].from == from && automaton->arcs[i].to == to; i--, nparallel++)
	{
		const BfCharacter *other = &automaton->arcs[i].character;

		if (nparallel > BF_MAX_PARALLEL_ARCS ||
			(other->len == character.len && memcmp(other->bytes, character.bytes, other->len) == 0))
			return;
	}
	if (automaton->narcs == automaton->room)
	{
		automaton->room = 2 * automaton->room + 32;
		automaton->arcs = (BfArc *) automaton->tree->resize(
			(uint8_t *) automaton->arcs, (size_t) automaton->room * sizeof(BfArc));
	}
	automaton->arcs[automaton->narcs++] = (BfArc){from, to, character};
}

/*
 * Find the loops that can be reached from a state, by Tarjan's algorithm for strongly
 * connected components.  "below" links the states on its stack.  Returns the lowest "order"
 * on the stack that the state can reach.
 */
static int
find_components(Walk *walk, int number)
{
	State *state = &walk->states[number];
	int lowest = state->order = ++walk->nvisited;

	state->below = walk->top;
	walk->top = number;
	for (int i = state->first_arc; i < state[1].first_arc; i++)
	{
		int to = walk->automaton->arcs[i].to;
		int reached = walk->states[to].order;

		if (reached == 0)
			reached = find_components(walk, to);
		if (walk->states[to].component >= 0)
			continue;
		state->is_in_loop = true;
		if (reached < lowest)
			lowest = reached;
	}
	if (lowest == state->order)
		for (; walk->top != state->below; walk->top = walk->states[walk->top].below)
			walk->states[walk->top].component = number;
	return lowest;
}

static BfTerm term_from(Walk *walk, int number, BfNgramWindow window);

/* Return the term for reading a character and then going on from state "to". */
static BfTerm
follow_arc(Walk *walk, BfCharacter character, int to, BfNgramWindow window)
{
	BfTree *tree = walk->automaton->tree;
	BfTerm term = BF_ANY_ROW;

	Assert(walk->ngrams->length >= BF_SHORTEST_NGRAM && walk->ngrams->length <= BF_LONGEST_NGRAM);
	if (++walk->arcs_followed > MAX_ARCS_FOLLOWED)
		return BF_ANY_ROW;
	if (character.len == 0)
		window = (BfNgramWindow){0};
	for (int i = 0; i < character.len; i++)
	{
		BfIndexKey key;

		if (bf_next_ngram(walk->ngrams, &window, character.bytes[i], &key))
			term = bf_tree_and(tree, term, bf_tree_key(tree, key));
	}

	/* Forget the bytes that no later n-gram includes, so that equal windows compare equal. */
	if (window.filled >= walk->ngrams->length)
		window.filled = walk->ngrams->length - 1;
	window.bytes &= (UINT64_C(1) << 8 * window.filled) - 1;
	return bf_tree_and(tree, term, term_from(walk, to, window));
}

/* Return the OR of the terms for a state's arcs, skipping those that stay in its component. */
static BfTerm
follow_arcs(Walk *walk, const State *state, BfNgramWindow window)
{
	const BfArc *arcs = walk->automaton->arcs;
	BfTree *tree = walk->automaton->tree;
	BfTerm term = BF_NO_ROW;

	for (int first = state->first_arc, end; first < state[1].first_arc; first = end)
	{
		int to = arcs[first].to;
		bool is_any_text = false;

		for (end = first; end < state[1].first_arc && arcs[end].to == to; end++)
			is_any_text |= arcs[end].character.len == 0;
		if (walk->states[to].component == state->component)
			continue;
		if (is_any_text || end - first > walk->most_parallel)
			term = bf_tree_or(tree, term, follow_arc(walk, (BfCharacter){0}, to, window));
		else
			for (int i = first; i < end; i++)
				term = bf_tree_or(tree, term, follow_arc(walk, arcs[i].character, to, window));
	}
	return term;
}

/* Return the term for getting from a state to the final one, after the bytes in "window". */
static BfTerm
term_from(Walk *walk, int number, BfNgramWindow window)
{
	const BfAutomaton *automaton = walk->automaton;
	int component = walk->states[number].component;
	State *state = &walk->states[component];
	BfTerm term = BF_NO_ROW;
	Known *known;

	if (component == walk->states[automaton->final].component)
		return BF_ANY_ROW;
	if (state->is_in_loop)
		window = (BfNgramWindow){0};
	for (known = state->known; known != NULL; known = known->next)
		if (known->window.filled == window.filled && known->window.bytes == window.bytes)
			return known->term;

	if (!state->is_in_loop)
		term = follow_arcs(walk, state, window);
	else
		for (int i = 0; i < automaton->nstates; i++)
			if (walk->states[i].component == component)
				term =
					bf_tree_or(automaton->tree, term, follow_arcs(walk, &walk->states[i], window));

	known = (Known *) automaton->tree->resize(NULL, sizeof(Known));
	*known = (Known){window, term, state->known};
	state->known = known;
	return term;
}

/*
 * Add to the automaton's tree the n-grams that a matching text must have, and return the term.
 *
 * Each set of alternative characters, such as [abc], multiplies the paths.  If the paths are too
 * many, we try again with the larger sets taken as wildcards, so that the pattern's plain
 * literals still count.
 */
BfTerm
bf_automaton_term(const BfAutomaton *automaton, const BfNgrams *ngrams)
{
	BfTree *tree = automaton->tree;
	int nnodes = tree->nnodes;
	Walk walk = {automaton, ngrams, .top = -1};

	Assert(automaton->nstates <= BF_MAX_STATES);
	walk.states = (State *) tree->resize(NULL, (size_t) (automaton->nstates + 1) * sizeof(State));
	for (int i = 0, arc = 0; i <= automaton->nstates; i++)
	{
		while (arc < automaton->narcs && automaton->arcs[arc].from < i)
			arc++;
		walk.states[i] = (State){arc, .component = -1};
	}
	find_components(&walk, automaton->initial);

	for (walk.most_parallel = BF_MAX_PARALLEL_ARCS;; walk.most_parallel /= 2)
	{
		BfTerm term = term_from(&walk, automaton->initial, (BfNgramWindow){0});

		if (walk.most_parallel == 1 ||
			(walk.arcs_followed <= MAX_ARCS_FOLLOWED && !bf_tree_is_full(tree)))
			return term;
		tree->nnodes = nnodes;
		walk.arcs_followed = 0;
		for (int i = 0; i < automaton->nstates; i++)
			walk.states[i].known = NULL;
	}
}
