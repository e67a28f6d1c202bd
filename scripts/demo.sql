-- What scripts/demo runs, once the table "keys" is loaded.
\pset footer off
SET jit = off;
SET max_parallel_workers_per_gather = 0;
CREATE EXTENSION bloomfilter;
VACUUM ANALYZE keys;

\echo
\echo '1. Join 3 million events to the keys, 1% of them matching: the same query, after SELECT bf_prefilter_joins()'
-- A key is one line, so none of the made-up ones can be among them.
CREATE TABLE events AS
SELECT i AS id, E'absent\n' || i AS key FROM generate_series(1, 2970000) i
UNION ALL
(SELECT -row_number() OVER (), key
 FROM (SELECT key FROM keys ORDER BY hashtext(key) LIMIT 30000) some_keys,
      generate_series(1, (SELECT ceil(30000.0 / count(*))::int FROM keys))
 LIMIT 30000);
VACUUM ANALYZE events;

CREATE FUNCTION pg_temp.best_of_three(query text, prefilter bool, OUT rows int8, OUT ms numeric)
LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz;
BEGIN
    PERFORM bf_prefilter_joins(prefilter);
    FOR run IN 1..3 LOOP
        started := clock_timestamp();
        EXECUTE query INTO rows;
        ms := least(ms, round(extract(epoch FROM clock_timestamp() - started) * 1000, 1));
    END LOOP;
END $$;

SELECT label AS join, timing.*
FROM (VALUES ('plain', false), ('prefiltered', true)) joins (label, prefilter),
     pg_temp.best_of_three('SELECT count(*) FROM events JOIN keys USING (key)', prefilter) timing;

\echo '2. Report on one week of seven years of sales, in monthly partitions: the join skips all but one'
CREATE TABLE calendar AS
SELECT day::date, extract(isoyear FROM day)::int AS year, extract(week FROM day)::int AS week
FROM generate_series(timestamp '2018-01-01', '2024-12-31', '1 day') day;
CREATE TABLE sales (day date, amount int) PARTITION BY RANGE (day);
SELECT format('CREATE TABLE %I PARTITION OF sales FOR VALUES FROM (%L) TO (%L)',
              to_char(month, '"sales_"YYYY_MM'), month, month + '1 month')
FROM generate_series(timestamp '2018-01-01', '2024-12-31', '1 month') month \gexec
INSERT INTO sales SELECT day, amount FROM calendar, generate_series(1, 1000) amount;
VACUUM ANALYZE calendar, sales;

SELECT label AS report, timing.*
FROM (VALUES ('plain', false), ('prefiltered', true)) joins (label, prefilter),
     pg_temp.best_of_three('SELECT count(*) FROM sales JOIN calendar USING (day) WHERE year = 2020 AND week = 6', prefilter) timing;

\echo '3. Index the events, and look one of them up'
CREATE FUNCTION pg_temp.try_index(method text, OUT size text, OUT "ms to build" numeric,
                                  OUT rows int8, OUT "ms to look up" numeric)
LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz := clock_timestamp();
BEGIN
    IF method <> 'none' THEN
        EXECUTE format('CREATE INDEX events_key ON events USING %I (key)', method);
        "ms to build" := round(extract(epoch FROM clock_timestamp() - started) * 1000);
        size := pg_size_pretty(pg_relation_size('events_key'));
    END IF;
    FOR run IN 1..3 LOOP
        started := clock_timestamp();
        EXECUTE 'SELECT count(*) FROM events WHERE key = $1' INTO rows USING E'absent\n' || 1234567;
        "ms to look up" := least("ms to look up", round(extract(epoch FROM clock_timestamp() - started) * 1000, 2));
    END LOOP;
    DROP INDEX IF EXISTS events_key;
END $$;

SET client_min_messages = warning;
SELECT method AS index, trial.*
FROM unnest(ARRAY['none', 'btree', 'bloomfilter']) method, pg_temp.try_index(method) trial;
RESET client_min_messages;

\echo '4. Build a filter of the keys, and store it'
CREATE TABLE filters AS SELECT bf_agg(key) AS filter FROM keys;

SELECT (SELECT count(DISTINCT key) FROM keys) AS keys,
       pg_size_pretty(pg_table_size('keys')) AS "table size",
       pg_size_pretty(bytes) AS "filter size",
       fpp AS "rate asked for"
FROM filters, bf_info(filter);

\echo '5. Check keys that are present, and keys that are not'
CREATE TEMP VIEW absent AS SELECT E'absent\n' || i AS key FROM generate_series(1, 1000000) i;

SELECT left(key, 60) AS key, bf_contains(filter, key)
FROM filters, (SELECT key FROM keys ORDER BY hashtext(key) LIMIT 3) sample
UNION ALL
SELECT key, bf_contains(filter, key)
FROM filters, unnest(ARRAY['no such key', 'nor this one']) key;

SELECT (SELECT count(*) FROM filters, keys WHERE NOT bf_contains(filter, key)) AS "keys missed",
       (SELECT round(avg(bf_contains(filter, key)::int), 5) FROM filters, absent) AS "measured rate",
       (SELECT round(bf_estimated_fpp(filter)::numeric, 5) FROM filters) AS "estimated rate";

\echo '6. Build a filter on each of up to four shards, and merge them'
WITH shards AS (
    SELECT bf_agg(key, (SELECT capacity FROM filters, bf_info(filter))) AS filter
    FROM keys GROUP BY hashtext(key) & 3
)
SELECT count(*) AS shards,
       bf_union_agg(filter) = (SELECT filter FROM filters) AS "same bytes as the whole"
FROM shards;
