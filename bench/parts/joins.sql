-- Automatic prefiltering, on against off, with the same SQL.
SELECT bf_prefilter_joins(false) \gset
\set text_join 'SELECT count(*), sum(amount) FROM fact JOIN dim USING (name)'

CALL compare('The join, times faster', '>= 4.5', automatic(query('join')), query('join'));
CALL compare('The same with text keys', '>= 3.5', automatic(:'text_join'), :'text_join');
SET max_parallel_workers_per_gather = 1;
CALL compare('The same with a parallel worker', '>= 3', automatic(query('join')), query('join'));
RESET max_parallel_workers_per_gather;

-- With a small build side, the join itself costs least, and any waste shows most.
CREATE TABLE matched AS SELECT (1 + k % 10000) * 100 AS k, amount FROM fact;
CREATE TABLE few AS SELECT k FROM dim WHERE k <= 1000000;
VACUUM (FREEZE, ANALYZE) matched, few;
\set all_match 'SELECT count(*), sum(amount) FROM matched JOIN %I USING (k)'
CALL compare('Every row matches one of a million, against off', '<= 1.05',
             automatic(format(:'all_match', 'dim')), format(:'all_match', 'dim'));
CALL compare('Every row matches one of 10,000', '<= 1.05',
             automatic(format(:'all_match', 'few')), format(:'all_match', 'few'));
DROP TABLE matched, few;

-- Ten tables in a chain, for planning and for a short look-up
SELECT format('CREATE TABLE link%s AS SELECT i AS id, 1 + i * 7 %% 10000 AS next FROM generate_series(1, 10000) i', n),
       format('ALTER TABLE link%s ADD PRIMARY KEY (id)', n), format('VACUUM ANALYZE link%s', n)
FROM generate_series(1, 10) n \gexec
SELECT 'SELECT count(*) FROM link1 ' || string_agg(format('JOIN link%s ON link%1$s.id = link%s.next', n, n - 1), ' ')
       AS ten_way
FROM generate_series(2, 10) n \gset

-- The least of many planning times, as EXPLAIN gives them.
CREATE FUNCTION planning_times(query text, OUT ours numeric, OUT theirs numeric) LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    FOR run IN 1..2000 LOOP
        PERFORM set_config('bloomfilter.prefilter_joins', (run % 2 = 0)::text, true);
        EXECUTE 'EXPLAIN (SUMMARY, FORMAT JSON) ' || query INTO plan;
        IF run % 2 = 0 THEN
            ours := least(ours, (plan -> 0 -> 'Planning Time')::numeric);
        ELSE
            theirs := least(theirs, (plan -> 0 -> 'Planning Time')::numeric);
        END IF;
    END LOOP;
END $$;
SELECT * FROM planning_times(:'ten_way') \gset
CALL report_times('Planning a ten-way join, against off', '<= 1.05', :ours, :theirs);
