-- The rate asked for is met, and the rate reported is the real one.

-- Large filters, one each: the measured rate is within four standard errors of the target.
SELECT keys, fpp, bf_simulate_fpp(bf_create(keys, fpp), keys, probes) <= fpp + tolerance(fpp, probes) AS met
FROM (VALUES (100000, 1e-1, 100000), (100000, 1e-2, 100000), (2000000, 1e-2, 1000000),
             (100000, 1e-3, 1000000), (100000, 1e-4, 2000000), (100000, 1e-5, 10000000),
             (20000000, 1e-6, 20000000)) v (keys, fpp, probes);

-- Small filters vary, so the mean of many is what counts.  The estimate is exact for each.
SELECT keys, bool_and(mean <= fpp + 4 * deviation / sqrt(200)) AS met_at_each_rate
FROM unnest(ARRAY[1, 10, 100, 1000]) keys, unnest('{1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6}'::float8[]) fpp,
     LATERAL (SELECT avg(rate) AS mean, stddev(rate) AS deviation
              FROM (SELECT bf_estimated_fpp(bf_agg(i, keys, fpp)) AS rate
                    FROM generate_series(1, 200 * keys) i GROUP BY i % 200) s) s
GROUP BY keys ORDER BY keys;

-- The estimates against probing with real keys: half full, full and overfull.
SELECT scheme, keys,
       abs(measured - bf_estimated_fpp(f)) <= tolerance(bf_estimated_fpp(f), 100000) AS rate_is_right,
       abs(bf_estimated_count(f) / least(keys, CASE scheme WHEN 'redis' THEN 20000 END) - 1) < 0.02 AS count_is_right
FROM schemes, unnest(ARRAY[10000, 20000, 60000]) keys,
     LATERAL (SELECT bf_agg('key:' || i, 20000, 0.01, scheme) AS f FROM generate_series(1, keys) i) f,
     LATERAL (SELECT avg((f @> ('other:' || i))::int) AS measured FROM generate_series(1, 100000) i) m
ORDER BY scheme, keys;

-- Keys that the server's own hash functions would confuse
CREATE TEMP TABLE pairs AS
SELECT bf_agg(x::int8 << 32 | y) AS f FROM generate_series(0, 499) x, generate_series(0, 499) y;
SELECT avg((f @> (x::int8 << 32 | y))::int) <= 0.01 + tolerance(0.01, 250000) AS two_halves
FROM pairs, generate_series(500, 999) x, generate_series(500, 999) y;

SELECT bf_estimated_fpp(bf_agg(i, 5000)) > 0.99 AS overfilled, bf_estimated_count(bf_agg(i, 5)) AS saturated,
       bf_estimated_fpp(bf_create(5)) AS no_rate, bf_estimated_count(bf_create(5)) AS no_count
FROM generate_series(1, 100000) i;
