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

--
-- Count-min sketches
--

CREATE TYPE bf_cms;

CREATE FUNCTION bf_cms_in(cstring)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_in(cstring) IS 'text input';

CREATE FUNCTION bf_cms_out(bf_cms)
RETURNS cstring AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_out(bf_cms) IS 'text output';

CREATE FUNCTION bf_cms_recv(internal)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_recv(internal) IS 'binary input';

CREATE FUNCTION bf_cms_send(bf_cms)
RETURNS bytea AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_send(bf_cms) IS 'binary output';

-- External storage is uncompressed, so a count can fetch just the slices it needs.
CREATE TYPE bf_cms (
    INPUT = bf_cms_in, OUTPUT = bf_cms_out, RECEIVE = bf_cms_recv, SEND = bf_cms_send,
    INTERNALLENGTH = VARIABLE, ALIGNMENT = int4, STORAGE = external
);
COMMENT ON TYPE bf_cms IS 'a count-min sketch: how often each key appeared, and never too few';

CREATE FUNCTION bf_cms_from_bytea(bytea)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_from_bytea(bytea) IS 'read the serialized form';

CREATE CAST (bytea AS bf_cms) WITH FUNCTION bf_cms_from_bytea(bytea);
COMMENT ON CAST (bytea AS bf_cms) IS 'read the serialized form';

CREATE CAST (bf_cms AS bytea) WITH FUNCTION bf_cms_send(bf_cms);
COMMENT ON CAST (bf_cms AS bytea) IS 'write the serialized form';

CREATE FUNCTION bf_cms_create(error float8 DEFAULT 0.001, confidence float8 DEFAULT 0.99)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_create(float8, float8)
IS 'a sketch with no keys, sized for an error and a confidence';

CREATE FUNCTION bf_cms_create_exact(width int4, depth int4)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_create_exact(int4, int4)
IS 'a sketch with no keys and exactly this shape';

CREATE FUNCTION bf_cms_add(sketch bf_cms, key anycompatiblenonarray, weight int8 DEFAULT 1)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_add(bf_cms, anycompatiblenonarray, int8)
IS 'the sketch with a key added';

CREATE FUNCTION bf_cms_add_all(sketch bf_cms, keys anycompatiblearray)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_add_all(bf_cms, anycompatiblearray)
IS 'the sketch with an array of keys added';

CREATE FUNCTION bf_cms_count(sketch bf_cms, key anycompatiblenonarray)
RETURNS int8 AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_count(bf_cms, anycompatiblenonarray)
IS 'how often the key appeared, and never too few';

CREATE FUNCTION bf_cms_count_each(sketch bf_cms, keys anycompatiblearray)
RETURNS int8[] AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_count_each(bf_cms, anycompatiblearray)
IS 'bf_cms_count for each element of an array';

CREATE FUNCTION bf_cms_info(
    sketch bf_cms, OUT key_kind text, OUT width int4, OUT depth int4, OUT total int8,
    OUT max_error int8, OUT bytes int8)
AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_info(bf_cms) IS 'the shape and state of a sketch';

CREATE FUNCTION bf_cms_merge(a bf_cms, b bf_cms)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_cms_merge(bf_cms, bf_cms) IS 'the sketch of the keys of both';

CREATE FUNCTION bf_cms_merge_agg_final(bf_cms)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_merge_agg_final(bf_cms) IS 'final function of bf_cms_merge_agg';

-- The state is a sketch, so that Citus can push this down.  SSPACE is for the default size.
CREATE AGGREGATE bf_cms_merge_agg(sketch bf_cms) (
    SFUNC = bf_cms_merge, STYPE = bf_cms, SSPACE = 109000, COMBINEFUNC = bf_cms_merge,
    FINALFUNC = bf_cms_merge_agg_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_cms_merge_agg(bf_cms) IS 'the sketch of the keys of all';

CREATE FUNCTION bf_cms_agg_support(internal)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_agg_support(internal) IS 'planner support for bf_cms_agg';

CREATE FUNCTION bf_cms_agg_final(internal)
RETURNS bf_cms AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_agg_final(internal) IS 'final function of bf_cms_agg';

CREATE FUNCTION bf_cms_agg_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_agg_serialize(internal) IS 'serialization function of bf_cms_agg';

CREATE FUNCTION bf_cms_agg_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_agg_combine(internal, internal) IS 'combine function of bf_cms_agg';

CREATE FUNCTION bf_cms_agg_transition(internal, anycompatiblenonarray)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE SUPPORT bf_cms_agg_support;
COMMENT ON FUNCTION bf_cms_agg_transition(internal, anycompatiblenonarray)
IS 'transition function of bf_cms_agg';

CREATE FUNCTION bf_cms_agg_inverse(internal, anycompatiblenonarray)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_agg_inverse(internal, anycompatiblenonarray)
IS 'inverse transition function of bf_cms_agg';

CREATE AGGREGATE bf_cms_agg(key anycompatiblenonarray) (
    SFUNC = bf_cms_agg_transition, STYPE = internal, FINALFUNC = bf_cms_agg_final,
    MSFUNC = bf_cms_agg_transition, MINVFUNC = bf_cms_agg_inverse, MSTYPE = internal,
    MFINALFUNC = bf_cms_agg_final,
    COMBINEFUNC = bf_cms_agg_combine, SERIALFUNC = bf_cms_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_cms_agg(anycompatiblenonarray) IS 'a count-min sketch of the keys';

CREATE FUNCTION bf_cms_agg_transition(internal, anycompatiblenonarray, int8)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE SUPPORT bf_cms_agg_support;
COMMENT ON FUNCTION bf_cms_agg_transition(internal, anycompatiblenonarray, int8)
IS 'transition function of bf_cms_agg';

CREATE FUNCTION bf_cms_agg_inverse(internal, anycompatiblenonarray, int8)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_agg_inverse(internal, anycompatiblenonarray, int8)
IS 'inverse transition function of bf_cms_agg';

CREATE AGGREGATE bf_cms_agg(key anycompatiblenonarray, weight int8) (
    SFUNC = bf_cms_agg_transition, STYPE = internal, FINALFUNC = bf_cms_agg_final,
    MSFUNC = bf_cms_agg_transition, MINVFUNC = bf_cms_agg_inverse, MSTYPE = internal,
    MFINALFUNC = bf_cms_agg_final,
    COMBINEFUNC = bf_cms_agg_combine, SERIALFUNC = bf_cms_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_cms_agg(anycompatiblenonarray, int8)
IS 'a count-min sketch of weighted keys';

CREATE FUNCTION bf_cms_agg_transition(internal, anycompatiblenonarray, int8, float8, float8)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE SUPPORT bf_cms_agg_support;
COMMENT ON FUNCTION bf_cms_agg_transition(internal, anycompatiblenonarray, int8, float8, float8)
IS 'transition function of bf_cms_agg';

CREATE FUNCTION bf_cms_agg_inverse(internal, anycompatiblenonarray, int8, float8, float8)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_cms_agg_inverse(internal, anycompatiblenonarray, int8, float8, float8)
IS 'inverse transition function of bf_cms_agg';

CREATE AGGREGATE bf_cms_agg(
    key anycompatiblenonarray, weight int8, error float8, confidence float8) (
    SFUNC = bf_cms_agg_transition, STYPE = internal, FINALFUNC = bf_cms_agg_final,
    MSFUNC = bf_cms_agg_transition, MINVFUNC = bf_cms_agg_inverse, MSTYPE = internal,
    MFINALFUNC = bf_cms_agg_final,
    COMBINEFUNC = bf_cms_agg_combine, SERIALFUNC = bf_cms_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_cms_agg(anycompatiblenonarray, int8, float8, float8)
IS 'a count-min sketch of weighted keys, sized for an error and a confidence';

--
-- Top-k sketches
--

CREATE TYPE bf_topk;

CREATE FUNCTION bf_topk_in(cstring)
RETURNS bf_topk AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_in(cstring) IS 'text input';

CREATE FUNCTION bf_topk_out(bf_topk)
RETURNS cstring AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_out(bf_topk) IS 'text output';

CREATE FUNCTION bf_topk_recv(internal)
RETURNS bf_topk AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_recv(internal) IS 'binary input';

CREATE FUNCTION bf_topk_send(bf_topk)
RETURNS bytea AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_send(bf_topk) IS 'binary output';

CREATE TYPE bf_topk (
    INPUT = bf_topk_in, OUTPUT = bf_topk_out, RECEIVE = bf_topk_recv, SEND = bf_topk_send,
    INTERNALLENGTH = VARIABLE, ALIGNMENT = int4, STORAGE = extended
);
COMMENT ON TYPE bf_topk IS 'a top-k sketch: the keys that appeared most, and how often';

CREATE FUNCTION bf_topk_from_bytea(bytea)
RETURNS bf_topk AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_from_bytea(bytea) IS 'read the serialized form';

CREATE CAST (bytea AS bf_topk) WITH FUNCTION bf_topk_from_bytea(bytea);
COMMENT ON CAST (bytea AS bf_topk) IS 'read the serialized form';

CREATE CAST (bf_topk AS bytea) WITH FUNCTION bf_topk_send(bf_topk);
COMMENT ON CAST (bf_topk AS bytea) IS 'write the serialized form';

CREATE FUNCTION bf_topk_create(k int4, counters int4 DEFAULT NULL)
RETURNS bf_topk AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_create(int4, int4) IS 'a sketch with no keys, for the k most frequent';

CREATE FUNCTION bf_topk_add(sketch bf_topk, key anycompatiblenonarray, weight int8 DEFAULT 1)
RETURNS bf_topk AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_topk_add(bf_topk, anycompatiblenonarray, int8)
IS 'the sketch with a key added';

CREATE FUNCTION bf_topk_add_all(sketch bf_topk, keys anycompatiblearray)
RETURNS bf_topk AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_topk_add_all(bf_topk, anycompatiblearray)
IS 'the sketch with an array of keys added';

CREATE FUNCTION bf_topk_list(
    sketch bf_topk, n int4 DEFAULT NULL, OUT key text, OUT count int8, OUT error int8)
RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE ROWS 10;
COMMENT ON FUNCTION bf_topk_list(bf_topk, int4)
IS 'the first n keys, or k, by count and then by key';

CREATE FUNCTION bf_topk_count(sketch bf_topk, key anycompatiblenonarray)
RETURNS int8 AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_count(bf_topk, anycompatiblenonarray)
IS 'how often the key appeared, and never too few';

CREATE FUNCTION bf_topk_contains(sketch bf_topk, key anycompatiblenonarray)
RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_contains(bf_topk, anycompatiblenonarray)
IS 'whether the key is among the first k';

CREATE FUNCTION bf_topk_info(
    sketch bf_topk, OUT key_kind text, OUT k int4, OUT counters int4, OUT total int8,
    OUT max_error int8, OUT bytes int8)
AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_info(bf_topk) IS 'the shape and state of a sketch';

CREATE FUNCTION bf_topk_merge(a bf_topk, b bf_topk)
RETURNS bf_topk AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_topk_merge(bf_topk, bf_topk) IS 'the sketch of the keys of both';

CREATE FUNCTION bf_topk_merge_agg_final(bf_topk)
RETURNS bf_topk AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_merge_agg_final(bf_topk) IS 'final function of bf_topk_merge_agg';

-- The state is a sketch, so that Citus can push this down.  SSPACE is for the default size.
CREATE AGGREGATE bf_topk_merge_agg(sketch bf_topk) (
    SFUNC = bf_topk_merge, STYPE = bf_topk, SSPACE = 56000, COMBINEFUNC = bf_topk_merge,
    FINALFUNC = bf_topk_merge_agg_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_topk_merge_agg(bf_topk) IS 'the sketch of the keys of all';

CREATE FUNCTION bf_topk_agg_support(internal)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_agg_support(internal) IS 'planner support for bf_topk_agg';

CREATE FUNCTION bf_topk_agg_final(internal)
RETURNS bf_topk AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_agg_final(internal) IS 'final function of bf_topk_agg';

CREATE FUNCTION bf_topk_agg_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_agg_serialize(internal) IS 'serialization function of bf_topk_agg';

CREATE FUNCTION bf_topk_agg_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_topk_agg_combine(internal, internal) IS 'combine function of bf_topk_agg';

CREATE FUNCTION bf_topk_agg_transition(internal, anycompatiblenonarray, int4)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE SUPPORT bf_topk_agg_support;
COMMENT ON FUNCTION bf_topk_agg_transition(internal, anycompatiblenonarray, int4)
IS 'transition function of bf_topk_agg';

CREATE AGGREGATE bf_topk_agg(key anycompatiblenonarray, k int4) (
    SFUNC = bf_topk_agg_transition, STYPE = internal, FINALFUNC = bf_topk_agg_final,
    COMBINEFUNC = bf_topk_agg_combine, SERIALFUNC = bf_topk_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_topk_agg(anycompatiblenonarray, int4) IS 'a top-k sketch of the keys';

CREATE FUNCTION bf_topk_agg_transition(internal, anycompatiblenonarray, int4, int8)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE SUPPORT bf_topk_agg_support;
COMMENT ON FUNCTION bf_topk_agg_transition(internal, anycompatiblenonarray, int4, int8)
IS 'transition function of bf_topk_agg';

CREATE AGGREGATE bf_topk_agg(key anycompatiblenonarray, k int4, weight int8) (
    SFUNC = bf_topk_agg_transition, STYPE = internal, FINALFUNC = bf_topk_agg_final,
    COMBINEFUNC = bf_topk_agg_combine, SERIALFUNC = bf_topk_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_topk_agg(anycompatiblenonarray, int4, int8)
IS 'a top-k sketch of weighted keys';

CREATE FUNCTION bf_topk_agg_transition(internal, anycompatiblenonarray, int4, int8, int4)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE SUPPORT bf_topk_agg_support;
COMMENT ON FUNCTION bf_topk_agg_transition(internal, anycompatiblenonarray, int4, int8, int4)
IS 'transition function of bf_topk_agg';

CREATE AGGREGATE bf_topk_agg(key anycompatiblenonarray, k int4, weight int8, counters int4) (
    SFUNC = bf_topk_agg_transition, STYPE = internal, FINALFUNC = bf_topk_agg_final,
    COMBINEFUNC = bf_topk_agg_combine, SERIALFUNC = bf_topk_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_topk_agg(anycompatiblenonarray, int4, int8, int4)
IS 'a top-k sketch of weighted keys, with this many counters';

--
-- Removal
--

CREATE FUNCTION bf_create_cuckoo(
    capacity float8, bucket_size int4 DEFAULT 2, max_iterations int4 DEFAULT 20,
    growth int4 DEFAULT 1)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_create_cuckoo(float8, int4, int4, int4)
IS 'a cuckoo filter with no keys, as Redis''s CF.RESERVE makes it';

CREATE FUNCTION bf_remove(filter bloomfilter, key anycompatiblenonarray)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_remove(bloomfilter, anycompatiblenonarray)
IS 'the filter with one copy fewer of a key that was added';

CREATE FUNCTION bf_remove_all(filter bloomfilter, keys anycompatiblearray)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_remove_all(bloomfilter, anycompatiblearray)
IS 'the filter with one copy fewer of each of an array of keys that were added';

CREATE FUNCTION bf_count(filter bloomfilter, key anycompatiblenonarray)
RETURNS int8 AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_count(bloomfilter, anycompatiblenonarray)
IS 'how many copies of a key the filter holds; never too few';

--
-- Filter tables that forget
--

CREATE FUNCTION bf_table_create_counting(name text, capacity float8, fpp float8 DEFAULT 0.01)
RETURNS regclass AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_create_counting(text, float8, float8)
IS 'create a filter table from which keys can be removed';

CREATE FUNCTION bf_table_remove(tbl regclass, key anycompatiblenonarray)
RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_remove(regclass, anycompatiblenonarray)
IS 'remove one copy of a key from a counting filter table; true if there was one';

CREATE FUNCTION bf_table_remove_all(tbl regclass, keys anycompatiblearray)
RETURNS bool[] AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_remove_all(regclass, anycompatiblearray)
IS 'bf_table_remove for each element of an array';

CREATE FUNCTION bf_table_count(tbl regclass, key anycompatiblenonarray)
RETURNS int8 AS 'MODULE_PATHNAME' LANGUAGE C
STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_table_count(regclass, anycompatiblenonarray)
IS 'the copies of a key in a counting filter table; never too few';

CREATE FUNCTION bf_table_create_expiring(
    name text, capacity float8, lifetime interval, fpp float8 DEFAULT 0.01)
RETURNS regclass AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_create_expiring(text, float8, interval, float8)
IS 'create a filter table that forgets a key some time after its last add';

CREATE FUNCTION bf_table_expire(tbl regclass)
RETURNS int8 AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_expire(regclass)
IS 'free the space of a filter table''s expired keys now, and count them';

CREATE FUNCTION bf_table_set_key_type(tbl regclass, key_type regtype)
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_set_key_type(regclass, regtype)
IS 'fix the kind of key that a filter table holds, before any is added';

--
-- Declared keys
--

CREATE FUNCTION bf_with_key_type(filter bloomfilter, key_type regtype)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_with_key_type(bloomfilter, regtype)
IS 'the filter with its kind of key fixed, before any is added';

--
-- Shrinking
--

CREATE FUNCTION bf_shrink(filter bloomfilter, fpp float8 DEFAULT NULL)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_shrink(bloomfilter, float8)
IS 'the smallest fold of a filter that is within a false positive rate';

CREATE FUNCTION bf_shrink_to(filter bloomfilter, bits int8)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_shrink_to(bloomfilter, int8)
IS 'the fold of a filter that has exactly this many bits';
