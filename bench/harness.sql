-- The benchmark's data, and how two queries are compared.
CREATE EXTENSION bloomfilter;
CREATE EXTENSION pg_prewarm;

-- One row in a hundred of fact has its key in dim.
CREATE PROCEDURE make_data(scale int) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE fact AS SELECT k, 'user' || k AS name, i::int AS amount
    FROM (SELECT i, (hashint8extended(i, 1) & 9223372036854775807) % (100000000 * scale) AS k
          FROM generate_series(1::int8, 5000000 * scale) i) s;
    CREATE TABLE dim AS SELECT i * 100 AS k, 'user' || i * 100 AS name
    FROM generate_series(1::int8, 1000000 * scale) i;
    PERFORM pg_prewarm('fact'), pg_prewarm('dim');
END $$;

-- A number from 0 to n - 1 that depends only on a row's number and a salt.
CREATE FUNCTION draw(i int, salt int, n int) RETURNS int IMMUTABLE
RETURN (hashint4extended(i, salt) & 9223372036854775807) % n;

-- The queries that several parts use.
CREATE FUNCTION query(name text) RETURNS text
RETURN CASE name
    WHEN 'scan' THEN 'SELECT count(*) FROM fact WHERE k = -1'
    WHEN 'text scan' THEN $$SELECT count(*) FROM fact WHERE name = 'user-1'$$
    WHEN 'join' THEN 'SELECT count(*), sum(amount) FROM fact JOIN dim USING (k)'
    WHEN 'prefiltered join' THEN 'SELECT count(*), sum(amount) FROM fact JOIN dim USING (k)
                                  WHERE bf_contains((SELECT bf_agg(k, 1e6) FROM dim), fact.k)'
END;

-- A query with automatic prefiltering on, until its transaction ends.
CREATE FUNCTION automatic(query text) RETURNS text
RETURN 'SET LOCAL bloomfilter.prefilter_joins = on; ' || query;

-- Stored filters of dim's keys.  The 12 MB one is filled up with keys that fact lacks.
CREATE PROCEDURE store_filters(scale int = 1) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE IF NOT EXISTS stored AS
    SELECT 1 AS id, bf_agg(k, 1e6 * scale) AS numbers, bf_agg(name, 1e6 * scale) AS names,
           bf_agg(k, 1e7) | (SELECT bf_agg(-i, 1e7) FROM generate_series(1, 9000000) i) AS large
    FROM dim;
    ANALYZE stored;
END $$;

-- A target is '<= x' or '>= x', or NULL for a figure that has none.
CREATE PROCEDURE report(work text, target text, figure numeric, note text = '')
LANGUAGE plpgsql SET client_min_messages = info AS $$
DECLARE
    met bool;
BEGIN
    EXECUTE format('SELECT %s %s', figure, coalesce(target, 'IS NOT NULL')) INTO met;
    RAISE INFO '%', format('%-72s %7s  %-8s %-6s %s', work, figure, target,
                           CASE WHEN NOT met THEN 'MISSED' END, note);
END $$;

-- Against a target of "at least", the ratio is a speed-up.
CREATE PROCEDURE report_times(work text, target text, ours numeric, theirs numeric)
LANGUAGE plpgsql AS $$
BEGIN
    CALL report(work, target,
                round(CASE WHEN target LIKE '>=%' THEN theirs / ours ELSE ours / theirs END, 2),
                format('%s ms, against %s', round(ours, 2 - floor(log(least(ours, 100)))::int),
                       round(theirs, 2 - floor(log(least(theirs, 100)))::int)));
END $$;

-- From pgbench's transactions a second, in milliseconds.
CREATE FUNCTION shortest_time(rates text) RETURNS numeric
RETURN (SELECT 1000 / max(rate::numeric) FROM string_to_table(rates, ' ') rate);

-- The best of some alternate runs, in milliseconds.  Each is a transaction of its own, so it
-- finds no filter in the cache.
CREATE PROCEDURE race(query text, baseline text, OUT ours numeric, OUT theirs numeric,
                      reset text = 'SELECT', runs int = 5)
LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz;
BEGIN
    FOR run IN 1..runs LOOP
        EXECUTE reset;
        COMMIT;
        started := clock_timestamp();
        EXECUTE query;
        ours := least(ours, extract(epoch FROM clock_timestamp() - started) * 1000);
        COMMIT;
        started := clock_timestamp();
        EXECUTE baseline;
        theirs := least(theirs, extract(epoch FROM clock_timestamp() - started) * 1000);
        COMMIT;
    END LOOP;
END $$;

CREATE PROCEDURE compare(work text, target text, query text, baseline text, reset text = 'SELECT', runs int = 5)
LANGUAGE plpgsql AS $$
DECLARE
    ours numeric;
    theirs numeric;
BEGIN
    CALL race(query, baseline, ours, theirs, reset, runs);
    CALL report_times(work, target, ours, theirs);
END $$;

-- This process's memory: 'VmRSS' for what it has now, and 'VmHWM' for its peak.
CREATE FUNCTION kilobytes(field text) RETURNS numeric
RETURN substring(pg_read_file('/proc/self/status') FROM field || ':\s*(\d+)')::numeric;

-- The time of one query in milliseconds, with its planning, for which %1$s is replaced by each number in turn.
-- It is the best of five passes.
CREATE FUNCTION time_each(query text, runs int) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz;
    best numeric;
BEGIN
    FOR pass IN 1..5 LOOP
        started := clock_timestamp();
        FOR run IN 1..runs LOOP
            EXECUTE replace(query, '%1$s', run::text);
        END LOOP;
        best := least(best, extract(epoch FROM clock_timestamp() - started) * 1000 / runs);
    END LOOP;
    RETURN best;
END $$;

-- The milliseconds and bytes of WAL that a command takes, straight after a checkpoint.
CREATE FUNCTION measure(command text, OUT ms numeric, OUT wal numeric) LANGUAGE plpgsql AS $$
DECLARE
    started timestamptz;
    start_lsn pg_lsn;
BEGIN
    CHECKPOINT;
    started := clock_timestamp();
    start_lsn := pg_current_wal_insert_lsn();
    EXECUTE command;
    ms := extract(epoch FROM clock_timestamp() - started) * 1000;
    wal := pg_current_wal_insert_lsn() - start_lsn;
END $$;

-- Insert the same rows into two tables, three times over with other rows, and report the best of each.
CREATE PROCEDURE compare_inserts(work text, time_target text, wal_target text, ours text, theirs text, rows text)
LANGUAGE plpgsql AS $$
DECLARE
    r record;
BEGIN
    SELECT min(a.ms) AS ours, min(b.ms) AS theirs, sum(a.wal) / sum(b.wal) AS wal INTO r
    FROM generate_series(1, 3) run, replace(rows, '%1$s', run::text) query,
         measure(format('INSERT INTO %s %s', ours, query)) a, measure(format('INSERT INTO %s %s', theirs, query)) b;
    CALL report_times(work, time_target, r.ours, r.theirs);
    CALL report('Its WAL', wal_target, round(r.wal, 2));
END $$;
