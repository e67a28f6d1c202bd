-- The table whose index is kept in 1.2-index.gz.  Its rows must always lie on the same pages.
CREATE TABLE fixture_rows AS
SELECT i AS id, nullif(i % 900, 5) * 0.5 AS amount, 'name ' || i AS name, date '2024-01-01' + i AS day, md5(i::text)::uuid AS token,
       ARRAY[i, -i] AS numbers, jsonb_build_object('id', i, 'k' || i, jsonb_build_array('v' || i)) AS document,
       'Line ' || md5(i::text)::char(6) AS line
FROM generate_series(1, 600) i;
CREATE INDEX fixture_index ON fixture_rows USING bloomfilter (id, amount, name, day, token, numbers, document, line bf_ngram_ops);
