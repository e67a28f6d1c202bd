\echo Use "ALTER EXTENSION bloomfilter UPDATE" to load this file. \quit

-- Users' views and grants depend on released objects, so none is dropped.  There is no new
-- operator, and no overload of a released name: either could make a call with untyped
-- parameters ambiguous.
