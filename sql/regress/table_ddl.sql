-- After a command that changes a followed column without firing its triggers, the filter table has
-- caught up, or look-ups raise an error.
\getenv source PG_ABS_SRCDIR
\cd :source
\set ECHO none
\i test/exact.sql
\set ECHO all
SET client_min_messages = warning;

CREATE PROCEDURE pg_temp.start(definition text) LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS t, child, grandchild, other, plain, counted CASCADE;
    EXECUTE definition;
    INSERT INTO t (part, k) SELECT 1, generate_series(1, 20);
    PERFORM bf_table_follow(bf_table_create('plain', 100, 1e-9), 't', 'k'),
            bf_table_follow(bf_table_create_counting('counted', 100, 1e-9), 't', 'k');
END $$;

CREATE FUNCTION pg_temp.state() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN EXISTS (SELECT FROM t WHERE NOT (bf_table_contains('plain', k) AND bf_table_contains('counted', k)))
                THEN 'KEYS ARE LOST' WHEN pg_temp.exact('counted', 't', 'k') THEN 'exact' ELSE 'extra keys' END;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;

-- The state after a change: in its transaction, after its commit, after more writes, and after a rebuild.
-- This connection has looked keys up before it.
CREATE PROCEDURE pg_temp.try(definition text, change text, INOUT states text[] = NULL) LANGUAGE plpgsql AS $$
BEGIN
    CALL pg_temp.start(definition);
    COMMIT;
    ASSERT pg_temp.state() = 'exact';
    EXECUTE change;
    states := ARRAY[pg_temp.state()];
    COMMIT;
    states := states || pg_temp.state();
    SET LOCAL session_replication_role = replica;
    UPDATE t SET k = -k WHERE k % 2 = 0;
    DELETE FROM t WHERE k % 3 = 0;
    COMMIT;
    states := states || pg_temp.state();
    PERFORM bf_table_rebuild('plain'), bf_table_rebuild('counted');
    states := states || pg_temp.state();
END $$;
\set single 'CREATE TABLE t (part int, k int)'
\set split 'CREATE TABLE t (part int, k int) PARTITION BY LIST (part); CREATE TABLE child PARTITION OF t FOR VALUES IN (1)'
\set parent 'CREATE TABLE t (part int, k int); CREATE TABLE child (extra text) INHERITS (t); INSERT INTO child VALUES (1, 30)'
\set other 'CREATE TABLE other AS SELECT generate_series(101, 120) AS k, 2 AS part'
\pset format unaligned
\pset tuples_only

-- New partitions
CALL pg_temp.try(:'split', :'other' || '; ALTER TABLE t ATTACH PARTITION other FOR VALUES IN (2)');
CALL pg_temp.try(:'split', 'CREATE TABLE other PARTITION OF t DEFAULT; INSERT INTO t VALUES (2, 50), (3, 52)');
CALL pg_temp.try(:'split', :'other' || '; CREATE TABLE grandchild (part int, k int) PARTITION BY RANGE (k);
                           ALTER TABLE grandchild ATTACH PARTITION other DEFAULT; ALTER TABLE t ATTACH PARTITION grandchild DEFAULT');
CALL pg_temp.try(:'split', :'other' || '; SET LOCAL session_replication_role = replica;
                           ALTER TABLE t ATTACH PARTITION other DEFAULT; TRUNCATE child');
CALL pg_temp.try(:'split', 'CREATE TABLE IF NOT EXISTS child PARTITION OF t DEFAULT');

-- A partition that is detached loses the triggers, and can be attached again.
CALL pg_temp.try(:'split', 'ALTER TABLE t DETACH PARTITION child; INSERT INTO child VALUES (1, 50);
                           ALTER TABLE t ATTACH PARTITION child DEFAULT');
ALTER TABLE t DETACH PARTITION child;
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'child'::regclass;

-- New inheritance children, and one that leaves
CALL pg_temp.try(:'single', 'CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (1, 50), (1, 51)');
CALL pg_temp.try(:'parent', :'other' || '; CREATE TABLE grandchild () INHERITS (other); INSERT INTO grandchild VALUES (52, 1);
                            ALTER TABLE other INHERIT t');
CALL pg_temp.try(:'parent', 'ALTER TABLE child NO INHERIT t; DELETE FROM child');
SELECT count(*) FROM pg_trigger WHERE tgrelid = 'child'::regclass;

-- Disabled triggers
\set writes 'INSERT INTO t VALUES (1, 50); DELETE FROM t WHERE k = 7; '
CALL pg_temp.try(:'single', 'ALTER TABLE t DISABLE TRIGGER ALL; ' || :'writes');
CALL pg_temp.try(:'single', 'ALTER TABLE t DISABLE TRIGGER ALL; ' || :'writes' || 'ALTER TABLE t ENABLE TRIGGER ALL');
CALL pg_temp.try(:'split', 'ALTER TABLE t DISABLE TRIGGER USER; ' || :'writes' || 'ALTER TABLE t ENABLE TRIGGER USER');
CALL pg_temp.try(:'split', 'ALTER TABLE child DISABLE TRIGGER ALL; ' || :'writes');
CALL pg_temp.try(:'split', 'ALTER TABLE child DISABLE TRIGGER ALL; ' || :'writes' || 'ALTER TABLE child ENABLE TRIGGER ALL');
CREATE FUNCTION pg_temp.switch(action text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    name text;
BEGIN
    FOR name IN SELECT tgname FROM pg_trigger WHERE tgrelid = 't'::regclass AND tgname LIKE '%rows' LOOP
        EXECUTE format('ALTER TABLE t %s TRIGGER %I', action, name);
    END LOOP;
END $$;
CALL pg_temp.try(:'single', $$SELECT pg_temp.switch('DISABLE'); $$ || :'writes' || $$SELECT pg_temp.switch('ENABLE ALWAYS')$$);
CALL pg_temp.try(:'single', $$SELECT pg_temp.switch('ENABLE REPLICA'); $$ || :'writes');

-- TRUNCATE that leaves rows
CREATE FUNCTION pg_temp.put_back() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO t VALUES (1, 77); RETURN NULL; END';
CALL pg_temp.try(:'single', 'CREATE TRIGGER a AFTER TRUNCATE ON t EXECUTE FUNCTION pg_temp.put_back(); TRUNCATE t');
CALL pg_temp.try(:'parent', 'TRUNCATE ONLY t');
CALL pg_temp.try(:'parent', 'TRUNCATE child');

-- Without our event trigger, look-ups notice by themselves.
ALTER EVENT TRIGGER bf_table_follow_ddl DISABLE;
CALL pg_temp.try(:'single', 'CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (1, 50)');
CALL pg_temp.try(:'single', 'ALTER TABLE t DISABLE TRIGGER ALL; ' || :'writes' || 'ALTER TABLE t ENABLE TRIGGER ALL');
CALL pg_temp.try(:'parent', 'INSERT INTO t VALUES (1, 30); ALTER TABLE child NO INHERIT t; SELECT bf_table_rebuild(''counted'');
                             DELETE FROM child');
SELECT bf_table_unfollow('plain'), bf_table_unfollow('counted');
SELECT count(*) FROM pg_trigger WHERE tgrelid IN ('t'::regclass, 'child'::regclass);
ALTER EVENT TRIGGER bf_table_follow_ddl ENABLE ALWAYS;

-- A generated column can be given a new expression from version 17 on.
CALL pg_temp.start(:'single');
DROP TABLE t;
CREATE TABLE t (part int, k int GENERATED ALWAYS AS (part * 2) STORED);
INSERT INTO t SELECT generate_series(1, 20);
SELECT bf_table_follow('plain', 't', 'k'), bf_table_follow('counted', 't', 'k');
SELECT outcome('ALTER TABLE t ALTER k SET EXPRESSION AS (part + 1000)')
       = CASE WHEN current_setting('server_version_num')::int >= 170000 THEN 'ok' ELSE '42601' END;
SELECT pg_temp.state();

-- A savepoint undoes catching up.  The extension may be in any schema.
CALL pg_temp.start(:'split');
:other;
BEGIN;
SAVEPOINT a;
ALTER TABLE t ATTACH PARTITION other DEFAULT;
ROLLBACK TO a;
CREATE SCHEMA elsewhere;
ALTER EXTENSION bloomfilter SET SCHEMA elsewhere;
ALTER TABLE t ATTACH PARTITION other DEFAULT;
SELECT elsewhere.bf_table_count('counted', 101);
ROLLBACK TO a;
COMMIT;
SELECT pg_temp.state();

-- What the user is told.  A foreign child is allowed, though it cannot be followed.
RESET client_min_messages;
CALL errors($$bf_table_clear('plain')$$);
SELECT outcome($$bf_table_remove('counted', 1)$$), outcome($$bf_table_remove_all('counted', ARRAY[1])$$);
ALTER TABLE child DISABLE TRIGGER ALL;
CALL errors($$bf_table_contains('plain', 1)$$);
SELECT outcome(format('bf_table_' || call, 'counted'))
FROM unnest(ARRAY['contains_each(%L, ARRAY[1])', 'count(%L, 1)', 'add(%L, 1)', 'snapshot(%L)', 'info(%L)']) call;
SET client_min_messages = warning;
CALL pg_temp.start(:'single');
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE far () INHERITS (t) SERVER nowhere;
RESET client_min_messages;
CALL errors($$bf_table_contains('plain', 1)$$, $$bf_table_rebuild('plain')$$, 'bf_table_follow_ddl()');
SET client_min_messages = warning;
DROP FOREIGN DATA WRAPPER nowhere CASCADE;
SELECT pg_temp.state();

-- An owner who lacks the rights to the filter table is not refused, and adds nothing to it.
CALL pg_temp.start(:'split');
:other;
CREATE ROLE regress_bf_stranger;
ALTER TABLE t OWNER TO regress_bf_stranger;
ALTER TABLE other OWNER TO regress_bf_stranger;
GRANT TRIGGER ON plain, counted TO regress_bf_stranger;
SET ROLE regress_bf_stranger;
ALTER TABLE t ATTACH PARTITION other DEFAULT;
RESET ROLE;
SELECT pg_temp.state(), estimated_count < 21 FROM bf_table_info('counted');
DROP OWNED BY regress_bf_stranger;
DROP ROLE regress_bf_stranger;

-- ON COMMIT DELETE ROWS empties the filter table too, and other temporary tables keep their keys.
CREATE TEMP TABLE t (k int) ON COMMIT DELETE ROWS;
CREATE TEMP TABLE other (k int);
BEGIN;
INSERT INTO t VALUES (1);
SELECT bf_table_follow('counted', 't', 'k'), bf_table_follow('plain', 'other', 'k');
COMMIT;
SELECT bf_table_count('counted', 1);
BEGIN;
INSERT INTO t VALUES (2);
INSERT INTO other VALUES (2);
SELECT bf_table_count('counted', 2);
COMMIT;
SELECT bf_table_count('counted', 2), bf_table_contains('plain', 2);
DROP TABLE t, other;
BEGIN;
CREATE TEMP TABLE t (k int) ON COMMIT DROP;
SELECT bf_table_follow('counted', 't', 'k');
INSERT INTO t VALUES (3);
COMMIT;

-- The filter table's own triggers may be deferred, and may leave a cursor open.
CALL pg_temp.start(:'single');
CREATE TABLE other (fired int);
CREATE FUNCTION pg_temp.note() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    left_open refcursor;
BEGIN
    INSERT INTO public.other VALUES (1);
    OPEN left_open FOR SELECT * FROM public.counted;
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER note AFTER INSERT OR UPDATE ON counted DEFERRABLE INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION pg_temp.note();
INSERT INTO t VALUES (1, 50);
SELECT pg_temp.state(), count(*) FROM other;
BEGIN;
INSERT INTO t VALUES (1, 51);
SELECT bf_table_add('counted', 51);
DECLARE open CURSOR FOR SELECT * FROM counted;
INSERT INTO t VALUES (1, 52);
COMMIT;
SELECT bf_table_count('counted', 51), bf_table_count('counted', 52), count(*) FROM other;

DROP TABLE t, other, plain, counted;
