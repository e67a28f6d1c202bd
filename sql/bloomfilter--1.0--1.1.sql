\echo Use "ALTER EXTENSION bloomfilter UPDATE" to load this file. \quit

-- Users' views and grants depend on the objects of 1.0, so none is dropped.  No released name
-- gains an overload, which could make a call with untyped parameters ambiguous.
