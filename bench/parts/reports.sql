-- An application's reports, with automatic prefiltering on against off.
SELECT bf_prefilter_joins(false) \gset
\ir ../app_schema.sql

CREATE VIEW latest AS SELECT DISTINCT ON (account_id) account_id, placed, status FROM orders ORDER BY account_id, placed DESC;
CREATE VIEW ranked AS
SELECT account_id, cents, rank() OVER (PARTITION BY account_id ORDER BY cents DESC) AS place FROM orders;

CREATE ROLE clerk;
GRANT USAGE ON SCHEMA app TO clerk;
GRANT SELECT ON accounts, visits TO clerk;
ALTER TABLE visits ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_shops ON visits USING (shop < current_setting('app.shops')::int);
SET app.shops = 8;

CREATE TABLE reports (work, target, parallel_target, query) AS VALUES
    ('A join to a view that groups by the key', '>= 10', '>= 6',
     $$SELECT name, orders, cents FROM accounts JOIN totals ON account_id = id WHERE region = 'region 7'$$),
    ('A left join to it', '>= 10', '>= 6',
     $$SELECT name, orders, cents FROM accounts LEFT JOIN totals ON account_id = id WHERE region = 'region 7'$$),
    ('A join to DISTINCT ON', '>= 10', '>= 6',
     $$SELECT name, placed, status FROM accounts JOIN latest ON account_id = id WHERE region = 'region 7'$$),
    ('A join to a window', '>= 10', '>= 6',
     $$SELECT name, cents FROM accounts JOIN ranked ON account_id = id WHERE region = 'region 7' AND place <= 3$$),
    ('A merge join that sorts', '>= 10', '>= 6',
     $$SET LOCAL enable_hashjoin = off; SET LOCAL enable_nestloop = off;
       SELECT sum(cents) FROM accounts a JOIN visits ON account_id = a.id WHERE region = 'region 7'$$),
    ('NOT EXISTS', '>= 2.5', NULL,
     $$SELECT name FROM accounts a WHERE region = 'region 7'
       AND NOT EXISTS (SELECT FROM visits WHERE account_id = a.id AND cents > 1000)$$),
    ('Row-level security', '>= 2.5', NULL,
     $$SET LOCAL ROLE clerk; SELECT sum(cents) FROM accounts a JOIN visits ON account_id = a.id WHERE region = 'region 7'$$),
    ('Rows in order of the key, of which a seventh match', '>= 1.7', NULL,
     $$SELECT sum(cents) FROM orders JOIN days USING (day) WHERE weekday = 1$$),
    ('A volatile function above the join', '>= 1.7', NULL,
     $$SELECT sum(noisy) FROM (SELECT cents * random() AS noisy FROM accounts a JOIN visits ON account_id = a.id
                               WHERE region = 'region 7') s$$),
    ('No gain: every group matches', '>= 0.95', NULL,
     $$SELECT sum(cents) FROM accounts JOIN totals ON account_id = id$$),
    ('No gain: every row matches', '>= 0.95', NULL,
     $$SELECT sum(cents * tier) FROM accounts a JOIN visits ON account_id = a.id$$);

-- These take about a millisecond, so each is timed 100 times over, with its planning.
CREATE TABLE short_reports (work, query) AS VALUES
    ('No gain: LIMIT 10', $$SELECT * FROM accounts JOIN totals ON account_id = id WHERE tier = 1 ORDER BY id LIMIT 10$$),
    ('No gain: an empty side', $$SELECT count(*) FROM days JOIN visits USING (day) WHERE weekday::text = 'none'$$),
    ('No gain: a query of 1 ms', $$SELECT sum(cents) FROM accounts a JOIN orders ON account_id = a.id
                                   WHERE placed < '2023-01-01 03:00' AND tier = 1$$);

CREATE PROCEDURE compare_reports(parallel bool) LANGUAGE plpgsql AS $$
DECLARE
    r record;
BEGIN
    PERFORM set_config('max_parallel_workers_per_gather', parallel::int::text, false);
    FOR r IN SELECT work, CASE WHEN parallel THEN parallel_target ELSE target END AS target, query FROM reports
             UNION ALL
             SELECT work, '>= 0.95', repeat(query || ';', 100) FROM short_reports WHERE NOT parallel LOOP
        CONTINUE WHEN r.target IS NULL;
        CALL compare('  ' || r.work || CASE WHEN parallel THEN ', with a worker' ELSE '' END, r.target,
                     automatic(r.query), r.query);
    END LOOP;
END $$;

\echo 'Times faster, with the default random_page_cost'
CALL compare_reports(false);
CALL compare_reports(true);
\echo 'With random_page_cost = 1.1'
SET random_page_cost = 1.1;
CALL compare_reports(false);
CALL compare_reports(true);
