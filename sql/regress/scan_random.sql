-- BloomScan on against off, for seeded random tables and queries over every kind of key.
SET max_parallel_workers_per_gather = 0;
SELECT setseed(0.5);

-- How each column is made from a small number.
CREATE TYPE pair AS (a int, b text);
CREATE TEMP TABLE makers (name text, maker text, schemes text[] DEFAULT '{blocked}');
INSERT INTO makers VALUES
    ('c_int2', '%s::int2', '{blocked, parquet}'), ('c_int8', '%s::int8', '{blocked, parquet}'),
    ('c_float', '(%s / 4.0)::float4', '{blocked, parquet}'), ('c_date', $$date '2024-01-01' + %s$$, '{blocked, parquet}'),
    ('c_uuid', 'md5(%s::text)::uuid', '{blocked, parquet}'),
    ('c_text', $$repeat('ké' || %s, 1 + %1$s / 39 * 2000)$$, '{blocked, go, subms, redis, parquet}'),
    ('c_char', '%s::char(4)', '{blocked, go}'), ('c_varchar', '%s::varchar', '{blocked, redis}'),
    ('c_name', '%s::text::name', '{blocked, subms}'), ('c_bytea', 'int4send(%s)', '{blocked, go, parquet}');
INSERT INTO makers VALUES
    ('c_numeric', '%s / 4.0'), ('c_bool', '%s > 20'), ('c_oid', '%s::oid'), ('c_moment', 'to_timestamp(%s)'),
    ('c_time', 'make_time(1, %s, 0)'), ('c_interval', 'make_interval(days => %s)'),
    ('c_inet', $$inet '10.0.0.0' + %s$$), ('c_mac', $$lpad(%s::text, 12, '0')::macaddr$$),
    ('c_row', $$ROW(%s, 'x')::pair$$);

CREATE TEMP TABLE results (batched bool, same bool, result text, query text);
DO $$
DECLARE
    m record;
    query text;
BEGIN
    FOR round IN 1..8 LOOP
        EXECUTE format('CREATE %s TABLE t AS SELECT i AS id, %s FROM (SELECT i, CASE WHEN random() > 0.1
                        THEN floor(random() * 40)::int END AS v FROM generate_series(1, %s) i) s',
                       pick('', 'TEMP', 'UNLOGGED'),
                       (SELECT string_agg(format('CASE WHEN %s THEN %s END AS %I', pick('true', 'random() > 0.2'),
                                                 format(maker, 'v'), name), ', ' ORDER BY random())
                        FROM makers WHERE random() < 0.5),
                       pick('1', '300', '1500', '1500'));
        DELETE FROM t WHERE random() < 0.1 OR id BETWEEN 400 AND 600;
        UPDATE t SET id = id WHERE random() < 0.1;

        CREATE TEMP TABLE f (name text, filter bloomfilter);
        FOR m IN SELECT makers.* FROM makers JOIN pg_attribute ON attname = name AND attrelid = 't'::regclass
                 ORDER BY name LOOP
            EXECUTE format('INSERT INTO f SELECT %L, bf_agg(%s, %s, 0.01, %L) FROM generate_series(0, 39) v
                            WHERE random() < %s', m.name, format(m.maker, 'v'), pick('3', '40', '1e5'),
                           pick(VARIADIC m.schemes), random());
        END LOOP;

        FOR trial IN 1..50 LOOP
            -- One condition in twenty has the filter of another column.
            SELECT format('SELECT %s FROM t WHERE %s %s', pick('id', 'ctid, id', 'count(*)'),
                          string_agg(condition, ' AND ' ORDER BY random()), pick('', '', 'LIMIT 5'))
            INTO query FROM (
                (SELECT format('%s (SELECT filter FROM f WHERE name = %L) @> %I', pick('', '', 'NOT'),
                               CASE WHEN random() < 0.05 THEN 'c_text' ELSE name END, name)
                 FROM f ORDER BY random() LIMIT 1 + floor(random() * 3))
                UNION ALL
                SELECT pick('true', 'id % 3 = 0', 'id > 1000', 'id < 0')) c (condition);
            INSERT INTO results SELECT *, query FROM on_and_off(query);
        END LOOP;
        DROP TABLE t, f;
    END LOOP;
END $$;

SELECT query AS differs FROM results WHERE NOT same;
SELECT count(*) AS queries, bool_and(batched) AS all_batched,
       count(*) FILTER (WHERE result ~ '^[1-9].* rows') > 100 AS many_with_rows,
       string_agg(DISTINCT result, ' ') FILTER (WHERE result !~ 'rows') AS errors
FROM results;
DROP TYPE pair;
