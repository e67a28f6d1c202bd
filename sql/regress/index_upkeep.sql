-- VACUUM and ANALYZE keep an index accurate, and do not fail on it.
SET max_parallel_workers_per_gather = 0;

-- From PostgreSQL 16 these updates are HOT.  They leave few dead rows, so autovacuum would only analyze the table.
CREATE TABLE hot (k int8) WITH (autovacuum_enabled = off, fillfactor = 40);
INSERT INTO hot SELECT generate_series(1, 3000);
CREATE INDEX hot_index ON hot USING bloomfilter (k);
\set ECHO none
SELECT 'UPDATE hot SET k = k + 10000' FROM generate_series(1, 8) \gexec
\set ECHO all
SELECT estimated_fpp > 0.01 AS filled FROM bf_index_info('hot_index');
ANALYZE hot;
SELECT estimated_fpp < 0.001 AS refreshed, result FROM bf_index_info('hot_index'), by_index('SELECT FROM hot WHERE k = 80007');

-- Two B-trees make this VACUUM parallel, and the expression starts a subtransaction.
CREATE ROLE regress_bf_owner;
CREATE FUNCTION number_or_null(v text) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    ASSERT current_setting('test.vacuuming', true) IS DISTINCT FROM 'on' OR current_user = 'regress_bf_owner';
    RETURN v::int;
EXCEPTION WHEN invalid_text_representation THEN
    RETURN NULL;
END $$;
CREATE TABLE lenient (id int, v text) WITH (autovacuum_enabled = off);
ALTER TABLE lenient OWNER TO regress_bf_owner;
INSERT INTO lenient SELECT i, 'none' FROM generate_series(1, 8000) i;
CREATE INDEX ON lenient (id);
CREATE INDEX ON lenient (id, v);
CREATE INDEX lenient_index ON lenient USING bloomfilter (number_or_null(v), (number_or_null(v) + 1), (number_or_null(v) + 2));
DELETE FROM lenient WHERE id < 8000;
VACUUM lenient;
INSERT INTO lenient SELECT i, i FROM generate_series(1, 7000) i;
DELETE FROM lenient WHERE id % 10 = 0;
SELECT estimated_fpp > 0.01 AS filled FROM bf_index_info('lenient_index');
SET min_parallel_index_scan_size = 0;
SET test.vacuuming = on;
VACUUM (PARALLEL 2) lenient;
RESET test.vacuuming;
SELECT estimated_fpp < 0.001 AS refreshed, result FROM bf_index_info('lenient_index'), by_index('SELECT FROM lenient WHERE number_or_null(v) = 77');

-- A partial index keeps its own count of rows.
CREATE INDEX partial ON hot USING bloomfilter (k) WHERE k <= 80114;
VACUUM hot;
SELECT reltuples FROM pg_class WHERE relname = 'partial';

DROP TABLE hot, lenient;
DROP FUNCTION number_or_null;
DROP ROLE regress_bf_owner;
