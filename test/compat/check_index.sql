-- Every row of test/compat/index.sql is found by each of its columns, and not by reading everything.
SET enable_seqscan = off;
SELECT 'index', count(*) = 600 AND (bf_index_info('fixture_index')).estimated_fpp < 0.01
FROM fixture_rows o
WHERE EXISTS (SELECT FROM fixture_rows
              WHERE id = o.id AND name = o.name AND day = o.day AND token = o.token AND numbers @> o.numbers
                AND document @> o.document AND line LIKE '%' || substr(o.line, 2) OFFSET 0)
  AND (EXISTS (SELECT FROM fixture_rows WHERE amount = o.amount OFFSET 0) OR EXISTS (SELECT FROM fixture_rows WHERE amount IS NULL AND id = o.id OFFSET 0));
RESET enable_seqscan;
