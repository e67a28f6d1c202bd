-- Filter tables that follow a column.
CREATE TABLE people (id int PRIMARY KEY, name text, note text);
INSERT INTO people SELECT i, nullif('n' || i % 700, 'n5') FROM generate_series(1, 1000) i;
SELECT bf_table_set_secret(t, 'sixteen bytes...')
FROM unnest(ARRAY[bf_table_create_counting('counted', 1e4, 1e-6), bf_table_create('grown', 100, 1e-6)]) t;
SELECT bf_table_add('counted', 42) AS has_an_earlier_key;
SELECT bf_table_follow('counted', 'people', 'name'), bf_table_follow('grown', 'people', 'name');

-- A counting table has exactly the column's keys, and a plain table has at least those.
\getenv source PG_ABS_SRCDIR
\cd :source
\set ECHO none
\i test/exact.sql
\set ECHO all
CREATE TEMP VIEW state AS
SELECT pg_temp.exact('counted', 'people', 'name'),
       NOT EXISTS (SELECT FROM people GROUP BY name HAVING bf_table_count('counted', name) <> count(*)) AS counts,
       NOT EXISTS (SELECT FROM people WHERE NOT bf_table_contains('grown', name)) AS found,
       NOT EXISTS (SELECT FROM people WHERE NOT (SELECT bf_table_snapshot('grown')) @> name) AS in_snapshot;
TABLE state;
SELECT * FROM bf_tables WHERE source IS NOT NULL ORDER BY tbl::text;

-- Every kind of write, before the commit and after it.  Nothing is stored until then.
CREATE TEMP TABLE before AS TABLE counted;
BEGIN;
INSERT INTO people SELECT i, 'm' || i FROM generate_series(1001, 3000) i;
UPDATE people SET name = CASE WHEN name IS NULL THEN 'was null' WHEN id % 20 > 0 THEN name || '!' END
WHERE id % 5 = 0;
DELETE FROM people WHERE id % 7 = 0;
COPY people (id, name) FROM STDIN;
4001	copied
4002	\N
\.
MERGE INTO people USING generate_series(1, 30) i ON id = i
WHEN MATCHED AND i < 10 THEN DELETE WHEN MATCHED THEN UPDATE SET name = 'merged'
WHEN NOT MATCHED THEN INSERT VALUES (i, 'merged');
INSERT INTO people VALUES (4001, 'x') ON CONFLICT (id) DO UPDATE SET name = 'upserted';
TABLE state;
SELECT NOT EXISTS (TABLE counted EXCEPT TABLE before) AS nothing_is_stored_yet;
SET TRANSACTION READ ONLY;
COMMIT;
TABLE state;

-- An update that sets the column only in a BEFORE trigger.
CREATE FUNCTION rename_by_note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.name := NEW.note; RETURN NEW; END';
CREATE TRIGGER rename BEFORE UPDATE ON people FOR EACH ROW EXECUTE FUNCTION rename_by_note();
UPDATE people SET note = 'from a trigger' WHERE id = 11;
DROP TRIGGER rename ON people;
SELECT bf_table_count('counted', 'from a trigger'), * FROM state;

-- Savepoints undo changes, truncations, rebuilds and direct writes.
BEGIN;
INSERT INTO people VALUES (5001, 'kept');
SAVEPOINT a;
INSERT INTO people VALUES (5002, 'undone');
DELETE FROM people WHERE id < 500;
SAVEPOINT b;
TRUNCATE people;
SELECT bf_table_contains_each('grown', ARRAY['kept', 'n1']) AS after_truncate, * FROM state;
ROLLBACK TO b;
SELECT bf_table_rebuild('counted', 2e4);
TABLE state;
ROLLBACK TO a;
SELECT bf_table_add('counted', 'kept') AS direct_add_is_new;
SELECT bf_table_count('counted', 'kept');
ROLLBACK TO a;
SAVEPOINT c;
INSERT INTO people VALUES (5003, 'released');
RELEASE c;
COMMIT;
SELECT bf_table_contains_each('grown', ARRAY['kept', 'undone', 'released']), * FROM state;

-- A cursor that still sees a row still finds its key.
BEGIN;
INSERT INTO people VALUES (5004, 'brief');
DECLARE old CURSOR FOR SELECT bf_table_contains('counted', name) AS found FROM people WHERE id IN (5001, 5004);
DELETE FROM people WHERE id IN (5001, 5004);
SELECT bf_table_contains_each('counted', ARRAY['kept', 'brief']);
FETCH ALL old;
COMMIT;

-- A rebuild counts this transaction's rows once, forgets deleted keys, and can resize.
BEGIN;
INSERT INTO people VALUES (5005, 'once');
SELECT bf_table_rebuild('counted'), bf_table_rebuild('grown', 5000);
COMMIT;
SELECT bf_table_contains('grown', 'kept') AS has_deleted_key, capacity, layers, state.*
FROM bf_table_info('grown'), state;
SELECT outcome($$WITH new AS (INSERT INTO people VALUES (5006, 'twice') RETURNING 1)
                 SELECT bf_table_rebuild('counted') FROM new$$) AS rebuild_within_a_write;

-- TRUNCATE empties both types of table, at any isolation level.
BEGIN ISOLATION LEVEL REPEATABLE READ;
INSERT INTO people VALUES (6000, 'before');
TRUNCATE people;
INSERT INTO people VALUES (1, 'after');
CALL errors($$bf_table_add('grown', 'x')$$, $$bf_table_rebuild('grown')$$);
COMMIT;
SELECT bf_table_contains_each('grown', ARRAY['once', 'before', 'after']), * FROM state;

-- More changes than memory holds, some of them undone, and many copies of one key.
CREATE TABLE big (k int8);
SELECT bf_table_set_secret(t, 'sixteen bytes...'), bf_table_follow(t, 'big', 'k')
FROM unnest(ARRAY[bf_table_create_counting('big_counted', 3e5, 1e-6), bf_table_create('big_grown', 1000)]) t;
BEGIN;
INSERT INTO big SELECT generate_series(1, 100000);
SAVEPOINT a;
SET LOCAL temp_file_limit = '1MB';
SELECT outcome('INSERT INTO big SELECT generate_series(-40000, -1)') AS no_room_for_the_file;
RESET temp_file_limit;
INSERT INTO big SELECT generate_series(-40000, -1);
ROLLBACK TO a;
INSERT INTO big SELECT generate_series(100001, 140000) UNION ALL SELECT 7 FROM generate_series(1, 10000);
DELETE FROM big WHERE k % 10 = 0;
SELECT bool_and(bf_table_count('big_counted', i) = CASE WHEN i = 7 THEN 10001 ELSE (i > 0 AND i % 10 > 0)::int END)
       AS own_counts
FROM generate_series(-39991, 140000, 7) i;
COMMIT;
SELECT pg_temp.exact('big_counted', 'big', 'k'), bool_and((SELECT bf_table_snapshot('big_grown')) @> k) AS found,
       (SELECT layers > 3 AND estimated_fpp < 0.01 FROM bf_table_info('big_grown')) AS grew_within_its_rate
FROM big;
DROP TABLE big, big_counted, big_grown;

-- Partitions, with other column numbers, old and new.
CREATE TABLE split (part int, k text) PARTITION BY LIST (part);
CREATE TABLE split_1 (dropped int, k text, part int);
ALTER TABLE split_1 DROP dropped;
ALTER TABLE split ATTACH PARTITION split_1 FOR VALUES IN (1);
INSERT INTO split SELECT 1, i FROM generate_series(1, 50) i;
SELECT bf_table_follow(bf_table_create_counting('split_keys', 1000, 1e-6), 'split', 'k');
CREATE TABLE split_2 PARTITION OF split FOR VALUES IN (2);
SET session_replication_role = replica;
INSERT INTO split_2 SELECT 2, i FROM generate_series(40, 90) i;
UPDATE split SET part = 3 - part, k = k || 'moved' WHERE k LIKE '%3';
RESET session_replication_role;
SELECT pg_temp.exact('split_keys', 'split', 'k');
TRUNCATE split_1;
SELECT pg_temp.exact('split_keys', 'split', 'k') AS after_truncating_one;
CREATE TABLE split_3 AS SELECT 3 AS part, 'attached' AS k;
ALTER TABLE split ATTACH PARTITION split_3 FOR VALUES IN (3);
TRUNCATE split_2;
SELECT pg_temp.exact('split_keys', 'split', 'k') AS after_truncating_a_new_one;
ALTER TABLE split DETACH PARTITION split_2;
INSERT INTO split_2 VALUES (2, 'attached');
TRUNCATE split_2;
SELECT pg_temp.exact('split_keys', 'split', 'k') AS ignores_a_detached_table;
BEGIN;
TRUNCATE split;
INSERT INTO split VALUES (3, 'attached');
COMMIT;
SELECT pg_temp.exact('split_keys', 'split', 'k') AS after_truncating_all;
SELECT bf_table_unfollow('split_keys');
SELECT count(*) AS triggers_left FROM pg_trigger WHERE tgrelid IN (SELECT relid FROM pg_partition_tree('split'));
DROP TABLE split, split_2, split_keys;

-- Columns of rows, generated columns and long values.
CREATE TYPE pair AS (a int, b text);
CREATE TABLE odd (p pair, long text, twice int GENERATED ALWAYS AS (2 * (p).a) STORED);
SELECT bf_table_follow(bf_table_create_counting('odd_' || c, 100, 1e-6), 'odd', c)
FROM unnest(ARRAY['p', 'long', 'twice']) c;
BEGIN;
INSERT INTO odd SELECT ROW(i, NULL)::pair, (SELECT string_agg(md5(j::text), '') FROM generate_series(i, 500) j)
FROM generate_series(1, 5) i;
SELECT bf_table_contains('odd_p', ROW(1, NULL)::pair) AS first_row_key;
COMMIT;
UPDATE odd SET p.a = 9 WHERE (p).a = 1;
DELETE FROM odd WHERE (p).a = 2;
SELECT c, pg_temp.exact(('odd_' || c)::regclass, 'odd', c) FROM unnest(ARRAY['p', 'long', 'twice']) c;
SELECT bf_table_rebuild('odd_p');
SELECT pg_temp.exact('odd_p', 'odd', 'p');

-- Dropping the column, or its table, frees the filter table.
SET client_min_messages = warning;
ALTER TABLE odd DROP long CASCADE;
RESET client_min_messages;
INSERT INTO odd VALUES (ROW(3, 'c'));
SELECT tbl, source FROM bf_tables WHERE tbl::text LIKE 'odd%' ORDER BY tbl::text;
DROP TABLE odd;
SELECT count(source) AS still_following FROM bf_tables WHERE tbl::text LIKE 'odd%';
DROP TABLE odd_p, odd_long, odd_twice;
DROP TYPE pair;

-- Renaming is followed, even between a change and its commit.  A change of type is refused.
DROP VIEW state;
BEGIN;
INSERT INTO people VALUES (2, 'renaming');
ALTER TABLE people RENAME TO "Odd; people";
ALTER TABLE "Odd; people" RENAME name TO "Full ""name""";
ALTER TABLE counted RENAME TO "Odd; filter";
COMMIT;
INSERT INTO "Odd; people" VALUES (3, 'renamed');
SELECT tbl, source, column_name, pg_temp.exact(tbl, source, column_name) FROM bf_tables WHERE kind = 'counting' AND source > 0;
SELECT outcome('ALTER TABLE "Odd; people" ALTER "Full ""name""" TYPE bytea USING NULL') AS change_of_type;

-- Unfollowing keeps the keys.  Dropping the filter table frees the followed table.
BEGIN;
INSERT INTO "Odd; people" VALUES (4, 'last');
SELECT bf_table_unfollow('"Odd; filter"');
INSERT INTO "Odd; people" VALUES (5, 'too late');
DROP TABLE grown;
COMMIT;
SELECT bf_table_contains_each('"Odd; filter"', ARRAY['renamed', 'last', 'too late']),
       (SELECT count(*) FROM pg_trigger WHERE tgrelid = '"Odd; people"'::regclass) AS triggers_left;
SELECT bf_table_follow('"Odd; filter"', '"Odd; people"', 'Full "name"');
SELECT pg_temp.exact('"Odd; filter"', '"Odd; people"', 'Full "name"');
DROP TABLE "Odd; people", "Odd; filter";

-- What cannot follow, or be followed.
CREATE TABLE src (k int, j json);
CREATE VIEW src_view AS TABLE src;
CREATE TABLE other (k int);
SELECT bf_table_create('f', 100), bf_table_create_expiring('fading', 100, '36 hours'),
       bf_table_create('pg_temp.brief', 100) IS NOT NULL AS temporary;
CALL errors($$bf_table_follow('fading', 'src', 'k')$$, $$bf_table_follow('f', 'src_view', 'k')$$,
            $$bf_table_follow('f', 'src', 'j')$$, $$bf_table_follow('f', 'src', 'ctid')$$,
            $$bf_table_follow('f', 'f', 'id')$$,
            $$bf_table_follow('brief', 'src', 'k')$$, $$bf_table_follow('other', 'src', 'k')$$,
            $$bf_table_follow('f', NULL, 'k')$$, $$bf_table_rebuild('f')$$, $$bf_table_unfollow('f')$$,
            $$bf_table_follow('f', 'src', 'k')$$, $$bf_table_follow('f', 'src', 'k')$$,
            $$bf_table_rebuild('f', -1)$$, $$bf_table_follow_trigger()$$);
SELECT * FROM bf_tables WHERE tbl IN ('f', 'fading', 'brief') ORDER BY tbl::text;
DROP TABLE src, other, f, fading, brief CASCADE;

-- Rights.
CREATE ROLE regress_bf_keeper;
CREATE ROLE regress_bf_writer;
CREATE SCHEMA owned;
GRANT ALL ON SCHEMA owned TO regress_bf_keeper, regress_bf_writer;
SET search_path = owned, public;
SET ROLE regress_bf_keeper;
CREATE TABLE theirs (k int);
INSERT INTO theirs VALUES (1);
ALTER TABLE theirs ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY only_new ON theirs USING (k > 1);
SELECT bf_table_follow(bf_table_create('their_filter', 100), 'theirs', 'k');
GRANT INSERT ON theirs TO regress_bf_writer;

SET ROLE regress_bf_writer;
CREATE TABLE mine (k int);
SELECT bf_table_create('my_filter', 100);
INSERT INTO theirs VALUES (2);
SELECT tbl AS readable, current_user FROM bf_tables;
CALL errors($$bf_table_contains('their_filter', 2)$$, $$bf_table_add('their_filter', 3)$$,
            $$bf_table_follow('my_filter', 'theirs', 'k')$$, $$bf_table_follow('their_filter', 'mine', 'k')$$,
            $$bf_table_rebuild('their_filter')$$, $$bf_table_unfollow('their_filter')$$);

-- Triggers that are made by hand do not write to another owner's table, even with the right to name it.
RESET ROLE;
GRANT TRIGGER ON their_filter TO regress_bf_writer;
SET ROLE regress_bf_writer;
CREATE CONSTRAINT TRIGGER hand_rows AFTER INSERT ON mine FROM their_filter
    FOR EACH ROW EXECUTE FUNCTION bf_table_follow_trigger();
CREATE CONSTRAINT TRIGGER hand_column AFTER UPDATE OF k ON mine FROM their_filter
    FOR EACH ROW EXECUTE FUNCTION bf_table_follow_trigger();
CREATE TRIGGER hand_truncate AFTER TRUNCATE ON mine EXECUTE FUNCTION bf_table_follow_trigger();
CREATE TRIGGER bare BEFORE DELETE ON mine EXECUTE FUNCTION bf_table_follow_trigger();
CALL errors('INSERT INTO mine VALUES (4)', 'TRUNCATE mine', 'DELETE FROM mine');
SET ROLE regress_bf_keeper;
SELECT bf_table_contains_each('their_filter', ARRAY[1, 2, 3, 4]);
RESET ROLE;
RESET search_path;
DROP TABLE owned.mine, owned.my_filter, owned.theirs, owned.their_filter;
DROP SCHEMA owned;
DROP ROLE regress_bf_keeper, regress_bf_writer;
DROP FUNCTION rename_by_note;
