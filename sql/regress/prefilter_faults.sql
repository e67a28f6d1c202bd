-- Plans in which a filter is easily put in the wrong place, or built from the wrong rows.
-- Those with foreign tables are in test/t/remote_joins.pl.
SET search_path = shop, public;
SET max_parallel_workers_per_gather = 0;
SET jit = off;
SELECT bf_prefilter_joins(false);

-- Two filters meet at one scan.  One is applied at the window's input, and the other below a Sort.
CREATE TABLE events AS SELECT i AS id, 'x' AS pad, i % 100 AS other, 5 + (i > 20000)::int AS k FROM generate_series(1, 30000) i;
CREATE TABLE fives AS SELECT 5 AS k;
CREATE TABLE others AS SELECT generate_series(0, 99) AS other;
ANALYZE events, fives, others;
SELECT method, same, result
FROM unnest(ARRAY['hash', 'merge']) method,
     filtered('SELECT * FROM (SELECT w.* FROM (SELECT k, id, other, count(*) OVER (PARTITION BY k) FROM events WHERE k = 5 OFFSET 0) w
                              JOIN (TABLE fives OFFSET 0) f USING (k) ORDER BY id DESC OFFSET 0) s
               JOIN (TABLE fives OFFSET 0) g USING (k)', join_by(method));

-- The source's key has a hashed subquery, which must be made anew for each run of the join.
SELECT same, result FROM filtered($$
    SELECT (SELECT sum(id) FROM orders o JOIN (TABLE few LIMIT 3) f ON o.k = f.k + (f.k IN (SELECT k FROM accounts WHERE region = r))::int)
    FROM unnest(ARRAY[0, 7, 0]) r$$, join_by('hash'));

-- A loop changes a setting that the source has already been read under.
CREATE FUNCTION pg_temp.count_while_changing(is_on bool) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    r record;
    n int := 0;
BEGIN
    CALL set_local(join_by('merge') || 'app.region=1 bloomfilter.prefilter_joins=' || is_on);
    FOR r IN EXECUTE $q$SELECT id FROM indexed JOIN (SELECT DISTINCT k FROM wide WHERE region = current_setting('app.region')::int) w USING (k)$q$
    LOOP
        n := n + 1;
        SET LOCAL app.region = 8;
    END LOOP;
    RETURN n;
END $$;
CREATE TABLE wide AS SELECT i AS k, i % 20 AS region FROM generate_series(1, 6000) i;
ANALYZE wide;
BEGIN;
SET LOCAL random_page_cost = 0.1;
SELECT pg_temp.count_while_changing(true) AS prefiltered, pg_temp.count_while_changing(false) AS plain;
ROLLBACK;

-- A nested loop's look-ups find no row, so the plan never evaluates the table's other condition.
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE far AS SELECT k + 5000 AS k, region FROM accounts;
CREATE INDEX ON far (k);
ANALYZE far;
\set lookups 'SELECT id FROM (TABLE orders OFFSET 0) o JOIN far USING (k) WHERE region = '
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_material = off;
SET enable_seqscan = off;
SET join_collapse_limit = 1;
SET bloomfilter.prefilter_joins = on;
SET plan_cache_mode = force_generic_plan;
SET app.region = 7;
PREPARE by_setting AS :lookups current_setting('app.region')::int;
EXECUTE by_setting;
RESET app.region;
EXECUTE by_setting;
CREATE FUNCTION pg_temp.zero() RETURNS int STABLE LANGUAGE plpgsql AS $$BEGIN RETURN current_setting('app.zero'); END$$;
SET app.zero = 7;
PREPARE by_domain AS :lookups pg_temp.zero()::positive;
EXECUTE by_domain;
SET app.zero = 0;
EXECUTE by_domain;

-- Looking up a few wide rows is cheaper than scanning them all for a filter.
CREATE TABLE documents AS SELECT i AS id, i % 100 AS status, repeat(md5(i::text), 30) AS body FROM generate_series(1, 6000) i;
CREATE TABLE versions AS SELECT i AS id, 1 + i % 20 * 300 AS document_id FROM generate_series(1, 20000) i;
ALTER TABLE documents ADD PRIMARY KEY (id);
ALTER TABLE versions ADD PRIMARY KEY (id);
VACUUM ANALYZE documents, versions;
CREATE FUNCTION pg_temp.reads_little_more(query text) RETURNS bool LANGUAGE plpgsql SET bloomfilter.prefilter_joins = off AS $$
DECLARE
    plain int := least(buffers(query), buffers(query));
BEGIN
    SET LOCAL bloomfilter.prefilter_joins = on;
    RETURN buffers(query) <= 1.3 * plain;
END $$;
RESET enable_seqscan;
SELECT pg_temp.reads_little_more($$SELECT count(*) FROM versions v JOIN documents d ON d.id = document_id WHERE body LIKE 'c%'$$);

-- So is reading one page of a merge join, whichever page it is, and whether or not the planner knows of the limit.
RESET enable_mergejoin;
SET enable_nestloop = off;
SET enable_sort = off;
SELECT bool_and(pg_temp.reads_little_more(format('SELECT body, document_id FROM versions JOIN documents USING (id) WHERE status < 4
                                                  ORDER BY id LIMIT %s OFFSET %s', count, rows))) AS every_page
FROM unnest(ARRAY[0, 10, 30, 50, 100, 200]) rows, unnest(ARRAY['5', '(SELECT 5)']) count;

DROP TABLE events, fives, others, wide, far, documents, versions;
DROP DOMAIN positive;
