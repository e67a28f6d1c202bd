-- An index finds a value by any that equals it, of its own type or of another.
SET max_parallel_workers_per_gather = 0;
SET timezone = 'America/New_York';
CREATE TYPE colour AS ENUM ('red', 'green', 'blue');
CREATE DOMAIN code AS varchar(9);

-- Among 2,000 other values, store one, and look for another.
CREATE FUNCTION pg_temp.find(type text, others text, stored text, sought text, OUT used bool, OUT same bool, OUT result text, OUT exact bool)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TABLE t AS SELECT (%s)::%s AS k, repeat(''x'', 20) FROM generate_series(1, 2000) i', others, type);
    CREATE INDEX ON t USING bloomfilter (k);
    EXECUTE format('INSERT INTO t VALUES (%L)', stored);
    SELECT r.used, r.same, r.result, r.pages <= 1 INTO used, same, result, exact FROM by_index('SELECT * FROM t WHERE k = ' || sought) r;
    DROP TABLE t;
END $$;

\set days 'date ''1990-01-01'' + i'
SELECT type, sought, result.* FROM (VALUES
    ('int2', 'i', '-7', '(-7)::int8'), ('int4', 'i', '705032704', '5000000000'), ('int8', 'i', '-7', '(-7)::int2'),
    ('numeric', 'i', '0.50', '0.5'), ('numeric', 'i', '-7.0', '-7'), ('numeric', 'i', 'NaN', $$'NaN'$$),
    ('float4', 'i', '0.5', '0.5::float8'), ('float4', 'i', '0.1', '0.1::float8'), ('float8', 'i', '-0', '0::float4'),
    ('float8', 'i', '-NaN', $$'NaN'$$), ('oid', 'i', '4294967295', '(-1)::oid'),
    ('text', 'i', 'é', $$'é'$$), ('text', 'i', '', $$''$$), ('text', 'i', 'a ', $$'a'$$), ('text COLLATE "C"', 'i', 'a', $$'a'::name$$),
    ('name', 'i::text', 'a', $$'a'::text$$), ('code', 'i', 'a', $$'a'$$), ('char(5)', 'i', 'a', $$'a       '$$),
    ('bytea', 'int4send(i)', '\x00', $$'\x00'$$), ('uuid', 'md5(i::text)', repeat('a', 32), $$repeat('A', 32)::uuid$$),
    ('colour', $$'red'$$, 'blue', $$'blue'$$), ('time', $$time '01:00' + i * interval '1 s'$$, '24:00', $$'24:00'$$),
    ('interval', $$i * interval '1 s'$$, '1 month', $$'720 hours'$$), ('inet', $$inet '10.0.0.0' + i$$, '::1', $$'::1/128'$$),
    ('cidr', $$inet '10.0.0.0' + i$$, '11/8', $$inet '11.0.0.0/8'$$), ('macaddr', $$lpad(i::text, 12, '0')$$, 'ffffffffffff', $$'ff:ff:ff:ff:ff:ff'$$),
    ('"char"', $$'a'$$, '\351', $$'\351'$$), ('pg_lsn', $$pg_lsn '0/0' + i$$, 'FF/1', $$'ff/00000001'$$),
    ('timetz', $$timetz '01:00+00' + i * interval '1 s'$$, '12:00+02', $$'12:00+02'$$), ('timetz', $$'01:00+00'$$, '12:00+02', $$'10:00+00'$$),
    ('macaddr8', $$lpad(i::text, 16, '0')$$, 'ffffffffffff', $$'ff:ff:ff:ff:fe:ff:ff:ff'$$),
    ('date', :'days', '2024-03-10', $$timestamp '2024-03-10'$$), ('date', :'days', '2024-03-10', $$timestamp '2024-03-10 01:00'$$),
    ('date', :'days', '2024-03-10', $$timestamptz '2024-03-10 05:00+00'$$), ('date', :'days', 'infinity', $$timestamptz 'infinity'$$),
    ('timestamp', :'days', '-infinity', $$date '-infinity'$$),
    -- The clocks skipped 02:30 on the first day, and passed 01:30 twice on the second.
    ('timestamp', :'days', '2024-03-10 02:30', $$timestamptz '2024-03-10 07:30+00'$$),
    ('timestamp', :'days', '2024-03-10 03:30', $$timestamptz '2024-03-10 07:30+00'$$),
    ('timestamp', :'days', '2024-11-03 01:30', $$timestamptz '2024-11-03 06:30+00'$$),
    ('timestamptz', :'days', '2024-03-10 07:30+00', $$timestamp '2024-03-10 02:30'$$),
    ('timestamptz', :'days', '2024-03-10 05:00+00', $$date '2024-03-10'$$),
    ('timestamptz', :'days', 'infinity', $$date '5000000-01-01'$$)
) v (type, others, stored, sought), pg_temp.find(type, others, stored, sought) result;

-- Samoa skipped a whole day.
SET timezone = 'Pacific/Apia';
SELECT * FROM pg_temp.find('date', :'days', '2011-12-30', $$timestamptz '2011-12-31'$$);

-- The planner turns a comparison with a constant boolean into the column alone.
SELECT * FROM pg_temp.find('bool', 'false', 'true', 'true');

DROP TYPE colour, code;
