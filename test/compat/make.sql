-- Make the tables of a release's dump.  docs/contributing.md has the commands.

-- For each kind, an expression of i, and the schemes that hold it.
CREATE TEMP VIEW fixture_keys (key, scheme) AS
SELECT key, unnest(schemes::text[]) FROM (VALUES
    ($$'clé ' || i$$, '{blocked, go, subms, redis, parquet, counting, cuckoo, guava, spark}'),
    ('int4send(i)', '{blocked, parquet}'),
    ('i', '{blocked, parquet, counting, guava, spark}'),
    ('i * 5000000000', '{blocked, parquet, guava, spark}'),
    ('(i / 4.0)::float4', '{parquet}'),
    ('(i / 3.0)::float8', '{blocked, parquet}'),
    ($$date '2024-02-28' + i$$, '{blocked, parquet}'),
    ('md5(i::text)::uuid', '{blocked, parquet}'),
    ('i / 4.0', '{blocked}'),
    ('i > 0', '{blocked, counting}'),
    ('i::oid', '{blocked}'),
    ('to_timestamp(i)', '{blocked}'),
    ('make_time(1, i, 0)', '{blocked}'),
    ('make_interval(months => i, secs => -i)', '{blocked}'),
    ($$inet '10.0.0.0/8' + i$$, '{blocked}'),
    ($$lpad(i::text, 12, '0')::macaddr$$, '{blocked}'),
    ($$ROW(i, 'a', NULL::date, ROW(true))$$, '{blocked}')
) v (key, schemes);

CREATE TABLE fixture_values (key text, scheme text, growth int, filter bloomfilter);
SELECT format('INSERT INTO fixture_values SELECT %L, %L, %s, bf_add_all(bf_create(%s, 0.01, %2$L, %3$s),
                                                                        array_agg(%1$s))
               FROM generate_series(1, 20) i', key, scheme, growth, CASE growth WHEN 0 THEN 20 ELSE 4 END)
FROM fixture_keys, unnest(ARRAY[0, 2]) growth
WHERE CASE growth WHEN 0 THEN scheme <> 'cuckoo'
                  ELSE key LIKE '%clé%' AND scheme IN ('blocked', 'redis', 'cuckoo') END \gexec
INSERT INTO fixture_values SELECT NULL, NULL, 0, bf_agg(1) WHERE false;

SELECT bf_table_add_all(bf_table_create('fixture_table', 100), ARRAY(SELECT generate_series(1, 1200)));
INSERT INTO fixture_values VALUES ('i', 'blocked', 2, bf_table_snapshot('fixture_table'));

-- From 1.1 on.  Key n has n copies.
CREATE TEMP VIEW fixture_words AS SELECT 'mot ' || n AS word FROM generate_series(1, 20) n, generate_series(1, n);
CREATE TABLE fixture_sketches AS
SELECT bf_cms_agg(word, 1, 0.05, 0.9) AS cms, bf_topk_agg(word, 3, 1, 25) AS topk,
       bf_topk_agg(word, 3, 1, 10) AS purged_topk
FROM fixture_words;
SELECT bf_table_add_all(bf_table_create_counting('fixture_counting', 1000, 1e-6), array_agg(word)),
       bf_table_add_all(bf_table_create_expiring('fixture_expiring', 1000, '1000 years', 1e-6), array_agg(word))
FROM fixture_words;

-- From 1.2 on: the triggers of a followed column, and an index's options.
CREATE TABLE fixture_source AS SELECT word FROM fixture_words;
CREATE INDEX ON fixture_source USING bloomfilter (word, word bf_ngram_ops (n = 4)) WITH (fpp = 0.001);
SELECT bf_table_set_secret(bf_table_create_counting('fixture_follower', 1000, 1e-6), NULL);
SELECT bf_table_follow('fixture_follower', 'fixture_source', 'word');

-- From 1.3 on, the other tables have secrets.  Add snapshots that carry one, a followed table with an
-- inheritance child, and a trigger that was disabled while its table gained a row.
CREATE TABLE fixture_snapshots AS
SELECT bf_table_snapshot('fixture_counting') AS counting, bf_table_snapshot('fixture_table') AS grown;
CREATE TABLE fixture_parent (k int);
CREATE TABLE fixture_child () INHERITS (fixture_parent);
INSERT INTO fixture_parent VALUES (1);
SELECT bf_table_set_secret(bf_table_create_counting('fixture_family', 1000, 1e-6), 'sixteen bytes...');
SELECT bf_table_follow('fixture_family', 'fixture_parent', 'k');
INSERT INTO fixture_child VALUES (2);
CREATE TABLE fixture_disabled (k int);
SELECT bf_table_follow(bf_table_create('fixture_behind', 1000, 1e-6), 'fixture_disabled', 'k');
ALTER TABLE fixture_disabled DISABLE TRIGGER ALL;
INSERT INTO fixture_disabled VALUES (1);
