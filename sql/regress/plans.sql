-- Writing a prefilter on a join key never leads to a worse plan.
SET max_parallel_workers_per_gather = 0;
SELECT setseed(0.125);

CREATE TABLE plain AS
SELECT abs(hashint4(i)) % 1000 AS a, abs(hashint4(-i)) % 1000 AS b, abs(hashint4(i + 99999)) % 1000 AS c
FROM generate_series(1, 30000) i;
CREATE TABLE indexed AS TABLE plain;
CREATE INDEX ON indexed (a);
CREATE INDEX ON indexed (b);
CREATE TABLE divided (LIKE plain) PARTITION BY RANGE (a);
CREATE TABLE divided_low PARTITION OF divided FOR VALUES FROM (0) TO (300);
CREATE TABLE divided_high (c int, b int, a int);
ALTER TABLE divided ATTACH PARTITION divided_high DEFAULT;
INSERT INTO divided TABLE plain;
CREATE VIEW appended AS TABLE plain UNION ALL TABLE indexed;
CREATE TABLE dim AS SELECT i AS k, i % 5 AS fifth, i % 50 AS fiftieth FROM generate_series(0, 999) i;
CREATE TABLE keyed (LIKE dim, PRIMARY KEY (k));
INSERT INTO keyed TABLE dim;
ANALYZE plain, indexed, divided, dim, keyed;

CREATE FUNCTION known(query text) RETURNS bloomfilter IMMUTABLE LANGUAGE plpgsql AS $$
DECLARE
    filter bloomfilter;
BEGIN
    EXECUTE query INTO filter;
    RETURN filter;
END $$;

-- The nested loops that read a table, or a copy of one, from end to end for each outer row.
CREATE FUNCTION pg_temp.blind_loops(query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN (SELECT count(*) FROM jsonb_path_query(plan, 'strict $.** ? (@."Node Type" == "Nested Loop")') loop,
                                 jsonb_path_query(loop, '$.Plans[*] ? (@."Parent Relationship" == "Inner")') side
            WHERE side::text ~ 'Seq Scan|BloomScan');
END $$;

-- Seeded random joins of a fact table to one to three dimensions, with and without prefilters
CREATE TEMP TABLE queries AS
SELECT trial, format('SELECT * FROM %s f %s WHERE %s', min(fact), string_agg(from_item, ' ' ORDER BY col),
                     string_agg(condition, ' AND ')) AS plain,
       string_agg(' AND ' || prefilter, '') AS prefilters
FROM (SELECT trial, pick('plain', 'indexed', 'divided', 'appended') AS fact, 1 + floor(random() * 3) AS joins
      FROM generate_series(1, 300) trial) t,
     LATERAL (SELECT col, pick('inner', 'inner', 'semi', 'left') AS kind,
                     format('(SELECT k FROM %s WHERE %s)', pick('dim', 'keyed'),
                            pick('true', 'fifth = 0', 'fiftieth = 0')) AS side,
                     pick('(%s) @> f.%s', '(%s) @> f.%s', 'known(%L) @> f.%s', 'bf_contains_any((%s), ARRAY[f.%s])') AS form
              FROM unnest((ARRAY['a', 'b', 'c'])[1:joins]) col) j,
     LATERAL (SELECT format(form, format('SELECT bf_agg(k) FROM %s s', side), col) AS probe) p,
     LATERAL (SELECT CASE kind WHEN 'inner' THEN format('JOIN %s %2$s ON %2$s.k = f.%2$s', side, col)
                               WHEN 'left' THEN format('LEFT JOIN dim %1$s ON %1$s.k = f.%1$s', col) END AS from_item,
                     CASE kind WHEN 'semi' THEN format('f.%s IN %s', col, side) ELSE 'true' END AS condition,
                     CASE WHEN kind <> 'left' THEN probe ELSE 'true' END AS prefilter) parts
GROUP BY trial;
ALTER TABLE queries ADD prefiltered text;
UPDATE queries SET prefiltered = plain || prefilters;

-- The nullable side of an outer join, a key of two columns, and a join outside the prefilter's query
INSERT INTO queries (plain, prefiltered)
SELECT format(query, fact, 'true'), format(query, fact, format(probe, format(form, 'SELECT bf_agg(' || key || ') FROM dim WHERE fifth = 0')))
FROM unnest(ARRAY['plain', 'indexed', 'divided']) fact, unnest(ARRAY['(%s)', 'known(%L)']) form,
     (VALUES ('SELECT * FROM dim LEFT JOIN %s ON k = a AND %s WHERE fifth = 0', 'k', '%s @> a'),
             ('SELECT * FROM %s JOIN dim ON (k, fifth) = (a, b) WHERE %s', 'ROW(k, fifth)', '%s @> ROW(a, b)'),
             ('SELECT * FROM (SELECT a FROM %s WHERE %s OFFSET 0) f JOIN dim ON k = a WHERE fifth = 0', 'k', '%s @> a')
     ) v (query, key, probe);

SELECT prefiltered AS has_a_worse_plan FROM queries
WHERE planned_rows(prefiltered) <> planned_rows(plain) OR pg_temp.blind_loops(prefiltered) > pg_temp.blind_loops(plain)
LIMIT 3;
SELECT count(*) AS queries, count(*) FILTER (WHERE plan_has(prefiltered, 'BloomScan')) > 150 AS many_batched FROM queries;

-- Offering BloomScan for a tiny partition leaves the nested loop over the large one's index.
CREATE TABLE lopsided (id int, k int) PARTITION BY RANGE (id);
CREATE TABLE lopsided_large PARTITION OF lopsided FOR VALUES FROM (0) TO (50000);
CREATE TABLE lopsided_tiny PARTITION OF lopsided DEFAULT;
INSERT INTO lopsided SELECT i, i FROM generate_series(1, 50100) i;
CREATE INDEX ON lopsided_large (id);
CREATE TABLE few AS SELECT generate_series(1, 50100, 25000) AS id;
ANALYZE lopsided, few;
SELECT plan_has('SELECT * FROM few JOIN lopsided USING (id) WHERE (SELECT bf_agg(42)) @> k',
                'Nested Loop.*Index Scan') AS nested_loop_survives;

DROP VIEW appended;
DROP TABLE plain, indexed, divided, dim, keyed, lopsided, few;
DROP FUNCTION known;
