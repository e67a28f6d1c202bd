-- Expiring filter tables, by the real clock.  test/core/tables.c tries the exact edges.
\pset null NULL

SELECT bf_table_set_secret(bf_table_create_expiring('recent', 1000, '1 day', 1e-6), NULL);
SELECT bf_table_expire('recent') AS expired_before, bf_table_add_all('recent', ARRAY['a', 'b', 'a', NULL]),
       bf_table_add('recent', 'b');
SELECT bf_table_contains_each('recent', ARRAY['a', 'c']), bf_table_expire('recent');
SELECT scheme, key_kind, capacity, fpp, growth, layers, estimated_count,
       bytes = (SELECT sum(length(data)) FROM recent) AS bytes_of_rows
FROM bf_table_info('recent');

-- A snapshot has one copy of each key, however often it was renewed.
SELECT bf_table_snapshot('recent') = bf_agg(key, 1000, 1e-6, 'counting') AS equals_value FROM unnest(ARRAY['a', 'b']) key;

BEGIN;
SELECT bf_table_add('recent', 'undone');
ROLLBACK;
BEGIN READ ONLY;
SELECT bf_table_contains('recent', 'undone') AS undone, outcome($$bf_table_expire('recent')$$) AS expire;
COMMIT;
CALL errors($$bf_table_remove('recent', 'a')$$, $$bf_table_count('recent', 'a')$$,
            $$bf_table_create_expiring('t', 10, '0.999999 s')$$, $$bf_table_create_expiring('t', 10, '300000 years')$$);

-- A day is 24 hours and a month is 31 days.  The lifetime is at offset 72 of the metadata.
CREATE FUNCTION pg_temp.seconds(lifetime interval) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM bf_table_clear(bf_table_create_expiring('t', 10, lifetime));
    SELECT trim_scale(sum(get_byte(data, 72 + i) * 256::numeric ^ i) / 1e6) INTO result FROM t, generate_series(0, 7) i;
    DROP TABLE t;
    RETURN result;
EXCEPTION WHEN invalid_parameter_value THEN
    RETURN SQLSTATE;
END $$;
SELECT lifetime, pg_temp.seconds(lifetime::interval)
FROM unnest(ARRAY['1 s', '1 day', '1 mon', '1 year', '1 mon -30 days', '1 day -24 hours', '-1 day', '100000 years']) lifetime;

-- Tables with a lifetime of a day, whose key 1 was added in the year 2020, and in 2200.
-- To the second, our clock has stepped back.
CREATE TABLE idle (id int8 PRIMARY KEY, data bytea NOT NULL);
CREATE TABLE ahead (LIKE idle INCLUDING ALL);
INSERT INTO idle VALUES
    (0, '\x424c4d540202020000000000000000000a000000000000008dedb5a0f7c6b03e0000000001000000'
        '000000000000000001000000000000000060d71d140000005812ca08128023c5'),
    (281474976710656, '\x8ad25801f394e9d9ffe901b8f1a31c');
INSERT INTO ahead VALUES
    (0, '\x424c4d540202020000000000000000000a000000000000008dedb5a0f7c6b03e0000000001000000'
        '000000000000000001000000000000000060d71d140000005812ca08128023c5'),
    (281474976710656, '\x6ca017070c5368d3c3f011b8f1a31c');
SELECT t, bf_table_contains(t, 1) AS found, bf_table_snapshot(t) @> 1 AS in_snapshot, (bf_table_info(t)).estimated_count
FROM unnest(ARRAY['idle', 'ahead']::regclass[]) t;
BEGIN;
SELECT bf_table_expire('idle') AS idle, bf_table_expire('ahead') AS ahead;
SELECT (SELECT count(*) FROM idle) AS rows_of_idle, (SELECT count(*) FROM ahead) AS rows_of_ahead;
ROLLBACK;
SELECT t, bf_table_add_all(t, ARRAY[2, 1]) AS new, bf_table_expire(t) AS left_to_expire
FROM unnest(ARRAY['idle', 'ahead']::regclass[]) t;

-- For just over a lifetime, renew key 0 and watch key -1.  Each claim is made only
-- if the clock shows that it must hold, so a slow machine cannot fail it.  All of this is one
-- statement, during which now() stands still.
SELECT bf_table_set_secret(bf_table_create_expiring(name, 1000, '1 s', 1e-9), 'sixteen bytes...')
FROM unnest(ARRAY['brief', 'unused']) name;
DO $$
DECLARE
    earliest timestamptz := clock_timestamp();
    latest timestamptz;
    renewed timestamptz := earliest;
    before timestamptz;
    answer bool;
BEGIN
    PERFORM bf_table_add_all('brief', ARRAY(SELECT generate_series(-1000, 0)));
    PERFORM bf_table_add_all('unused', ARRAY(SELECT generate_series(1, 1000)));
    latest := clock_timestamp();
    FOR i IN 1..1000 LOOP
        before := clock_timestamp();
        answer := bf_table_contains('brief', -1);
        ASSERT answer OR clock_timestamp() > earliest + '1 s', 'forgotten early';
        ASSERT NOT answer OR before < latest + '1.25 s', 'forgotten late';
        answer := bf_table_add('brief', 0);
        ASSERT NOT answer OR clock_timestamp() > renewed + '1 s', 'not renewed';
        renewed := before;
        EXIT WHEN before > latest + '1.25 s';
        PERFORM pg_sleep(0.01);
    END LOOP;
END $$;

-- An add drops the expired keys of its row, so a second load takes the room of the first.
SELECT bytes AS first_load, estimated_count FROM bf_table_info('unused') \gset
SELECT :estimated_count AS alive, true = ALL (bf_table_add_all('brief', array_agg(i))) AS all_new
FROM generate_series(1, 1000) i;
SELECT bytes < :first_load * 1.05 AS level FROM bf_table_info('brief');

-- With no adds, bf_table_expire() frees the room.
SELECT bf_table_expire('unused') AS first, bf_table_expire('unused') AS second;
SELECT count(*) AS rows FROM unused;
SELECT bf_table_add('unused', 1) AS new_again;

DROP TABLE recent, idle, ahead, brief, unused;
