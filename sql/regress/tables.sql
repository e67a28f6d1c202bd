-- Filter tables: the workflow, and what is refused.
\pset null NULL

SELECT bf_table_create('seen', 1000, 1e-6);
SELECT bf_table_set_secret('seen', 'sixteen bytes...');
SELECT attname, atttypid::regtype, attnotnull FROM pg_attribute WHERE attrelid = 'seen'::regclass AND attnum > 0;
SELECT bf_table_contains('seen', 1) AS before, bf_table_add('seen', 'a') AS new, bf_table_add('seen', 'a ') AS again,
       bf_table_add('seen', NULL::text) AS null_key;
SELECT bf_table_add_all('seen', '[2:3][1:3]={{a,b,b},{NULL,c,b}}'::text[]), bf_table_add_all('seen', '{}'::text[]);
SELECT bf_table_contains('seen', 'b'), bf_table_contains_each('seen', ARRAY['c', 'd', NULL]);
SELECT scheme, key_kind, capacity, fpp, growth, layers, bits, hashes, bits_set, estimated_count,
       bytes = (SELECT sum(length(data)) FROM seen) AS bytes_of_rows
FROM bf_table_info('seen');
SELECT bf_contains_each(bf_table_snapshot('seen'), ARRAY['a', 'b', 'c', 'd']);
CALL errors($$bf_table_add('seen', 1)$$, $$bf_table_add(to_regclass('typo'), 1)$$,
            $$bf_table_create('seen', 10)$$);

-- A key that is present writes nothing, and takes no transaction id.
BEGIN;
SELECT bf_table_add_all('seen', ARRAY['a', 'b']), pg_current_xact_id_if_assigned() AS xid;
SELECT bf_table_add('seen', 'undone');
ROLLBACK;
BEGIN READ ONLY;
SELECT bf_table_contains('seen', 'undone') AS undone, outcome($$bf_table_add('seen', 'a')$$) AS add,
       outcome($$bf_table_clear('seen')$$) AS clear;
COMMIT;

-- Clearing forgets the kind of key too.
BEGIN ISOLATION LEVEL REPEATABLE READ;
CALL errors($$bf_table_clear('seen')$$);
COMMIT;
SELECT bf_table_clear('seen');
SELECT count(*) AS rows, bf_table_contains('seen', 'a') AS kept FROM seen;
SELECT bf_table_add('seen', ROW(1, 'a')) AS new, outcome($$bf_table_add('seen', ROW(1, 2))$$) AS other_fields;

-- The kind of key can be declared first, in any type of table.  An untyped key is text.
SELECT t, bf_table_set_key_type(t, 'uuid')
FROM unnest(ARRAY[bf_table_create('pg_temp.plain', 10), bf_table_create_counting('pg_temp.counting', 10),
                  bf_table_create_expiring('pg_temp.expiring', 10, '1 day')]) t;
SELECT t, (bf_table_info(t)).key_kind, outcome(format('bf_table_add(%L, ''a'')', t)) AS add_text,
       outcome(format('bf_table_contains(%L, 1)', t)) AS find_number,
       bf_table_add(t, md5('a')::uuid) AS add_uuid,
       outcome(format('bf_table_set_key_type(%L, ''uuid'')', t)) AS same_again,
       outcome(format('bf_table_set_key_type(%L, ''text'')', t)) AS another
FROM unnest(ARRAY['plain', 'counting', 'expiring']::regclass[]) t;
SELECT bf_table_clear('plain');
SELECT type, outcome(format('bf_table_set_key_type(''plain'', %L)', type))
FROM unnest(ARRAY['point', 'int4[]', 'anyelement', 'record', '1', '0', 'int2', 'numeric', 'float8']) type;
CALL errors($$bf_table_set_key_type('seen', 'pg_am')$$, $$bf_table_set_key_type('seen', 'int4')$$);

-- A table has no limit of size, though its snapshot has.
SELECT bf_table_create('billion', 1e9);
SELECT bf_table_add('billion', 1), outcome($$bf_table_snapshot('billion')$$) AS snapshot;
SELECT bits > 8 * 500e6 AS over_limit, bytes < 1000 AS takes_no_room FROM bf_table_info('billion');

-- Names are read as regclass input is, and are never SQL.
CREATE SCHEMA "odd; schema";
SELECT t, bf_table_add(t, 1), bf_table_add(t, 2), bf_table_clear(t)
FROM unnest(ARRAY['Folded', '"Kept"', '"odd; schema"."x""; DROP TABLE seen; --%s"', 'pg_temp.brief', '"select"']) name,
     bf_table_create(name, 10) t;
SELECT name, outcome(format('bf_table_create(%L, 10)', name))
FROM unnest(ARRAY['', 'a b', 'x (id int); --', 'a.b.c.d', 'missing.t', 'elsewhere.public.t']) name;

-- The functions' own SQL ignores search_path, and follows a rename.
CREATE FUNCTION "odd; schema".never(bytea, bytea) RETURNS bool RETURN 1 / (length($1) * 0) = 0;
CREATE OPERATOR "odd; schema".= (LEFTARG = bytea, RIGHTARG = bytea, FUNCTION = "odd; schema".never);
CREATE DOMAIN "odd; schema".bytea AS int;
SET search_path = "odd; schema", pg_catalog;
SELECT public.bf_table_add(t, 1), public.bf_table_add(t, 2) FROM public.bf_table_create('t', 10) t;
ALTER TABLE t RENAME TO u;
SET search_path = '';
SELECT public.bf_table_add_all('"odd; schema".u', ARRAY[2, 3]);
RESET search_path;

-- More tables than a connection keeps plans for
DO $$
BEGIN
    FOR i IN 1..80 LOOP
        ASSERT bf_table_add(bf_table_create('"odd; schema".t' || i, 10), i) AND bf_table_add('billion', -i);
        COMMIT;
    END LOOP;
END $$;

-- A plan that was made while the table was tiny does not read all of it.
SELECT bf_table_create('tiny', 1e5);
SELECT bf_table_add('tiny', 0);
ANALYZE tiny;
SELECT bf_table_add_all('tiny', ARRAY(SELECT generate_series(-20, -1))) IS NULL AS planned \gset
SET search_path = public, pg_catalog;
BEGIN;
SELECT seq_scan AS scans_before FROM pg_stat_xact_user_tables WHERE relname = 'tiny' \gset
SELECT count(bf_table_add('tiny', i)) FROM generate_series(1, 2000) i;
SELECT seq_scan - :scans_before <= 1 AS at_most_once FROM pg_stat_xact_user_tables WHERE relname = 'tiny';
COMMIT;

-- A write is planned at most once.  The planner computes this default, and so counts its own runs.
CREATE TEMP SEQUENCE plans;
CREATE FUNCTION pg_temp.count_plan() RETURNS int8 IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RETURN nextval('plans'); END$$;
SELECT bf_table_add(bf_table_create('pg_temp.planned', 1e9), 0);
ALTER TABLE planned ADD plan int8 DEFAULT pg_temp.count_plan();
ALTER SEQUENCE plans RESTART;
SET plan_cache_mode = force_custom_plan;
SELECT count(bf_table_add('planned', i)) AS writes, max(currval('plans')) AS plans FROM generate_series(1, 10) i;
RESET plan_cache_mode;
SELECT count(bf_table_add('planned', i)) AS writes, max(currval('plans')) - 10 AS plans FROM generate_series(11, 20) i;

SET client_min_messages = warning;
DROP SCHEMA "odd; schema" CASCADE;
DROP TABLE seen, billion, folded, "Kept", "select", tiny;
