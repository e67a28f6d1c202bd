-- Tables whose key is followed by a filter table of each kind, and one that has no filter.
CREATE PROCEDURE make_followed(name text, kind text, capacity float8, key_constraint text = '')
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS %I, %I', name, name || '_filter');
    EXECUTE format('CREATE TABLE %I (key text %s)', name, key_constraint);
    IF kind = 'plain' THEN
        PERFORM bf_table_follow(bf_table_create(name || '_filter', capacity), name::regclass, 'key');
    ELSIF kind = 'counting' THEN
        PERFORM bf_table_follow(bf_table_create_counting(name || '_filter', capacity), name::regclass, 'key');
    END IF;
END $$;

-- Load so many rows into a new table, and commit.  The key is an expression of i.
CREATE PROCEDURE time_copy(kind text, rows int, key text, OUT milliseconds numeric) LANGUAGE plpgsql AS $$
DECLARE
    file text := current_setting('data_directory') || '/keys.copy';
    started timestamptz;
BEGIN
    CALL make_followed('loaded', kind, rows);
    EXECUTE format('COPY (SELECT %s FROM generate_series(1, %s) i) TO %L', key, rows, file);
    COMMIT;
    started := clock_timestamp();
    EXECUTE format('COPY loaded FROM %L', file);
    COMMIT;
    milliseconds := extract(epoch FROM clock_timestamp() - started) * 1000;
END $$;

-- Ten times the rows should take about ten times as long.
CREATE PROCEDURE report_scaling(work text, kind text, rows int, key text) LANGUAGE plpgsql AS $$
DECLARE
    tenth numeric;
    whole numeric;
BEGIN
    CALL time_copy(kind, rows / 10, key, tenth);
    CALL time_copy(kind, rows, key, whole);
    CALL report_times(format('%s, %s table, against a tenth', work, kind), '<= 15', whole, tenth);
END $$;

CALL report_scaling('COPY of 5 million rows', 'plain', 5000000, $$lpad(i::text, 20, '0')$$);
CALL report_scaling('COPY of 5 million rows', 'counting', 5000000, $$lpad(i::text, 20, '0')$$);
CALL report_scaling('COPY of 100,000 rows with one key', 'plain', 100000, $$'same'$$);
CALL report_scaling('COPY of 100,000 rows with one key', 'counting', 100000, $$'same'$$);
DROP TABLE loaded, loaded_filter;
