-- Filter tables refuse callers without rights, and any table in which a key could go missing.
CREATE FUNCTION pg_temp.try(tbl text, OUT contains text, OUT add text, OUT info text, OUT snapshot text, OUT clear text)
LANGUAGE sql AS $f$
    SELECT outcome(format('bf_table_contains(%L, 1)', tbl)), outcome(format('bf_table_add(%L, 2)', tbl)),
           outcome(format('bf_table_info(%L)', tbl)), outcome(format('bf_table_snapshot(%L)', tbl)),
           outcome(format('bf_table_clear(%L)', tbl))
$f$;

-- Make a fresh table t with one row of keys, change it, and try each function.
CREATE FUNCTION pg_temp.after(change text, role text = 'none', OUT outcomes text, OUT left_as_it_was bool)
LANGUAGE plpgsql AS $$
DECLARE
    before text;
BEGIN
    PERFORM bf_table_add(bf_table_create('t', 10), 1);
    EXECUTE change;
    before := (SELECT string_agg(t::text, '') FROM t);
    PERFORM set_config('role', role, true);
    outcomes := pg_temp.try('t');
    RESET ROLE;
    left_as_it_was := before IS NOT DISTINCT FROM (SELECT string_agg(t::text, '') FROM t);
    DROP TABLE t;
END $$;

-- The outcomes are those of contains, add, info, snapshot and clear.
CREATE ROLE regress_bf_caller;
SELECT rights, result.*
FROM unnest(ARRAY['TRIGGER', 'SELECT', 'SELECT (id)', 'SELECT (id, data)', 'INSERT, UPDATE, DELETE',
                  'SELECT, INSERT, UPDATE', 'ALL']) rights,
     pg_temp.after(format('GRANT %s ON t TO regress_bf_caller', rights), 'regress_bf_caller') result;
SELECT role, result.* FROM unnest(ARRAY['regress_bf_caller', 'none']) role,
    pg_temp.after('GRANT ALL ON t TO PUBLIC; ALTER TABLE t ENABLE ROW LEVEL SECURITY', role) result;
DROP ROLE regress_bf_caller;

SELECT change, result.* FROM unnest(ARRAY[
    'TRUNCATE t',
    'DELETE FROM t WHERE id = 0',
    'UPDATE t SET data = $$x$$ WHERE id = 0',
    'UPDATE t SET data = set_byte(data, 4, 4) WHERE id = 0',
    'UPDATE t SET data = set_byte(data, 20, 1) WHERE id = 0',
    'UPDATE t SET data = set_byte(data, 60, get_byte(data, 60) # 1) WHERE id = 0',
    'UPDATE t SET data = set_bit(data, 999, 1 - get_bit(data, 999)) WHERE id > 0',
    'UPDATE t SET data = substr(data, 2) WHERE id > 0',
    'ALTER TABLE t ALTER data DROP NOT NULL; UPDATE t SET data = NULL WHERE id > 0',
    'ALTER TABLE t DROP CONSTRAINT t_pkey',
    'ALTER TABLE t ALTER data TYPE text',
    'ALTER TABLE t RENAME id TO di',
    'CREATE RULE r AS ON UPDATE TO t DO INSTEAD NOTHING',
    'CREATE TRIGGER r BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()',
    'ALTER TABLE t ADD note text'
]) change, pg_temp.after(change) result \g (format=unaligned)

CREATE TEMP TABLE lookalike (id int8 PRIMARY KEY, data bytea);
CREATE TEMP VIEW a_view AS TABLE lookalike;
CREATE TEMP TABLE partitioned (LIKE lookalike INCLUDING ALL) PARTITION BY HASH (id);
SELECT tbl, result.* FROM unnest(ARRAY['lookalike', 'pg_am', 'a_view', 'partitioned', 'lookalike_pkey', '1']) tbl,
                          pg_temp.try(tbl) result;

SELECT bf_table_add(bf_table_create('pg_temp.damaged', 10), 1);
UPDATE damaged SET data = set_bit(data, 999, 1 - get_bit(data, 999)) WHERE id > 0;
CALL errors($$bf_table_contains('damaged', 1)$$, $$bf_table_add('lookalike', 1)$$, $$bf_table_info('a_view')$$);

-- The same for the types of table that forget.  The outcomes are those of the five above, and then
-- of count, remove, expire and set_key_type.  Each call is undone.
CREATE FUNCTION pg_temp.each_kind(change text, role text = 'none') RETURNS TABLE (kind text, outcomes text)
LANGUAGE plpgsql AS $f$
DECLARE
    call text;
    result text;
BEGIN
    FOREACH kind IN ARRAY ARRAY['counting', 'expiring'] LOOP
        PERFORM bf_table_add(CASE kind WHEN 'counting' THEN bf_table_create_counting('t', 10)
                                       ELSE bf_table_create_expiring('t', 10, '1 day') END, 1);
        EXECUTE change;
        outcomes := NULL;
        FOREACH call IN ARRAY ARRAY['contains(%L, 1)', 'add(%L, 2)', 'info(%L)', 'snapshot(%L)', 'clear(%L)',
                                    'count(%L, 1)', 'remove(%L, 1)', 'expire(%L)', 'set_key_type(%L, 23)'] LOOP
            BEGIN
                PERFORM set_config('role', role, true);
                result := outcome(format('bf_table_' || call, 't'));
                RAISE SQLSTATE 'UNDO0';
            EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
                outcomes := concat(outcomes, rpad(result, 6));
            END;
        END LOOP;
        outcomes := rtrim(outcomes);
        RETURN NEXT;
        DROP TABLE t;
    END LOOP;
END $f$;

CREATE ROLE regress_bf_caller;
SELECT rights, result.*
FROM unnest(ARRAY['INSERT, UPDATE, DELETE', 'SELECT', 'SELECT, UPDATE', 'SELECT, INSERT, UPDATE', 'ALL']) rights,
     pg_temp.each_kind(format('GRANT %s ON t TO regress_bf_caller', rights), 'regress_bf_caller') result;
SELECT * FROM pg_temp.each_kind('GRANT ALL ON t TO PUBLIC; ALTER TABLE t ENABLE ROW LEVEL SECURITY',
                                'regress_bf_caller');
DROP ROLE regress_bf_caller;

SELECT result.*, change FROM unnest(ARRAY[
    'TRUNCATE t',
    'UPDATE t SET data = set_byte(data, 4, 1) WHERE id = 0',
    'UPDATE t SET data = set_byte(data, 6, 0) WHERE id = 0',
    'UPDATE t SET data = set_byte(data, 8, get_byte(data, 8) # 2) WHERE id > 0',
    'UPDATE t SET data = substr(data, 1, 8) WHERE id > 0',
    'UPDATE t SET data = substr(data, 1, 7) WHERE id > 0',
    'UPDATE t SET id = id + 1 WHERE id > 0',
    'CREATE RULE r AS ON DELETE TO t DO INSTEAD NOTHING'
]) change, pg_temp.each_kind(change) result;

-- Rows that were loaded under another table's metadata are an error, not "no keys here".
CREATE FUNCTION pg_temp.load(source_capacity int, capacity int, own_keys int, kind text,
                             OUT each text, OUT add text)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT bf_table_set_secret(bf_table_' || kind || ', NULL)', 'source', source_capacity);
    EXECUTE format('SELECT bf_table_set_secret(bf_table_' || kind || ', NULL)', 't', capacity);
    PERFORM bf_table_add_all('source', ARRAY(SELECT generate_series(1, 5000)));
    PERFORM bf_table_add_all('t', ARRAY(SELECT generate_series(-own_keys, -1)));
    PERFORM bf_table_contains('t', 1);
    INSERT INTO t TABLE source ON CONFLICT DO NOTHING;
    each := (SELECT string_agg(DISTINCT outcome(format('bf_table_contains(''t'', %s)', i)), ', ')
             FROM generate_series(1, 100) i);
    add := outcome('bf_table_add(''t'', 1)');
    DROP TABLE source, t;
END $$;
SELECT * FROM (VALUES (10000, 10000, 0), (10000, 10000, 1), (100, 1000000, 1), (10000, 1000000, 100), (10000, 100, 1))
              cases (source_capacity, capacity, own_keys),
              unnest(ARRAY['create(%L, %s)', 'create_counting(%L, %s)', 'create_expiring(%L, %s, ''1 day'')']) kind,
              pg_temp.load(source_capacity, capacity, own_keys, kind);

-- A key that has no row notices even a load that leaves the table's size as it was.
SELECT bf_table_set_secret(bf_table_create('source', 10), NULL), bf_table_set_secret(bf_table_create('t', 1e6), NULL);
SELECT bf_table_add('source', 1), bf_table_add('t', -1);
SELECT bf_table_contains_each('t', ARRAY(SELECT generate_series(1, 20000))) IS NULL AS checked \gset
INSERT INTO t TABLE source ON CONFLICT DO NOTHING;
SELECT pg_relation_size('t') = current_setting('block_size')::int AS one_page,
       outcome($$bf_table_contains('t', 1)$$) AS contains, outcome($$bf_table_add('t', 1)$$) AS add;
DROP TABLE source, t;

-- A retry would not help a statement that looks into a table that it has just made.
SELECT outcome($$bf_table_contains(bf_table_create('t', 10), 1)$$) AS own_table;
