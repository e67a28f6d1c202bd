\echo Use "CREATE EXTENSION bloomfilter" to load this file. \quit

-- Keys are anycompatiblenonarray, with no overload for text.  Literals and untyped
-- parameters then resolve to text, whereas an overload would capture citext and hash
-- it case-sensitively.

--
-- The type
--

CREATE TYPE bloomfilter;

CREATE FUNCTION bloomfilter_in(cstring)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_in(cstring) IS 'text input';

CREATE FUNCTION bloomfilter_out(bloomfilter)
RETURNS cstring AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_out(bloomfilter) IS 'text output';

CREATE FUNCTION bloomfilter_recv(internal)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_recv(internal) IS 'binary input';

CREATE FUNCTION bloomfilter_send(bloomfilter)
RETURNS bytea AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_send(bloomfilter) IS 'binary output';

-- External storage is uncompressed, so a probe can fetch just the slices it needs.
CREATE TYPE bloomfilter (
    INPUT = bloomfilter_in, OUTPUT = bloomfilter_out,
    RECEIVE = bloomfilter_recv, SEND = bloomfilter_send,
    INTERNALLENGTH = VARIABLE, ALIGNMENT = int4, STORAGE = external
);
COMMENT ON TYPE bloomfilter IS 'a set of keys that can give false positives but no false negatives';

CREATE FUNCTION bloomfilter_from_bytea(bytea)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_from_bytea(bytea) IS 'read the serialized form';

CREATE CAST (bytea AS bloomfilter) WITH FUNCTION bloomfilter_from_bytea(bytea);
COMMENT ON CAST (bytea AS bloomfilter) IS 'read the serialized form';

CREATE CAST (bloomfilter AS bytea) WITH FUNCTION bloomfilter_send(bloomfilter);
COMMENT ON CAST (bloomfilter AS bytea) IS 'write the serialized form';

--
-- Comparison.  A filter has only one spelling, so bytea's functions serve.  The order
-- means nothing, but count(DISTINCT filter) needs one.
--

CREATE FUNCTION bloomfilter_eq(bloomfilter, bloomfilter)
RETURNS bool AS 'byteaeq' LANGUAGE internal
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_eq(bloomfilter, bloomfilter) IS 'implementation of =';

CREATE FUNCTION bloomfilter_ne(bloomfilter, bloomfilter)
RETURNS bool AS 'byteane' LANGUAGE internal
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_ne(bloomfilter, bloomfilter) IS 'implementation of <>';

CREATE FUNCTION bloomfilter_lt(bloomfilter, bloomfilter)
RETURNS bool AS 'bytealt' LANGUAGE internal
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_lt(bloomfilter, bloomfilter) IS 'implementation of <';

CREATE FUNCTION bloomfilter_le(bloomfilter, bloomfilter)
RETURNS bool AS 'byteale' LANGUAGE internal
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_le(bloomfilter, bloomfilter) IS 'implementation of <=';

CREATE FUNCTION bloomfilter_gt(bloomfilter, bloomfilter)
RETURNS bool AS 'byteagt' LANGUAGE internal
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_gt(bloomfilter, bloomfilter) IS 'implementation of >';

CREATE FUNCTION bloomfilter_ge(bloomfilter, bloomfilter)
RETURNS bool AS 'byteage' LANGUAGE internal
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_ge(bloomfilter, bloomfilter) IS 'implementation of >=';

CREATE FUNCTION bloomfilter_cmp(bloomfilter, bloomfilter)
RETURNS int4 AS 'byteacmp' LANGUAGE internal
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_cmp(bloomfilter, bloomfilter) IS 'B-tree comparison';

CREATE FUNCTION bloomfilter_hash(bloomfilter)
RETURNS int4 AS 'hashvarlena' LANGUAGE internal
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_hash(bloomfilter) IS 'hash';

CREATE FUNCTION bloomfilter_hash_extended(bloomfilter, int8)
RETURNS int8 AS 'hashvarlenaextended' LANGUAGE internal
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloomfilter_hash_extended(bloomfilter, int8) IS 'seeded hash';

CREATE OPERATOR = (
    LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bloomfilter_eq,
    COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES
);
COMMENT ON OPERATOR = (bloomfilter, bloomfilter) IS 'same bytes';

CREATE OPERATOR <> (
    LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bloomfilter_ne,
    COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (bloomfilter, bloomfilter) IS 'different bytes';

CREATE OPERATOR < (
    LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bloomfilter_lt,
    COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel
);
COMMENT ON OPERATOR < (bloomfilter, bloomfilter) IS 'bytes sort before';

CREATE OPERATOR <= (
    LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bloomfilter_le,
    COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel
);
COMMENT ON OPERATOR <= (bloomfilter, bloomfilter) IS 'bytes sort before or the same';

CREATE OPERATOR > (
    LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bloomfilter_gt,
    COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel
);
COMMENT ON OPERATOR > (bloomfilter, bloomfilter) IS 'bytes sort after';

CREATE OPERATOR >= (
    LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bloomfilter_ge,
    COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel
);
COMMENT ON OPERATOR >= (bloomfilter, bloomfilter) IS 'bytes sort after or the same';

CREATE OPERATOR CLASS bloomfilter_ops DEFAULT FOR TYPE bloomfilter USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 bloomfilter_cmp(bloomfilter, bloomfilter);
COMMENT ON OPERATOR CLASS bloomfilter_ops USING btree IS 'sort filters by their bytes';
COMMENT ON OPERATOR FAMILY bloomfilter_ops USING btree IS 'sort filters by their bytes';

CREATE OPERATOR CLASS bloomfilter_ops DEFAULT FOR TYPE bloomfilter USING hash AS
    OPERATOR 1 =,
    FUNCTION 1 bloomfilter_hash(bloomfilter),
    FUNCTION 2 bloomfilter_hash_extended(bloomfilter, int8);
COMMENT ON OPERATOR CLASS bloomfilter_ops USING hash IS 'hash filters by their bytes';
COMMENT ON OPERATOR FAMILY bloomfilter_ops USING hash IS 'hash filters by their bytes';

--
-- Creating and adding
--

CREATE FUNCTION bf_create(
    capacity float8, fpp float8 DEFAULT 0.01, scheme text DEFAULT 'blocked',
    growth int4 DEFAULT 0)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_create(float8, float8, text, int4)
IS 'a filter with no keys, sized for a capacity and a false positive rate';

CREATE FUNCTION bf_create_exact(bits int8, hashes int4, scheme text)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_create_exact(int8, int4, text)
IS 'a filter with no keys and exactly this shape';

CREATE FUNCTION bf_clear(filter bloomfilter)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_clear(bloomfilter) IS 'a filter of the same shape with no keys';

CREATE FUNCTION bf_add(filter bloomfilter, key anycompatiblenonarray)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_add(bloomfilter, anycompatiblenonarray) IS 'the filter with a key added';

CREATE FUNCTION bf_add_all(filter bloomfilter, keys anycompatiblearray)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_add_all(bloomfilter, anycompatiblearray)
IS 'the filter with an array of keys added';

CREATE FUNCTION bf_test_and_add(
    INOUT filter bloomfilter, key anycompatiblenonarray, OUT present bool)
AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_test_and_add(bloomfilter, anycompatiblenonarray)
IS 'the filter with a key added, and whether it was probably there already';

--
-- Probing
--

CREATE FUNCTION bf_contains_support(internal)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_contains_support(internal) IS 'planner support for bf_contains';

CREATE FUNCTION bf_contains(filter bloomfilter, key anycompatiblenonarray)
RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE SUPPORT bf_contains_support;
COMMENT ON FUNCTION bf_contains(bloomfilter, anycompatiblenonarray)
IS 'false if the key is certainly absent, true if it is probably present';

CREATE OPERATOR @> (
    LEFTARG = bloomfilter, RIGHTARG = anycompatiblenonarray, FUNCTION = bf_contains,
    RESTRICT = contsel, JOIN = contjoinsel
);
COMMENT ON OPERATOR @> (bloomfilter, anycompatiblenonarray) IS 'probably contains';

CREATE FUNCTION bf_contains_each(filter bloomfilter, keys anycompatiblearray)
RETURNS bool[] AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_contains_each(bloomfilter, anycompatiblearray)
IS 'bf_contains for each element of an array';

CREATE FUNCTION bf_contains_any(filter bloomfilter, keys anycompatiblearray)
RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_contains_any(bloomfilter, anycompatiblearray)
IS 'whether any of the keys is probably present';

CREATE FUNCTION bf_contains_all(filter bloomfilter, keys anycompatiblearray)
RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_contains_all(bloomfilter, anycompatiblearray)
IS 'whether all of the keys are probably present';

--
-- Merging
--

CREATE FUNCTION bf_union(a bloomfilter, b bloomfilter)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_union(bloomfilter, bloomfilter) IS 'the filter of the keys of both';

CREATE FUNCTION bf_intersect(a bloomfilter, b bloomfilter)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_intersect(bloomfilter, bloomfilter)
IS 'a filter that holds every key that is in both';

CREATE FUNCTION bf_is_compatible(a bloomfilter, b bloomfilter)
RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_is_compatible(bloomfilter, bloomfilter)
IS 'whether two filters can be merged';

CREATE OPERATOR | (
    LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bf_union, COMMUTATOR = |
);
COMMENT ON OPERATOR | (bloomfilter, bloomfilter) IS 'union';

CREATE OPERATOR & (
    LEFTARG = bloomfilter, RIGHTARG = bloomfilter, FUNCTION = bf_intersect, COMMUTATOR = &
);
COMMENT ON OPERATOR & (bloomfilter, bloomfilter) IS 'intersection';

--
-- Inspecting
--

CREATE FUNCTION bf_estimated_fpp(filter bloomfilter)
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_estimated_fpp(bloomfilter)
IS 'the false positive rate now, from the bits that are set';

CREATE FUNCTION bf_estimated_count(filter bloomfilter)
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_estimated_count(bloomfilter) IS 'the number of distinct keys, estimated';

CREATE FUNCTION bf_info(
    filter bloomfilter, OUT scheme text, OUT key_kind text, OUT capacity int8,
    OUT fpp float8, OUT growth int4, OUT layers int4, OUT bits int8, OUT hashes int4,
    OUT bits_set int8, OUT bytes int8, OUT estimated_count float8, OUT estimated_fpp float8)
AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bf_info(bloomfilter) IS 'the shape and state of a filter';

CREATE FUNCTION bf_estimate_size(
    capacity float8, fpp float8 DEFAULT 0.01, scheme text DEFAULT 'blocked', OUT bits int8,
    OUT hashes int4, OUT bytes int8)
AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_estimate_size(float8, float8, text)
IS 'the shape and size that bf_create would choose';

CREATE FUNCTION bf_simulate_fpp(filter bloomfilter, key_count int8, probes int8 DEFAULT 100000)
RETURNS float8 AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE COST 10000;
COMMENT ON FUNCTION bf_simulate_fpp(bloomfilter, int8, int8)
IS 'the false positive rate of this shape with this many keys, by experiment';

--
-- Aggregates
--

CREATE FUNCTION bf_agg_transition(internal, anycompatiblenonarray)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_transition(internal, anycompatiblenonarray)
IS 'transition function of bf_agg';

CREATE FUNCTION bf_agg_transition(internal, anycompatiblenonarray, float8)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_transition(internal, anycompatiblenonarray, float8)
IS 'transition function of bf_agg';

CREATE FUNCTION bf_agg_transition(internal, anycompatiblenonarray, float8, float8)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_transition(internal, anycompatiblenonarray, float8, float8)
IS 'transition function of bf_agg';

CREATE FUNCTION bf_agg_transition(internal, anycompatiblenonarray, float8, float8, text)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_transition(internal, anycompatiblenonarray, float8, float8, text)
IS 'transition function of bf_agg';

CREATE FUNCTION bf_agg_final(internal)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_final(internal) IS 'final function of bf_agg';

CREATE FUNCTION bf_agg_combine(internal, internal)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_combine(internal, internal) IS 'combine function of bf_agg';

CREATE FUNCTION bf_agg_serialize(internal)
RETURNS bytea AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_serialize(internal) IS 'serialization function of bf_agg';

CREATE FUNCTION bf_agg_deserialize(bytea, internal)
RETURNS internal AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_agg_deserialize(bytea, internal) IS 'deserialization function of bf_agg';

CREATE AGGREGATE bf_agg(key anycompatiblenonarray) (
    STYPE = internal, SFUNC = bf_agg_transition, FINALFUNC = bf_agg_final,
    COMBINEFUNC = bf_agg_combine, SERIALFUNC = bf_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(anycompatiblenonarray)
IS 'a filter of the keys, sized for the distinct ones';

CREATE AGGREGATE bf_agg(key anycompatiblenonarray, capacity float8) (
    STYPE = internal, SFUNC = bf_agg_transition, FINALFUNC = bf_agg_final,
    COMBINEFUNC = bf_agg_combine, SERIALFUNC = bf_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(anycompatiblenonarray, float8)
IS 'a filter of the keys, for a capacity';

CREATE AGGREGATE bf_agg(key anycompatiblenonarray, capacity float8, fpp float8) (
    STYPE = internal, SFUNC = bf_agg_transition, FINALFUNC = bf_agg_final,
    COMBINEFUNC = bf_agg_combine, SERIALFUNC = bf_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(anycompatiblenonarray, float8, float8)
IS 'a filter of the keys, for a capacity and a false positive rate';

CREATE AGGREGATE bf_agg(key anycompatiblenonarray, capacity float8, fpp float8, scheme text) (
    STYPE = internal, SFUNC = bf_agg_transition, FINALFUNC = bf_agg_final,
    COMBINEFUNC = bf_agg_combine, SERIALFUNC = bf_agg_serialize,
    DESERIALFUNC = bf_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(anycompatiblenonarray, float8, float8, text)
IS 'a filter of the keys, for a capacity, a false positive rate and a scheme';

CREATE FUNCTION bf_union_agg_final(bloomfilter)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_union_agg_final(bloomfilter) IS 'final function of bf_union_agg';

-- The state is a filter, so that a distributed database can merge on its workers.
CREATE AGGREGATE bf_union_agg(filter bloomfilter) (
    STYPE = bloomfilter, SFUNC = bf_union, COMBINEFUNC = bf_union,
    FINALFUNC = bf_union_agg_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_union_agg(bloomfilter) IS 'the union of the filters';

CREATE AGGREGATE bf_intersect_agg(filter bloomfilter) (
    STYPE = bloomfilter, SFUNC = bf_intersect, COMBINEFUNC = bf_intersect, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_intersect_agg(bloomfilter) IS 'the intersection of the filters';

--
-- Other systems' filters
--

CREATE FUNCTION bf_import(data bytea, scheme text, key_type regtype DEFAULT NULL)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_import(bytea, text, regtype)
IS 'read a filter in the form of its scheme''s own system';

CREATE FUNCTION bf_export(filter bloomfilter)
RETURNS bytea AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_export(bloomfilter)
IS 'write a filter in the form of its scheme''s own system';

CREATE FUNCTION bf_import_json(data json)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_import_json(json) IS 'read the JSON form of a go filter';

CREATE FUNCTION bf_export_json(filter bloomfilter)
RETURNS json AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_export_json(bloomfilter) IS 'write the JSON form of a go filter';

CREATE FUNCTION bf_export_chunks(filter bloomfilter, OUT iter int8, OUT chunk bytea)
RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C
IMMUTABLE STRICT PARALLEL SAFE ROWS 2;
COMMENT ON FUNCTION bf_export_chunks(bloomfilter)
IS 'the arguments of BF.LOADCHUNK for a redis filter';

--
-- Filter tables
--

CREATE FUNCTION bf_table_create(
    name text, capacity float8, fpp float8 DEFAULT 0.01, growth int4 DEFAULT 2)
RETURNS regclass AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_create(text, float8, float8, int4) IS 'create a filter table';

CREATE FUNCTION bf_table_add(tbl regclass, key anycompatiblenonarray)
RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_add(regclass, anycompatiblenonarray)
IS 'add a key to a filter table; true if it is new';

CREATE FUNCTION bf_table_add_all(tbl regclass, keys anycompatiblearray)
RETURNS bool[] AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_add_all(regclass, anycompatiblearray)
IS 'add keys to a filter table; true for each that is new';

CREATE FUNCTION bf_table_clear(tbl regclass)
RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C
VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_table_clear(regclass) IS 'remove all keys from a filter table';

CREATE FUNCTION bf_table_contains(tbl regclass, key anycompatiblenonarray)
RETURNS bool AS 'MODULE_PATHNAME' LANGUAGE C
STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_table_contains(regclass, anycompatiblenonarray)
IS 'false if the key is certainly absent, true if it is probably present';

CREATE FUNCTION bf_table_contains_each(tbl regclass, keys anycompatiblearray)
RETURNS bool[] AS 'MODULE_PATHNAME' LANGUAGE C
STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_table_contains_each(regclass, anycompatiblearray)
IS 'bf_table_contains for each element of an array';

CREATE FUNCTION bf_table_info(
    tbl regclass, OUT scheme text, OUT key_kind text, OUT capacity int8, OUT fpp float8,
    OUT growth int4, OUT layers int4, OUT bits int8, OUT hashes int4, OUT bits_set int8,
    OUT bytes int8, OUT estimated_count float8, OUT estimated_fpp float8)
AS 'MODULE_PATHNAME' LANGUAGE C
STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_table_info(regclass) IS 'the shape and state of a filter table';

CREATE FUNCTION bf_table_snapshot(tbl regclass)
RETURNS bloomfilter AS 'MODULE_PATHNAME' LANGUAGE C
STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_table_snapshot(regclass)
IS 'a filter value that holds every key of a filter table';
