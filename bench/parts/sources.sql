-- Side filters from sources of every kind, with automatic prefiltering on against off.
SELECT bf_prefilter_joins(false) \gset
\ir ../app_schema.sql

CREATE TABLE letters AS SELECT 'user' || account_id || '@mail' AS email, cents FROM orders;
CREATE TABLE regions AS SELECT 'region ' || i AS region, i = 7 AS is_new FROM generate_series(0, 99) i;
CREATE TABLE documents AS SELECT i AS id, i % 100 AS status, repeat(md5(i::text), 30) AS body FROM generate_series(1, 60000) i;
CREATE TABLE versions AS SELECT i AS id, 1 + i % 200 * 300 AS document_id FROM generate_series(1, 100000) i;
ALTER TABLE documents ADD PRIMARY KEY (id);
ALTER TABLE versions ADD PRIMARY KEY (id);
VACUUM (FREEZE, ANALYZE) letters, regions, documents, versions;
CREATE VIEW letter_totals AS SELECT email, count(*) AS orders, sum(cents) AS cents FROM letters GROUP BY email;
CREATE FUNCTION is_local(region text) RETURNS bool STABLE PARALLEL SAFE LANGUAGE plpgsql AS $$BEGIN RETURN region = 'region 7'; END$$;
SELECT array_agg(id)::text AS ids, string_agg(format('(%s)', id), ', ') AS id_rows FROM accounts WHERE region = 'region 7' \gset
SET plan_cache_mode = force_generic_plan;

CREATE TABLE sources (work text, parallel_target text, query text);
INSERT INTO sources
SELECT work, '>= 5', 'SELECT name, orders, cents FROM accounts JOIN totals ON account_id = id WHERE ' || condition
FROM (VALUES ('date_trunc', $$date_trunc('month', opened) = '2015-08-01'$$),
             ('AT TIME ZONE', $$opened AT TIME ZONE 'Asia/Tokyo' BETWEEN '2015-08-01' AND '2015-08-31'$$),
             ('A cast to date', $$opened::date = '2015-08-15'$$),
             ('A regular expression', $$region ~ '^reg.* 7$'$$),
             ('A jsonb path', $$settings @@ '$.plan.level == 7'$$),
             ('A PL/pgSQL function', 'is_local(region)'),
             ('A subquery', 'region = (SELECT min(region) FROM regions WHERE is_new)')) v (work, condition);
INSERT INTO sources
SELECT work, NULL, format('SELECT s.id, orders, cents FROM %s s (id) JOIN totals ON account_id = s.id', source)
FROM (VALUES ('A top-500 list', '(SELECT id FROM accounts ORDER BY opened DESC, name LIMIT 500)'),
             ('A grouping', $$(SELECT max(id) FROM accounts WHERE region = 'region 7' GROUP BY name)$$),
             ('A CTE', $$(WITH c AS MATERIALIZED (SELECT id FROM accounts WHERE region = 'region 7') TABLE c)$$),
             ('unnest() of a parameter', 'unnest($1)'),
             ('VALUES', format('(VALUES %s)', :'id_rows'))) v (work, source);
INSERT INTO sources VALUES
    ('A key of code::int', NULL, $$SELECT name, orders, cents FROM accounts JOIN totals ON account_id = code::int WHERE region = 'region 7'$$),
    ('A key of lower(email)', NULL,
     $$SELECT name, orders, cents FROM accounts a JOIN letter_totals t ON t.email = lower(a.email) WHERE region = 'region 7'$$);

-- Each is prepared twice, since a plan that is cached does not follow the setting.
CREATE PROCEDURE compare_sources(ids text) LANGUAGE plpgsql AS $$
DECLARE
    r record;
BEGIN
    FOR r IN SELECT work || manner AS work, target, query, merges, workers
             FROM sources, LATERAL (VALUES ('', '>= 7', false, 0), (', as a merge join', '>= 7', true, 0),
                                           (', with a worker', parallel_target, false, 1),
                                           (', as a merge join with a worker', parallel_target, true, 1)) v (manner, target, merges, workers)
             WHERE target IS NOT NULL LOOP
        PERFORM set_config('enable_hashjoin', (NOT r.merges)::text, false), set_config('enable_nestloop', (NOT r.merges)::text, false),
                set_config('max_parallel_workers_per_gather', r.workers::text, false);
        DEALLOCATE ALL;
        EXECUTE format('PREPARE prefiltered (int[]) AS %1$s; PREPARE plain (int[]) AS %1$s', r.query);
        CALL compare('  ' || r.work, r.target, automatic(format('EXECUTE prefiltered (%L)', ids)), format('EXECUTE plain (%L)', ids),
                     runs => 2);
    END LOOP;
    RESET enable_hashjoin; RESET enable_nestloop; RESET max_parallel_workers_per_gather;
END $$;

-- Where a side filter could cost more than it saves: the least speed-up, and the most buffers, over some queries.
CREATE PROCEDURE compare_worst(work text, queries text[]) LANGUAGE plpgsql AS $$
DECLARE
    query text;
    ours numeric;
    theirs numeric;
    speedup numeric;
    buffers numeric;
BEGIN
    FOREACH query IN ARRAY queries LOOP
        CALL race(automatic(repeat(query || ';', 10)), repeat(query || ';', 10), ours, theirs);
        speedup := least(speedup, theirs / ours);
        buffers := greatest(buffers, buffers_of(query, true) / buffers_of(query, false));
    END LOOP;
    CALL report('  ' || work, '>= 0.85', round(speedup, 2));
    CALL report('  Its buffers, against off', '<= 1.3', round(buffers, 2));
END $$;
CREATE FUNCTION buffers_of(query text, is_on bool) RETURNS numeric LANGUAGE plpgsql SET bloomfilter.prefilter_joins = off AS $$
DECLARE
    plan jsonb;
BEGIN
    PERFORM set_config('bloomfilter.prefilter_joins', is_on::text, true);
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || query INTO plan;
    RETURN (plan #> '{0, Plan, Shared Hit Blocks}')::numeric + (plan #> '{0, Plan, Shared Read Blocks}')::numeric;
END $$;
CREATE PROCEDURE compare_risks() LANGUAGE plpgsql AS $$
DECLARE
    pages text[] := ARRAY(SELECT format('SELECT id, cents, body FROM orders o JOIN documents d USING (id) WHERE d.status < %s
                                         ORDER BY id LIMIT 25 OFFSET %s', kept, rows * kept / 100)
                          FROM unnest(ARRAY[4, 40]) kept, unnest(ARRAY[0, 1000, 10000, 30000, 55000]) rows);
BEGIN
    SET enable_hashjoin = off; SET enable_nestloop = off;
    CALL compare_worst('The worst page of a paged merge join', pages);
    RESET enable_nestloop; SET enable_mergejoin = off;
    CALL compare_worst('A wide source of which 200 rows are looked up',
                       ARRAY['SELECT count(*) FROM versions v JOIN documents d ON d.id = document_id WHERE body LIKE ''c%''']);
    RESET enable_hashjoin; RESET enable_mergejoin;
END $$;

\echo 'Times faster, with the default random_page_cost'
CALL compare_sources(:'ids');
CALL compare_risks();
\echo 'With random_page_cost = 1.1'
SET random_page_cost = 1.1;
CALL compare_sources(:'ids');
CALL compare_risks();
DROP TABLE letters, documents, versions CASCADE;
