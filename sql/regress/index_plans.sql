-- The planner takes the index where it helps, and otherwise leaves the plan as it was.
SET max_parallel_workers_per_gather = 0;
SET default_statistics_target = 300; -- so that ANALYZE reads every row

-- Half of the rows have one of 10 values of k.
CREATE TABLE skewed WITH (fillfactor = 40, autovacuum_enabled = off) AS
SELECT i AS id, hashint8extended(i, 0) AS trace, CASE WHEN i % 2 = 0 THEN i / 2 % 10 ELSE 20 + i END AS k,
       ARRAY['team' || i % 50, 'ticket' || i] AS tags,
       CASE WHEN i % 200 = 0 THEN 'reset by peer ' WHEN i > 59500 THEN 'lately ' ELSE 'served ' END || left(md5(i::text), 12) AS line
FROM generate_series(1, 60000) i;
ALTER TABLE skewed ADD PRIMARY KEY (id);
CREATE INDEX ours ON skewed USING bloomfilter (trace, k, tags, line bf_ngram_ops);
CREATE TABLE commonest AS SELECT generate_series(0, 9) AS k;
CREATE TABLE rare AS SELECT trace, tags[2] AS tag, '%' || right(line, 12) || '%' AS phrase FROM skewed WHERE id % 20000 = 77;
CREATE TABLE misjudged AS SELECT trace, id % 10 AS a, id % 10 AS b, id % 10 AS c, id % 10 AS d FROM skewed WHERE id <= 10000;
VACUUM ANALYZE skewed, commonest, rare, misjudged;

-- Is the index used with the argument as a constant, and in a generic plan?  NULL means that it depends on random_page_cost.
CREATE FUNCTION pg_temp.chosen(query text, argument text, OUT constant bool, OUT generic bool) LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET random_page_cost = 4 AS $$
BEGIN
    FOR run IN 1..2 LOOP
        EXECUTE 'PREPARE q AS ' || query;
        SELECT CASE WHEN run = 1 OR c = constant THEN c END, CASE WHEN run = 1 OR g = generic THEN g END INTO constant, generic
        FROM plan_has(replace(query, '$1', quote_nullable(argument)), 'ours') c,
             plan_has('EXECUTE q' || coalesce('(' || quote_literal(argument) || ')', ''), 'ours') g;
        DEALLOCATE q;
        SET LOCAL random_page_cost = 1.1;
    END LOOP;
END $$;

-- It would slow each of these down.
SELECT query, chosen.* FROM (VALUES
    ('SELECT id FROM commonest JOIN skewed USING (k)', NULL),
    ('SELECT (SELECT max(id) FROM skewed WHERE k = c.k) FROM commonest c', NULL),
    ('SELECT id FROM misjudged JOIN skewed USING (trace) WHERE a = $1 AND b = $1 AND c = $1 AND d = $1', '1'),
    ('SELECT * FROM skewed WHERE tags @> $1 AND id BETWEEN 1000 AND 9000', '{team7}'),
    ('SELECT * FROM skewed WHERE line LIKE $1 AND id BETWEEN 1000 AND 9000', '%reset by peer%'),
    ('SELECT * FROM skewed WHERE line LIKE $1 ORDER BY id DESC LIMIT 10', '%reset by peer%'),
    ('SELECT * FROM skewed WHERE k = $1', '7')) v (query, argument), pg_temp.chosen(query, argument);

-- It speeds these up.  A generic plan takes a key to be the commonest, and risks no other index's plan on a pattern.
SELECT query, chosen.* FROM (VALUES
    ('SELECT * FROM skewed WHERE trace = $1', '5'), ('SELECT * FROM skewed WHERE k = $1', '97'),
    ('SELECT * FROM skewed WHERE line LIKE $1', '%no such phrase%'),
    ('SELECT * FROM skewed WHERE tags @> $1 ORDER BY id DESC LIMIT 20', '{ticket77}'),
    ('SELECT * FROM skewed WHERE line LIKE $1 ORDER BY id DESC LIMIT 20', '%no such phrase%'),
    ('SELECT id FROM rare JOIN skewed USING (trace)', NULL), ('SELECT id FROM unnest(ARRAY[1, 2, 3]) trace JOIN skewed USING (trace)', NULL),
    ('SELECT id FROM rare JOIN skewed ON tags @> ARRAY[tag]', NULL), ('SELECT id FROM rare JOIN skewed ON tag = ANY (tags)', NULL),
    ('SELECT id FROM rare JOIN skewed ON line LIKE phrase', NULL)) v (query, argument), pg_temp.chosen(query, argument);

-- A condition that GIN or a B-tree serves is left to it.
BEGIN;
CREATE INDEX theirs ON skewed USING gin (tags);
SELECT * FROM pg_temp.chosen('SELECT * FROM skewed WHERE tags @> $1', '{ticket77}');
SELECT * FROM pg_temp.chosen('SELECT * FROM skewed WHERE $1 = lower(line)', 'no such phrase');
CREATE INDEX lowered ON skewed (lower(line));
SELECT * FROM pg_temp.chosen('SELECT * FROM skewed WHERE $1 = lower(line)', 'no such phrase');
ROLLBACK;

-- The index lowers an estimate, but not to nothing, nor for one arm of an OR.  PostgreSQL 19's own is lower already.
BEGIN;
DROP INDEX ours;
SELECT planned_rows($$SELECT FROM skewed WHERE tags @> '{absent}'$$) AS unaided \gset
ROLLBACK;
SELECT planned_rows($$SELECT FROM skewed WHERE tags @> '{absent}'$$) = least(100, :unaided) AS absent,
       planned_rows($$SELECT FROM skewed WHERE tags @> '{absent}' OR k = 7$$) > 1500 AS one_arm;

-- A derived condition is not counted beside the original.
SELECT planned_rows($$SELECT FROM skewed WHERE 'team7' = ANY (tags)$$) AS counted_once;

-- With many partitions, each index is asked about two groups.  One is the newest.
CREATE TABLE parts (LIKE skewed) PARTITION BY RANGE (id);
ALTER TABLE parts ATTACH PARTITION skewed FOR VALUES FROM (0) TO (100000);
DO $$
BEGIN
    FOR i IN 1..150 LOOP
        EXECUTE format('CREATE TABLE part%s PARTITION OF parts FOR VALUES FROM (%s) TO (%s)', i, 100000 + i, 100001 + i);
    END LOOP;
END $$;
SELECT plan_has($$SELECT FROM parts WHERE tags @> '{absent}'$$, 'ours') AS chosen,
       planned_rows($$SELECT FROM parts WHERE tags && '{absent, other}'$$) + 100
       < planned_rows($$SELECT FROM parts WHERE tags && '{ticket59001, ticket59101, ticket59201, ticket59301, ticket59401, ticket59501, ticket59601,
                                                          ticket59701, ticket59801, ticket59901}'$$) AS sees_the_newest;

-- A long list is sampled, and is too long to be worth looking up.
SELECT plan_has(format('SELECT FROM skewed WHERE trace = ANY (%L)', ARRAY(SELECT generate_series(1, 10000))), 'ours') AS long_list;

-- An estimate does not tell whether a key is in rows that the user may not read.
CREATE ROLE regress_bf_user;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM skewed WHERE id % 2 = 0;
CREATE VIEW plain AS SELECT * FROM skewed WHERE id % 2 = 0;
GRANT SELECT ON barrier, plain TO regress_bf_user;
CREATE FUNCTION explained(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$BEGIN RETURN QUERY EXECUTE 'EXPLAIN ' || query; END$$;
CREATE FUNCTION tells(relation text) RETURNS bool LANGUAGE sql AS $$
    SELECT count(DISTINCT plan) > 1
    FROM unnest(ARRAY['97, 1097, 2097, 3097', '98, 1098, 2098, 3098']) keys,
         LATERAL (SELECT string_agg(substring(line FROM 'cost=.*'), '') FROM explained(format('SELECT FROM %s WHERE k IN (%s)', relation, keys)) line) p (plan)
$$;
SET ROLE regress_bf_user;
SELECT tells('barrier') AS barrier, tells('plain') AS plain_view;
RESET ROLE;
GRANT SELECT (id) ON skewed TO regress_bf_user;
SET ROLE regress_bf_user;
SELECT tells('barrier') AS other_column;
RESET ROLE;
GRANT SELECT (k) ON skewed, parts TO regress_bf_user;
SET ROLE regress_bf_user;
SELECT tells('skewed') AS one_column, tells('parts') AS one_column_of_parent;
RESET ROLE;
GRANT SELECT (trace, tags, line) ON skewed, parts TO regress_bf_user;
SET ROLE regress_bf_user;
SELECT tells('skewed') AS readable_columns, tells('parts') AS readable_parent;
RESET ROLE;
GRANT SELECT ON skewed, parts TO regress_bf_user;
ALTER TABLE parts ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON parts USING (id % 2 = 0);
SET ROLE regress_bf_user;
SELECT tells('parts') AS policy_on_parent;
RESET ROLE;
ALTER TABLE skewed ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON skewed USING (id % 2 = 0);
SET ROLE regress_bf_user;
SELECT tells('skewed') AS policy, tells('plain') AS policy_under_view;

-- A derived condition goes ahead of a policy only if the original is leakproof.
SELECT condition, used, same, result FROM unnest(ARRAY[
    $$'ticket78' = ANY (tags)$$, $$'ticket77' = ANY (tags)$$, $$lower(line) LIKE '%reset by peer%'$$,
    $$k = 97 OR strpos(line, 'reset by peer') > 0$$]) condition, by_index('SELECT id FROM skewed WHERE ' || condition);
RESET ROLE;

DROP VIEW barrier, plain;
DROP TABLE parts, commonest, rare, misjudged;
DROP FUNCTION tells, explained;
DROP ROLE regress_bf_user;
