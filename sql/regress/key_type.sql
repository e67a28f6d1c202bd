-- Declaring the type of a filter's keys.
\pset null NULL

-- In every scheme, a type is taken if its keys are, and gives the kind that a first key would.
CREATE TEMP TABLE declarations AS
SELECT scheme, type, format('bf_create(100, 0.01, %L)', scheme) AS plain, format('%L::%s', key, type) AS key,
       format('bf_with_key_type(bf_create(100, 0.01, %L), %L)', scheme, type) AS declared
FROM all_schemes() scheme,
     (VALUES ('text', 'a'), ('varchar', 'a'), ('bpchar', 'a'), ('name', 'a'), ('bytea', 'a'), ('int2', '1'),
             ('int4', '1'), ('int8', '1'), ('numeric', '1.5'), ('float4', '1'), ('float8', '1'), ('bool', 't'),
             ('oid', '1'), ('date', '2024-01-01'), ('timestamp', '2024-01-01'), ('timestamptz', '2024-01-01'),
             ('time', '12:00'), ('interval', '1 day'), ('inet', '::1'), ('macaddr', '08:00:2b:01:02:03'),
             ('uuid', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'), ('information_schema.cardinal_number', '1'),
             ('json', '1'), ('point', '(1,2)')) keys (type, key);
SELECT bool_and(outcome(declared) = outcome(format('bf_add(%s, %s)', plain, key))) AS same_outcome,
       count(DISTINCT scheme) FILTER (WHERE outcome(declared) = 'ok') = count(DISTINCT scheme) AS every_scheme
FROM declarations;

CREATE FUNCTION pg_temp.filter(expression text) RETURNS bloomfilter LANGUAGE plpgsql
AS $$ DECLARE f bloomfilter; BEGIN EXECUTE 'SELECT ' || expression INTO f; RETURN f; END $$;
SELECT bool_and((bf_info(f)).key_kind = (bf_info(added)).key_kind) AS same_kind,
       bool_and((bf_info(f)).bits_set = 0) AS no_keys, bool_and(f::bytea::bloomfilter = f) AS readable,
       bool_and(pg_temp.filter(format('bf_add(%s, %s)', declared, key)) = added) AS same_bytes_after_a_key,
       bool_and(bf_with_key_type(added, type::regtype) = added) AS again_changes_nothing,
       bool_and(bf_clear(f) = pg_temp.filter(plain)) AS clearing_forgets
FROM (SELECT * FROM declarations WHERE outcome(declared) = 'ok' OFFSET 0) taken,
     pg_temp.filter(declared) f, pg_temp.filter(format('bf_add(%s, %s)', plain, key)) added;

-- The argument is left alone, layers are kept, and a merge keeps the kind.
CREATE TEMP TABLE stored AS
SELECT bf_create(10) AS plain, bf_add_all(bf_create(10, growth => 2), ARRAY(SELECT generate_series(1, 99))) AS grown;
SELECT (bf_info(bf_with_key_type(plain, 'uuid') | plain)).key_kind AS merged, (bf_info(plain)).key_kind AS argument,
       bf_with_key_type(grown, 'numeric') = grown AS same_layers,
       bf_with_key_type(NULL, 'uuid') AS null_filter, bf_with_key_type(plain, NULL) AS null_type
FROM stored;

-- Undeclared, an untyped parameter makes a filter of strings, in which letter case matters.
\set upper '''A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'''
\set lower '''a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'''
PREPARE untyped_keys AS SELECT bf_add($1, $2) @> $3 AS found;
PREPARE uuid_keys AS SELECT bf_add($1, $2::uuid) @> $3::uuid AS found;
EXECUTE untyped_keys(bf_create(10), :upper, :lower);

-- Declared, it is an error to add or probe without the cast.
PREPARE untyped_probe AS SELECT bf_contains($1, $2) AS found;
PREPARE untyped_array AS SELECT bf_contains_any($1, $2) AS found;
\set VERBOSITY sqlstate
EXECUTE untyped_keys(bf_with_key_type(bf_create(10), 'uuid'), :upper, :lower);
EXECUTE untyped_probe(bf_with_key_type(bf_create(10), 'uuid'), :lower);
EXECUTE untyped_array(bf_with_key_type(bf_create(10), 'uuid'), ARRAY[:lower]);
EXECUTE untyped_probe(bf_with_key_type(bf_create(10), 'bytea'), '\x01');
\set VERBOSITY default
EXECUTE uuid_keys(bf_with_key_type(bf_create(10), 'uuid'), :upper, :lower);

-- A go filter takes text and bytea alike, so there only a cast helps.
PREPARE bytea_probe AS SELECT bf_contains($1, $2::bytea) AS found;
SELECT bf_add(bf_with_key_type(bf_create(10, 0.01, 'go'), 'bytea'), '\x01'::bytea) AS ids \gset
EXECUTE untyped_probe(:'ids', '\x01');
EXECUTE bytea_probe(:'ids', '\x01');

-- A parquet filter keeps the declared width, however narrow its first key.
SELECT bf_add(bf_with_key_type(f, 'int8'), 1::int2) = bf_add(f, 1::int8) AS declared_width
FROM bf_create(10, 0.01, 'parquet') f;

CALL errors($$bf_with_key_type(b(1), 'uuid')$$, $$bf_with_key_type(b(ROW(1)), 'int4')$$,
            $$bf_with_key_type(bf_add(bf_create(9, 0.01, 'parquet'), 1), 'int8')$$,
            $$bf_with_key_type(bf_create(9, 0.01, 'go'), 'uuid')$$, $$bf_with_key_type(bf_create(9), 'int4[]')$$,
            $$bf_with_key_type(bf_create(9), 'pg_am')$$, $$bf_with_key_type(bf_create(9), 'record')$$,
            'bf_with_key_type(bf_create(9), 0)', $$bf_with_key_type(bf_union_agg(NULL), 'uuid')$$);

-- No type at all, pseudo-types included, gets an unclean error.
SELECT DISTINCT outcome(format('bf_with_key_type(bf_create(9), %s)::bytea::bloomfilter', oid)) FROM pg_type ORDER BY 1;
