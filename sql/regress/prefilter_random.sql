-- Automatic prefiltering on against off, for seeded random tables, statements and settings.
-- Most trials take every sound filter.  For a longer run, set BLOOMFILTER_TRIALS and BLOOMFILTER_SEED.
\set trials 2000
\set seed 0.75
\getenv trials BLOOMFILTER_TRIALS
\getenv seed BLOOMFILTER_SEED
SELECT FROM setseed(:seed), bf_prefilter_joins(false);
SET jit = off;
SET client_min_messages = warning;
CREATE SCHEMA trial;
SET search_path = trial, public;

-- Every table and every subquery has the columns a (int4), b (int8), t (text) and n (numeric).
-- In a table, n is the number of rows that have the same a, by which a grouping can tell if it lost some.
CREATE TABLE tiny (a int, b int8, t text, n numeric);
CREATE TABLE small (LIKE tiny);
CREATE TABLE large (LIKE tiny);
CREATE TABLE written (LIKE tiny);
CREATE TABLE secured (LIKE tiny);

-- Each kind of index, on tables that have few rows to a page
CREATE TABLE indexed (LIKE tiny) WITH (fillfactor = 10);
CREATE TABLE summarized (LIKE tiny) WITH (fillfactor = 10);
CREATE TABLE bloomed (LIKE tiny) WITH (fillfactor = 10);
CREATE INDEX ON indexed (a);
CREATE INDEX ON indexed (t, b);

-- Each way to partition
CREATE TABLE hashed (LIKE tiny) PARTITION BY HASH (a);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 4, REMAINDER 1);
CREATE TABLE hashed_3 PARTITION OF hashed FOR VALUES WITH (MODULUS 4, REMAINDER 3);
CREATE TABLE ranged (LIKE tiny) PARTITION BY RANGE (a);
CREATE TABLE ranged_low PARTITION OF ranged FOR VALUES FROM (MINVALUE) TO (50);
CREATE TABLE ranged_middle PARTITION OF ranged FOR VALUES FROM (50) TO (200) PARTITION BY RANGE (b, a);
CREATE TABLE ranged_middle_1 PARTITION OF ranged_middle FOR VALUES FROM (0, 0) TO (120, 100);
CREATE TABLE ranged_middle_2 PARTITION OF ranged_middle DEFAULT;
CREATE TABLE ranged_other (n numeric, t text, b int8, a int);
ALTER TABLE ranged ATTACH PARTITION ranged_other DEFAULT;
CREATE INDEX ON ranged (a);
CREATE TABLE listed (LIKE tiny) PARTITION BY LIST (t);
CREATE TABLE listed_1 PARTITION OF listed FOR VALUES IN ('key1', 'key20', 'key21', 'key100');
CREATE TABLE listed_2 PARTITION OF listed FOR VALUES IN (NULL, 'key7');
CREATE TABLE listed_3 PARTITION OF listed DEFAULT;
CREATE TABLE inherited (LIKE tiny);
CREATE TABLE inherited_low (CHECK (b < 100)) INHERITS (inherited);
CREATE TABLE inherited_high (CHECK (NOT b BETWEEN 0 AND 199 OR b = 150)) INHERITS (inherited);

CREATE FUNCTION fill(name text, rows int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($q$INSERT INTO %I SELECT v[1], v[2], 'key' || v[3], count(*) OVER (PARTITION BY v[1])
                      FROM (SELECT ARRAY(SELECT CASE WHEN random() > 0.05 THEN floor(random() * 300)::int END
                                         FROM generate_series(1, 3) WHERE i > 0) AS v
                            FROM generate_series(1, %s) i) s ORDER BY %s$q$,
                   name, rows, CASE name WHEN 'summarized' THEN 'v[1]' ELSE 'random()' END);
END $$;
SELECT count(fill(name, rows))
FROM (VALUES ('tiny', 8), ('small', 100), ('large', 700), ('written', 200), ('secured', 400), ('indexed', 600), ('summarized', 600),
             ('bloomed', 600), ('hashed', 500), ('ranged', 600), ('listed', 500), ('inherited', 500)) v (name, rows);
WITH moved AS (DELETE FROM ONLY inherited WHERE b < 100 OR b >= 200 RETURNING *),
     low AS (INSERT INTO inherited_low SELECT * FROM moved WHERE b < 100)
INSERT INTO inherited_high SELECT * FROM moved WHERE b >= 200;
ALTER TABLE inherited_low ADD CHECK (a < 10) NOT VALID;
CREATE INDEX ON summarized USING brin (a, b) WITH (pages_per_range = 2);
CREATE INDEX ON bloomed USING bloomfilter (b, t);

-- Foreign tables on this same server: one whole, and one with a local and an asynchronous partition
CREATE EXTENSION postgres_fdw;
SELECT format($$CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host %L, port %L, dbname %L, extensions 'bloomfilter', async_capable 'on', fetch_size '1000');
                CREATE USER MAPPING FOR PUBLIC SERVER loopback OPTIONS (user %L, password_required 'false')$$,
              :'HOST', :'PORT', :'DBNAME', :'USER') AS connect \gset
:connect;
CREATE FOREIGN TABLE remote (a int, b int8, t text, n numeric) SERVER loopback OPTIONS (table_name 'large');
CREATE TABLE sharded (LIKE tiny) PARTITION BY RANGE (a);
CREATE FOREIGN TABLE sharded_low PARTITION OF sharded FOR VALUES FROM (MINVALUE) TO (50) SERVER loopback OPTIONS (table_name 'ranged_low');
CREATE TABLE sharded_other PARTITION OF sharded DEFAULT;
INSERT INTO sharded SELECT * FROM ranged WHERE a >= 50;

CREATE ROLE regress_bf_random;
ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE POLICY shown ON secured USING (a % 3 <> 0 OR a IN (SELECT a FROM tiny));
GRANT USAGE ON SCHEMA trial TO regress_bf_random;
GRANT ALL ON ALL TABLES IN SCHEMA trial TO regress_bf_random;
SELECT string_agg(oid::regclass::text, ', ') AS tables FROM pg_class
WHERE relnamespace = 'trial'::regnamespace AND relkind IN ('r', 'p', 'f') AND NOT relispartition \gset
ANALYZE :tables;

CREATE FUNCTION any_table() RETURNS text VOLATILE
RETURN pick('small', 'large', 'secured', 'indexed', 'indexed', 'summarized', 'summarized', 'bloomed', 'hashed', 'ranged', 'ranged',
            'listed', 'inherited', 'remote', 'sharded');

-- Something small.  "$1" is the statement's parameter.
CREATE FUNCTION few_rows() RETURNS text VOLATILE
RETURN pick('tiny', 'tiny',
            format('(SELECT * FROM %s WHERE %s)', any_table(),
                   pick('a = 20', 'a = $1', 'b BETWEEN 40 AND 60', 'a < 9 OR a > 290', 'a BETWEEN $1 AND $1 + 9', $$t ~ '^key2.$'$$,
                        'a IN (SELECT b FROM tiny)', 'b > (SELECT max(b) - 20 FROM small)', 'a IS NULL', 'a < 0')),
            format('(SELECT * FROM %s ORDER BY a, b, t, n LIMIT 12)', any_table()),
            $$(SELECT i a, i::int8 b, 'key' || i t, i::numeric n FROM unnest(ARRAY[7, $1, 150, NULL]) i)$$,
            $$(SELECT * FROM (VALUES (1, 21::int8, 'KEY21', 2.0), (100, 4294967297, 'key100', 3)) v (a, b, t, n))$$);

CREATE FUNCTION relation(depth int, is_top bool = false) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    one text;
    two text;
    condition text := pick('x.a = y.a', 'x.a = y.a', 'x.a = y.a', 'x.a = y.b', 'x.b = y.a', 'x.t = y.t', 'x.a = y.a + 1',
                           'x.a = y.a AND x.t = y.t', 'x.b % 300 = y.b AND x.a = y.a', 'x.a = y.b AND x.b < y.a',
                           'x.a = y.a AND y.a = 20', 'x.a = y.n * 10', 'lower(x.t) = lower(y.t)', 'x.a = substr(y.t, 4)::int',
                           'x.a = y.a + (y.a IN (SELECT a FROM small))::int', 'x.b = (SELECT max(b) FROM tiny z WHERE z.a <= y.a)');
BEGIN
    IF depth = 0 THEN
        RETURN CASE WHEN random() < 0.85 THEN any_table()
                    ELSE format('(SELECT a, min(b) b, max(t) t, 1 / (count(*) = max(n))::int::numeric n FROM %s WHERE a >= 0 GROUP BY a)',
                                any_table()) END;
    END IF;
    one := relation(depth - 1);
    two := CASE WHEN random() < 0.6 THEN few_rows() ELSE relation(floor(random() * depth)::int) END;
    IF random() < 0.3 THEN
        SELECT two, one INTO one, two;
    END IF;
    RETURN format('(' || CASE WHEN random() < 0.3 + 0.65 * is_top::int THEN pick(
        'SELECT x.a, y.b, x.t, x.n FROM %s x JOIN %s y ON %s',
        'SELECT x.* FROM %s x JOIN %s y ON %s OFFSET 0',
        'SELECT x.a, z.b, y.t, x.n FROM %s x JOIN %s y ON %s JOIN %s z ON z.a = x.a',
        'SELECT x.a, x.b, y.t, x.n FROM %s x LEFT JOIN %s y ON %s',
        'SELECT x.a, y.b, y.t, y.n FROM %s x RIGHT JOIN %s y ON %s',
        'SELECT coalesce(x.a, y.a) a, y.b, x.t, x.n FROM %s x FULL JOIN %s y ON %s',
        'SELECT * FROM %s x WHERE EXISTS (SELECT FROM %s y WHERE %s)',
        'SELECT * FROM %s x WHERE NOT EXISTS (SELECT FROM %s y WHERE %s)',
        'SELECT l.* FROM (VALUES (9), (150), (-1), (9)) v (i), LATERAL (SELECT x.* FROM %s x JOIN %s y ON %s WHERE y.b < i OFFSET 0) l',
        'SELECT l.* FROM (VALUES (9), (150), (9)) v (i), LATERAL (SELECT x.* FROM %s x JOIN %s y ON %s WHERE x.b > i OFFSET 0) l',
        'SELECT i a, (SELECT sum(x.b)::int8 FROM %s x JOIN %s y ON %s AND x.b + y.b > i) b, NULL::text t, 0.0 n FROM unnest(ARRAY[400, 0]) i',
        'SELECT i a, (SELECT sum(x.b)::int8 FROM %s x JOIN %s y ON x.a = y.a + (y.a IN (SELECT a FROM small WHERE b > i))::int) b,
                NULL::text t, 0.0 n FROM unnest(ARRAY[300, 0]) i')
    ELSE pick(
        'SELECT * FROM %s x WHERE b %% 3 = 0 OR t IS NULL',
        'SELECT * FROM %s x UNION ALL SELECT b::int, a, t, n FROM (SELECT * FROM %s y WHERE b < 999) y',
        'SELECT a, min(b) b, max(t) t, count(*)::numeric n FROM %s x GROUP BY a',
        'SELECT a, b, t, sum(n) n FROM %s x GROUP BY GROUPING SETS ((a, b, t), (a), ())',
        'SELECT min(a) a, b, t, avg(n)::numeric(9, 1) n FROM %s x GROUP BY b, t HAVING count(*) < 9',
        'SELECT DISTINCT a, b, t, trim_scale(n) n FROM %s x',
        'SELECT DISTINCT ON (a) a, b, t, trim_scale(n) n FROM %s x ORDER BY a, b, t, n',
        'SELECT a, rank() OVER (ORDER BY a) b, t, n FROM %s x',
        'SELECT a, rank() OVER (PARTITION BY a ORDER BY b) b, t, max(n) OVER (PARTITION BY t, a) n FROM %s x',
        'SELECT a, count(*) OVER (PARTITION BY t) b, t, n FROM %s x',
        'SELECT a, count(*) OVER (PARTITION BY a) b, t, n FROM %s x WHERE a = 20',
        'SELECT * FROM %s x UNION SELECT * FROM %s y',
        'SELECT * FROM %s x EXCEPT ALL SELECT * FROM %s y',
        'SELECT a, b %% 2 b, min(t) t, min(n) n FROM %s x GROUP BY 1, 2 INTERSECT SELECT a, b %% 2, t, n FROM %s y',
        'SELECT * FROM %s x ORDER BY a, b, t, n LIMIT 200',
        'SELECT * FROM %s x ORDER BY b, a, t, n OFFSET 200',
        'WITH c AS MATERIALIZED (SELECT * FROM %s x) SELECT x.* FROM c x JOIN c y ON %3$s',
        'SELECT a, (SELECT count(*) FROM large x JOIN small y ON %3$s WHERE y.a > z.a) b, t, n
         FROM (SELECT * FROM %1$s x ORDER BY a, b, t, n LIMIT 3) z')
    END || ')', one, two, condition, few_rows());
END $$;

-- The rows of a query as one string.  It is run in one of several manners, as a user who has policies.
CREATE FUNCTION rows_of(query text, manner text) RETURNS text LANGUAGE plpgsql SET role = regress_bf_random AS $$
DECLARE
    rows text[];
    row_text text;
    c refcursor;
BEGIN
    IF manner = 'cursor' THEN
        OPEN c SCROLL FOR EXECUTE format('SELECT q::text FROM (%s) q', query) USING 100;
        MOVE 3 FROM c;
        MOVE ABSOLUTE 0 FROM c;
        LOOP
            FETCH c INTO row_text;
            EXIT WHEN NOT FOUND;
            rows := rows || row_text;
        END LOOP;
        RETURN (SELECT string_agg(r, ',' ORDER BY r) FROM unnest(rows) r);
    END IF;
    query := format($q$WITH q AS MATERIALIZED (%s) SELECT string_agg(q::text, ',' ORDER BY q::text) FROM q$q$, query);
    IF manner = 'prepared' THEN
        SET LOCAL plan_cache_mode = force_generic_plan;
        EXECUTE 'PREPARE trial (int) AS ' || query;
        EXECUTE 'EXECUTE trial (100)' INTO row_text;
        rows := ARRAY[row_text];
        EXECUTE 'EXECUTE trial (20)' INTO row_text;
    ELSE
        EXECUTE query INTO row_text USING 100;
    END IF;
    RETURN concat(rows, row_text);
END $$;

-- A digest of those, or the error, with writes undone.
CREATE FUNCTION outcome_of(query text, manner text, settings text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    digest text;
BEGIN
    DEALLOCATE ALL;
    CALL set_local(settings);
    digest := md5(concat(rows_of(query, manner)));
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN RETURN digest;
    WHEN OTHERS THEN RETURN 'error: ' || SQLERRM;
END $$;

CREATE TABLE results (query text, manner text, settings text, prefiltered text, plain text,
                      built bool, removed bool, skipped_partitions bool, skipped_pages bool);
CREATE PROCEDURE run_trials(trials int) LANGUAGE plpgsql AS $$
DECLARE
    r results;
    before bf_stat_joins;
BEGIN
    FOR trial IN 1..trials LOOP
        r.manner := pick('query', 'query', 'query', 'cursor', 'prepared', 'write');
        r.query := 'SELECT a, b, t, trim_scale(n) FROM ' || relation(1 + trial % 2 + (trial % 5 = 0)::int, true) || ' s';
        IF r.manner = 'write' THEN
            r.query := format(pick('UPDATE written w SET n = 0 FROM (%s) s WHERE w.a = s.a RETURNING w.*',
                                   'DELETE FROM written WHERE b IN (SELECT b FROM (%s) s) RETURNING *',
                                   'INSERT INTO written %s RETURNING *',
                                   'SELECT w.* FROM written w JOIN (%s LIMIT ALL) s USING (a) FOR UPDATE OF w'), r.query);
        END IF;
        r.settings := concat(
            pick('', '', join_by('hash'), join_by('hash'), join_by('merge'), join_by('merge'), 'enable_hashjoin=off '),
            pick('', '', 'random_page_cost=0.1 ', 'enable_indexscan=off enable_bitmapscan=off '), pick('', 'enable_hashagg=off '),
            pick('', 'work_mem=64kB '), pick('', '', 'enable_material=off '),
            pick('', 'enable_partitionwise_join=on enable_partitionwise_aggregate=on '), pick('', '', 'enable_parallel_hash=off '),
            pick('', '', 'parallel_leader_participation=off '), 'max_parallel_workers_per_gather=', pick('0', '0', '0', '0', '2'),
            ' parallel_setup_cost=0 parallel_tuple_cost=0 min_parallel_table_scan_size=0 min_parallel_index_scan_size=0',
            ' bloomfilter.debug_all_filters=', pick('on', 'on', 'on', 'off'));

        SELECT * INTO before FROM bf_stat_joins;
        r.prefiltered := outcome_of(r.query, r.manner, r.settings || ' bloomfilter.prefilter_joins=on');
        SELECT filters_built > before.filters_built, rows_removed > before.rows_removed,
               partitions_skipped > before.partitions_skipped, pages_skipped > before.pages_skipped
        INTO r.built, r.removed, r.skipped_partitions, r.skipped_pages FROM bf_stat_joins;
        r.plain := outcome_of(r.query, r.manner, r.settings);
        INSERT INTO results SELECT r.*;
        COMMIT;
    END LOOP;
END $$;
CALL run_trials(:trials);

-- A filter may spare a query an error, but these queries should raise none unless they cannot be planned.
SELECT query AS differs, manner, settings, prefiltered, plain FROM results
WHERE prefiltered <> plain OR plain ~ '^error: (?!FULL JOIN is only supported)';
SELECT avg(built::int) > 0.35 AS many_have_a_filter, avg(removed::int) > 0.3 AS many_lose_rows,
       avg(skipped_partitions::int) > 0.02 AS some_skip_partitions, avg(skipped_pages::int) > 0.02 AS some_skip_pages,
       avg((removed AND settings ~ 'gather=2')::int) > 0.04 AS some_with_workers,
       count(DISTINCT manner) FILTER (WHERE removed) = 4 AS in_every_manner
FROM results;
DO $$
BEGIN
    RAISE LOG 'random joins: %', (SELECT (count(*), sum(built::int), sum(removed::int), sum(skipped_partitions::int), sum(skipped_pages::int))
                                  FROM results);
END $$;

DROP SCHEMA trial CASCADE;
DROP ROLE regress_bf_random;
