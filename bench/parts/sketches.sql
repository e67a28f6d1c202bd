-- Sketches of skewed text keys: the nth commonest of two million words is drawn in proportion to 1 / n.
CREATE TABLE words AS
SELECT 'word' || floor(2e6::float8 ^ (hashint4(i) / 2::float8 ^ 32 + 0.5))::int AS word
FROM generate_series(1, 5000000) i;
VACUUM (FREEZE, ANALYZE) words;

CREATE TABLE stored_sketches AS SELECT bf_cms_agg(word) AS cms, bf_topk_agg(word, 10) AS topk FROM words;
ANALYZE stored_sketches;

\set count 'SELECT count(word) FROM words'
CALL compare('bf_topk_agg, against count', '<= 2.5', 'SELECT bf_topk_agg(word, 10) FROM words', :'count');
CALL compare('bf_cms_agg, against count', '<= 1.8', 'SELECT bf_cms_agg(word) FROM words', :'count');
CALL compare('bf_cms_count of a stored sketch, against count', NULL,
             'SELECT count(bf_cms_count((SELECT cms FROM stored_sketches), word)) FROM words', :'count');
CALL compare('bf_topk_count of a stored sketch, against count', NULL,
             'SELECT count(bf_topk_count((SELECT topk FROM stored_sketches), word)) FROM words', :'count');

DROP TABLE words, stored_sketches;

-- Twenty of these sketches fit in the cache.
CREATE TABLE many_sketches AS
SELECT n, bf_topk_agg('word' || (i * 7 + n), 10, 1 + i % 5, 30000) AS topk
FROM generate_series(1, 40) n, generate_series(1, 40000) i GROUP BY n;
\set in_turns 'SET LOCAL bloomfilter.cache_size = ''20MB''; SELECT sum((SELECT sum(bf_topk_count(topk, ''word'' || k * 531)) FROM many_sketches WHERE n <= %s)) FROM generate_series(1, 300) k'
CALL compare('bf_topk_count in 40 sketches by turns, against the 20 that fit', '<= 6',
             format(:'in_turns', 40), format(:'in_turns', 20));
DROP TABLE many_sketches;
