-- Seeded random conditions, and values that meet them: the index finds the rows that a scan does.
SELECT setseed(0.25);
SET max_parallel_workers_per_gather = 0;
SET jit = off;

-- Each row has a page to itself, so that no other row's keys can make up for its own.
CREATE TABLE t (line text, words tsvector, doc jsonb, pad text DEFAULT repeat('x', 800)) WITH (fillfactor = 10);
CREATE INDEX ON t USING bloomfilter (line bf_ngram_ops(n = 3), words, doc) WITH (fpp = 0.000001);
CREATE TABLE conditions (condition text);
CREATE VIEW verdict AS
SELECT bool_and(used) AS used, count(*) FILTER (WHERE result <> '0 rows' AND pages < 60) > 25 AS many_narrowed,
       string_agg(condition, '; ') FILTER (WHERE NOT same) AS differing
FROM conditions, by_index('SELECT ctid FROM t WHERE ' || condition);

-- A regular expression, and a text that is likely to match it
CREATE FUNCTION pg_temp.regex(depth int, OUT pattern text, OUT sample text) LANGUAGE plpgsql AS $$
DECLARE
    a record;
    b record;
    times int := floor(random() * 3);
BEGIN
    IF depth = 0 THEN
        SELECT string_agg(pick('a', 'b', 'c', 'D', 'e', 'f', '7', '-', 'é', 'Ж', '語'), '') INTO sample FROM generate_series(0, times + 1);
        pattern := CASE WHEN random() < 0.8 THEN sample
                        ELSE format(pick('.', '[%sx]', '[^x]', '[\w%s-]', '[語-誠ab%s-]', '(?:%s)'), nullif(left(sample, 1), '-')) || substr(sample, 2) END;
        RETURN;
    END IF;
    a := pg_temp.regex(depth - 1);
    b := pg_temp.regex(depth - 1);
    SELECT format(shape, a.pattern, b.pattern), text INTO pattern, sample FROM (VALUES
        ('%s%s', a.sample || b.sample), ('%s%s', a.sample || b.sample), ('%s%s', a.sample || b.sample),
        ('(?:%s|%s)', pick(a.sample, b.sample)), ('(?:%s)*%s', repeat(a.sample, times) || b.sample),
        ('%s(?:%s)+', a.sample || repeat(b.sample, times + 1)), ('(?:%s)?%s', repeat(a.sample, times % 2) || b.sample),
        ('(?:%s){0,2}%s', repeat(a.sample, times) || b.sample), ('(?!%s)%s', b.sample), ('%s(?=%s)', a.sample || b.sample),
        ('(?:%s|)%s', b.sample), ('%s.*?%s', a.sample || ' ' || b.sample), ('%s \m%s', a.sample || ' ' || b.sample)
    ) v (shape, text) ORDER BY random() LIMIT 1;
END $$;
WITH made AS (SELECT pg_temp.regex(1 + i % 3) AS r, i % 5 = 0 AS twice FROM generate_series(1, 150) i),
     stored AS (INSERT INTO t (line) SELECT repeat((r).sample, 1 + twice::int) FROM made)
INSERT INTO conditions SELECT format(pick('line ~ %L', 'line ~* %L'), format(CASE WHEN twice THEN '(%s)\1' ELSE pick('%s', '^%s$') END, (r).pattern)) FROM made;
TABLE verdict;
TRUNCATE t, conditions;

CREATE FUNCTION pg_temp.tsquery(depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF depth = 0 THEN
        RETURN 'w' || floor(random() * 20) || pick('', '', '', '', '', ':A', ':*');
    END IF;
    RETURN format(pick('(%s & %s)', '(%s | %s)', '(%s | %s)', '(%s <-> %s)', '(%s <2> %s)', '(%s & !%s)', '(!%s <-> %s)', '!%s'),
                  pg_temp.tsquery(depth - 1), pg_temp.tsquery(floor(random() * depth)::int));
END $$;
INSERT INTO t (words)
SELECT (SELECT string_agg('w' || floor(random() * 20) || ':' || p || pick('', 'A'), ' ') FROM generate_series(1, 1 + i % 5) p)::tsvector FROM generate_series(1, 150) i;
INSERT INTO conditions SELECT format('words @@ %L', pg_temp.tsquery(1 + i % 3)) FROM generate_series(1, 150) i;
TABLE verdict;
TRUNCATE t, conditions;

CREATE FUNCTION pg_temp.scalar() RETURNS text VOLATILE RETURN pick('1', '1.0', '-2', '1e2', '"1"', '"a"', '"true"', '"[]"', 'true', 'null');
CREATE FUNCTION pg_temp.document(depth int) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE CASE WHEN depth > 0 THEN pick('scalar', 'array', 'object', 'object') END
        WHEN 'array' THEN (SELECT coalesce(jsonb_agg(pg_temp.document(depth - 1)), '[]') FROM generate_series(1, floor(random() * 4)::int))
        WHEN 'object' THEN (SELECT jsonb_object_agg(pick('a', 'b', '0'), pg_temp.document(depth - 1)) FROM generate_series(1, 3))
        ELSE pg_temp.scalar()::jsonb END;
END $$;
CREATE FUNCTION pg_temp.steps(depth int) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN pick('.a', '.a', '.b', '."0"', '', '[*]', '[0]', '.*', '.**') || pick('', '', '', '.a', '.b', '[last]', '.size()', '.keyvalue().value')
           || CASE WHEN depth > 0 AND random() < 0.5 THEN format(' ? (%s)%s', pg_temp.predicate(depth - 1, pick('@', '@', '$')), pick('', '.a')) ELSE '' END;
END $$;
CREATE FUNCTION pg_temp.predicate(depth int, start text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF depth > 0 AND random() < 0.5 THEN
        RETURN format(pick('(%s && %s)', '(%s || %s)', '(%s || %s)', '!(%s)', '(%s) is unknown'),
                      pg_temp.predicate(depth - 1, start), pg_temp.predicate(depth - 1, start));
    END IF;
    RETURN format(pick('%s == %s', '%s == %s', '%s == %s', '%2$s == %1$s', '%s != %s', 'exists(%s)'), start || pg_temp.steps(depth), pg_temp.scalar());
END $$;
INSERT INTO t (doc) SELECT pg_temp.document(1 + i % 3) FROM generate_series(1, 150) i;
INSERT INTO conditions SELECT format('doc @@ %L', pick('', '', 'strict ') || pg_temp.predicate(i % 3, '$')) FROM generate_series(1, 150) i
UNION ALL SELECT format('doc @? %L', format('%s$%s ? (%s)', pick('', '', 'strict '), pg_temp.steps(0), pg_temp.predicate(i % 2, '@'))) FROM generate_series(1, 100) i;
TABLE verdict;
TRUNCATE conditions;

-- Each value is the text that some document has at the path.
DO $$
DECLARE
    expression text;
BEGIN
    FOR i IN 1..150 LOOP
        expression := 'doc' || pick('', '', $s$ -> 'a'$s$, ' -> 0', $s$ #> '{b}'$s$, $s$ #> '{0}'$s$)
                      || pick($s$ ->> 'a'$s$, $s$ ->> '0'$s$, ' ->> -1', $s$ #>> '{}'$s$, $s$ #>> '{0}'$s$, $s$ #>> '{a, 1}'$s$);
        EXECUTE format('INSERT INTO conditions SELECT format(pick(%L, %L), %L, %s) FROM t WHERE %4$s IS NOT NULL ORDER BY random() LIMIT 1',
                       '%s = %L', '%s IN (%L, ''100'')', expression, expression);
    END LOOP;
END $$;
TABLE verdict;

DROP VIEW verdict;
DROP TABLE t, conditions;
