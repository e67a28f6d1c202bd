-- A star schema in the shape of the Star Schema Benchmark, and reports on it.
-- Several parts use it, and the first makes it.
SELECT to_regnamespace('star') IS NULL AS is_new \gset
\if :is_new
CREATE SCHEMA star;
SET search_path = star, public;

CREATE TABLE days AS
SELECT to_char(d, 'YYYYMMDD')::int AS day_id, to_char(d, 'FMDay, FMDD FMMonth YYYY') AS day_name,
       extract(year FROM d)::int AS year, extract(month FROM d)::int AS month, extract(week FROM d)::int AS week
FROM generate_series(timestamp '2018-01-01', '2024-12-31', '1 day') d;

-- Ten cities make a nation, and five nations a region.
CREATE TABLE customers AS
SELECT i AS customer_id, 'customer ' || i AS name, md5(i::text) AS address,
       'city ' || c AS city, 'nation ' || c / 10 AS nation, 'region ' || c / 50 AS region
FROM generate_series(1, 30000) i, draw(i, 1, 250) c;

CREATE TABLE suppliers AS
SELECT i AS supplier_id, 'supplier ' || i AS name, md5(i::text) AS address,
       'city ' || c AS city, 'nation ' || c / 10 AS nation, 'region ' || c / 50 AS region
FROM generate_series(1, 2000) i, draw(i, 2, 250) c;

-- Forty brands make a category, and five categories a maker.
CREATE TABLE products AS
SELECT i AS product_id, md5(i::text) AS name,
       'brand ' || 1000 + b AS brand, 'category ' || b / 40 AS category, 'maker ' || b / 200 AS maker
FROM generate_series(1, 200000) i, draw(i, 3, 1000) b;

CREATE TABLE sales AS
SELECT i / 4 AS order_id, i % 4 AS line, 1 + draw(i / 4, 4, 30000) AS customer_id,
       1 + draw(i, 5, 200000) AS product_id, 1 + draw(i, 6, 2000) AS supplier_id,
       ((SELECT array_agg(day_id) FROM days))[1 + draw(i / 4, 7, 2557)] AS day_id,
       ('priority ' || draw(i / 4, 8, 5))::char(15) AS priority, 1 + draw(i, 9, 50) AS quantity,
       draw(i, 10, 100000) AS price, draw(i / 4, 11, 400000) AS order_total, draw(i, 12, 11) AS discount,
       draw(i, 13, 100000) AS revenue, draw(i, 14, 60000) AS cost, draw(i, 15, 9) AS tax,
       draw(i, 16, 90) AS days_to_ship, ('mode ' || draw(i, 17, 7))::char(10) AS ship_mode
FROM generate_series(1, 4000000) i;

ALTER TABLE days ADD PRIMARY KEY (day_id);
ALTER TABLE customers ADD PRIMARY KEY (customer_id);
ALTER TABLE suppliers ADD PRIMARY KEY (supplier_id);
ALTER TABLE products ADD PRIMARY KEY (product_id);
VACUUM (FREEZE, ANALYZE) days, customers, suppliers, products, sales;
SELECT FROM pg_prewarm('sales') \gset

-- Each report's restriction of each dimension: NULL if it is not joined, and true if it is only joined.
CREATE TABLE outlines (name, measure, grouping, sales, days, customers, suppliers, products) AS VALUES
    ('discounts in a year', 'price * discount', 'year', 'discount BETWEEN 1 AND 3 AND quantity < 25',
     'year = 2019', NULL, NULL, NULL),
    ('discounts in a month', 'price * discount', 'year', 'discount BETWEEN 4 AND 6 AND quantity BETWEEN 26 AND 35',
     'year = 2020 AND month = 1', NULL, NULL, NULL),
    ('discounts in a week', 'price * discount', 'year', 'discount BETWEEN 5 AND 7 AND quantity BETWEEN 26 AND 35',
     'year = 2020 AND week = 6', NULL, NULL, NULL),
    ('a category', 'revenue', 'year, brand', 'true',
     'true', NULL, $$s.region = 'region 1'$$, $$category = 'category 7'$$),
    ('eight brands', 'revenue', 'year, brand', 'true',
     'true', NULL, $$s.region = 'region 2'$$, $$brand BETWEEN 'brand 1260' AND 'brand 1267'$$),
    ('one brand', 'revenue', 'year, brand', 'true',
     'true', NULL, $$s.region = 'region 3'$$, $$brand = 'brand 1260'$$),
    ('trade in a region', 'revenue', 'c.nation, s.nation, year', 'true',
     'year < 2024', $$c.region = 'region 2'$$, $$s.region = 'region 2'$$, NULL),
    ('trade in a nation', 'revenue', 'c.city, s.city, year', 'true',
     'year < 2024', $$c.nation = 'nation 9'$$, $$s.nation = 'nation 9'$$, NULL),
    ('two cities', 'revenue', 'c.city, s.city, year', 'true',
     'year < 2024', $$c.city IN ('city 91', 'city 95')$$, $$s.city IN ('city 91', 'city 95')$$, NULL),
    ('two cities in a month', 'revenue', 'c.city, s.city, year', 'true', 'year = 2023 AND month = 12',
     $$c.city IN ('city 91', 'city 95')$$, $$s.city IN ('city 91', 'city 95')$$, NULL),
    ('profit by nation', 'revenue - cost', 'year, c.nation', 'true',
     'true', $$c.region = 'region 1'$$, $$s.region = 'region 1'$$, $$maker IN ('maker 0', 'maker 1')$$),
    ('profit by category', 'revenue - cost', 'year, s.nation, category', 'true',
     'year > 2022', $$c.region = 'region 1'$$, $$s.region = 'region 1'$$, $$maker IN ('maker 0', 'maker 1')$$),
    ('profit by brand', 'revenue - cost', 'year, s.city, brand', 'true',
     'year > 2022', $$c.region = 'region 1'$$, $$s.nation = 'nation 9'$$, $$category = 'category 3'$$);

-- The prefiltered form has the guide's recipe for every dimension that is restricted.
CREATE VIEW reports AS
SELECT name, format(query, '') AS plain, format(query, prefilters) AS prefiltered
FROM outlines,
     LATERAL (SELECT format('SELECT %s, sum(%s) FROM star.sales %s WHERE %s AND %s %%s GROUP BY %1$s',
                            grouping, measure, string_agg(format('JOIN star.%s USING (%s)', source, key), ' '),
                            sales, string_agg(restriction, ' AND ')),
                     string_agg(format('AND bf_contains((SELECT bf_agg(%s) FROM star.%s WHERE %s), sales.%1$s)',
                                       key, source, restriction), ' ') FILTER (WHERE restriction <> 'true')
              FROM (VALUES ('products p', 'product_id', products), ('suppliers s', 'supplier_id', suppliers),
                           ('customers c', 'customer_id', customers), ('days d', 'day_id', days)
                   ) dimensions (source, key, restriction)
              WHERE restriction IS NOT NULL) q (query, prefilters);

-- Race each report against its plain form.  ours_from is an expression over the view that gives the other form.
CREATE PROCEDURE compare_reports(work text, mean_target text, least_target text, ours_from text)
LANGUAGE plpgsql AS $$
DECLARE
    r record;
    ours numeric;
    theirs numeric;
    speedups numeric[];
BEGIN
    FOR r IN EXECUTE format('SELECT name, plain, %s AS query FROM star.reports', ours_from) LOOP
        CALL race(r.query, r.plain, ours, theirs);
        CALL report_times('  ' || r.name, '>= 1', ours, theirs);
        speedups := speedups || theirs / ours;
    END LOOP;
    SELECT round(exp(avg(ln(s))), 2) AS mean, round(min(s), 2) AS lowest INTO r FROM unnest(speedups) s;
    CALL report(work || ', geometric mean', mean_target, r.mean);
    CALL report('The least of them', least_target, r.lowest);
END $$;
RESET search_path;
\endif
