-- The counting scheme as a value.
CREATE TABLE counted AS
SELECT fpp, bf_agg(k, 1e6, fpp, 'counting') AS filter
FROM dim, unnest('{0.01, 1e-6}'::float8[]) fpp GROUP BY fpp;
ANALYZE counted;

SELECT round((8 * bytes / (1e6 * -ln(c.fpp) / ln(2) ^ 2))::numeric, 2) AS ratio
FROM counted c, bf_info(filter) WHERE c.fpp = 0.01 \gset
CALL report('Size of a full counting filter at 1%, against a classic one', '<= 1', :ratio);
SELECT round((8 * bytes / (1e6 * -ln(c.fpp) / ln(2) ^ 2))::numeric, 2) AS ratio
FROM counted c, bf_info(filter) WHERE c.fpp = 1e-6 \gset
CALL report('The same at 1e-6', '<= 0.85', :ratio);

\set probe 'SELECT count(*) FROM fact WHERE bf_contains((SELECT filter FROM counted WHERE fpp = %s), k)'
CALL compare('Probe the counting filter at 1%, against scan', '<= 1', format(:'probe', 0.01), query('scan'));
CALL compare('The same at 1e-6', '<= 1', format(:'probe', 1e-6), query('scan'));

\set build 'SELECT bf_agg(k, 5e6, 0.01, ''counting'') FROM fact'
CALL compare('Build a counting filter, against count', '<= 2.5', :'build', 'SELECT count(k) FROM fact');

-- The growth of a new process's peak memory, once it has mapped the table's buffers.
\connect
SET max_parallel_workers_per_gather = 0;
SELECT count(k) AS keys FROM fact \gset
SELECT kilobytes('VmRSS') AS before \gset
SELECT bf_estimated_count((:build)) \gset
CALL report('Bytes of memory for each key of that build', '<= 24',
            round((kilobytes('VmHWM') - :before) * 1024 / :keys, 1));
