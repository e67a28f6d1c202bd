\echo Use "ALTER EXTENSION bloomfilter UPDATE" to load this file. \quit

-- Users' views and grants depend on released objects, so none is dropped.  There is no new
-- operator, and no overload of a released name: either could make a call with untyped
-- parameters ambiguous.

-- Uncompressed, so that a look-up can fetch just the slices it needs.  Existing columns keep their storage.
ALTER TYPE bf_topk SET (STORAGE = external);
