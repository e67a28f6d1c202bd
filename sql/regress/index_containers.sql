-- Arrays and jsonb in an index give the rows that a scan does.
SELECT setseed(0.875);
SET max_parallel_workers_per_gather = 0;
CREATE TYPE level AS ENUM ('low', 'high');
CREATE DOMAIN amounts AS numeric[];
CREATE TABLE items (id int, tags text[], sums amounts, levels level[], doc jsonb);
INSERT INTO items SELECT i, ARRAY['common', 'tag' || i], ARRAY[i], '{low}', jsonb_build_object('id', i, 'user', jsonb_build_object('name', 'n' || i))
FROM generate_series(1, 6000) i;
CREATE INDEX items_index ON items USING bloomfilter (tags, sums, levels, doc, id);
INSERT INTO items (tags, sums, levels, doc) VALUES
    ('{{a, NULL}, {b, c}}', '{0.50}', '{high}', '{"n": 1.0, "list": [1, "x", {"deep": [null, true]}], "empty": {}}'),
    ('{}', NULL, NULL, '["top", ["inner"], 2.50]'), (NULL, '{}', '{}', '"alone"'), ('{NULL}', NULL, NULL, 'null');
ANALYZE items;

SELECT condition, used, same, result, pages <= 3 AS few_pages FROM unnest(ARRAY[
    $$tags @> '{tag77, common}'$$, $$tags @> '{tag77, tag5000}'$$, $$tags && '{tag77, tag5000, NULL}'$$, $$tags @> '{c, a}'$$,
    $$tags @> '{a, NULL}'$$, $$tags @> '{NULL}'$$, $$tags @> '{}'$$, $$tags && '{}'$$, $$tags && '{NULL}'$$, 'tags IS NULL',
    $$'{tag77}' <@ tags$$, $$sums @> '{0.5}'$$, $$levels && '{high}'$$,
    $$doc @> '{"id": 77}'$$, $$doc @> '{"id": "77"}'$$, $$doc @> '{"user": {"name": "n77"}}'$$, $$doc @> '{"name": "n77"}'$$,
    $$doc @> '{"n": 1}'$$, $$doc @> '{"list": [{"deep": [true]}, 1.00]}'$$, $$doc @> '{"list": "x"}'$$, $$doc @> '{"empty": {}}'$$,
    $$doc @> '"top"'$$, $$doc @> '2.5'$$, $$doc @> '[["inner"]]'$$, $$doc @> '["alone"]'$$, $$doc @> '"alone"'$$, $$doc @> 'null'$$,
    $$doc @> '{}'$$, $$doc @> '[]'$$, $$doc ? 'list'$$, $$doc ? 'deep'$$, $$doc ? 'top'$$, $$doc ? 'alone'$$, $$doc ? 'inner'$$,
    $$doc ?| '{top, list, NULL}'$$, $$doc ?& '{n, list, NULL}'$$, $$doc ?& '{n, top}'$$, $$doc ?| '{}'$$, $$doc ?& '{}'$$,
    $$doc ? 'id' AND tags @> '{tag77}' AND id = 77$$
]) condition, by_index('SELECT * FROM items WHERE ' || condition);

SELECT condition, plan_has('SELECT FROM items WHERE ' || condition, 'items_index') AS chosen FROM unnest(ARRAY[
    $$tags @> '{tag77}'$$, $$doc @> '{"id": 77}'$$, $$doc ? 'list'$$, $$tags @> '{common}'$$, $$tags @> '{}'$$, $$doc ? 'id'$$]) condition;

-- Random documents, each searched for by a random other
CREATE FUNCTION pg_temp.document(depth int) RETURNS jsonb VOLATILE LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE pick('scalar', 'array', 'object', 'object')
        WHEN CASE WHEN depth > 0 THEN 'array' END THEN
            (SELECT coalesce(jsonb_agg(pg_temp.document(depth - 1)), '[]') FROM generate_series(1, floor(random() * 4)::int))
        WHEN CASE WHEN depth > 0 THEN 'object' END THEN
            (SELECT coalesce(jsonb_object_agg(pick('a', 'b', 'a '), pg_temp.document(depth - 1)), '{}')
             FROM generate_series(1, floor(random() * 3)::int))
        ELSE pick('1', '1.0', '-0', '0', '1e2', '100', '"a"', '"b"', '"1"', 'true', 'false', 'null')::jsonb END;
END $$;
CREATE TABLE documents WITH (fillfactor = 10) AS SELECT pg_temp.document(3) AS doc, repeat('x', 300) AS pad FROM generate_series(1, 400);
CREATE INDEX ON documents USING bloomfilter (doc);
SELECT count(*) FILTER (WHERE result <> '0 rows' AND pages < 100) > 40 AS many_narrowed, string_agg(doc::text, '; ') FILTER (WHERE NOT same) AS differing
FROM (SELECT pg_temp.document(2) AS doc FROM generate_series(1, 150)) q, by_index(format('SELECT doc FROM documents WHERE doc @> %L', doc));

-- An array of a million elements costs accuracy only in its own range.
INSERT INTO items (sums) SELECT array_agg(-i) FROM generate_series(1, 1000000) i;
SELECT * FROM by_index($$SELECT id FROM items WHERE sums @> '{-999999}'$$);

CALL errors('CREATE INDEX ON items USING bloomfilter ((ARRAY[point(id, id)]))');
DROP TABLE items, documents;
DROP TYPE amounts, level;
