-- Text under a nondeterministic collation is refused.  Only ICU has such collations, so the
-- Makefile leaves this test out for a server that was built without it.
CREATE COLLATION pg_temp.loose (provider = icu, locale = 'und', deterministic = false);

CREATE TEMP TABLE names AS SELECT 'a'::text COLLATE pg_temp.loose AS name;
CALL errors('b(name) FROM names');

SELECT DISTINCT outcome(format(call, key))
FROM unnest(ARRAY['name', 'ROW(1, name)', 'names']) key,
     unnest(ARRAY['bf_add(bf_create(9), %s) FROM names', 'bf_agg(%s) FROM names',
                  'bf_add_all(bf_create(9), ARRAY[%s]) FROM names',
                  'bf_contains_each(bf_create(9), ARRAY[%s]) FROM names',
                  '1 FROM names WHERE (SELECT bf_create(9)) @> %s']) call;

-- The scheme's own collation does not hide the key's.
SELECT outcome($$bf_agg(name, 9, 0.01, 'go'::name) FROM names$$) AS aggregate,
       outcome($$bf_agg(name, 9, 0.01, 'go'::name) OVER () FROM names$$) AS window,
       outcome($$bf_agg(name, 9, 0.01, 'blocked' COLLATE "C") OVER () FROM names$$) AS explicit,
       outcome($$bf_agg('a', 9, 0.01, 'go'::name) OVER (), min(name) OVER () FROM names$$) AS another_function;

-- A join's own filter has the join's equality, so it takes them.
CREATE COLLATION pg_temp.caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TEMP TABLE upper AS SELECT ('KEY' || i % 500) COLLATE pg_temp.caseless AS name FROM generate_series(1, 1000) i;
CREATE TEMP TABLE lower AS SELECT ('key' || i) COLLATE pg_temp.caseless AS name FROM generate_series(1, 9) i;
ANALYZE upper, lower;
SELECT * FROM prefiltered('SELECT name FROM upper JOIN lower USING (name)');

SELECT b('a'::text) @> lower(name COLLATE "C") AS as_hinted FROM names;
