-- Seeded random writes, rollbacks and vacuums, with queries compared against a scan.
SELECT setseed(0.375);
SET max_parallel_workers_per_gather = 0;
CREATE TABLE t (id serial, a int, b text, c int8) WITH (autovacuum_enabled = off, fillfactor = 80);
ALTER TABLE t ALTER b SET STORAGE external;
CREATE INDEX ON t USING bloomfilter (a, b) WITH (fpp = 0.001);
CREATE INDEX ON t USING bloomfilter ((c % 50000)) WHERE a % 3 = 0;
CREATE FUNCTION pg_temp.key() RETURNS int VOLATILE RETURN CASE WHEN random() > 0.001 THEN floor(random() * 100000) END;
CREATE FUNCTION pg_temp.word() RETURNS text VOLATILE RETURN repeat(pg_temp.key() || ' ', CASE WHEN random() < 0.002 THEN 600 ELSE 1 END);
CREATE TEMP TABLE results (used bool, same bool, result text, pages int, query text);

CREATE PROCEDURE pg_temp.step() LANGUAGE plpgsql AS $$
DECLARE
    r record;
    query text;
BEGIN
    FOR i IN 1..3 LOOP
        BEGIN
            EXECUTE format(pick('INSERT INTO t (a, b, c) SELECT pg_temp.key(), pg_temp.word(), pg_temp.key() FROM generate_series(1, 40 * %s)',
                                'INSERT INTO t (a, b, c) SELECT pg_temp.key(), pg_temp.word(), pg_temp.key() FROM generate_series(1, 40 * %s)',
                                'INSERT INTO t (a) SELECT 3 FROM generate_series(1, 40 * %s)',
                                'UPDATE t SET a = pg_temp.key() WHERE id %% 100 < %s / 3',
                                'UPDATE t SET b = pg_temp.word(), c = c + 1 WHERE id %% 97 > 97 - %s / 3',
                                'DELETE FROM t WHERE (id / 500) %% 5 = %s %% 5'), floor(random() * 100));
            IF random() < 0.2 THEN
                RAISE SQLSTATE 'UNDO0';
            END IF;
        EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
        END;
    END LOOP;
    FOR r IN (SELECT * FROM t WHERE a <> 3 ORDER BY hashint4(id + (SELECT pg_temp.key())), id LIMIT 2)
             UNION ALL (SELECT * FROM t WHERE length(b) > 99 ORDER BY id DESC LIMIT 1) LOOP
        query := format('SELECT id FROM t WHERE ' || pick('a = %L', 'a IN (%L, 5, 6)', 'b = %2$L', 'a = %L AND b = %L', 'a IS NULL',
                                                          'c %% 50000 = %3$L::int8 %% 50000 AND a %% 3 = 0'), r.a, r.b, r.c);
        INSERT INTO results SELECT *, query FROM by_index(query);
    END LOOP;
END $$;

\set ECHO none
SELECT 'CALL pg_temp.step()', pick('VACUUM t', 'VACUUM t', 'VACUUM (INDEX_CLEANUP off) t', 'ANALYZE t') FROM generate_series(1, 30) \gexec
\set ECHO all

SELECT query AS differs FROM results WHERE NOT same;
SELECT count(*) > 80 AS many, count(*) FILTER (WHERE used AND result <> '0 rows' AND pages < 20) > 30 AS many_found_in_few_pages FROM results;

-- In the end, every row can be found by each of its keys.
SET enable_seqscan = off;
SELECT count(*) > 1000 AS many, bool_and((SELECT bool_or(id = o.id) FROM t WHERE a = o.a AND b = o.b) IS TRUE) AS all_found
FROM t o WHERE a IS NOT NULL AND b IS NOT NULL AND id % 5 = 0;
DROP TABLE t;
