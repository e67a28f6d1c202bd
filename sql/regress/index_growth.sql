-- An index sizes itself for whatever rows it gets, and VACUUM keeps it so.
SET max_parallel_workers_per_gather = 0;
CREATE TABLE t (id int, k int8) WITH (autovacuum_enabled = off);
CREATE INDEX grown ON t USING bloomfilter (k);
CREATE FUNCTION pg_temp.fpp() RETURNS float8 RETURN (bf_index_info('grown')).estimated_fpp;

-- Every row is found by its key, without a scan to compare with.
CREATE FUNCTION pg_temp.finds_all(step int = 97) RETURNS bool LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    RETURN (SELECT bool_and((SELECT bool_or(ctid = o.ctid) FROM t WHERE k = o.k) IS TRUE) FROM t o WHERE id % step = 0 AND k IS NOT NULL);
END $$;

INSERT INTO t SELECT i, hashint8(i::int8) FROM generate_series(1, 150000) i;
CREATE INDEX built ON t USING bloomfilter (k);
SELECT pg_relation_size('grown') <= 1.1 * pg_relation_size('built') AS as_small, pg_temp.fpp() < 0.00012 AS as_sure;
DROP INDEX built;
SELECT pg_temp.finds_all();

-- Replacing every key fills the ranges, and VACUUM empties them again without adding much.
SELECT pg_relation_size('grown') AS first_size \gset
UPDATE t SET k = k + 1;
VACUUM t;
UPDATE t SET k = k + 1;
SELECT pg_temp.fpp() > 0.002 AS filled;
VACUUM t;
SELECT pg_temp.fpp() < 0.0002 AS refreshed, pg_relation_size('grown') < 2.5 * :first_size AS not_bloated, pg_temp.finds_all();

-- With nothing to do, VACUUM writes nothing to the index.
CREATE EXTENSION pageinspect;
CREATE VIEW last_change AS
SELECT max((page_header(get_raw_page('grown', n))).lsn) AS lsn FROM generate_series(0, pg_relation_size('grown') / 8192 - 1) n;
VACUUM t;
SELECT lsn FROM last_change \gset
VACUUM t;
SELECT lsn = :'lsn' AS untouched FROM last_change;

-- A table that VACUUM has truncated grows again.  Under SERIALIZABLE, the server would read a page beyond its end.
DELETE FROM t WHERE ctid > '(2,0)';
VACUUM t;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT used, same, pages FROM by_index('SELECT * FROM t WHERE k IS NOT NULL');
COMMIT;
INSERT INTO t SELECT i, -i FROM generate_series(1, 20000) i;
SELECT pg_temp.finds_all(7);

-- The data changes partway: first no keys to speak of, and then one in every row.
TRUNCATE t;
INSERT INTO t SELECT i, NULL FROM generate_series(1, 60000) i;
INSERT INTO t SELECT i, i FROM generate_series(1, 60000) i;
SELECT pg_temp.fpp() < 0.02 AS few_ranges_suffer, pg_temp.finds_all();

-- Rows with keys then take the place of those with none, in groups that were sized for none.
DELETE FROM t WHERE k IS NULL;
VACUUM t;
INSERT INTO t SELECT i, -i FROM generate_series(1, 60000) i;
SELECT pg_temp.fpp() > 0.1 AS too_small;
VACUUM t;
SELECT pg_temp.fpp() < 0.0003 AS enlarged, pg_temp.finds_all();

-- The first row of a range is NULL, or its only NULL comes later.
TRUNCATE t;
INSERT INTO t VALUES (1, NULL), (2, 2);
INSERT INTO t SELECT i, nullif(i, 3000) FROM generate_series(3, 5000) i;
SELECT * FROM by_index('SELECT * FROM t WHERE k IS NULL');

-- An update of an indexed column or of the condition, with room for it on the row's own page
CREATE TABLE hot (id int, k int, wanted bool) WITH (fillfactor = 30);
INSERT INTO hot SELECT i, i, false FROM generate_series(1, 1000) i;
CREATE INDEX ON hot USING bloomfilter (k) WHERE wanted;
BEGIN;
UPDATE hot SET wanted = true WHERE id IN (1, 900);
UPDATE hot SET k = -k WHERE id = 900;
SELECT pg_stat_get_xact_tuples_hot_updated('hot'::regclass) = CASE WHEN current_setting('server_version_num')::int >= 160000 THEN 3 ELSE 0 END
       AS hot_where_possible;
COMMIT;
SELECT * FROM by_index('SELECT * FROM hot WHERE wanted AND k IN (1, -900)');

-- A value that is too large to read makes only its own range match, until it is gone.
CREATE TABLE large (id int, k text);
CREATE INDEX large_index ON large USING bloomfilter (k);
INSERT INTO large SELECT i, CASE i WHEN 3000 THEN repeat('x', 9000000) ELSE i::text END FROM generate_series(1, 6000) i;
SELECT * FROM by_index($$SELECT id FROM large WHERE k = repeat('x', 9000000)$$);
REINDEX INDEX large_index;
VACUUM large;
SELECT pages FROM by_index($$SELECT id FROM large WHERE k = 'absent'$$);
DELETE FROM large WHERE id = 3000;
VACUUM large;
SELECT pages FROM by_index($$SELECT id FROM large WHERE k = 'absent'$$);

DROP VIEW last_change;
DROP EXTENSION pageinspect;
DROP FUNCTION pg_temp.fpp;
DROP TABLE t, hot, large;
