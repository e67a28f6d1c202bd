-- Every function gives an answer or a clean error, for a key of any type and for NULL anywhere.

-- A value of each built-in type: the first of these spellings that it takes.
CREATE TEMP TABLE keys AS
SELECT DISTINCT ON (t.oid) t.oid::regtype AS type, key
FROM pg_type t,
     unnest(ARRAY['1', '{1}', 'empty', '{}', '2024-01-01 12:00', '(1,2)', '(1,2),(3,4)', '<(1,2),3>',
                  '::1', '08:00:2b:01:02:03', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '0/1',
                  '1:1:', '=r/' || quote_ident(current_user)]) WITH ORDINALITY s (spelling, n),
     format('%L::%s', spelling, format_type(t.oid, -1)) key
WHERE t.typnamespace = 'pg_catalog'::regnamespace AND t.typtype IN ('b', 'r', 'm')
  AND outcome(key) = 'ok'
ORDER BY t.oid, n;
INSERT INTO keys VALUES
    ('cstring', $$'a'::cstring$$), ('unknown', $$'a'$$), ('void', 'pg_sleep(0)'), ('record', 'ROW()'),
    ('record', 'ROW(NULL::record)'), ('record', 'ROW(ARRAY[1])'), ('bloomfilter', 'b(1)'),
    ('pg_am', '(SELECT a FROM pg_am a LIMIT 1)'),
    ('pg_node_tree', '(SELECT ev_action FROM pg_rewrite LIMIT 1)'),
    ('anyarray', '(SELECT stavalues1 FROM pg_statistic WHERE stavalues1 IS NOT NULL LIMIT 1)');
SELECT count(*) > 140 AS many_types FROM keys;

SELECT bf_table_create('pg_temp.t', 10), bf_table_add(bf_table_create('pg_temp.words', 10), 'a'::text);
CREATE TEMP TABLE outcomes AS
SELECT call, type, scheme, outcome(format(call, key, format('bf_create(9, 0.01, %L)', scheme), scheme))
FROM keys, schemes, unnest(ARRAY[
    'bf_add(%2$s, %1$s) @> %1$s', '%2$s @> %1$s', 'bf_test_and_add(%2$s, %1$s)', 'bf_agg(%s, 9, 0.01, %3$L)',
    'bf_contains_each(bf_add_all(%2$s, ARRAY[%1$s]), ARRAY[%1$s])', 'bf_add_all(%2$s, %1$s)',
    'bf_contains_any(%2$s, ARRAY[%1$s])', 'bf_contains_all(%2$s, %1$s)',
    'bf_import(bf_export(%2$s), %3$L, pg_typeof(%1$s))']) call
UNION ALL
SELECT call, type, 'table', outcome(format(call, key))
FROM keys, unnest(ARRAY[
    $$bf_table_clear('t'), bf_table_add('t', %s)$$, $$bf_table_contains('words', %s)$$,
    $$bf_table_clear('t'), bf_table_add_all('t', ARRAY[%s])$$, $$bf_table_contains_each('words', %s)$$,
    'bf_agg(%s)']) call
UNION ALL
SELECT call, type, 'sketch', outcome(format(call, key))
FROM keys, unnest(ARRAY[
    'bf_cms_count(bf_cms_agg(%s, 1, 0.1, 0.9), %1$s)', 'bf_cms_add_all(bf_cms_create(0.1), ARRAY[%s])',
    'bf_cms_count_each(bf_cms_create(0.1), %s)', 'bf_topk_list(bf_topk_agg(%s, 1))',
    'bf_topk_count(bf_topk_add_all(bf_topk_create(1), ARRAY[%s]), %1$s)']) call;

-- A misspelled call would give a clean error for every type, so each must work for text in every scheme.
-- 0A000 is a type that cannot be a key, and 42804 a key of another kind.  The others are the parser's:
-- an array where none is taken or the reverse (42883), a type with no array (42704), a bad literal (22P02).
SELECT call,
       count(DISTINCT scheme) FILTER (WHERE outcome = 'ok' AND type IN ('text'::regtype, 'text[]'::regtype))
       = count(DISTINCT scheme) AS takes_text,
       string_agg(DISTINCT outcome, ' ' ORDER BY outcome) FILTER (WHERE outcome <> 'ok') AS errors
FROM outcomes GROUP BY call ORDER BY call;

SELECT scheme, string_agg(type::text, ', ' ORDER BY type::text COLLATE "C") AS takes
FROM schemes, keys
WHERE type <> 'record'::regtype AND outcome(format('bf_add(bf_create(9, 0.01, %L), %s)', scheme, key)) = 'ok'
GROUP BY scheme ORDER BY scheme \g (format=wrapped columns=90)

-- NULL in each position of each function
SELECT bf_table_clear('t');
WITH arguments AS (
    SELECT p.oid, proname, n, type::regtype::text AS type, CASE type::regtype::text
        WHEN 'bloomfilter' THEN $$bf_create(9, 0.01, 'redis')$$
        WHEN 'bf_cms' THEN 'bf_cms_create(0.1)'
        WHEN 'bf_topk' THEN 'bf_topk_create(2)'
        WHEN 'anycompatiblenonarray' THEN $$'a'$$
        WHEN 'anycompatiblearray' THEN $$ARRAY['a']$$
        WHEN 'regclass' THEN $$'t'$$
        WHEN 'regtype' THEN $$'text'$$
        WHEN 'text' THEN $$'blocked'$$
        WHEN 'bytea' THEN $$b('a'::text)::bytea$$
        WHEN 'json' THEN $$'{}'$$
        WHEN 'double precision' THEN CASE WHEN proargnames[n] IN ('fpp', 'error', 'confidence') THEN '0.01' ELSE '9' END
        WHEN 'text[]' THEN $$'{a}'$$
        WHEN 'name' THEN $$'id'$$
        WHEN 'boolean' THEN 'false'
        WHEN 'interval' THEN $$'1 day'$$
        WHEN 'cstring' THEN $$''$$
        ELSE '2' END AS sample
    FROM members JOIN pg_proc p ON p.oid = objid, unnest(proargtypes) WITH ORDINALITY a (type, n)
    WHERE classid = 'pg_proc'::regclass AND 'internal'::regtype <> ALL (proargtypes)
), calls AS (
    SELECT a.proname, outcome(format('%s(%s)', a.proname,
               string_agg(CASE WHEN a.n = nulled.n THEN 'NULL' ELSE a.sample END, ', ' ORDER BY a.n)))
    FROM arguments a JOIN arguments nulled USING (oid)
    GROUP BY oid, a.proname, nulled.n
)
SELECT outcome, CASE WHEN outcome = 'ok' THEN count(*)::text ELSE string_agg(proname, ', ' ORDER BY proname) END AS calls
FROM calls GROUP BY outcome ORDER BY outcome;
