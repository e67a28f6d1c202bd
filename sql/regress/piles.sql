-- Aggregates that merge many small counting filters or top-k sketches, whose state becomes a pile.
CREATE TABLE pile_rows AS SELECT i, floor(sqrt(i) * 8)::int AS part, hashint4(i) % 2000 AS key FROM generate_series(1, 12000) i;
CREATE TABLE parts AS
SELECT part, bf_agg(key, 1e4, 1e-4, 'counting') AS f, bf_topk_agg(key, 5, 1, 5000) AS t FROM pile_rows GROUP BY part;
INSERT INTO parts SELECT part, bf_union_agg(NULL), bf_topk_merge_agg(NULL) FROM parts WHERE part % 50 = 0 GROUP BY part
UNION ALL SELECT part, NULL, NULL FROM parts WHERE part % 70 = 0;
ALTER TABLE parts ADD g int GENERATED ALWAYS AS (part % 3) STORED;
ANALYZE parts;

-- The result is that of one pass over the rows: alone, in groups, in parallel and in a window.
CREATE VIEW direct AS
SELECT part % 3 AS g, bf_agg(key, 1e4, 1e-4, 'counting') AS f, bf_topk_agg(key, 5, 1, 5000)::bytea AS t
FROM pile_rows GROUP BY ROLLUP (1);
SELECT count(*), bool_and((m.f, m.t) = (d.f, d.t)) AS same
FROM (SELECT g, bf_union_agg(f) AS f, bf_topk_merge_agg(t)::bytea AS t FROM parts GROUP BY ROLLUP (1)) m
     JOIN direct d ON m.g IS NOT DISTINCT FROM d.g;

CALL favor_parallel();
\set grouped 'SELECT g, bf_union_agg(f) AS f, bf_topk_merge_agg(t)::bytea AS t FROM parts GROUP BY 1'
SELECT plan_has(:'grouped', 'Partial \w*Aggregate') AS parallel;
CREATE TABLE in_parallel AS :grouped;
RESET ALL;
SELECT count(*), bool_and((m.f, m.t) = (d.f, d.t)) AS same FROM in_parallel m JOIN direct d USING (g);

SELECT count(*), bool_and((f, t) = (SELECT bf_agg(key, 1e4, 1e-4, 'counting'), bf_topk_agg(key, 5, 1, 5000)::bytea
                                    FROM pile_rows r WHERE r.part <= w.part)) AS same
FROM (SELECT part, bf_union_agg(f) OVER running AS f, (bf_topk_merge_agg(t) OVER running)::bytea AS t
      FROM parts WHERE part <= 300 WINDOW running AS (ORDER BY part)) w WHERE part % 60 = 0;

-- A user's own aggregate, with no final function, gives a value like any other.
CREATE AGGREGATE own_union(bloomfilter) (SFUNC = bf_union, STYPE = bloomfilter);
CREATE AGGREGATE own_merge(bf_topk) (SFUNC = bf_topk_merge, STYPE = bf_topk);
SELECT own_union(f) = bf_union_agg(f) AS same, own_union(f) @> (hashint4(1) % 2000) AS found,
       bf_is_compatible(own_union(f), own_union(f)) AS compatible, (bf_topk_info(own_merge(t))).total,
       bf_topk_count(own_merge(t), 7) = (SELECT count(*) FROM pile_rows WHERE key = 7) AS counted
FROM parts;

-- An input that does not belong is refused, wherever it comes.
SELECT position, outcome(format('bf_union_agg(f ORDER BY part) FROM (SELECT part, f FROM parts UNION ALL SELECT %s, %s) s', position, f)) AS filter,
       outcome(format($$bf_topk_merge_agg(t ORDER BY part) FROM (SELECT part, t FROM parts UNION ALL SELECT %s, bf_topk_agg('a', 5)) s$$,
                      position)) AS sketch
FROM unnest(ARRAY[0, 500, 9999]) position, unnest(ARRAY['b(1)', $$bf_agg(1, 9, 0.1, 'counting')$$]) f;

DROP AGGREGATE own_union(bloomfilter), own_merge(bf_topk);
DROP VIEW direct;
DROP TABLE pile_rows, parts, in_parallel;
