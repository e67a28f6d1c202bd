\echo Use "ALTER EXTENSION bloomfilter UPDATE" to load this file. \quit

-- Users' views and grants depend on the objects of 1.0, so none is dropped.  No released name
-- gains an overload, which could make a call with untyped parameters ambiguous.

--
-- Planning
--

CREATE FUNCTION bf_guess_support(internal)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_guess_support(internal)
IS 'planner support for probes whose answers are not known when planning';

ALTER FUNCTION bf_contains_any(bloomfilter, anycompatiblearray) SUPPORT bf_guess_support;
ALTER FUNCTION bf_contains_all(bloomfilter, anycompatiblearray) SUPPORT bf_guess_support;
ALTER FUNCTION bf_table_contains(regclass, anycompatiblenonarray) SUPPORT bf_guess_support;

-- These estimators, which only ANY and ALL consult, let one row in a thousand through.
ALTER OPERATOR @> (bloomfilter, anycompatiblenonarray) SET (RESTRICT = NONE, JOIN = NONE);

CREATE FUNCTION bf_agg_support(internal)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_support(internal) IS 'planner support for bf_agg';

ALTER FUNCTION bf_agg_transition(internal, anycompatiblenonarray) SUPPORT bf_agg_support;
ALTER FUNCTION bf_agg_transition(internal, anycompatiblenonarray, float8) SUPPORT bf_agg_support;
ALTER FUNCTION bf_agg_transition(internal, anycompatiblenonarray, float8, float8)
SUPPORT bf_agg_support;
ALTER FUNCTION bf_agg_transition(internal, anycompatiblenonarray, float8, float8, text)
SUPPORT bf_agg_support;

CREATE FUNCTION bf_parquet_length(data bytea)
RETURNS int8 AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_parquet_length(bytea)
IS 'the length in bytes of the Parquet Bloom filter that the data starts with';

--
-- Prefiltering joins
--

CREATE FUNCTION bf_prefilter_joins(enable bool DEFAULT true)
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION bf_prefilter_joins(bool)
IS 'load the library, and set bloomfilter.prefilter_joins for this connection';
