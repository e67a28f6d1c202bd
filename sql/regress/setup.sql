-- The extension, and helpers for the other tests.
CREATE EXTENSION bloomfilter;

-- A small filter of one key, with next to no false positives.
CREATE FUNCTION b(key anycompatiblenonarray) RETURNS bloomfilter
LANGUAGE sql AS 'SELECT bf_add(bf_create(1000, 1e-6), key)';

-- The SQLSTATE of a statement or an expression, or 'ok'.
CREATE FUNCTION outcome(code text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE CASE WHEN code ~ '^\s*[A-Z]{4}' THEN code ELSE 'SELECT ' || code END;
    RETURN 'ok';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;

-- The same, with all that the user is told.
CREATE FUNCTION show_error(code text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    detail text;
    hint text;
BEGIN
    EXECUTE CASE WHEN code ~ '^\s*[A-Z]{4}' THEN code ELSE 'SELECT ' || code END;
    RAISE NOTICE 'no error';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RAISE NOTICE '%', concat_ws(E'\n  ', SQLSTATE || ' ' || SQLERRM, nullif(detail, ''),
                                nullif(hint, ''));
END $$;

CREATE PROCEDURE errors(VARIADIC codes text[])
LANGUAGE sql AS 'SELECT show_error(code) FROM unnest(codes) code';

-- Plans vary between server versions, so tests ask only whether one has a given part.
CREATE FUNCTION plan_has(query text, pattern text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    line text;
    plan text := '';
BEGIN
    FOR line IN EXECUTE 'EXPLAIN (COSTS OFF) ' || query LOOP
        plan := plan || line || E'\n';
    END LOOP;
    RETURN plan ~ pattern;
END $$;

-- The top node of a query's plan, after running it.
CREATE FUNCTION analyzed(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;

CREATE FUNCTION planned_rows(query text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan' -> 'Plan Rows';
END $$;

CREATE FUNCTION buffers(query text) RETURNS int LANGUAGE sql AS $$
    SELECT (plan ->> 'Shared Hit Blocks')::int + (plan ->> 'Shared Read Blocks')::int
    FROM analyzed(query) plan
$$;

-- Four standard errors of a rate that is measured with this many probes.
CREATE FUNCTION tolerance(rate float8, probes float8) RETURNS float8
RETURN 4 * sqrt(rate * (1 - rate) / probes);

-- One of the choices, by random().
CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text VOLATILE
RETURN choices[1 + floor(random() * cardinality(choices))];

-- Make parallel plans free until RESET ALL.
CREATE PROCEDURE favor_parallel() LANGUAGE sql AS $$
    SELECT set_config(name, '0', false)
    FROM unnest(ARRAY['parallel_setup_cost', 'parallel_tuple_cost', 'min_parallel_table_scan_size']) name;
    SELECT set_config('max_parallel_workers_per_gather', '3', false);
$$;

-- Every scheme, as the error for an unknown one lists them, and those that bf_agg can build.
CREATE FUNCTION all_schemes() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    PERFORM bf_create(1, 0.01, '');
EXCEPTION WHEN invalid_parameter_value THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN QUERY SELECT name[1] FROM regexp_matches(detail, '"(\w+)"', 'g') name;
END $$;
CREATE TABLE schemes AS
SELECT scheme FROM all_schemes() scheme WHERE outcome(format($$bf_agg('a', 9, 0.01, %L)$$, scheme)) = 'ok';
ANALYZE schemes;

-- The extension's objects.
CREATE VIEW members AS
SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name
FROM pg_depend
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'bloomfilter');

-- Run a query with a setting on and off, undoing any writes, and compare the rows or errors.
CREATE FUNCTION compare_runs(query text, setting text, OUT same bool, OUT result text) LANGUAGE plpgsql AS $$
DECLARE
    results text[];
    digest text;
    value text;
BEGIN
    FOREACH value IN ARRAY ARRAY['on', 'off'] LOOP
        BEGIN
            PERFORM set_config(setting, value, true);
            EXECUTE format($q$WITH q AS MATERIALIZED (%s)
                              SELECT count(*) || ' rows', md5(string_agg(q::text, ',' ORDER BY q::text))
                              FROM q$q$, query) INTO result, digest;
            RAISE SQLSTATE 'UNDO0';
        EXCEPTION
            WHEN SQLSTATE 'UNDO0' THEN NULL;
            WHEN OTHERS THEN SELECT SQLSTATE, SQLERRM INTO result, digest;
        END;
        results := results || concat(result, digest);
    END LOOP;
    same := results[1] = results[2];
END $$;

-- That for our page-at-a-time nodes, and whether one was used.
CREATE FUNCTION on_and_off(query text, node text = 'BloomScan', OUT batched bool, OUT same bool, OUT result text)
LANGUAGE sql SET bloomfilter.enable_scan = on AS $$
    SELECT plan_has(query, node), * FROM compare_runs(query, 'bloomfilter.enable_scan')
$$;

-- That for automatic prefiltering, with the number of filters and whether they removed any row.
CREATE FUNCTION prefiltered(query text, OUT filters int, OUT removed bool, OUT same bool, OUT result text)
LANGUAGE plpgsql SET bloomfilter.prefilter_joins = on AS $$
BEGIN
    PERFORM bf_create(1); -- loads the library
    SELECT * INTO same, result FROM compare_runs(query, 'bloomfilter.prefilter_joins');
    BEGIN
        SELECT count(*), coalesce(sum(n::numeric) > 0, false) INTO filters, removed
        FROM jsonb_path_query(analyzed(query), 'strict $.**."Rows Removed by Prefilter"') n;
        RAISE SQLSTATE 'UNDO0';
    EXCEPTION WHEN OTHERS THEN
    END;
END $$;

-- Apply settings that are given as 'name=value ...', until the transaction ends.
CREATE PROCEDURE set_local(settings text) LANGUAGE sql AS $$
    SELECT set_config(s[1], s[2], true) FROM regexp_matches(settings, '(\S+)=(\S+)', 'g') s
$$;

-- Run a query prefiltered and not, with such settings.  Tells which kinds of
-- filter took rows out: the join's "own" or a "side" filter, with "idle" for one that took none.
CREATE FUNCTION filtered(query text, settings text = '', OUT filters text, OUT same bool, OUT result text)
LANGUAGE plpgsql SET bloomfilter.prefilter_joins = on AS $$
BEGIN
    PERFORM bf_create(1); -- loads the library
    CALL set_local(settings);
    SELECT * INTO same, result FROM compare_runs(query, 'bloomfilter.prefilter_joins');
    SELECT coalesce(string_agg(kind, ' ' ORDER BY kind), 'none') INTO filters
    FROM jsonb_path_query(analyzed(query), 'strict $.** ? (exists(@.Prefilter))') node,
         LATERAL (SELECT CASE WHEN node -> 'Rows Removed by Prefilter' = '0' THEN 'idle'
                              WHEN node ? 'Built' THEN 'side' ELSE 'own' END) k (kind);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN OTHERS THEN
END $$;

-- The settings that leave the planner one method of joining.
CREATE FUNCTION join_by(method text) RETURNS text
RETURN (SELECT string_agg(format('enable_%s=%s ', name, name ^@ method), '')
        FROM unnest(ARRAY['hashjoin', 'mergejoin', 'nestloop']) name);

-- One account in twenty is in each region, and has ten orders.  Tests that change these undo it.
CREATE SCHEMA shop;
CREATE TABLE shop.regions AS SELECT i AS region, 'region' || i AS title FROM generate_series(0, 19) i;
CREATE TABLE shop.accounts AS SELECT i AS k, 'name' || i AS name, i % 20 AS region FROM generate_series(1, 1000) i;
CREATE TABLE shop.orders AS
SELECT i AS id, nullif(1 + i % 1000, 8) AS k, 'name' || 1 + i % 1000 AS name, i / 1000 AS batch
FROM generate_series(0, 9999) i;
CREATE TABLE shop.indexed AS TABLE shop.orders;
CREATE INDEX ON shop.indexed (k);
CREATE INDEX ON shop.indexed (id);
CREATE TABLE shop.divided (LIKE shop.orders) PARTITION BY RANGE (id);
CREATE TABLE shop.divided_low PARTITION OF shop.divided FOR VALUES FROM (0) TO (5000);
CREATE TABLE shop.divided_high (batch int, name text, k int, id int);
ALTER TABLE shop.divided ATTACH PARTITION shop.divided_high DEFAULT;
INSERT INTO shop.divided TABLE shop.orders;
CREATE VIEW shop.few AS SELECT * FROM shop.accounts WHERE region = 7;
VACUUM ANALYZE shop.regions, shop.accounts, shop.orders, shop.indexed, shop.divided;

-- Run a query with a bloomfilter index and with a sequential scan.  Tells whether the index was used,
-- and how many table pages it led to.
CREATE FUNCTION by_index(query text, OUT used bool, OUT same bool, OUT result text, OUT pages int) LANGUAGE plpgsql
SET enable_indexscan = off SET enable_bitmapscan = on SET enable_seqscan = off AS $$
DECLARE
    digests text[];
    digest text;
BEGIN
    SELECT count(*) > 0, sum(n::int) INTO used, pages
    FROM jsonb_path_query(analyzed(query), 'strict $.**."Lossy Heap Blocks"') n;
    FOR run IN 1..2 LOOP
        EXECUTE format($q$SELECT count(*) || ' rows', md5(string_agg(q::text, ',' ORDER BY q::text)) FROM (%s) q$q$, query)
        INTO result, digest;
        digests := digests || concat(digest);
        CALL set_local('enable_bitmapscan=off enable_seqscan=on');
    END LOOP;
    same := digests[1] = digests[2];
END $$;
