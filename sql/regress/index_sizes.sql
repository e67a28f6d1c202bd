-- An index's size follows its keys, and it meets its rate, whatever the order of large and small values.
SELECT setseed(0.125);
SET max_parallel_workers_per_gather = 0;
SET jit = off;
CREATE TABLE t (keys int8[]) WITH (autovacuum_enabled = off);
CREATE INDEX inserted ON t USING bloomfilter (keys);
CREATE SEQUENCE next_row;

-- Append rows that have this many new keys each.  With 300 they are wide, and with 1,000 they are toasted.
CREATE PROCEDURE pg_temp.append(nrows int, nkeys int) LANGUAGE sql AS $$
    INSERT INTO t SELECT CASE WHEN nkeys = 0 THEN '{}' WHEN nkeys > 0 THEN ARRAY(SELECT hashint8extended(first + i, 0) FROM generate_series(1, nkeys) i) END
    FROM (SELECT nextval('next_row') * 100000 FROM generate_series(1, nrows)) s (first)
$$;
CREATE FUNCTION pg_temp.is_small(index regclass) RETURNS bool LANGUAGE sql AS
'SELECT pg_relation_size(index) <= 15 * sum(cardinality(keys)) + 131072 FROM t';
CREATE FUNCTION pg_temp.finds_all() RETURNS bool LANGUAGE sql SET enable_seqscan = off AS $$
    SELECT bool_and(EXISTS (SELECT FROM t WHERE keys @> o.keys[1:1] AND ctid::text = o.ctid::text OFFSET 0))
    FROM (SELECT ctid, keys FROM t WHERE cardinality(keys) > 0 ORDER BY md5(ctid::text) LIMIT 10) o
$$;

-- ANALYZE refreshes an index as VACUUM does, and can be run in a function.
CREATE FUNCTION pg_temp.check(OUT small_as_inserted bool, OUT small_after_upkeep bool, OUT sure_after_upkeep bool,
                              OUT small_as_built bool, OUT sure_as_built bool, OUT finds_all bool) LANGUAGE plpgsql AS $$
BEGIN
    small_as_inserted := pg_temp.is_small('inserted');
    ANALYZE t;
    small_after_upkeep := pg_temp.is_small('inserted');
    sure_after_upkeep := (bf_index_info('inserted')).estimated_fpp < 0.0003;
    finds_all := pg_temp.finds_all();
    REINDEX INDEX inserted;
    small_as_built := pg_temp.is_small('inserted');
    sure_as_built := (bf_index_info('inserted')).estimated_fpp < 0.00011;
    finds_all := finds_all AND pg_temp.finds_all();
    TRUNCATE t;
END $$;
ALTER TABLE t ALTER keys SET STATISTICS 0;

-- Large arrays, and then empty ones or NULLs
CALL pg_temp.append(300, 1000);
CALL pg_temp.append(100000, 0);
SELECT used, same, result FROM by_index($$SELECT FROM t WHERE keys @> '{}'$$);
SELECT * FROM pg_temp.check();
CALL pg_temp.append(300, 1000);
CALL pg_temp.append(50000, NULL);
SELECT * FROM pg_temp.check();

-- Rows that have no keys take no space, and are still found.
CALL pg_temp.append(50000, 0);
SELECT pg_relation_size('inserted') AS bytes, result FROM by_index('SELECT FROM t WHERE keys IS NOT NULL');
CALL pg_temp.append(1, 1);
REINDEX INDEX inserted;
SELECT pg_relation_size('inserted') AS bytes, result FROM by_index('SELECT FROM t WHERE keys IS NOT NULL');
TRUNCATE t;

-- The first row is large.
CALL pg_temp.append(1, 10000);
SELECT * FROM pg_temp.check();

-- A stretch of toasted values among short ones
CALL pg_temp.append(20000, 1);
CALL pg_temp.append(200, 1000);
CALL pg_temp.append(20000, 1);
SELECT * FROM pg_temp.check();

-- Large values scattered among short ones do not break the index into many groups, each of which a look-up must read.
INSERT INTO t SELECT ARRAY(SELECT i * 10000::int8 + generate_series(1, CASE WHEN random() < 0.001 THEN 3000 ELSE 1 END)) FROM generate_series(1, 80000) i;
REINDEX INDEX inserted;
SET enable_seqscan = off;
SELECT buffers($$SELECT FROM t WHERE keys @> '{-1}'$$) < 35 AS few_groups, pg_temp.is_small('inserted'), pg_temp.finds_all();
RESET enable_seqscan;
TRUNCATE t;

-- Random runs of each sort of value, some long and some of a row or two
CREATE FUNCTION pg_temp.fill() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    nkeys int;
BEGIN
    FOR run IN 1..12 LOOP
        nkeys := pick(NULL, '0', '1', '4', '40', '300', '1000', '8000');
        CALL pg_temp.append(ceil(random() ^ 2 * 40000 / (4 + coalesce(nkeys, 0)))::int, nkeys);
    END LOOP;
END $$;
CREATE TABLE results AS SELECT * FROM pg_temp.check() WITH NO DATA;
DO $$
BEGIN
    FOR trial IN 1..8 LOOP
        PERFORM pg_temp.fill();
        INSERT INTO results SELECT * FROM pg_temp.check();
    END LOOP;
END $$;
SELECT *, count(*) FROM results GROUP BY 1, 2, 3, 4, 5, 6;

DROP TABLE t, results;
DROP SEQUENCE next_row;
