-- Three everyday jobs.

-- A sign-up form asks the filter first, and the table only if it must.
CREATE TEMP TABLE users AS SELECT 'user' || i AS name FROM generate_series(1, 20000) i;
CREATE TEMP TABLE taken AS SELECT bf_agg(name, 25000) AS names FROM users;
UPDATE taken SET names = bf_add(names, 'newcomer');
SELECT names @> 'user77' AS old_name, names @> 'newcomer' AS new_name,
       (SELECT count(*) FROM users WHERE NOT names @> name) AS names_missed,
       (SELECT count(*) < 100 FROM generate_series(1, 10000) i WHERE names @> ('free' || i)) AS table_seldom_asked
FROM taken;

-- A crawler meets each of 500 URLs three times, and fetches it once.
CREATE TEMP TABLE fetched (url text);
DO $$
DECLARE
    seen bloomfilter := bf_create(50, 1e-6, growth => 2);
    url text;
    step record;
BEGIN
    FOR url IN SELECT 'https://example.com/' || i % 500 FROM generate_series(1, 1500) i LOOP
        step := bf_test_and_add(seen, url);
        seen := step.filter;
        INSERT INTO fetched SELECT url WHERE NOT step.present;
    END LOOP;
END $$;
SELECT count(*) AS fetches, count(DISTINCT url) AS urls FROM fetched;

-- Shards send their filters as text, and one was built with another capacity.
CREATE TEMP TABLE shards AS
SELECT length(name) AS shard, bf_agg(name, 20000)::text AS filter FROM users GROUP BY 1;
SELECT bf_union_agg(filter::bloomfilter) = (SELECT bf_agg(name, 20000) FROM users) AS merged FROM shards;
INSERT INTO shards SELECT 99, bf_agg(name, 50000) FROM users;
CALL errors('bf_union_agg(filter::bloomfilter ORDER BY shard) FROM shards');
