-- Building filters and probing them, row by row.
CALL store_filters();
SET bloomfilter.enable_scan = off;

CALL compare('bf_agg(k, 5e6), against count', '<= 1.3',
             'SELECT bf_agg(k, 5e6) FROM fact', 'SELECT count(k) FROM fact');
CALL compare('bf_agg(name, 5e6), against count', '<= 1.45',
             'SELECT bf_agg(name, 5e6) FROM fact', 'SELECT count(name) FROM fact');
CALL compare('bf_agg(k), sized automatically, against count', '<= 1.6',
             'SELECT bf_agg(k) FROM fact', 'SELECT count(k) FROM fact');

CALL compare('Probe a 1.2 MB filter from a subquery, against scan', '<= 1.6',
             'SELECT count(*) FROM fact WHERE bf_contains((SELECT numbers FROM stored), k)',
             query('scan'));

CREATE FUNCTION stored_numbers() RETURNS bloomfilter RETURN (SELECT numbers FROM stored);
PREPARE by_parameter (bloomfilter) AS SELECT count(*) FROM fact WHERE bf_contains($1, k);
CALL compare('The same from a parameter', '<= 1.6',
             'EXECUTE by_parameter (stored_numbers())', query('scan'));

CREATE FUNCTION by_variable() RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    f bloomfilter := (SELECT numbers FROM stored);
BEGIN
    RETURN (SELECT count(*) FROM fact WHERE bf_contains(f, k));
END $$;
CALL compare('The same from a PL/pgSQL variable', '<= 1.6', 'SELECT by_variable()', query('scan'));

\set cte 'WITH f AS MATERIALIZED (SELECT id, numbers FROM stored) SELECT count(*) FROM fact, f'
CALL compare('The same from a CTE, against a trivial join', '<= 1.4',
             :'cte' || ' WHERE bf_contains(numbers, k)', :'cte' || ' WHERE k < id');
CALL compare('The same from a joined table, against a trivial join', '<= 1.4',
             'SELECT count(*) FROM fact, stored WHERE bf_contains(numbers, k)',
             'SELECT count(*) FROM fact, stored WHERE k < id');

-- The left join keeps the filters on the inner side, where they change on every call.
CREATE TABLE thirty AS
SELECT amount % 30 AS id, bf_agg(k, 1e5) AS filter FROM fact WHERE amount <= 3e6 GROUP BY 1;
\set alternate 'WITH f AS MATERIALIZED (SELECT filter FROM thirty, generate_series(0, 29) i '
\set alternate :alternate 'WHERE id = %s) SELECT count(*) FROM (SELECT k FROM dim LIMIT 200000) d '
\set alternate :alternate 'LEFT JOIN f ON bf_contains(filter, k)'
CALL compare('30 filters of 120 kB alternating, against one', '<= 1.6',
             format(:'alternate', 'i'), format(:'alternate', '0'));

CALL compare('Prefiltered join, times faster than the join', '>= 2.2',
             query('prefiltered join'), query('join'));

CREATE TABLE largest (id int PRIMARY KEY, filter bloomfilter);
INSERT INTO largest SELECT 1, bf_agg(k, 1e8) FROM dim;
VACUUM (FREEZE, ANALYZE) largest;
CHECKPOINT;
DO $$
DECLARE
    plan json;
BEGIN
    -- The first run also reads the catalogs.
    FOR run IN 1..2 LOOP
        COMMIT;
        EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON)
        SELECT bf_contains(filter, 100) FROM largest WHERE id = 1 INTO plan;
    END LOOP;
    CALL report('Buffers for one probe of a stored 120 MB filter', '<= 12',
                (plan #>> '{0, Plan, Shared Hit Blocks}')::int +
                (plan #>> '{0, Plan, Shared Read Blocks}')::int);
END $$;

-- Stored filters of 18 kB, three times as many as the cache holds
CREATE TABLE many AS SELECT bf_add(bf_create(14500), i) AS filter FROM generate_series(1, 20000) i;
CREATE TABLE hundred AS SELECT generate_series(1, 100) AS k;
VACUUM (FREEZE, ANALYZE) many, hundred;
RESET bloomfilter.enable_scan;
CALL compare('One key against 20,000 stored filters, against reading them', NULL,
             'SELECT count(*) FROM many WHERE filter @> 5',
             'SELECT count(*) FROM many WHERE bloomfilter_cmp(filter, bf_create(1)) = 0');
CALL compare('A join of them to 100 keys, against the array form', NULL,
             'SELECT count(*) FROM many JOIN hundred ON filter @> k',
             'SELECT count(bf_contains_each(filter, ARRAY(TABLE hundred))) FROM many');
DROP TABLE many, hundred;
