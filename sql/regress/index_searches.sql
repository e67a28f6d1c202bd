-- The conditions that applications write give the rows that a scan does, from few pages where they can.
SET max_parallel_workers_per_gather = 0;
SET jit = off;
CREATE TABLE t (line text, padded char(20), tags varchar[], ids int8[], doc jsonb, words tsvector, flag bool) WITH (fillfactor = 50);
INSERT INTO t SELECT 'request ' || i, i, ARRAY['tag' || i], ARRAY[i], jsonb_build_object('k', 'v' || i, 'n', -i), ('common word' || i)::tsvector, false
FROM generate_series(1, 1500) i;
CREATE INDEX t_index ON t USING bloomfilter (line bf_ngram_ops, padded bf_ngram_ops, tags, ids, doc, words, flag);
INSERT INTO t (line, padded, words, flag) VALUES
    ('Lost quorum: 100% of node_7 at C:\temp', 'Padded Value', 'lost:1 quorum:2A', true), ('x', 'x', '', NULL), ('日本語のログです', NULL, 'alone', NULL);
INSERT INTO t (doc) VALUES
    ('{"n": 77}'), ('{"n": "77"}'), ('{"n": [77]}'), ('{"n": 1e3}'), ('{"n": true}'), ('{"n": "true"}'), ('{"n": null}'), ('{"n": {"m": 1.50}}'),
    ('{"a": [{"b": "deep"}], "0": "zero"}'), ('["first", "last"]'), ('"alone"'), ('{"q\"": "[x] \\ \u0001"}');
ANALYZE t;

-- Each condition is run with its argument as a constant, and as a value that is not known while planning.
CREATE FUNCTION pg_temp.search(condition text, argument text, OUT used bool, OUT same bool, OUT result text, OUT few_pages bool) LANGUAGE sql AS $$
    SELECT a.used AND b.used, a.same AND b.same AND a.result = b.result, a.result, greatest(a.pages, b.pages) <= 6
    FROM by_index('SELECT * FROM t WHERE ' || replace(condition, '$1', argument)) a,
         by_index('SELECT * FROM t WHERE ' || replace(condition, '$1', '(SELECT ' || argument || ')')) b
$$;

-- Regular expressions
SELECT pattern, s.* FROM unnest(ARRAY[
    'quorum: \d+% of', '^Lost quorum', 'no such text|quorum: 1|nor this one', 'Lost (a )?quorum', 'quo+rum: 100', '[Ll]ost qu[aeo]rum', '日本語の', '日本[語話]のログ',
    -- One branch is not the whole.
    'long literal|[x]', 'long literal|', 'long literal|x$',
    -- A literal that need not be there
    '(long literal)?^x', '(long literal)*^x', '(long literal){0}^x', '^(?!long literal)x', '(?<!long literal)^x', '^[long literal x]$', '(0)\1% of node',
    -- Syntax that changes what a literal is
    '(?i)LOST QUORUM', '(?x) q u o r u m : # comment', '(?b)quorum: 10\{2\}', '***=at C:\temp', '\x4c\u006fst quorum', '\mquorum\M: 100', 'a\Ab'
]) pattern, pg_temp.search('line ~ $1', quote_literal(pattern)) s;

-- Other conditions on text
SELECT condition, argument, s.* FROM (VALUES
    ('line ~* $1', 'LOST QUORUM'), ('padded ~ $1', 'Value  +$'), ('line SIMILAR TO $1', '%(quorum: 1|no such text)%'), ('line !~ $1', 'quorum: 1'),
    ('lower(line) LIKE $1', '%lost quorum%'), ('upper(line) LIKE $1', '%LOST QUORUM%'), ('lower(padded) = $1', 'padded value'),
    ('lower(line) NOT LIKE $1', '%lost quorum%'), ('strpos(line, $1) > 0', '0% of node_7 at C:\t'), ('0 < position($1 IN line)', 'quorum: 1'),
    ('strpos(lower(line), $1) <> 0', 'lost quorum'), ('strpos(line, $1) = 1', 'Lost quorum'), ('strpos(line, $1) >= 1', ''),
    ('strpos(line, $1) = 0', 'quorum: 1'), ('strpos(line, $1) >= 0', 'quorum: 1'), ('strpos(line, $1) > -1', 'quorum: 1'), ('strpos(line, $1) <> 1', 'Lost quorum'),
    ('strpos($1, line) > 0', 'some text'), ('starts_with(line, $1)', 'Lost quorum'), ('line ^@ $1', 'Lost quorum'), ('starts_with(padded, $1)', 'Padded Val'),
    -- Arrays
    ('$1 = ANY (tags)', 'tag77'), ('$1::int2 = ANY (ids)', '77'), ('$1::numeric = ANY (ids)', '77'), ('$1 = ANY (tags)', NULL),
    ('$1 <> ANY (tags)', 'tag77'), ('$1 = ALL (tags)', 'tag77'), ('$1::int8 > ANY (ids)', '3'), ('$1 = ANY (tags) OR ids @> ''{1400}''', 'tag77'),
    -- Text is not the document's type.
    ($$doc ->> 'k' = $1$$, 'v77'), ($$$1 = doc ->> 'k'$$, 'v77'), ($$doc ->> $1 = 'v77'$$, 'k'), ($$doc ->> 'k' IN ($1, 'v1400', NULL)$$, 'v77'),
    ($$doc ->> 'k' = ANY ($1::text[])$$, '{}'), ($$doc ->> 'k' <> $1$$, 'v77'), ($$doc ->> 'n' = $1$$, '77'), ($$doc ->> 'n' = $1$$, 'true'),
    ($$doc ->> 'n' = $1$$, '1000'), ($$doc ->> 'n' = $1$$, '1e999999999'), ($$doc ->> 'n' = $1$$, 'null'), ($$doc ->> 'n' = $1$$, '[77]'),
    ($$doc ->> 'n' = $1$$, '{"m": 1.50}'), ($$doc -> 'n' ->> 'm' = $1$$, '1.50'), ($$doc -> 'a' -> 0 ->> 'b' = $1$$, 'deep'),
    ($$doc #>> $1::text[] = 'deep'$$, '{a, -1, b}'), ($$doc #>> $1::text[] = 'zero'$$, '{0}'), ($$doc #>> $1::text[] = 'alone'$$, '{}'),
    ($$doc #>> $1::text[] = 'alone'$$, '{NULL}'), ($$doc ->> $1::int = 'last'$$, '-1'), ($$doc ->> 'q"' = $1$$, E'[x] \\ \x01'),
    ($$doc #> '{{a, 0}}' ->> 'b' = $1$$, 'deep'), ($$jsonb_extract_path_text(doc, 'n', 'm') = $1$$, '1.50'),
    -- jsonpath
    ('doc @@ $1::jsonpath', '$.n == 77'), ('doc @@ $1::jsonpath', 'strict $.n[*] == 77.0'), ('doc @@ $1::jsonpath', '$.k == "v77" || null == $.n'),
    ('doc @? $1::jsonpath', '$.a ? (@.b == "deep" && $."0" == "zero")'), ('doc @@ $1::jsonpath', '$.* == 77'), ('doc @@ $1::jsonpath', '$.** == 1.5'),
    ('doc @@ $1::jsonpath', '!($.n == 77)'), ('doc @? $1::jsonpath', '$ ? (!(@.n == 77))'), ('doc @? $1::jsonpath', '$.n == 12345'),
    ('doc @@ $1::jsonpath', '$.n.size() == 1'), ('doc @@ $1::jsonpath', '$.n == (-77).abs()'), ('doc @@ $1::jsonpath', '($.n == 77) is unknown'),
    -- Full text
    ('words @@ $1::tsquery', 'word77'), ('$1::tsquery @@ words', 'common & (word77 | word1400)'), ('words @@ $1::tsquery', 'lost <-> quorum:A'),
    ('words @@ $1::tsquery', 'quor:*'), ('words @@ $1::tsquery', 'lost & quor:*'), ('words @@ $1::tsquery', '!common'),
    ('words @@ $1::tsquery', 'alone & !(lost <-> quorum)'), ('words @@ $1::tsquery', 'lost <-> !common'), ('words @@ $1::tsquery', 'alone | !common')
) v (condition, argument), pg_temp.search(condition, quote_nullable(argument)) s;

-- The planner makes a comparison with a constant boolean into the column alone.
SELECT condition, used, same, result, pages <= 3 AS few_pages
FROM unnest(ARRAY['flag', 'flag = true', 'flag IS TRUE', 'NOT flag', 'flag IS FALSE', 'flag IS NOT TRUE']) condition, by_index('SELECT * FROM t WHERE ' || condition);

-- The planner takes the index for these by itself.
SELECT condition FROM unnest(ARRAY[
    $$line ~ 'quorum: \d+'$$, $$upper(line) LIKE '%LOST QUORUM%'$$, $$'tag77' = ANY (tags)$$, $$doc ->> 'k' = 'v77'$$, $$words @@ 'word77'$$, 'flag'
]) condition WHERE plan_has('SELECT FROM t WHERE ' || condition, 't_index');

-- Derived conditions in joins, subqueries and row locks, and in a parallel plan
CREATE TABLE wanted AS SELECT unnest('{tag77, tag1400, absent, NULL}'::text[]) AS tag;
ANALYZE wanted;
SELECT query, used, same, result FROM unnest(ARRAY[
    'SELECT tag, line FROM wanted JOIN t ON tag = ANY (tags)', $$SELECT tag, line FROM wanted LEFT JOIN t ON tag = ANY (tags) AND doc ->> 'k' = 'v77'$$,
    'SELECT tag FROM wanted WHERE NOT EXISTS (SELECT FROM t WHERE tag = ANY (tags))',
    $$SELECT (SELECT line FROM t WHERE doc ->> 'k' = (SELECT 'v' || substr(tag, 4))) FROM wanted$$,
    $$SELECT s.* FROM wanted LEFT JOIN LATERAL (SELECT tag, line FROM t WHERE 'tag77' = ANY (tags) OR doc ->> 'k' = 'v5') s ON true$$,
    $$SELECT line FROM t WHERE 'tag77' = ANY (tags) FOR UPDATE$$, $$SELECT line FROM t WHERE doc ->> 'k' = 'v' || ids[1]$$,
    $$SELECT line FROM t WHERE 'tag' || floor(random() + 77) = ANY (tags)$$]) query, by_index(query);
BEGIN;
CALL favor_parallel();
CALL set_local('enable_seqscan=off');
SELECT plan_has(query, 'Parallel Bitmap') AS parallel, same, result
FROM (SELECT $$SELECT line FROM t WHERE lower(line) LIKE 'request%'$$) q (query), by_index(query);
ROLLBACK;

-- An invalid pattern raises the server's error, and only if there is a row to test.
CREATE TABLE nothing (LIKE t INCLUDING INDEXES);
SET enable_seqscan = off;
CALL errors($$SELECT FROM t WHERE line ~ (SELECT 'quorum(')$$, $$SELECT FROM nothing WHERE line ~ (SELECT 'quorum(')$$);
RESET enable_seqscan;

-- Conditions that are too large for a tree
SELECT left(condition, 40) AS condition, used, same, result FROM unnest(ARRAY[
    format('line ~ %L', (SELECT string_agg(md5(i::text), '|') FROM generate_series(1, 60) i) || '|quorum'),
    $$line ~ '([a-d][e-h][i-l]?[m-p]){20}|quorum: 1'$$, format('line ~ %L', repeat('((?=q)|(?!z))', 14) || 'quorum'),
    format('line LIKE %L', repeat('%', 5000) || 'quorum%'), format('line = %L', repeat('x', 100000)),
    format('ids && %L', ARRAY(SELECT generate_series(3000, 1400, -1)) || ARRAY(SELECT generate_series(-3000, 1))),
    format($$doc ->> 'k' = ANY (%L)$$, ARRAY(SELECT 'v' || generate_series(2700, 1400, -1)))
]) condition, by_index('SELECT * FROM t WHERE ' || condition);

-- A path or a value may be huge, and a path's subscripts may start anywhere.
SELECT bf_jsonb_text_path(ARRAY[repeat('k', 1100000)], ARRAY(SELECT 'v' || generate_series(1, 1000))) AS huge_key;
SELECT bf_jsonb_text_path(array_fill('0'::text, '{9}'), ARRAY[repeat('v', 2200000)]) AS huge_value;
SELECT same, result FROM by_index($$SELECT * FROM t WHERE doc #> '[2147483646:2147483646]={n}' ->> 'm' = '1.50'$$);

-- No condition is derived with a function that the user may not call, nor kept in a plan that another user made.
BEGIN;
CREATE ROLE regress_bf_searcher;
GRANT SELECT ON t TO regress_bf_searcher;
SET LOCAL enable_seqscan = off;
CREATE FUNCTION pg_temp.search_without(revoked text, condition text, OUT result text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', revoked);
    SET LOCAL ROLE regress_bf_searcher;
    EXECUTE format('SELECT count(*) FROM t WHERE %s', condition) INTO result;
    RESET ROLE;
    EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', revoked);
EXCEPTION WHEN insufficient_privilege THEN
    result := SQLERRM;
END $$;
SELECT revoked, condition, s.* FROM (VALUES
    ('bf_jsonb_text_path', $$doc ->> 'k' = 'v77'$$), ('array_cat', $$doc -> 'n' ->> 'm' = '1.50'$$),
    ('replace', $$lower(line) = 'request 77'$$), ('replace', $$strpos(line, 'quorum') > 0$$), ('textcat', $$strpos(line, 'quorum') > 0$$)
) v (revoked, condition), pg_temp.search_without(revoked, condition) s;
REVOKE EXECUTE ON FUNCTION bf_jsonb_text_path FROM PUBLIC;
PREPARE by_key AS SELECT line FROM t WHERE doc ->> 'k' = (SELECT 'v77');
EXECUTE by_key;
SET LOCAL ROLE regress_bf_searcher;
EXECUTE by_key;
DEALLOCATE by_key;
ROLLBACK;

-- A derived condition does not stand in for one of the query's own.  Only Turkish lowers I to a dotless i.
CREATE TABLE turkish AS SELECT 'IIIII' AS c;
CREATE INDEX ON turkish USING bloomfilter (c bf_ngram_ops);
SELECT collname AS gives_other_rows FROM pg_collation
WHERE CASE WHEN collname = 'tr-x-icu' THEN (SELECT NOT same FROM by_index($$
    SELECT * FROM turkish WHERE (lower(c COLLATE "tr-x-icu") LIKE '%ııııı%' OR lower(c) LIKE '%other%')
                            AND (c ILIKE '%ııııı%' OR c ILIKE '%other%' OR length(c) = 1)$$)) END;
DROP TABLE turkish;

-- A user's own function or operator is not taken for the server's.
BEGIN;
CREATE SCHEMA own;
SET LOCAL search_path = own, public, pg_catalog;
CREATE FUNCTION own.lower(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RETURN pg_catalog.reverse($1); END$$;
CREATE FUNCTION own.texticlike(text, text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RETURN $1 = 'x'; END$$;
CREATE FUNCTION own._int_contains(int8[], int8[]) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RETURN $1[1] = 5; END$$;
CREATE OPERATOR own.~ (LEFTARG = text, RIGHTARG = text, FUNCTION = own.texticlike);
CREATE OPERATOR own.@> (LEFTARG = int8[], RIGHTARG = int8[], FUNCTION = own._int_contains);
SELECT condition, used, same, result FROM unnest(ARRAY[$$lower(line) LIKE '%murouq tsoL'$$, $$line ~ 'no such text'$$, $$ids @> '{1400}'$$]) condition,
     by_index('SELECT * FROM t WHERE ' || condition);
ROLLBACK;

-- citext and intarray have operators of their own.
BEGIN;
CREATE EXTENSION citext;
CREATE EXTENSION intarray;
CREATE TABLE people AS SELECT ('User_' || i || '@Example.com')::citext AS email, ARRAY[i, -1] AS groups FROM generate_series(1, 3000) i;
INSERT INTO people VALUES ('back\slash', '{}');
CREATE INDEX unfit ON people USING bloomfilter (email);
DROP INDEX unfit;
CREATE INDEX ON people USING bloomfilter (email bf_ngram_ops, groups);
SELECT condition, used, same, result, pages <= 6 AS few_pages FROM unnest(ARRAY[
    $$email = 'USER_777@example.COM'$$, $$(SELECT 'BACK\SLASH'::citext) = email$$, $$email IN ('user_777@example.com', 'Back\Slash')$$,
    $$email LIKE 'USER\_777@%'$$, $$email ILIKE '%R\_777@%'$$, $$email ~ 'USER_777@'$$, $$email <> 'user_777@example.com'$$, $$email NOT LIKE 'USER\_777@%'$$,
    $$groups @> '{777, -1}'$$, $$groups && '{777, 2900}'$$, $$'{777}' <@ groups$$, $$groups <@ '{777, -1}'$$, $$groups @> '{}'$$, '777 = ANY (groups)'
]) condition, by_index('SELECT * FROM people WHERE ' || condition);
ROLLBACK;

DROP TABLE t, wanted, nothing;
