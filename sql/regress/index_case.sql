-- Ignoring case loses no row, for any character of Unicode that has a case, under each provider of collations.
SET max_parallel_workers_per_gather = 0;
SET jit = off;

-- The server need not have all of these.  Turkish, Lithuanian and Greek have rules of their own.
CREATE TABLE collations AS
SELECT DISTINCT collname::text AS name FROM pg_collation
WHERE collname IN ('C', 'C.utf8', 'tr_TR.utf8', 'pg_c_utf8', 'pg_unicode_fast', 'und-x-icu', 'tr-x-icu', 'lt-x-icu', 'el-x-icu')
  AND collencoding IN (-1, pg_char_to_encoding('UTF8'));

-- Returns the characters for which the index misses a row that meets a condition.  Each stands between
-- digits of its own, so no other row can supply its n-grams.  No script beyond plane 1 has case.
CREATE FUNCTION pg_temp.missed(name text) RETURNS SETOF text LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    r record;
BEGIN
    EXECUTE format($q$
        CREATE TABLE t WITH (fillfactor = 10) AS
        SELECT i AS id, c, (to_char(i, 'FM00000000') || 'x' || c || reverse(to_char(i, 'FM00000000'))) COLLATE %1$I AS line
        FROM (SELECT i, chr(i) FROM generate_series(1, 131071) i WHERE i NOT BETWEEN 55296 AND 57343
              UNION ALL SELECT 200000 + n, c FROM unnest(ARRAY[U&'I\0307', U&'i\0307', U&'I\0301', U&'J\0300', 'ßß', U&'\212Aí']) WITH ORDINALITY u (c, n)) s (i, c)
        WHERE lower(c COLLATE %1$I) <> c OR upper(c COLLATE %1$I) <> c$q$, name);
    CREATE INDEX ON t USING bloomfilter (line bf_ngram_ops(n = 8));

    -- A pattern may start or end within the letters that one character becomes.
    FOR r IN VALUES ('line ILIKE lower(o.line)'), ('line ILIKE upper(o.line)'), ('lower(line) LIKE lower(o.line)'), ('upper(line) LIKE upper(o.line)'),
                    ($s$upper(line) LIKE left(upper(o.line), 10) || '%'$s$), ($s$upper(line) LIKE '%' || right(upper(o.line), 9)$s$) LOOP
        RETURN QUERY EXECUTE format('SELECT c || '': '' || %1$L FROM t o WHERE %2$s AND NOT EXISTS (SELECT FROM t WHERE %2$s AND id = o.id OFFSET 0)',
                                    r.column1, r.column1);
    END LOOP;
    DROP TABLE t;
END $$;
SELECT name, missed FROM collations, pg_temp.missed(name) missed;

-- Words in these scripts are looked for, not passed over.
CREATE TABLE words AS SELECT md5(i::text) AS line FROM generate_series(1, 3000) i;
INSERT INTO words VALUES ('потеря кворума'), ('απώλεια σήματος'), ('élève déçu'), ('lỗi kết nối');
CREATE INDEX ON words USING bloomfilter (line bf_ngram_ops);
SELECT pattern, used, same, pages <= 2 AS few_pages
FROM unnest(ARRAY['%КВОРУМА%', '%ΣΉΜΑΤΟΣ%', '%ÉLÈVE DÉÇU%', '%LỖI KẾT NỐI%']) pattern, by_index(format('SELECT * FROM words WHERE line ILIKE %L', pattern));
DROP TABLE collations, words;
