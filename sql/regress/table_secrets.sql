-- Each filter table hashes its keys with a secret.
\pset null NULL
CREATE FUNCTION pg_temp.make(name text, type text, fpp float8 = 0.01) RETURNS regclass
RETURN CASE type WHEN 'plain' THEN bf_table_create(name, 1000, fpp, 0)
                 WHEN 'counting' THEN bf_table_create_counting(name, 1000, fpp)
                 ELSE bf_table_create_expiring(name, 1000, '1 day', fpp) END;
CREATE FUNCTION pg_temp.secret(f bloomfilter) RETURNS bytea
RETURN CASE get_byte(f::bytea, 4) WHEN 3 THEN substr(f::bytea, 57, 16) END;
CREATE TEMP VIEW types AS SELECT unnest(ARRAY['plain', 'counting', 'expiring']) AS type;
CREATE TEMP TABLE keys AS SELECT array_agg(i) AS added FROM generate_series(1, 1000) i;

-- New tables have secrets of their own.
SELECT count(pg_temp.make(type || suffix, type)) AS tables FROM types, unnest(ARRAY['_a', '_b']) suffix;
CREATE TEMP VIEW pairs AS SELECT type, (type || '_a')::regclass AS a, (type || '_b')::regclass AS b FROM types;
SELECT count(DISTINCT pg_temp.secret(bf_table_snapshot(t))) AS secrets FROM pairs, unnest(ARRAY[a, b]) t;

-- False positives of one table pass in another at the asked rate, unless the two share a secret.
CREATE FUNCTION pg_temp.carried_over(a regclass, b regclass, secret_a bytea, secret_b bytea) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    rate float8;
BEGIN
    PERFORM bf_table_clear(a), bf_table_clear(b);
    PERFORM bf_table_set_secret(a, secret_a), bf_table_set_secret(b, secret_b);
    PERFORM bf_table_add_all(a, added), bf_table_add_all(b, added) FROM keys;
    SELECT avg(bf_table_contains(b, i)::int) INTO rate
    FROM generate_series(-200000, -1) i WHERE (SELECT bf_table_snapshot(a)) @> i;
    RETURN CASE WHEN rate = 1 THEN 'all' WHEN rate <= 0.01 + tolerance(0.01, 1000) THEN 'at the rate' END;
END $$;
SELECT type, pg_temp.carried_over(a, b, NULL, NULL) AS public,
       pg_temp.carried_over(a, b, 'sixteen bytes...', 'sixteen bytes...') AS shared,
       pg_temp.carried_over(a, b, 'sixteen bytes...', 'sixteen bytes..!') AS different
FROM pairs;

-- Every function on a snapshot uses its secret, and keeps it.
CREATE TEMP TABLE snapshots AS SELECT type, bf_table_snapshot(a) AS f, bf_table_snapshot(b) AS other FROM pairs;
SELECT type, bf_contains_all(f, added) AND bf_contains_any(f, added[:1]) AND true = ALL (bf_contains_each(f, added)) AS arrays,
       (SELECT bool_and(f @> i) FROM unnest(added) i) AS one_by_one,
       bf_add(f, -1) @> -1 AND (bf_test_and_add(f, 1)).present AS adding,
       f::text::bloomfilter = f AND f::bytea::bloomfilter = f AND bf_import(bf_export(f), (bf_info(f)).scheme) = f AS copies,
       (bf_info(f)).bytes = length(f::bytea) AS size, bf_simulate_fpp(f, 1000, 10000) < 0.02 AS simulates,
       (SELECT bool_and(pg_temp.secret(g) IS NOT DISTINCT FROM 'sixteen bytes...')
        FROM unnest(ARRAY[bf_clear(f), bf_add(f, -1), bf_union(f, f), bf_intersect(f, f), bf_with_key_type(f, 'int4'),
                          (SELECT bf_union_agg(g) FROM unnest(ARRAY[f, f, f]) g)]) g) AS kept
FROM snapshots, keys;
SELECT bf_contains_all(bf_shrink(f, 0.9), added) AND bf_contains_all(bf_shrink_to(f, 512), added) AS shrinks
FROM snapshots, keys WHERE type = 'plain';
SELECT bf_count(f, 1) AS copies, bf_count(bf_remove(f, 1), 1) AS after_removal FROM snapshots WHERE type = 'counting';

-- So do the batched scan, and a probe that reads a large stored snapshot by slices.
CREATE TEMP TABLE probed AS SELECT i, 'key' || repeat('x', i % 30) || i AS name FROM generate_series(1, 5000) i;
SELECT bf_table_set_secret(bf_table_create('names', 1e6, 1e-6), 'sixteen bytes...');
SELECT cardinality(bf_table_add_all('names', array_agg(name))) FROM probed WHERE i % 5 = 0;
SELECT * FROM on_and_off($$SELECT count(*) FROM probed WHERE (SELECT bf_table_snapshot('names')) @> name$$);
SELECT * FROM on_and_off($$SELECT count(*) FROM probed WHERE i <= 1000 AND (SELECT bf_table_snapshot('counting_a')) @> i$$);
CREATE TEMP TABLE stored AS SELECT bf_table_snapshot('names') AS f;
SELECT f @> 'keyxxxxx5'::text AS present, f @> 'key5'::text AS absent FROM stored;

-- Filters merge only if they have the same secret.
SELECT type, bf_is_compatible(f, other) AS compatible,
       outcome(format('bf_union(%L, %L)', f, other)) AS "union", outcome(format('bf_intersect(%L, %L)', f, other)) AS "intersect"
FROM snapshots;
CALL errors($$bf_union(bf_table_snapshot('plain_a'), bf_table_snapshot('plain_b'))$$,
            $$bf_union(bf_table_snapshot('counting_a'), bf_create(1000, 0.01, 'counting'))$$);

-- A damaged secret is refused.
SELECT DISTINCT outcome(format('%L::bytea::bloomfilter', set_byte(f::bytea, i, get_byte(f::bytea, i) # 1))) AS damaged
FROM snapshots, generate_series(48, 71) i;

-- Clearing, following, rebuilding and loading keep the secret.  With none, the format is that of 1.0.
SELECT bf_table_clear('names');
SELECT bf_table_follow('names', 'probed', 'name');
SELECT bf_table_rebuild('names', 1e4);
SELECT bf_table_load('loaded', bf_table_snapshot('names'));
SELECT encode(pg_temp.secret(bf_table_snapshot('loaded')), 'escape') AS secret, bool_and(bf_table_contains('loaded', name)) AS found
FROM probed;
SELECT bf_table_clear('loaded');
SELECT bf_table_set_secret('loaded', NULL);
SELECT get_byte(data, 4) AS table_version, get_byte(bf_table_snapshot('loaded')::bytea, 4) AS snapshot_version FROM loaded;

-- It can be set only while there are no keys, counting those that wait for a commit.
CALL errors($$bf_table_set_secret('plain_a', NULL)$$, $$bf_table_set_secret('loaded', 'too short')$$,
            $$bf_table_set_secret(NULL, NULL)$$);
SELECT type, outcome(format('bf_table_set_secret(%L, ''sixteen bytes...'')', a)) FROM pairs;
SELECT true = ALL (bf_table_remove_all('counting_a', added)) AS emptied FROM keys;
SELECT bf_table_set_secret('counting_a', NULL);
TRUNCATE probed;
BEGIN;
SAVEPOINT a;
SELECT bf_table_set_secret('names', 'another secret..');
INSERT INTO probed VALUES (1, 'undone');
ROLLBACK TO a;
INSERT INTO probed VALUES (2, 'waiting');
SELECT outcome($$bf_table_set_secret('names', NULL)$$), bf_table_contains('names', 'waiting');
COMMIT;
SELECT bf_table_contains_each('names', ARRAY['undone', 'waiting']);

-- It works at any isolation level, and takes the rights that clearing does.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT outcome($$bf_table_set_secret('loaded', NULL)$$) AS repeatable_read;
COMMIT;
CREATE ROLE regress_bf_adder;
GRANT SELECT, INSERT, UPDATE ON loaded TO regress_bf_adder;
SET ROLE regress_bf_adder;
SELECT outcome($$bf_table_set_secret('loaded', NULL)$$) AS without_delete;
RESET ROLE;

-- A plan does not show it.
SELECT plan_has($$SELECT i FROM probed WHERE bf_table_snapshot('plain_a') @> i$$, encode('sixteen', 'hex')) AS shown;

DROP TABLE plain_a, plain_b, counting_a, counting_b, expiring_a, expiring_b, names, loaded;
DROP ROLE regress_bf_adder;
