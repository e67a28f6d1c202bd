-- The star schema's reports, when a join can skip partitions or pages.
SELECT bf_prefilter_joins(false) \gset
\ir ../star_schema.sql
CREATE SCHEMA skipping;
SET search_path = skipping, star, public;

-- The same sales, in partitions that start at the given values of a key.
CREATE FUNCTION partition_sales(name text, key text, starts int[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE %I (LIKE sales) PARTITION BY RANGE (%I)', name, key);
    FOR i IN 1..cardinality(starts) LOOP
        EXECUTE format('CREATE TABLE %I PARTITION OF %I FOR VALUES FROM (%s) TO (%s)', name || i, name, starts[i],
                       coalesce(starts[i + 1]::text, 'MAXVALUE'));
    END LOOP;
    EXECUTE format('INSERT INTO %I TABLE sales', name);
END $$;
SELECT FROM partition_sales('monthly', 'day_id', ARRAY(SELECT min(day_id) FROM days GROUP BY year, month ORDER BY 1)) \gset
CREATE TABLE ordered AS SELECT * FROM sales ORDER BY day_id;
CREATE INDEX ON ordered USING brin (day_id);
VACUUM (FREEZE, ANALYZE) monthly, ordered;

CREATE FUNCTION on_table(query text, name text) RETURNS text
RETURN replace(query, 'star.sales', format('skipping.%I sales', name));
SELECT plain AS week, replace(plain, 'year = 2020', 'year IN (2018, 2024)') AS two_weeks
FROM reports WHERE name = 'discounts in a week' \gset

CREATE PROCEDURE compare_dated(work text, target text, name text) LANGUAGE plpgsql AS $$
DECLARE
    r record;
    ours numeric;
    theirs numeric;
    speedups numeric[];
BEGIN
    FOR r IN SELECT o.name, on_table(plain, compare_dated.name) AS query FROM reports JOIN outlines o USING (name)
             WHERE days ~ 'year [=>]' LOOP
        CALL race(automatic(r.query), r.query, ours, theirs);
        CALL report_times('    ' || r.name, '>= 1', ours, theirs);
        speedups := speedups || theirs / ours;
    END LOOP;
    SELECT round(exp(avg(ln(s))), 2) AS mean INTO r FROM unnest(speedups) s;
    CALL report(work, target, r.mean);
END $$;

\echo 'Times faster, in monthly partitions'
CALL compare_dated('  Reports on two years or less, geometric mean', '>= 20', 'monthly');
CALL compare('  One week', '>= 50', automatic(on_table(:'week', 'monthly')), on_table(:'week', 'monthly'));
CALL compare('  The same week of two distant years', '>= 30', automatic(on_table(:'two_weeks', 'monthly')), on_table(:'two_weeks', 'monthly'));
SET max_parallel_workers_per_gather = 1;
CALL compare_dated('  The reports with a worker', '>= 12', 'monthly');
RESET max_parallel_workers_per_gather;

\echo 'Times faster, in order of date with a BRIN index'
CALL compare_dated('  Reports on two years or less, geometric mean', '>= 14', 'ordered');
CALL compare('  One week', '>= 40', automatic(on_table(:'week', 'ordered')), on_table(:'week', 'ordered'));
CALL compare('  The same week of two distant years', '>= 25', automatic(on_table(:'two_weeks', 'ordered')), on_table(:'two_weeks', 'ordered'));
SET max_parallel_workers_per_gather = 1;
CALL compare_dated('  The reports with a worker', '>= 9', 'ordered');
RESET max_parallel_workers_per_gather;

\echo 'Other work'
CREATE INDEX by_key ON fact USING bloomfilter (k);
CREATE TABLE wanted AS SELECT k FROM fact WHERE amount % 100000 = 0;
ANALYZE wanted;
\set fifty 'SET LOCAL enable_nestloop = off; SELECT sum(amount) FROM fact JOIN wanted USING (k)'
CALL compare('  A hash join to 50 keys, by a bloomfilter index, times faster', '>= 20', automatic(:'fifty'), :'fifty');
DROP INDEX by_key;

CREATE FUNCTION without_skipping(query text) RETURNS text RETURN 'SET LOCAL bloomfilter.enable_skipping = off; ' || automatic(query);
CREATE INDEX at_random ON sales USING brin (day_id);
CALL compare('  A BRIN index on rows in random order, against no skipping', '<= 1.05', automatic(:'week'), without_skipping(:'week'));
DROP INDEX at_random;

SELECT FROM partition_sales('thousand', 'product_id', ARRAY(SELECT generate_series(1, 200000, 200))) \gset
CREATE TABLE spread AS SELECT generate_series(1, 200000, 100) AS product_id;
VACUUM (FREEZE, ANALYZE) thousand, spread;
\set everywhere 'SELECT sum(revenue) FROM thousand JOIN spread USING (product_id)'
CALL compare('  1,000 partitions that all match, against no skipping', '<= 1.05', automatic(:'everywhere'), without_skipping(:'everywhere'));
DROP TABLE thousand;

-- The time to run a prepared statement, less that of starting and ending the plan that it has with the setting off.
CREATE FUNCTION time_beyond_start(query text) RETURNS numeric LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET bloomfilter.prefilter_joins = off AS $$
DECLARE
    start_up numeric;
BEGIN
    DEALLOCATE ALL;
    EXECUTE format('PREPARE idle (int) AS %s LIMIT $1', query);
    start_up := time_each('EXECUTE idle (0)', 20);
    SET LOCAL bloomfilter.prefilter_joins = on;
    EXECUTE format('PREPARE whole AS %s', query);
    RETURN time_each('EXECUTE whole', 20) - start_up;
END $$;
SELECT FROM partition_sales('finer', 'day_id', ARRAY(SELECT min(day_id) FROM (SELECT day_id, ntile(840) OVER (ORDER BY day_id) FROM days) d
                                               GROUP BY ntile ORDER BY 1)) \gset
VACUUM (FREEZE, ANALYZE) finer;
CALL report_times('  One week in ten times the partitions, beyond start-up', '<= 2',
                  time_beyond_start(on_table(:'week', 'finer')), time_beyond_start(on_table(:'week', 'monthly')));
DROP SCHEMA skipping CASCADE;
