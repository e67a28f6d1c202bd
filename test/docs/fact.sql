-- The tables that several pages on joins take for granted.
CREATE TABLE fact AS
SELECT nullif(i, 7) AS k, 'region ' || i % 3 AS region, 1 AS amount FROM generate_series(1, 20000) i;
CREATE TABLE dim AS SELECT i * 100 AS k, 'region 0' AS region FROM generate_series(1, 1000) i;
CREATE TABLE events (month int, user_id int) PARTITION BY LIST (month);
CREATE TABLE january PARTITION OF events FOR VALUES IN (1);
CREATE TABLE february PARTITION OF events FOR VALUES IN (2);
INSERT INTO events SELECT 1 + i / 1000, i FROM generate_series(0, 1999) i;
CREATE TABLE months AS SELECT * FROM (VALUES (1, 'January'), (2, 'February')) v (month, name);
ANALYZE;
