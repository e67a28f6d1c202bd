-- The sketches and the tables that forget, which releases have stored from 1.1 on.  Key n has n copies.
CREATE TEMP VIEW words AS SELECT 'mot ' || n AS word, n FROM generate_series(1, 20) n;

SELECT 'sketches' AS fixture,
       cms::bytea = (SELECT bf_cms_agg(word, n, 0.05, 0.9)::bytea FROM words)
       AND (SELECT bool_and(bf_topk_count(bf_topk_merge(topk, today), word) = 2 * n
                            AND bf_topk_count(purged_topk, word) >= n) FROM words)
       AND ARRAY(SELECT key FROM bf_topk_list(topk)) = '{mot 20, mot 19, mot 18}' AS holds
FROM fixture_sketches, (SELECT bf_topk_agg(word, 3, n, 25) FROM words) t (today);

SELECT true = ALL (bf_table_remove_all('fixture_counting', array_agg(word))) AS removed,
       false = ALL (bf_table_add_all('fixture_expiring', array_agg(word))) AS renewed
FROM words \gset
SELECT 'forgetting' AS fixture, :'removed' AND :'renewed' AND
       bool_and(bf_table_count('fixture_counting', word) = n - 1 AND bf_table_contains('fixture_expiring', word)) AS holds
FROM words;
DROP VIEW words;
