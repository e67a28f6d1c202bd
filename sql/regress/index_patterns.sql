-- bf_ngram_ops finds the rows that a scan does, for LIKE, ILIKE and equality.
SELECT setseed(0.625);
SET max_parallel_workers_per_gather = 0;
CREATE TABLE lines (id int, line text, padded char(12));
CREATE INDEX lines_index ON lines USING bloomfilter (line bf_ngram_ops, padded bf_ngram_ops(n = 3), id);
INSERT INTO lines SELECT i, 'request ' || md5(i::text) || ' served', md5(i::text)::char(7) FROM generate_series(1, 10000) i;
INSERT INTO lines VALUES (0, 'lost quorum: 100% of node_7 at C:\temp', 'ab'), (0, 'naïve Ωmega 日本語のログ', 'abc  x'), (0, 'ab', 'wxyz'), (0, '', ''),
                         (0, NULL, NULL);
ANALYZE lines;

-- The table has 124 pages.
SELECT condition, used, same, result, pages <= 10 AS few_pages FROM unnest(ARRAY[
    $$line LIKE '%lost quorum%'$$, $$line LIKE '%Lost quorum%'$$, $$line ILIKE '%LOST QUORUM%'$$, $$line LIKE 'lost q%node%temp'$$,
    $$line LIKE '%: 100\% of%'$$, $$line LIKE '%of node\_7 at%'$$, $$line LIKE '%at C:\\temp'$$, $$line LIKE '%: 100!% of%' ESCAPE '!'$$,
    $$line LIKE '%7 at C:\temp' ESCAPE ''$$, $$line LIKE '%\l\o\s\t quorum%'$$, $$line LIKE 'na_ve Ωmega%'$$, $$line LIKE '%日本_のログ'$$,
    $$line ILIKE '%日本語の%'$$, $$line LIKE (SELECT '%quorum: 1%')$$, $$line LIKE ANY (ARRAY['%t quorum%', '%naïve Ω%'])$$,
    $$line LIKE '%' || substr(md5('5'), 3, 12) || '%' AND id = 5$$, $$line = 'ab'$$, $$line = ''$$, $$line = 'ab '$$, 'line IS NULL',
    $$line = 'request ' || md5('5') || ' served'$$, $$line LIKE 'ab'$$, $$line LIKE '%quo%'$$, $$line LIKE '%'$$, $$line LIKE ''$$,
    $$padded = 'ab     '$$, $$padded = 'wxyz            '$$, $$padded = ''$$, $$padded LIKE 'wxyz  %'$$, $$padded LIKE 'wxyz'$$,
    $$padded ILIKE '%C  X%'$$
]) condition, by_index('SELECT * FROM lines WHERE ' || condition);

-- The planner takes it for a pattern that is long enough and not common.
SELECT pattern, plan_has(format('SELECT FROM lines WHERE line LIKE %L', pattern), 'lines_index') AS chosen
FROM unnest(ARRAY['%lost quorum%', '%quorum%', '%quo%', '%lo_t qu_rum%', '%request %']) pattern;
SET plan_cache_mode = force_generic_plan;
PREPARE search (text) AS SELECT count(*) FROM lines WHERE line ILIKE $1;
SELECT plan_has($$EXECUTE search ('')$$, 'lines_index') AS chosen_for_a_parameter;
EXECUTE search ('%QUORUM%');
EXECUTE search ('%Q%');

-- Patterns cut from random text in several scripts, with wildcards and escapes put in
CREATE TABLE texts AS
SELECT i AS id, (SELECT string_agg(pick('a', 'b', 'C', 'k', 'I', 'ss', ' ', '%', '_', '\', '7', 'é', 'É', 'ß', 'Σ', 'ς', 'ж', '語', '한', 'א', '😀'), '')
                 FROM generate_series(1, 5 + i % 30)) AS body
FROM generate_series(1, 3000) i;
CREATE INDEX ON texts USING bloomfilter (body bf_ngram_ops(n = 4));
CREATE FUNCTION pg_temp.pattern(part text) RETURNS text VOLATILE RETURN (
    SELECT string_agg(CASE WHEN random() < 0.06 THEN pick('_', '%') WHEN c IN ('%', '_', '\') OR random() < 0.1 THEN '\' || c ELSE c END, '')
    FROM regexp_split_to_table(part, '') c);
SELECT count(*) AS patterns, bool_and(used) AS used, count(*) FILTER (WHERE result <> '0 rows' AND pages < 10) > 60 AS many_narrowed,
       string_agg(condition, '; ') FILTER (WHERE NOT same) AS differing
FROM (SELECT format(pick('body LIKE %L', 'body ILIKE %L', 'body ILIKE upper(%L)'), '%' || pg_temp.pattern(substr(body, 1 + id % 4, 4 + id % 17)) || '%')
      FROM texts WHERE id % 15 = 0) p (condition), by_index('SELECT * FROM texts WHERE ' || condition);

-- A statement remembers the n-grams that it has set, but only for one range.
CREATE TABLE repeats (line text);
CREATE INDEX ON repeats USING bloomfilter (line bf_ngram_ops);
INSERT INTO repeats SELECT 'the same line, over and over' FROM generate_series(1, 3000);
SELECT * FROM by_index($$SELECT * FROM repeats WHERE line LIKE '%same line%'$$);

-- A value of many megabytes costs accuracy only in its own range.
INSERT INTO lines (line) VALUES (repeat('x', 20000000) || 'needle'), ((SELECT string_agg(md5(i::text), '') FROM generate_series(1, 30000) i));
SELECT same, result, pages <= 3 AS few_pages FROM by_index($$SELECT id FROM lines WHERE line LIKE '%xxxneedle'$$);
SELECT pg_relation_size('lines_index') AS size_before \gset
REINDEX INDEX lines_index;
SELECT pg_relation_size('lines_index') < 1.2 * :size_before AS no_larger;

CALL errors('CREATE INDEX ON lines USING bloomfilter (line bf_ngram_ops(n = 2))', 'CREATE INDEX ON lines USING bloomfilter (line bf_ngram_ops(n = 9))',
            'CREATE INDEX ON lines USING bloomfilter (id bf_ngram_ops)');
SELECT outcome('CREATE INDEX ON lines USING bloomfilter (line bf_text_ops(n = 4))');
DROP TABLE lines, texts, repeats;
