-- The index on log lines beside pg_trgm, and on documents, arrays and full text beside GIN.
CREATE EXTENSION pg_trgm;

CREATE FUNCTION choose(i int, salt int, VARIADIC choices text[]) RETURNS text IMMUTABLE
RETURN choices[1 + draw(i, salt, cardinality(choices))];
CREATE FUNCTION address(i int) RETURNS text IMMUTABLE
RETURN concat_ws('.', 10, draw(i, 1, 256), draw(i, 2, 256), draw(i, 3, 256));
CREATE FUNCTION mailbox(i int) RETURNS text IMMUTABLE
RETURN concat(choose(i, 4, 'anna', 'bo', 'carlos', 'devi', 'emeka', 'fatima', 'goran', 'hui'), '.', draw(i, 5, 1000000), '@',
              choose(i, 6, 'example.com', 'example.org', 'mail.example.net'));

-- Six kinds of line, with one in 100,000 of a seventh
CREATE FUNCTION log_line(i int) RETURNS text STABLE
RETURN CASE WHEN i % 100000 = 77 THEN format('ERROR node %s lost quorum after %s missed heartbeats', draw(i, 7, 40), draw(i, 8, 9))
ELSE CASE i % 6
    WHEN 0 THEN format('INFO %s /api/v2/%s/%s from %s status=%s in %s ms', choose(i, 9, 'GET', 'POST', 'PUT'),
                       choose(i, 10, 'orders', 'users', 'invoices', 'search'), draw(i, 11, 100000), address(i),
                       choose(i, 12, '200', '200', '404', '500'), draw(i, 13, 900))
    WHEN 1 THEN format('INFO user %s signed in with %s', mailbox(i), choose(i, 14, 'a password', 'a passkey', 'single sign-on'))
    WHEN 2 THEN format('DEBUG request %s queued on worker-%s', left(md5(i::text), 16), draw(i, 15, 64))
    WHEN 3 THEN format('WARN slow query on table %s took %s ms and read %s rows', choose(i, 16, 'orders', 'accounts', 'sessions'),
                       draw(i, 17, 9000), draw(i, 18, 1000000))
    WHEN 4 THEN format('INFO cache %s for key %s:%s', choose(i, 19, 'hit', 'miss', 'eviction'), choose(i, 20, 'profile', 'cart', 'price'),
                       draw(i, 21, 1000000))
    ELSE format('INFO job %s finished with exit code %s after %s retries', choose(i, 22, 'send-mail', 'resize-image', 'export-report'),
                draw(i, 23, 3), draw(i, 24, 5))
END END;

CREATE TABLE logs AS SELECT i AS id, log_line(i) AS line FROM generate_series(1, 2000000) i;
CREATE TABLE logs_gin AS TABLE logs;
CREATE TABLE more_logs AS SELECT i AS id, log_line(i) AS line FROM generate_series(2000001, 2300000) i;
CREATE TABLE docs AS
SELECT i AS id, ARRAY['kind' || draw(i, 1, 10), 'team' || draw(i, 2, 300), 'label' || draw(i, 3, 20000), 'ticket' || draw(i, 4, 1000000)] AS tags,
       jsonb_build_object('event', choose(i, 5, 'view', 'click', 'purchase'), 'session', left(md5(i::text), 12), 'ms', draw(i, 6, 2000),
                          'user', jsonb_build_object('id', draw(i, 7, 200000), 'plan', choose(i, 8, 'free', 'pro'))) AS doc
FROM generate_series(1, 1300000) i;
CREATE TABLE tagged AS SELECT id, tags FROM docs WHERE id <= 1000000;
CREATE TABLE tagged_gin AS TABLE tagged;
CREATE TABLE events AS SELECT id, doc FROM docs WHERE id <= 1000000;
CREATE TABLE events_gin AS TABLE events;
VACUUM (FREEZE, ANALYZE) logs, logs_gin, more_logs, docs, tagged, tagged_gin, events, events_gin;

-- Build both indexes of a pair of tables, once each, and compare their sizes.
CREATE PROCEDURE pg_temp.build(name text, ours text, theirs text, size_target text, time_target text) LANGUAGE plpgsql AS $$
DECLARE
    a numeric := (measure(format('CREATE INDEX ON %s USING bloomfilter (%s)', name, ours))).ms;
    b numeric := (measure(format('CREATE INDEX ON %s_gin USING gin (%s)', name, theirs))).ms;
    size numeric := pg_indexes_size(name::regclass);
BEGIN
    CALL report('Size, against GIN', size_target, round(size / pg_indexes_size((name || '_gin')::regclass), 2), pg_size_pretty(size));
    CALL report_times('Build, against GIN', time_target, a, b);
END $$;

-- Each search against a scan, and their geometric mean against GIN.
CREATE PROCEDURE pg_temp.search(name text, target text, mean_target text, VARIADIC conditions text[]) LANGUAGE plpgsql AS $$
DECLARE
    condition text;
    ours numeric;
    product numeric := 1;
BEGIN
    FOREACH condition IN ARRAY conditions LOOP
        ours := time_each(format('SELECT * FROM %s WHERE %s', name, condition), 5);
        product := product * ours / time_each(format('SELECT * FROM %s_gin WHERE %s', name, condition), 5);
        SET LOCAL enable_bitmapscan = off;
        CALL report_times('  ' || condition || ', times faster than a scan', target, ours,
                          time_each(format('SELECT * FROM %s WHERE %s', name, condition), 1));
        RESET enable_bitmapscan;
    END LOOP;
    CALL report('Their geometric mean, against GIN', mean_target, round(product ^ (1.0 / cardinality(conditions)), 2));
END $$;

-- A search that GIN does not serve, or not as it is written, against a scan.
CREATE PROCEDURE pg_temp.against_scan(name text, condition text) LANGUAGE plpgsql AS $$
DECLARE
    query text := format('SELECT * FROM %s WHERE %s', name, condition);
    ours numeric := time_each(query, 5);
BEGIN
    SET LOCAL enable_bitmapscan = off;
    CALL report_times('  ' || condition, '>= 50', ours, (measure(query)).ms);
END $$;

-- A search, against the same one written with @>.
CREATE PROCEDURE pg_temp.against_containment(name text, condition text, containment text) LANGUAGE plpgsql AS $$
BEGIN
    CALL report_times('  ' || condition || ', against @>', '<= 1.5', time_each(format('SELECT * FROM %s WHERE %s', name, condition), 50),
                      time_each(format('SELECT * FROM %s WHERE %s', name, containment), 50));
END $$;

CREATE FUNCTION pg_temp.percent_read(word text) RETURNS numeric LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE format('EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM logs WHERE line LIKE %L', '%' || word || '%') INTO plan;
    RETURN (plan #>> '{0, Plan, Lossy Heap Blocks}')::numeric * 100 / (pg_relation_size('logs') / 8192);
END $$;

\echo Log lines
CALL pg_temp.build('logs', 'line bf_ngram_ops', 'line gin_trgm_ops', '<= 0.2', '<= 0.1');
SELECT ARRAY(SELECT format('line LIKE %L', '%' || sought || '%')
             FROM unnest(ARRAY['lost quorum', left(md5('1200002'), 16), mailbox(1200001), address(1200000), 'segfault']) sought) AS searches \gset
CALL pg_temp.search('logs', '>= 50', '<= 1', VARIADIC :'searches'::text[]);
SELECT round(avg(pg_temp.percent_read(word)), 1) AS percent
FROM unnest('{panic, abort, crash, fatal, mutex, stall, zebra, quota, flush, spill}'::text[]) word \gset
CALL report('An absent word of five letters: percent of the table read', '<= 4', :percent);
\echo Other conditions, times faster than a scan
CALL pg_temp.against_scan('logs', $$line ~ 'node \d+ lost quorum after'$$);
CALL pg_temp.against_scan('logs', $$line ~ 'lost quorum|segmentation fault|out of memory'$$);
CALL pg_temp.against_scan('logs', $$lower(line) LIKE '%lost quorum%'$$);
CALL pg_temp.against_scan('logs', $$strpos(line, 'lost quorum') > 0$$);
CREATE TABLE russian AS SELECT translate(line, 'abcdefghiklmnopqrstuvwxyz', 'абцдефгхиклмнопщрстувшжыз') COLLATE "C.utf8" AS line FROM logs LIMIT 1000000;
CREATE INDEX ON russian USING bloomfilter (line bf_ngram_ops);
VACUUM (FREEZE, ANALYZE) russian;
CALL pg_temp.against_scan('russian', $$line ILIKE '%ЛОСТ ЩУОРУМ%'$$);
CALL compare_inserts('Insert 100,000 rows, against GIN', '<= 0.3', '<= 0.6', 'logs', 'logs_gin',
                     'SELECT * FROM more_logs WHERE (id - 2000001) / 100000 + 1 = %1$s');

\echo Documents
CALL pg_temp.build('events', 'doc', 'doc', '<= 0.33', NULL);
SELECT format('doc @> %L', jsonb_build_object('session', left(md5('600000'), 12))) AS search \gset
CALL pg_temp.search('events', '>= 100', NULL, :'search', $$doc @> '{"user": {"id": 4242}}'$$);
CALL pg_temp.against_containment('events', format($$doc ->> 'session' = %L$$, left(md5('600000'), 12)), :'search');
SELECT format('CALL pg_temp.against_containment(%L, %L, %L)', 'events', condition, $$doc @> '{"user": {"id": 4242}}'$$)
FROM unnest(ARRAY[$$doc #>> '{user, id}' = '4242'$$, $$doc @@ '$.user.id == 4242'$$, $$doc @? '$.user ? (@.id == 4242)'$$]) condition \gexec
CALL compare_inserts('Insert 100,000 rows, against GIN', '<= 0.5', NULL, 'events', 'events_gin',
                     'SELECT id, doc FROM docs WHERE (id - 1) / 100000 - 9 = %1$s');

\echo Arrays
CALL pg_temp.build('tagged', 'tags', 'tags', '<= 0.33', NULL);
SELECT format('tags @> %L', ARRAY[tags[4]]) AS search, tags[4] AS tag FROM docs WHERE id = 600000 \gset
CALL pg_temp.search('tagged', '>= 100', NULL, :'search');
CALL pg_temp.against_containment('tagged', format('%L = ANY (tags)', :'tag'), :'search');
CALL compare_inserts('Insert 100,000 rows, against GIN', '<= 0.5', NULL, 'tagged', 'tagged_gin',
                     'SELECT id, tags FROM docs WHERE (id - 1) / 100000 - 9 = %1$s');

-- Twenty words each, from a vocabulary in which a word's frequency falls with its rank
\echo Full text
CREATE TABLE all_texts AS
SELECT i AS id, array_to_tsvector(ARRAY(SELECT 'word' || floor(200000 ^ (draw(i, w, 1000000) / 1e6::float8)) FROM generate_series(1, 20) w)) AS words
FROM generate_series(1, 800000) i;
CREATE TABLE texts AS SELECT * FROM all_texts WHERE id <= 500000;
CREATE TABLE texts_gin AS TABLE texts;
VACUUM (FREEZE, ANALYZE) all_texts, texts, texts_gin;
CALL pg_temp.build('texts', 'words', 'words', '<= 0.35', '<= 0.15');
SELECT format('words @@ %L', word) AS search FROM texts, unnest(tsvector_to_array(words)) word
WHERE id BETWEEN 250000 AND 250009 ORDER BY length(word) DESC, word DESC LIMIT 1 \gset
CALL pg_temp.search('texts', '>= 50', NULL, :'search');
CALL compare_inserts('Insert 100,000 rows, against GIN', '<= 0.4', NULL, 'texts', 'texts_gin',
                     'SELECT * FROM all_texts WHERE (id - 1) / 100000 - 4 = %1$s');
DROP TABLE all_texts, texts, texts_gin, russian, logs, logs_gin, more_logs, docs, tagged, tagged_gin, events, events_gin;
