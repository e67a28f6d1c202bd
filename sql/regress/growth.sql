-- Values and tables that start at a capacity of 100 and are given a million keys.
CREATE TEMP TABLE keys AS SELECT array_agg(i) AS present, array_agg(-i) AS absent FROM generate_series(1, 1000000) i;
CREATE TEMP TABLE grown AS
SELECT 'value, by ' || growth AS what, bf_add_all(bf_create(100, growth => growth), present) AS f
FROM keys, unnest(ARRAY[2, 16]) growth;

SELECT bf_table_create('pg_temp.t', 100);
SELECT bf_table_set_secret('t', 'sixteen bytes...');
SELECT count(*) FILTER (WHERE new) > 990000 AS mostly_new
FROM keys, generate_series(0, 9) batch, unnest(bf_table_add_all('t', present[batch * 100000 + 1:(batch + 1) * 100000])) new;
INSERT INTO grown VALUES ('snapshot', bf_table_snapshot('t'));

WITH results AS (
    SELECT what, bf_contains_each(f, present) AS present, bf_contains_each(f, absent) AS absent, info.*
    FROM keys, grown, bf_info(f) info
    UNION ALL
    SELECT 'table', bf_table_contains_each('t', present), bf_table_contains_each('t', absent), info.*
    FROM keys, bf_table_info('t') info
)
SELECT what, layers, true = ALL (present) AS no_key_lost, measured <= 0.01 AS rate_met,
       abs(measured - estimated_fpp) <= tolerance(estimated_fpp, 1e6) AS rate_reported,
       abs(estimated_count / 1e6 - 1) < 0.02 AS count_reported,
       round(bytes::numeric / (bf_estimate_size(1e6)).bytes, 1) AS times_the_right_size
FROM results, LATERAL (SELECT avg(found::int) AS measured FROM unnest(absent) found) m;

-- A key that is there already uses up no capacity.
SELECT what, bf_add_all(f, present[:100000]) = f AS unchanged FROM keys, grown;
SELECT (bf_info(bf_add_all(bf_create(2, growth => 2), array_fill(7, ARRAY[1000])))).layers;

-- A snapshot goes on growing within the rate, and clearing leaves one layer.
SELECT bf_contains_all(f, present || absent) AS no_key_lost, bf_estimated_fpp(f) <= 0.01 AS rate_met
FROM keys, LATERAL (SELECT bf_add_all(f, absent) AS f FROM grown WHERE what = 'snapshot' OFFSET 0) s;
SELECT bf_clear(f) = bf_create(100, growth => 2) AS cleared FROM grown WHERE what = 'value, by 2';

-- A fixed table overfills.
SELECT bf_table_create('pg_temp.fixed', 100, growth => 0);
SELECT bf_table_set_secret('fixed', 'sixteen bytes...');
SELECT cardinality(bf_table_add_all('fixed', present[:20000])) FROM keys;
SELECT true = ALL (bf_table_contains_each('fixed', present[:20000])) AS no_key_lost, layers,
       estimated_fpp > 0.99 AS overfilled
FROM keys, bf_table_info('fixed');
