-- The planner's row estimates, and its choice of scan.
CREATE TABLE events AS
SELECT i AS id, CASE WHEN i % 4 = 0 THEN -1 WHEN i % 10 = 1 THEN NULL ELSE i END AS skewed
FROM generate_series(1, 20000) i;
CREATE INDEX ON events (id);
ANALYZE events;
CREATE FUNCTION keys(low int, high int, fpp float8 = 0.01) RETURNS bloomfilter IMMUTABLE
RETURN (SELECT bf_agg(i, NULL, fpp) FROM generate_series(low, high) i);

-- A filter that is known when planning gives an estimate within a factor of two.
SELECT condition, (plan ->> 'Plan Rows')::float8 / greatest(1, (plan ->> 'Actual Rows')::float8)
                  BETWEEN 0.5 AND 2 AS close
FROM unnest(ARRAY['bf_contains(keys(1, 200), id)', 'keys(1, 200) @> id', 'keys(1, 10000) @> id',
                  'NOT keys(1, 10000) @> id', 'keys(1, 100, 0.3) @> id',
                  'b(-1) @> skewed', 'b(2) @> skewed', 'keys(1, 0) @> id']) condition,
     analyzed('SELECT * FROM events WHERE ' || condition) plan;

-- The histogram shows when a filter's many keys are not the column's.
SELECT analyzed('SELECT * FROM events WHERE keys(30000, 60000) @> id') -> 'Plan Rows' < '1000' AS few;

-- Any other is estimated to keep every row, however it is used and however many there are.
SELECT bf_table_add(bf_table_create('seen', 100), 1);
CREATE TABLE unanalyzed WITH (autovacuum_enabled = off) AS SELECT id FROM events;
SELECT condition, planned_rows('SELECT * FROM events WHERE ' || replace(condition, '$f', '(SELECT b(1))'))
FROM unnest(ARRAY['$f @> id', 'NOT $f @> id', '$f @> id IS NOT TRUE', 'NOT ($f @> id IS FALSE)',
                  '$f @> id AND $f @> skewed AND NOT $f @> -id', 'NOT ($f @> id AND $f @> skewed)',
                  'bf_contains_any($f, ARRAY[id]) AND NOT bf_contains_all($f, ARRAY[skewed])',
                  $$bf_table_contains('seen', id) AND NOT bf_table_contains('seen', skewed)$$]) condition;
SELECT planned_rows('SELECT * FROM unanalyzed WHERE b(1) @> id') = planned_rows('TABLE unanalyzed') AS no_statistics;
SELECT planned_rows('SELECT * FROM unanalyzed WHERE keys(1, 0) @> id') AS but_an_empty_filter;
SELECT condition, planned_rows('SELECT id FROM events GROUP BY id HAVING ' || condition)
FROM unnest(ARRAY['(SELECT b(1)) @> count(*)', 'NOT (SELECT b(1)) @> count(*)']) condition;

-- So is a known filter on a column that a join elsewhere in the statement may use.
SELECT planned_rows('WITH kept AS MATERIALIZED (SELECT id FROM events WHERE keys(1, 200) @> id)
                     SELECT * FROM (SELECT id FROM kept JOIN events USING (id) OFFSET 0) joined');

-- Planning does not run a function that is merely stable.
CREATE FUNCTION noisy() RETURNS bloomfilter STABLE LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'called';
    RETURN b(1);
END $$;
SELECT planned_rows('SELECT * FROM events WHERE noisy() @> id');

-- Planning raises no error that running would not.
SELECT count(*) AS wrong_kind FROM events WHERE skewed < -1 AND b('a'::text) @> id;
SELECT bf_cms_agg(id, 1, -1, 0.9), bf_topk_agg(id, -1) FROM events WHERE skewed < -1 GROUP BY id;

SELECT plan_has('SELECT * FROM events WHERE id = 5 AND keys(1, 200) @> id', 'Index') AS index_when_cheaper;

-- The first query of a connection loads the library in time.
CREATE TABLE one AS SELECT b(1) AS f;
\connect
SELECT plan_has('SELECT * FROM events WHERE (SELECT f FROM one) @> id', 'BloomScan') AS batched;

DROP TABLE events, one, seen, unanalyzed;
DROP FUNCTION keys, noisy;
