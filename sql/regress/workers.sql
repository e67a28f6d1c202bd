-- Values that are toasted in a temporary table reach parallel workers, which cannot read that table.
CREATE TABLE worker_rows AS SELECT i AS k, i::text AS word FROM generate_series(1, 3000) i;
ANALYZE worker_rows;
CREATE TABLE worker_values AS
SELECT m, bf_agg(k, 1e5, 1e-6) AS f, bf_cms_agg(k) AS c, bf_topk_agg(k, 200) AS t,
       string_agg(md5(word), '') AS long_key, array_agg(hashint4(k)) || 6 AS keys
FROM worker_rows JOIN generate_series(2, 3) m ON k % m = 0 GROUP BY m;

-- Here the library is not loaded until the query starts.
\c
CALL favor_parallel();
SET parallel_leader_participation = off;
CREATE TEMP TABLE mine AS TABLE worker_values;
SELECT sum(bf_topk_count((SELECT t FROM mine WHERE m = 2), k)) AS first_use FROM worker_rows;

-- The results of subqueries
CREATE FUNCTION pg_temp.in_workers(query text, OUT node text, OUT launched bool, OUT result text)
LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    query := regexp_replace(query, ':(\w+)', '(SELECT \1 FROM mine WHERE m = 2)', 'g');
    plan := analyzed(query);
    node := coalesce(substring(plan::text FROM 'Gather Merge|BloomAgg'), substring(plan::text FROM 'BloomScan'));
    launched := plan @? '$.**."Workers Launched" ? (@ > 0)';
    EXECUTE query INTO result;
END $$;
SELECT w.* FROM unnest(ARRAY[
    'SELECT count(*) FROM worker_rows WHERE :f @> k',
    'SELECT count(*) FILTER (WHERE :f @> k) FROM worker_rows',
    'SELECT bf_agg(k) @> 2 FROM worker_rows WHERE :f @> k',
    'SELECT k FROM worker_rows WHERE :f @> k ORDER BY k DESC LIMIT 1',
    'SELECT count(*) FROM worker_rows WHERE bf_cms_count(:c, k) > 0 AND k % 2 = 0',
    'SELECT count(*) FROM worker_rows WHERE bf_topk_contains(:t, k)',
    'SELECT bf_union_agg(:f) @> 2 FROM worker_rows WHERE k <= 9',
    'SELECT bf_cms_count(bf_cms_merge_agg(:c), 2) FROM worker_rows WHERE k <= 9',
    'SELECT bf_agg(:long_key) @> :long_key FROM worker_rows WHERE k <= 9',
    'SELECT bf_agg(ROW(k, :long_key)) @> ROW(1, :long_key) FROM worker_rows WHERE k <= 9',
    'SELECT count(*) FROM worker_rows WHERE k <= 9 AND bf_contains_any(bf_add(bf_create(9, 1e-9), k), :keys)'
]) query, pg_temp.in_workers(query) w;

-- A subquery that runs again gives the workers its new result.
\set rescanned 'SELECT n, (SELECT count(*) FROM worker_rows WHERE (SELECT f FROM mine WHERE m = n) @> k) FROM unnest(ARRAY[2, 3, 4, 2]) n'
SELECT plan_has(:'rescanned', 'Gather') AS parallel;
:rescanned;

-- One whose Gather is never reached does not run.
SELECT CASE WHEN n > 0 THEN (SELECT count(*) FROM worker_rows WHERE (SELECT f FROM mine) @> k) END AS spared
FROM generate_series(0, 0) n;

-- Arguments and variables, as parameters and as constants.  Only these kinds of statement use workers.
CREATE PROCEDURE pg_temp.by_argument(f bloomfilter) LANGUAGE sql
AS 'CREATE TABLE worker_count AS SELECT count(*) FROM worker_rows WHERE f @> k';
CREATE FUNCTION pg_temp.by_variable(how text) RETURNS SETOF int8 LANGUAGE plpgsql AS $$
DECLARE
    r record;
    filter bloomfilter;
BEGIN
    SELECT * INTO r FROM mine WHERE m = 3;
    SELECT f INTO filter FROM mine WHERE m = 3;
    CASE how
        WHEN 'variable' THEN RETURN QUERY SELECT count(*) FROM worker_rows WHERE filter @> k;
        WHEN 'field' THEN RETURN QUERY SELECT sum(bf_topk_count(r.t, k))::int8 FROM worker_rows;
        WHEN 'subquery' THEN RETURN QUERY SELECT count(*) FROM worker_rows WHERE (SELECT filter) @> k;
        WHEN 'dynamic' THEN RETURN QUERY EXECUTE 'SELECT count(*) FROM worker_rows WHERE $1 @> k' USING filter;
        WHEN 'argument' THEN
            CALL pg_temp.by_argument(filter);
            RETURN QUERY SELECT * FROM worker_count;
            DROP TABLE worker_count;
    END CASE;
EXCEPTION WHEN invalid_transaction_state THEN
    RAISE NOTICE '%: %', how, SQLERRM;
END $$;
\set each 'SELECT how, pg_temp.by_variable(how) FROM unnest(\'{variable,field,subquery,dynamic,argument}\'::text[]) how'
SET plan_cache_mode = force_generic_plan;
:each;
SET plan_cache_mode = force_custom_plan;
:each;

-- The leader can take part too.
RESET parallel_leader_participation;
SET plan_cache_mode = force_generic_plan;
:each;
:rescanned;

DROP TABLE worker_rows, worker_values, mine;
