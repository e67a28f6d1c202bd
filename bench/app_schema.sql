-- An application's accounts and orders.  Several parts use them, and the first makes them.
SET search_path = app, public;
SELECT to_regnamespace('app') IS NULL AS is_new \gset
\if :is_new
CREATE SCHEMA app;

-- One account in a hundred is in each region, month of opening and level of plan.
-- Orders are stored in order of time, over two years.
CREATE TABLE accounts AS
SELECT i AS id, 'account ' || i AS name, 'region ' || draw(i, 1, 100) AS region, draw(i, 2, 4) AS tier,
       timestamptz '2015-01-15' + draw(i, 1, 100) * interval '1 month' AS opened, i::text AS code, 'User' || i || '@mail' AS email,
       jsonb_build_object('plan', jsonb_build_object('level', draw(i, 1, 100))) AS settings
FROM generate_series(1, 60000) i;
CREATE TABLE days AS
SELECT day, extract(isodow FROM day)::int AS weekday FROM generate_series(0, 729) i, LATERAL (SELECT date '2023-01-01' + i) d (day);
CREATE TABLE orders AS
SELECT i::int8 AS id, 1 + draw(i, 3, 60000) AS account_id, placed, placed::date AS day, draw(i, 4, 10) AS shop,
       draw(i, 5, 100000) AS cents, (ARRAY['new', 'paid', 'sent', 'returned'])[1 + draw(i, 6, 4)] AS status
FROM generate_series(1, 3000000) i, LATERAL (SELECT timestamp '2023-01-01' + i * interval '21 s') t (placed);
ALTER TABLE accounts ADD PRIMARY KEY (id);
ALTER TABLE days ADD PRIMARY KEY (day);
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (account_id);
CREATE INDEX ON orders (placed);

-- The same rows with no index, for the joins that would otherwise use one.
CREATE TABLE visits AS TABLE orders;
VACUUM (FREEZE, ANALYZE) accounts, days, orders, visits;
SELECT FROM pg_prewarm('orders') o, pg_prewarm('visits') v \gset

CREATE VIEW totals AS SELECT account_id, count(*) AS orders, sum(cents) AS cents FROM orders GROUP BY account_id;
\endif
