-- A counting and an expiring filter table, against a plain table of the same million 20-byte keys.
CREATE TABLE exact (key text PRIMARY KEY);
INSERT INTO exact SELECT lpad(i::text, 20, '0') FROM generate_series(1, 1000000) i ORDER BY hashint4(i);

CREATE PROCEDURE measure_footprint(tbl regclass) LANGUAGE plpgsql AS $$
DECLARE
    action text;
    start pg_lsn;
BEGIN
    -- The last keys come singly, each in a transaction, so that rows outgrow their places.
    PERFORM bf_table_add_all(tbl, array_agg(lpad(i::text, 20, '0'))) FROM generate_series(1, 950000) i;
    COMMIT;
    FOR i IN 950001..1000000 LOOP
        PERFORM bf_table_add(tbl, lpad(i::text, 20, '0'));
        COMMIT;
    END LOOP;
    CALL report(format('Size of the %s table, against the plain one', tbl), '<= 0.1',
                round(pg_total_relation_size(tbl)::numeric / pg_total_relation_size('exact'), 3));

    -- No checkpoint has come since the table was loaded, so no full-page image is counted.
    FOREACH action IN ARRAY CASE tbl::text WHEN 'counting' THEN '{add,removal}'::text[] ELSE '{add}' END LOOP
        start := pg_current_wal_insert_lsn();
        FOR i IN 1..10000 LOOP
            PERFORM CASE action WHEN 'add' THEN bf_table_add(tbl, i::text) ELSE bf_table_remove(tbl, i::text) END;
            COMMIT;
        END LOOP;
        CALL report(format('Bytes of WAL for one %s in it, and its commit', action), '<= 700',
                    round((pg_current_wal_insert_lsn() - start) / 10000));
    END LOOP;
END $$;
CALL measure_footprint(bf_table_create_counting('counting', 1e6));
CALL measure_footprint(bf_table_create_expiring('expiring', 1e6, '1 day'));
VACUUM ANALYZE exact, counting, expiring;
