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

SELECT analyzed('SELECT * FROM events WHERE (SELECT b(1)) @> id') -> 'Plan Rows' AS unknown_filter;

-- Planning raises no error that running would not.
SELECT count(*) AS wrong_kind FROM events WHERE skewed < -1 AND b('a'::text) @> id;

SELECT plan_has('SELECT * FROM events WHERE id = 5 AND keys(1, 200) @> id', 'Index') AS index_when_cheaper;

-- The first query of a connection loads the library in time.
CREATE TABLE one AS SELECT b(1) AS f;
\connect
SELECT plan_has('SELECT * FROM events WHERE (SELECT f FROM one) @> id', 'BloomScan') AS batched;

DROP TABLE events, one;
DROP FUNCTION keys;
