-- Queries on a million skewed rows, with the index and without: it must help the rare keys and harm none.

-- Half of the rows have one of 20 values of k, and the rest are spread over 100,000 more.
CREATE TABLE skewed_plain AS
SELECT i AS id, md5(i::text)::uuid AS trace, CASE WHEN i % 2 = 0 THEN draw(i, 1, 20) ELSE 20 + draw(i, 2, 100000) END AS k,
       ARRAY['team' || draw(i, 3, 100), 'ticket' || draw(i, 4, 500000)] AS tags,
       CASE WHEN draw(i, 5, 1000) = 0 THEN 'connection reset by peer ' ELSE 'served request ' END || left(md5(i::text), 16) AS line
FROM generate_series(1, 1000000) i;
CREATE TABLE skewed AS TABLE skewed_plain;
ALTER TABLE skewed_plain ADD PRIMARY KEY (id);
ALTER TABLE skewed ADD PRIMARY KEY (id);
CREATE INDEX ON skewed USING bloomfilter (trace, k, tags, line bf_ngram_ops);
CREATE TABLE commonest AS SELECT generate_series(0, 19) AS k;
CREATE TABLE rare AS SELECT trace, tags[2] AS tag, '%' || right(line, 16) || '%' AS phrase FROM skewed WHERE id % 100000 = 77;
CREATE TABLE misjudged AS SELECT trace, id % 10 AS a, id % 10 AS b, id % 10 AS c, id % 10 AS d, id % 10 AS e FROM skewed WHERE id <= 100000;
VACUUM (FREEZE, ANALYZE) skewed, skewed_plain, commonest, rare, misjudged;
SELECT trace, tag, phrase FROM rare LIMIT 1 \gset

CREATE FUNCTION pg_temp.explained(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;

-- The best time of a query with its planning, over runs that alternate with another's for about a second.
CREATE FUNCTION pg_temp.best_times(queries text[], OUT ours numeric, OUT theirs numeric) LANGUAGE plpgsql AS $$
DECLARE
    first_started timestamptz := clock_timestamp();
    started timestamptz;
BEGIN
    FOR run IN 1..300 LOOP
        FOR repeat IN 1..CASE WHEN ours < 10 THEN 10 ELSE 1 END LOOP
            started := clock_timestamp();
            EXECUTE queries[1];
            ours := least(ours, extract(epoch FROM clock_timestamp() - started) * 1000);
        END LOOP;
        FOR repeat IN 1..CASE WHEN theirs < 10 THEN 10 ELSE 1 END LOOP
            started := clock_timestamp();
            EXECUTE queries[2];
            theirs := least(theirs, extract(epoch FROM clock_timestamp() - started) * 1000);
        END LOOP;
        EXIT WHEN run >= 2 AND clock_timestamp() > first_started + '0.7 s';
    END LOOP;
END $$;

-- Run a query on both tables.  Its $1 is replaced by the argument, or with "generic", left as a parameter.
CREATE PROCEDURE pg_temp.both_tables(work text, target text, query text, argument text = NULL, generic bool = false)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    queries text[] := ARRAY[query, replace(query, 'skewed', 'skewed_plain')];
    buffers numeric[];
    times record;
BEGIN
    FOR i IN 1..2 LOOP
        IF generic THEN
            EXECUTE format('PREPARE query_%s AS %s', i, queries[i]);
            queries[i] := format('EXECUTE query_%s', i) || coalesce('(' || quote_literal(argument) || ')', '');
        ELSE
            queries[i] := replace(queries[i], '$1', quote_nullable(argument));
        END IF;
        buffers[i] := (SELECT (plan -> 'Shared Hit Blocks')::numeric + (plan -> 'Shared Read Blocks')::numeric
                       FROM pg_temp.explained(queries[i]) plan);
    END LOOP;
    times := pg_temp.best_times(queries);
    CALL report_times(work || CASE WHEN generic THEN ', generic' ELSE '' END, target, times.ours, times.theirs);
    IF target LIKE '<=%' THEN
        CALL report('  Its buffers', target, round(buffers[1] / buffers[2], 2));
    END IF;
    DEALLOCATE ALL;
END $$;

CREATE PROCEDURE pg_temp.no_slower(work text, query text, argument text = NULL) LANGUAGE plpgsql AS $$
BEGIN
    CALL pg_temp.both_tables(work, '<= 1.3', query, argument);
    CALL pg_temp.both_tables(work, '<= 1.3', query, argument, true);
END $$;

CREATE PROCEDURE pg_temp.all_queries(trace text, tag text, phrase text) LANGUAGE plpgsql AS $$
BEGIN
    CALL pg_temp.no_slower('A join to the 20 commonest keys', 'SELECT sum(id) FROM commonest JOIN skewed USING (k)');
    CALL pg_temp.no_slower('max(id) for each of them', 'SELECT (SELECT max(id) FROM skewed WHERE k = c.k) FROM commonest c');
    CALL pg_temp.no_slower('A join whose outer side is underestimated',
                           'SELECT sum(id) FROM misjudged JOIN skewed USING (trace) WHERE a = $1 AND b = $1 AND c = $1 AND d = $1 AND e = $1', '1');
    CALL pg_temp.no_slower('A tag of 1% of rows, with a range of the primary key',
                           'SELECT * FROM skewed WHERE tags @> $1 AND id BETWEEN 400000 AND 450000', '{team7}');
    CALL pg_temp.no_slower('A phrase of 0.1% of rows, newest first',
                           'SELECT * FROM skewed WHERE line LIKE $1 ORDER BY id DESC LIMIT 50', '%reset by peer%');

    CALL pg_temp.both_tables('A rare key, times faster', '>= 100', 'SELECT * FROM skewed WHERE trace = $1', trace);
    CALL pg_temp.both_tables('  With ORDER BY and LIMIT', '>= 100', 'SELECT * FROM skewed WHERE trace = $1 ORDER BY id DESC LIMIT 20', trace);
    CALL pg_temp.both_tables('  Ten by a join', '>= 100', 'SELECT * FROM rare JOIN skewed USING (trace)');
    CALL pg_temp.both_tables('A rare tag', '>= 100', 'SELECT * FROM skewed WHERE tags @> $1', ARRAY[tag]::text);
    CALL pg_temp.both_tables('  With ORDER BY and LIMIT', '>= 100', 'SELECT * FROM skewed WHERE tags @> $1 ORDER BY id DESC LIMIT 20', ARRAY[tag]::text);
    CALL pg_temp.both_tables('  Ten by a join', '>= 100', 'SELECT * FROM rare JOIN skewed ON tags @> ARRAY[tag]');
    CALL pg_temp.both_tables('A rare phrase', '>= 100', 'SELECT * FROM skewed WHERE line LIKE $1', phrase);
    CALL pg_temp.both_tables('  With ORDER BY and LIMIT', '>= 100', 'SELECT * FROM skewed WHERE line LIKE $1 ORDER BY id DESC LIMIT 20', phrase);
    CALL pg_temp.both_tables('  Ten by a join', '>= 100', 'SELECT * FROM rare JOIN skewed ON line LIKE phrase');

    CREATE INDEX ON skewed (trace);
    CREATE INDEX ON skewed_plain (trace);
    CREATE INDEX ON skewed USING gin (tags);
    CREATE INDEX ON skewed_plain USING gin (tags);
    CALL pg_temp.no_slower('A rare key that a B-tree serves too', 'SELECT * FROM skewed WHERE trace = $1', trace);
    CALL pg_temp.no_slower('A tag that a GIN index serves too', 'SELECT * FROM skewed WHERE tags @> $1', ARRAY[tag]::text);
    DROP INDEX skewed_trace_idx, skewed_plain_trace_idx, skewed_tags_idx, skewed_plain_tags_idx;
END $$;

\echo random_page_cost = 4
CALL pg_temp.all_queries(:'trace', :'tag', :'phrase');
\echo random_page_cost = 1.1
SET random_page_cost = 1.1;
CALL pg_temp.all_queries(:'trace', :'tag', :'phrase');
RESET random_page_cost;

\echo Planning
SELECT format('CALL report(%L, %L, %s)', work || ', in ms more', '<= 0.2', round(ours - theirs, 3))
FROM (VALUES ('A key', format('trace = %L', :'trace')), ('A phrase', format('line LIKE %L', :'phrase')),
             ('A common phrase', $$line LIKE '%served request%'$$)) v (work, condition),
     pg_temp.best_times(ARRAY['EXPLAIN SELECT * FROM skewed WHERE ' || condition, 'EXPLAIN SELECT * FROM skewed_plain WHERE ' || condition]) \gexec

CREATE TABLE sliced (LIKE skewed) PARTITION BY RANGE (id);
CREATE TABLE sliced_plain (LIKE skewed) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE %1$s_%2$s PARTITION OF %1$s FOR VALUES FROM (%3$s) TO (%4$s)', name, i, i * 2000 + 1, i * 2000 + 2001)
FROM unnest('{sliced, sliced_plain}'::text[]) name, generate_series(0, 499) i \gexec
INSERT INTO sliced TABLE skewed;
INSERT INTO sliced_plain TABLE skewed;
CREATE INDEX ON sliced USING bloomfilter (trace);
VACUUM ANALYZE sliced, sliced_plain;
CREATE PROCEDURE pg_temp.plan_partitions(work text, target text) LANGUAGE plpgsql AS $$
DECLARE
    query text := format('EXPLAIN SELECT * FROM sliced WHERE trace = %L', md5('77'));
    times record := pg_temp.best_times(ARRAY[query, replace(query, 'sliced', 'sliced_plain')]);
BEGIN
    CALL report_times(work, target, times.ours, times.theirs);
END $$;
CALL pg_temp.plan_partitions('500 partitions, against no index at all', '<= 2');
CREATE INDEX btree ON sliced_plain (trace);
CALL pg_temp.plan_partitions('  Against a B-tree in its place', NULL);
DROP INDEX btree;
ALTER TABLE sliced ADD PRIMARY KEY (id);
ALTER TABLE sliced_plain ADD PRIMARY KEY (id);
CALL pg_temp.plan_partitions('  Against none, when both have a primary key', '<= 2');
DROP TABLE sliced;
DROP TABLE sliced_plain;
DROP TABLE skewed, skewed_plain, commonest, rare, misjudged;

\echo Size, in bytes a key, for 2,000 arrays of 1,000 keys and then 500,000 others
CREATE PROCEDURE pg_temp.uneven(work text, others int[]) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE uneven (keys int[]);
    CREATE INDEX inserted ON uneven USING bloomfilter (keys);
    INSERT INTO uneven SELECT ARRAY(SELECT generate_series(i * 1000, i * 1000 + 999)) FROM generate_series(1, 2000) i;
    INSERT INTO uneven SELECT others FROM generate_series(1, 500000);
    CREATE INDEX built ON uneven USING bloomfilter (keys);
    ANALYZE uneven;
    CALL report(work || ', built', '<= 15', round(pg_relation_size('built') / 2e6, 1), pg_size_pretty(pg_relation_size('built')));
    CALL report(work || ', inserted', '<= 15', round(pg_relation_size('inserted') / 2e6, 1), pg_size_pretty(pg_relation_size('inserted')));
    DROP TABLE uneven;
END $$;
CALL pg_temp.uneven('Empty arrays', '{}');
CALL pg_temp.uneven('NULLs', NULL);

-- A new session has not loaded the library.
\connect
\set plan 'SELECT min(time_each($$EXPLAIN SELECT * FROM fact WHERE name ~ ''user1''$$, 20)) AS ms FROM generate_series(1, 500)'
:plan \gset unloaded_
LOAD 'bloomfilter';
:plan \gset loaded_
CALL report_times('Planning with no such index: the library loaded, against not', '<= 1.02', :loaded_ms, :unloaded_ms);
