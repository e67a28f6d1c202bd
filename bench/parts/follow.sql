-- Tables whose key is followed by a filter table of each type, and one that has no filter.
CREATE PROCEDURE make_followed(name text, type text, capacity float8, key_constraint text = '')
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS %I, %I', name, name || '_filter');
    EXECUTE format('CREATE TABLE %I (key text %s)', name, key_constraint);
    IF type = 'plain' THEN
        PERFORM bf_table_follow(bf_table_create(name || '_filter', capacity), name::regclass, 'key');
    ELSIF type = 'counting' THEN
        PERFORM bf_table_follow(bf_table_create_counting(name || '_filter', capacity), name::regclass, 'key');
    END IF;
END $$;

-- Load so many rows into a new table, and commit.  The key is an expression of i.
CREATE PROCEDURE time_copy(type text, rows int, key text, OUT milliseconds numeric) LANGUAGE plpgsql AS $$
DECLARE
    file text := current_setting('data_directory') || '/keys.copy';
    started timestamptz;
BEGIN
    CALL make_followed('loaded', type, rows);
    EXECUTE format('COPY (SELECT %s FROM generate_series(1, %s) i) TO %L', key, rows, file);
    COMMIT;
    started := clock_timestamp();
    EXECUTE format('COPY loaded FROM %L', file);
    COMMIT;
    milliseconds := extract(epoch FROM clock_timestamp() - started) * 1000;
END $$;

-- Ten times the rows should take about ten times as long.
CREATE PROCEDURE report_scaling(work text, type text, rows int, key text) LANGUAGE plpgsql AS $$
DECLARE
    tenth numeric;
    whole numeric;
BEGIN
    CALL time_copy(type, rows / 10, key, tenth);
    CALL time_copy(type, rows, key, whole);
    CALL report_times(format('%s, %s table, against a tenth', work, type), '<= 15', whole, tenth);
END $$;

-- Commands that our event trigger looks at, when no column is followed.
CREATE PROCEDURE report_ddl() LANGUAGE plpgsql AS $$
DECLARE
    ddl text := $q$DO 'BEGIN FOR i IN 1..200 LOOP
        CREATE TABLE parent (k int) PARTITION BY LIST (k);
        CREATE TABLE child PARTITION OF parent DEFAULT;
        ALTER TABLE parent ADD extra int;
        ALTER TABLE parent DISABLE TRIGGER ALL;
        DROP TABLE parent;
    END LOOP; END'$q$;
BEGIN
    CALL compare('DDL, against the same with our event trigger disabled', '<= 1.05',
                 'ALTER EVENT TRIGGER bf_table_follow_ddl ENABLE ALWAYS; ' || ddl,
                 'ALTER EVENT TRIGGER bf_table_follow_ddl DISABLE; ' || ddl);
    ALTER EVENT TRIGGER bf_table_follow_ddl ENABLE ALWAYS;
END $$;
CALL report_ddl();

CALL report_scaling('COPY of 5 million rows', 'plain', 5000000, $$lpad(i::text, 20, '0')$$);
CALL report_scaling('COPY of 5 million rows', 'counting', 5000000, $$lpad(i::text, 20, '0')$$);
CALL report_scaling('COPY of 100,000 rows with one key', 'plain', 100000, $$'same'$$);
CALL report_scaling('COPY of 100,000 rows with one key', 'counting', 100000, $$'same'$$);
DROP TABLE loaded, loaded_filter;

-- The same followed keys in one table, and in many partitions.
CREATE PROCEDURE make_partitioned(partitions int) LANGUAGE plpgsql AS $$
BEGIN
    CALL make_followed('whole', 'plain', 2e5);
    INSERT INTO whole SELECT i * 20 FROM generate_series(1, 100000) i;
    CREATE TABLE split (key text) PARTITION BY HASH (key);
    FOR i IN 0..partitions - 1 LOOP
        EXECUTE format('CREATE TABLE split_%s PARTITION OF split FOR VALUES WITH (MODULUS %s, REMAINDER %1$s)', i, partitions);
    END LOOP;
    INSERT INTO split TABLE whole;
    PERFORM bf_table_follow(bf_table_create('split_filter', 2e5), 'split', 'key');
END $$;
