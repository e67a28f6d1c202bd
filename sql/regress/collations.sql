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

-- A filter takes a group whole or not at all, however the key is grouped or indexed.
CREATE TEMP TABLE mixed AS
SELECT id, CASE WHEN batch < 5 THEN name ELSE upper(name) END COLLATE pg_temp.caseless AS name FROM shop.orders;
CREATE INDEX ON mixed (name COLLATE "C");
CREATE TEMP TABLE picked AS SELECT name COLLATE pg_temp.caseless FROM shop.few;
ANALYZE mixed, picked;
SELECT what, bool_or(filters ~ 'own|side') AS filtered, bool_and(same) AS same, min(result) AS result FROM (VALUES
    ('grouped as it is joined', 'SELECT name, 1 / (count(*) / 10) FROM mixed GROUP BY 1', 'p.name', ''),
    ('grouped more finely', 'SELECT name COLLATE "C", 1 / (count(*) / 5) FROM mixed GROUP BY 1', 'p.name COLLATE pg_temp.caseless', ''),
    ('grouped more coarsely', 'SELECT name, count(*) OVER (PARTITION BY name) FROM mixed', 'p.name COLLATE "C"', ''),
    ('an index that keeps equal keys apart',
     $$SELECT name, max(id) / (count(*) / 10) FROM mixed WHERE name COLLATE "C" > '' GROUP BY 1$$, 'p.name',
     'enable_seqscan=off enable_bitmapscan=off')
) v (what, input, key, settings), unnest(ARRAY['hash', 'merge']) method,
  filtered(format('SELECT p.name, n FROM picked p JOIN (%s OFFSET 0) s (name, n) ON s.name = %s', input, key),
           join_by(method) || settings || ' max_parallel_workers_per_gather=0 jit=off')
GROUP BY what ORDER BY what;

-- A lower join under a stricter collation does not lend the upper one its way of hashing.
SELECT same, result FROM filtered($$
    SELECT id FROM mixed JOIN (SELECT a.name COLLATE pg_temp.caseless FROM shop.accounts a JOIN shop.few USING (name) OFFSET 0) s
    USING (name)$$, join_by('merge'));

-- Before PostgreSQL 18 this LIKE is an error, so it is not tried on rows that would have been spared.
SELECT * FROM on_and_off($$SELECT id FROM mixed WHERE (id < 0) IS TRUE AND NOT bf_add(bf_create(9), -1) @> id AND lower(name) LIKE 'n%'$$);

SELECT b('a'::text) @> lower(name COLLATE "C") AS as_hinted FROM names;

-- ILIKE through an index, where lower case takes a letter into ASCII or out of it
CREATE TABLE spellings AS
SELECT 'word ' || a || b || ' here' AS line, repeat('x', 700) AS pad
FROM unnest(ARRAY['k', 'K', U&'\212A', 'i', 'I', U&'\0130', U&'\0131', U&'I\0307', U&'\00CC', U&'\00C9', U&'\00E9', U&'\03A3', U&'\03C2']) a,
     unnest(ARRAY['', 's', U&'\0300', U&'\03A3']) b;
ALTER TABLE spellings SET (fillfactor = 10);
CREATE FUNCTION pg_temp.differing(collation_name text) RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER TABLE spellings ALTER line TYPE text COLLATE %I USING line || ''''', collation_name);
    RETURN ARRAY(SELECT pattern FROM (SELECT DISTINCT substr(line, 1, 5 + n) || '%' AS pattern FROM spellings, unnest('{1, 9}'::int[]) n) p,
                                     by_index(format('SELECT line FROM spellings WHERE line ILIKE %L', pattern))
                 WHERE NOT (used AND same));
END $$;
CREATE INDEX ON spellings USING bloomfilter (line bf_ngram_ops);
SELECT name, pg_temp.differing(name) FROM unnest(ARRAY['und-x-icu', 'tr-x-icu', 'lt-x-icu', 'C']) name;

-- An index cannot serve a collation under which different bytes are equal.
CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CALL errors('CREATE INDEX ON spellings USING bloomfilter (line COLLATE any_case)');
SELECT outcome('CREATE INDEX ON spellings USING bloomfilter ((ARRAY[line]) COLLATE any_case)');
DROP TABLE spellings;
DROP COLLATION any_case;
