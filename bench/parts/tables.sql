-- A filter table, seen, against a plain table of the same million 20-byte keys.
CREATE FUNCTION make_key(i int8) RETURNS text RETURN lpad(i::text, 20, '0');
CREATE TABLE loaded_keys AS
SELECT make_key(i) AS key FROM generate_series(1, 1000000) i ORDER BY hashint4(i);
VACUUM (FREEZE, ANALYZE) loaded_keys;

CALL compare('bf_table_add_all of a million keys, times faster than INSERT', '>= 6',
             $$SELECT bf_table_add_all('seen', array_agg(key)) FROM loaded_keys$$,
             'INSERT INTO plain SELECT key FROM loaded_keys',
             reset => $$DROP TABLE IF EXISTS seen, plain;
                        SELECT bf_table_create('seen', 1e6);
                        CREATE TABLE plain (key text PRIMARY KEY)$$);

CREATE FUNCTION relative_size() RETURNS numeric
RETURN round(pg_total_relation_size('seen')::numeric / pg_total_relation_size('plain'), 3);
CALL report('Size after that load, against the plain table', '<= 0.1', relative_size());

DO $$
BEGIN
    FOR i IN 1000001..1100000 LOOP
        PERFORM bf_table_add('seen', make_key(i));
        INSERT INTO plain VALUES (make_key(i));
        COMMIT;
    END LOOP;
END $$;
CALL report('Size after 100,000 more adds, each a transaction', '<= 0.1', relative_size());

-- No checkpoint has come since the table was loaded, so no full-page image is counted.
CREATE PROCEDURE report_wal(work text, tbl regclass) LANGUAGE plpgsql AS $$
DECLARE
    start pg_lsn := pg_current_wal_insert_lsn();
    added int := 0;
BEGIN
    FOR i IN 1..20000 LOOP
        added := added + bf_table_add(tbl, make_key(-i))::int;
        COMMIT;
    END LOOP;
    CALL report(work, '<= 700', round((pg_current_wal_insert_lsn() - start) / added));
END $$;
CALL report_wal('Bytes of WAL for an add and its commit, at 1 million keys', 'seen');

DO $$
BEGIN
    PERFORM bf_table_create('seen_more', 1e7);
    PERFORM bf_table_add_all('seen_more', array_agg(make_key(i))) FROM generate_series(1, 10000000) i;
END $$;
CALL report_wal('The same at 10 million keys', 'seen_more');
VACUUM ANALYZE plain, seen;
