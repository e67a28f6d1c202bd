-- A join skips the partitions and pages that cannot have its keys, and no others.
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SELECT bf_prefilter_joins(false);
CREATE SCHEMA skip;
SET search_path = skip, public;

-- Join a table to some keys with every sound filter, and tell what was skipped.
CREATE FUNCTION run(query text, settings text = '', OUT partitions int, OUT pages int, OUT same bool, OUT result text)
LANGUAGE plpgsql SET bloomfilter.prefilter_joins = on SET bloomfilter.debug_all_filters = on AS $$
DECLARE
    plan jsonb;
BEGIN
    CALL set_local(join_by('hash') || 'enable_indexscan=off enable_bitmapscan=off ' || settings);
    SELECT * INTO same, result FROM compare_runs(query, 'bloomfilter.prefilter_joins');
    plan := analyzed(query);
    SELECT max(n::numeric) INTO partitions FROM jsonb_path_query(plan, 'strict $.**."Partitions Skipped"') n;
    SELECT sum(n::numeric) INTO pages FROM jsonb_path_query(plan, 'strict $.**."Pages Skipped"') n;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
END $$;
CREATE FUNCTION joined(name text, keys text, condition text = 't.k = s.k') RETURNS text
RETURN format('SELECT t.* FROM (SELECT * FROM unnest(%s) k OFFSET 0) s LEFT JOIN %s t ON %s', keys, name, condition);

-- Ten partitions of a hundred keys each.  The last is the default, has the NULLs, and has its columns in another order.
CREATE TABLE ranged (k int, v int) PARTITION BY RANGE (k);
SELECT format('CREATE TABLE ranged_%s PARTITION OF ranged FOR VALUES FROM (%s) TO (%s)', i, i * 100, i * 100 + 100)
FROM generate_series(0, 8) i \gexec
CREATE TABLE ranged_9 (v int, k int);
ALTER TABLE ranged ATTACH PARTITION ranged_9 DEFAULT;
INSERT INTO ranged SELECT nullif(i % 1001, 1000), i FROM generate_series(0, 10009) i;
CREATE TABLE keys AS SELECT unnest(ARRAY[250, 251]) AS k;
ANALYZE ranged, keys;

SET bloomfilter.prefilter_joins = on;
SELECT node -> 'Relation Name' AS executed, plan @? 'strict $.** ? (@."Partitions Skipped" == 9)' AS counted
FROM analyzed('SELECT FROM ranged JOIN keys USING (k)') plan,
     jsonb_path_query(plan, 'strict $.** ? (@."Relation Name" starts with "ranged" && @."Actual Loops" > 0)') node;
SET bloomfilter.enable_skipping = off;
SELECT plan_has('SELECT FROM ranged JOIN keys USING (k)', 'BloomSkip') AS when_off;
RESET bloomfilter.enable_skipping;
RESET bloomfilter.prefilter_joins;

SELECT keys, result.* FROM unnest(ARRAY[
    'ARRAY[100]', 'ARRAY[99, 100]', 'ARRAY[5, 805]', 'ARRAY[-1]', 'ARRAY[900]', 'ARRAY[NULL::int]', 'ARRAY[NULL, 0]',
    'ARRAY[4294967546]', 'ARRAY[250::int2]', 'ARRAY[250.0]',
    'ARRAY(SELECT generate_series(-5000, 50) UNION ALL SELECT generate_series(750, 760))']) keys,
    run(joined('ranged', keys)) result;

-- The server has pruned some partitions already, when planning, at the start or for each run.
SELECT condition, result.* FROM unnest(ARRAY['k >= 300', $$k >= length(current_user::text) * 0 + 300$$, 'k >= (SELECT 300)']) condition,
     run(joined(format('(SELECT * FROM ranged WHERE %s)', condition), 'ARRAY[50, 450]')) result;

-- Rescans, with other keys and with the same
SELECT method, same, result FROM unnest(ARRAY['hash', 'merge']) method,
     run('SELECT (SELECT sum(v) FROM ranged t JOIN keys s ON t.k = s.k + i), (SELECT sum(v) FROM ranged JOIN keys USING (k) WHERE v > i)
          FROM unnest(ARRAY[0, 500, 5000, 0]) i', join_by(method));

-- Two joins skip the same partitions, and both have new keys for each run.
SELECT same, result FROM run('SELECT (SELECT sum(v) FROM ranged t JOIN (SELECT k + i AS k FROM keys OFFSET 0) a USING (k)
                                                          JOIN (SELECT k + i AS k FROM keys OFFSET 0) b USING (k))
                              FROM unnest(ARRAY[0, 500, 0]) i', 'bloomfilter.debug_all_filters=off join_collapse_limit=1');

-- In parallel: under the join, above it, and with a worker that sees no key or only NULL
\set parallel 'max_parallel_workers_per_gather=2 parallel_setup_cost=0 parallel_tuple_cost=0 min_parallel_table_scan_size=0 '
CREATE TABLE sparse AS SELECT CASE WHEN i IN (1, 2000) THEN i / 4 END AS k FROM generate_series(1, 2000) i;
ANALYZE sparse;
SELECT bool_and(partitions > 0) AS skipped, bool_and(same) AS same, min(result), max(result)
FROM unnest(ARRAY['SELECT v FROM ranged JOIN sparse USING (k)', 'SELECT v FROM sparse LEFT JOIN (TABLE ranged OFFSET 0) r USING (k)']) query,
     unnest(ARRAY['', 'parallel_leader_participation=off', 'enable_parallel_hash=off', 'enable_parallel_append=off', join_by('merge')]) setting,
     run(query, :'parallel' || setting);

-- Lists, hashes, levels, and keys that are not the partition key
CREATE TABLE listed (k text, v int) PARTITION BY LIST (k);
CREATE TABLE listed_a PARTITION OF listed FOR VALUES IN ('a', 'x');
CREATE TABLE listed_b PARTITION OF listed FOR VALUES IN ('b', NULL);
CREATE TABLE listed_c PARTITION OF listed DEFAULT;
INSERT INTO listed SELECT k, v FROM unnest(ARRAY['a', 'b', 'c', 'x', 'a ', 'A', NULL]) k, generate_series(1, 3) v;
CREATE TABLE hashed (k int, v int) PARTITION BY HASH (k);
SELECT format('CREATE TABLE hashed_%s PARTITION OF hashed FOR VALUES WITH (MODULUS 4, REMAINDER %1$s)', i) FROM generate_series(0, 3) i \gexec
CREATE TABLE levels (k int, v int) PARTITION BY RANGE (v);
CREATE TABLE levels_a PARTITION OF levels FOR VALUES FROM (0) TO (5000) PARTITION BY RANGE (k, v);
CREATE TABLE levels_a1 PARTITION OF levels_a FOR VALUES FROM (0, 0) TO (500, 2000);
CREATE TABLE levels_a2 PARTITION OF levels_a DEFAULT;
CREATE TABLE levels_b PARTITION OF levels DEFAULT PARTITION BY RANGE ((k % 100));
CREATE TABLE levels_b1 PARTITION OF levels_b FOR VALUES FROM (0) TO (50);
CREATE TABLE levels_b2 PARTITION OF levels_b DEFAULT;
INSERT INTO hashed TABLE ranged;
INSERT INTO levels TABLE ranged;
SELECT name, keys, condition, result.* FROM (VALUES
    ('listed', $$ARRAY['a']$$, 't.k = s.k'), ('listed', $$ARRAY['c', NULL]$$, 't.k = s.k'), ('listed', $$ARRAY['b'::name]$$, 't.k = s.k'),
    ('listed', $$ARRAY['a'::char(3)]$$, 't.k::bpchar = s.k'), ('listed', $$ARRAY['a']$$, 'lower(t.k) = s.k'),
    ('listed', $$ARRAY['a']$$, 't.k = s.k COLLATE "POSIX"'),
    ('hashed', 'ARRAY[7]', 't.k = s.k'), ('hashed', 'ARRAY[7::int8]', 't.k = s.k'),
    ('hashed', 'ARRAY(SELECT generate_series(-3000, 1))', 't.k = s.k'),
    ('levels', 'ARRAY[720]', 't.k = s.k'), ('levels', 'ARRAY[500]', 't.k = s.k'),
    ('levels', 'ARRAY[2600]', 't.v = s.k'), ('levels', 'ARRAY[7000]', 't.v = s.k')
) v (name, keys, condition), run(joined(name, keys, condition)) result;

-- Orders that are not the obvious one.  Each table has a partition below the bound, and one for the rest.
CREATE TYPE size AS ENUM ('small', 'medium', 'large');
CREATE FUNCTION split(type text, key text, bound text, keys text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS halves;
    EXECUTE format('CREATE TABLE halves (k %s) PARTITION BY RANGE (%s);
                    CREATE TABLE low PARTITION OF halves FOR VALUES FROM (MINVALUE) TO (%L);
                    CREATE TABLE high PARTITION OF halves DEFAULT;
                    INSERT INTO halves SELECT unnest(%L::%s[])', type, key, bound, keys, split_part(type, ' ', 1));
    RETURN 'halves';
END $$;
SET client_min_messages = warning;
SELECT type, keys, result.* FROM (VALUES
    ('float8', 'k', '0', '{-1, -0, 0, NaN}', $$ARRAY['-0'::float8]$$), ('float8', 'k', 'Infinity', '{1, Infinity, NaN}', $$ARRAY['NaN'::float4]$$),
    ('numeric', 'k', '1.5', '{1.49, 1.50, NaN}', 'ARRAY[1.500]'), ('size', 'k', 'medium', '{small, medium, large}', $$ARRAY['large'::size]$$),
    ('date', 'k', '2024-01-02', '{2024-01-01, 2024-01-02}', $$ARRAY[date '2024-01-01']$$),
    ('date', 'k', '2024-01-02', '{2024-01-01, 2024-01-02}', $$ARRAY[timestamptz '2024-01-02']$$),
    ('varchar', 'k', 'a ', '{a, "a ", b}', $$ARRAY['a'::char(2)]$$), ('text', 'k text_pattern_ops', 'b', '{a, b}', $$ARRAY['b']$$),
    ('uuid', 'k', '80000000-0000-0000-0000-000000000000', '{00000000-0000-0000-0000-000000000001}',
     $$ARRAY[uuid '00000000-0000-0000-0000-000000000001']$$)
) v (type, key, bound, contents, keys), run(joined(split(type, key, bound, contents), keys), 'enable_nestloop=on') result;

-- Inheritance: a constraint counts only if every row is known to meet it.
CREATE TABLE parent (k int, v int, at timestamptz, CHECK (k < 0) NO INHERIT);
CREATE TABLE checked (CHECK (k BETWEEN 0 AND 99 AND v > 0)) INHERITS (parent);
CREATE TABLE negated (CHECK (NOT (k < 100 OR 200 <= k))) INHERITS (parent);
CREATE TABLE either (CHECK (k > 500 OR v = 1)) INHERITS (parent);
CREATE TABLE with_null (CHECK (k IN (500, NULL))) INHERITS (parent);
CREATE TABLE unchecked () INHERITS (parent);
SET timezone = 'UTC';
CREATE TABLE by_zone (CHECK (at < date '2024-01-02')) INHERITS (parent);
INSERT INTO parent VALUES (-1, 1);
INSERT INTO checked VALUES (7, 1);
INSERT INTO negated VALUES (150, 1);
INSERT INTO either VALUES (7, 1);
INSERT INTO with_null VALUES (7, 1);
INSERT INTO unchecked VALUES (7, 1);
INSERT INTO by_zone VALUES (7, 1, '2024-01-01 23:00');
ALTER TABLE unchecked ADD CHECK (k > 500) NOT VALID;
SELECT * FROM run(joined('parent', 'ARRAY[7]'));
SELECT * FROM run(joined('parent', $$ARRAY[timestamptz '2024-01-01 23:00+00']$$, 't.at = s.k'), 'timezone=Asia/Tokyo');

-- Below a grouping, a key that is skipped in one place must not pass in another.  A full filter passes most keys.
CREATE TABLE many AS SELECT generate_series(-200000, 5) AS k;
CREATE TABLE spread (k int, v int) WITH (fillfactor = 10);
CREATE TABLE spread_high (CHECK (k > 100)) INHERITS (spread);
INSERT INTO spread SELECT i, 1 FROM generate_series(0, 999) i;
INSERT INTO spread_high SELECT i, 2 FROM generate_series(101, 999) i;
CREATE TABLE paged WITH (fillfactor = 10) AS SELECT * FROM spread ORDER BY v, k % (1001 - (2 - v) * 994);
CREATE INDEX ON paged USING brin (k) WITH (pages_per_range = 1);
ANALYZE many, spread, spread_high, paged;
SELECT name, partitions, pages > 0 AS pages, same, result FROM unnest(ARRAY['spread', 'paged']) name,
     run(format('SELECT count(g) FROM many LEFT JOIN (SELECT k, 1 / (k <= 100 OR count(*) = 2)::int FROM %s GROUP BY k OFFSET 0) g USING (k)', name),
         'work_mem=64kB');

-- Pages, by each kind of index.  The table has 500 pages, in order of k.
CREATE TABLE ordered WITH (fillfactor = 10, autovacuum_enabled = off) AS
SELECT i / 10 AS k, i AS v, md5((i / 10)::text) AS t FROM generate_series(0, 5499) i;
ANALYZE ordered;
CREATE FUNCTION with_index(definition text, query text, settings text = '', OUT skipped text, OUT same bool, OUT result text)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'CREATE INDEX skips ON ordered ' || definition;
    SELECT CASE WHEN pages IS NULL THEN 'no index' WHEN pages = 0 THEN 'none' WHEN pages > 400 THEN 'most' ELSE 'some' END, r.same, r.result
    INTO skipped, same, result FROM run(query, settings) r;
    DROP INDEX skips;
END $$;
\set brin 'USING brin (v, k) WITH (pages_per_range = 4)'
SELECT definition, keys, result.* FROM (VALUES
    (:'brin', 'ARRAY[5, 6, 540]'), (:'brin', 'ARRAY[4294967301, 5]'), (:'brin', 'ARRAY[NULL::int]'),
    (:'brin', 'ARRAY(SELECT generate_series(-9000, 20) UNION ALL SELECT generate_series(530, 9000))'),
    (:'brin', 'ARRAY(SELECT generate_series(0, 549, 2))'),
    ('USING brin (k int4_minmax_multi_ops) WITH (pages_per_range = 4)', 'ARRAY[5, 540]'),
    ('USING brin (k int4_bloom_ops) WITH (pages_per_range = 4)', 'ARRAY[5, 540]'),
    ('USING bloomfilter (k)', 'ARRAY[5, 540]'), ('USING bloomfilter (k)', 'ARRAY[5::int8]'),
    ('USING bloomfilter (k)', 'ARRAY(SELECT generate_series(-9000, 20))'),
    ('(k DESC)', 'ARRAY[5, 6, 540]'), ('(k)', 'ARRAY(SELECT generate_series(0, 300))'),
    ('(v, k)', 'ARRAY[5]'), ('(k) WHERE v > 52', 'ARRAY[5]'), ('((k + 0))', 'ARRAY[5]'), ('USING hash (k)', 'ARRAY[5]')
) v (definition, keys), with_index(definition, joined('ordered', keys)) result;
SELECT definition, result.* FROM unnest(ARRAY['(t)', '(t COLLATE "POSIX")', '(t text_pattern_ops)']) definition,
     with_index(definition, joined('ordered', $$ARRAY[md5('5')]$$, 't.t = s.k')) result;

-- In parallel, on rescans, and when the keys come only after the first row
SELECT what, result.* FROM (VALUES
    ('a parallel join', 'SELECT v FROM ordered JOIN sparse USING (k)', :'parallel'),
    ('workers alone', 'SELECT v FROM sparse JOIN (TABLE ordered OFFSET 0) o USING (k)', :'parallel' || 'parallel_leader_participation=off'),
    ('rescans', 'SELECT (SELECT sum(v) FROM ordered t JOIN keys s ON t.k = s.k + i) FROM unnest(ARRAY[0, 200, 5000, 0]) i', ''),
    ('parallel rescans', 'SELECT i, n FROM unnest(ARRAY[1, 2, 3]) i LEFT JOIN (SELECT sum(v) n FROM ordered JOIN sparse USING (k)) s ON n > i',
     :'parallel' || 'enable_nestloop=on enable_material=off'),
    ('late keys', 'SELECT v FROM ordered t JOIN keys s ON t.k = s.k + 1', '')
) v (what, query, settings), with_index(:'brin', query, settings) result;

-- Pages that BRIN has not summarized are read.  An index that is invalid, or has been dropped, is not used.
CREATE INDEX skips ON ordered USING brin (k) WITH (pages_per_range = 4);
INSERT INTO ordered SELECT 250, -i FROM generate_series(1, 500) i;
SELECT pages > 400 AS skipped, same, result FROM run('SELECT v FROM ordered JOIN keys USING (k)');
SET bloomfilter.prefilter_joins = on;
SET enable_nestloop = off;
PREPARE skipping AS SELECT count(*) FROM ordered JOIN keys USING (k);
SELECT plan_has('EXECUTE skipping', 'Skips by Index: skips') AS named;
UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'skips'::regclass;
ALTER TABLE ordered SET (fillfactor = 10);
SELECT plan_has('EXECUTE skipping', 'Skips by Index') AS when_invalid;
REINDEX INDEX skips;
SELECT plan_has('EXECUTE skipping', 'Skips by Index') AS when_rebuilt;

-- Under SERIALIZABLE nothing is skipped, so the predicate locks are the plain plan's.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT * FROM run('SELECT FROM ordered JOIN keys USING (k) UNION ALL SELECT FROM ranged JOIN keys USING (k)');
ROLLBACK;

-- Under row-level security, pages are not skipped, and partitions are but with no count.
CREATE ROLE regress_bf_skipper;
GRANT USAGE ON SCHEMA skip TO regress_bf_skipper;
GRANT SELECT ON ordered, ranged, keys TO regress_bf_skipper;
ALTER TABLE ordered ENABLE ROW LEVEL SECURITY;
ALTER TABLE ranged ENABLE ROW LEVEL SECURITY;
CREATE POLICY shown ON ordered USING (v > 0);
CREATE POLICY shown ON ranged USING (v > 0);
SET ROLE regress_bf_skipper;
SELECT * FROM run('SELECT FROM ordered JOIN keys USING (k) UNION ALL SELECT FROM ranged JOIN keys USING (k)');
SELECT plan_has('SELECT FROM ranged JOIN keys USING (k)', 'BloomSkip') AS partitions_are_skipped;
RESET ROLE;

DROP INDEX skips;
EXECUTE skipping;

-- A scan that has side effects is run in full.
CREATE SEQUENCE calls;
CREATE INDEX ON ordered USING brin (k) WITH (pages_per_range = 4);
SELECT count(*) FROM (SELECT k FROM ranged WHERE nextval('calls') + v > 0 UNION ALL SELECT k FROM ordered WHERE nextval('calls') + v > 0) t
JOIN keys USING (k);
SELECT currval('calls') = (SELECT count(*) FROM ranged) + (SELECT count(*) FROM ordered) AS called_for_every_row;

DROP SCHEMA skip CASCADE;
DROP ROLE regress_bf_skipper;
