-- Ten times the data, against the usual size.  Work that grows with the data gives 10.
CREATE SCHEMA large;
SET search_path = large, public;
CALL make_data(10);
VACUUM (FREEZE, ANALYZE) fact, dim;
CALL store_filters(10);
RESET search_path;
CALL store_filters();
CHECKPOINT;

-- Each query is a format that takes a schema and its scale.
CREATE TABLE works (work text, query text);
INSERT INTO works VALUES
    ('count(k), for comparison', 'SELECT count(k) FROM %1$I.fact'),
    ('bf_agg with a capacity', 'SELECT bf_agg(k, 5e6 * %2$s) IS NULL FROM %1$I.fact'),
    ('bf_agg without', 'SELECT bf_agg(k) IS NULL FROM %1$I.fact'),
    ('Probing a stored filter', 'SELECT count(*) FROM %1$I.fact
                                 WHERE bf_contains((SELECT numbers FROM %1$I.stored), k)'),
    ('Loading a filter table', $$SELECT bf_table_add_all(bf_table_create('pg_temp.t' || txid_current(), 1e6 * %2$s),
                                                         array_agg(k)) IS NULL FROM %1$I.dim$$);

SELECT format('CALL compare(%L, NULL, %L, %L)', work || ': time', format(query, 'large', 10), format(query, 'public', 1))
FROM works \gexec

-- How far a work raises the peak memory of a new process.  A peak never falls, so the small size goes first.
CREATE PROCEDURE compare_memory(name text) LANGUAGE plpgsql AS $$
DECLARE
    template text := (SELECT query FROM works WHERE work = name);
    before numeric;
    usual numeric;
    tenfold numeric;
BEGIN
    -- Shared buffers count as a process's memory once it has touched them.
    PERFORM (SELECT count(*) FROM public.fact), (SELECT count(*) FROM large.fact);
    before := kilobytes('VmRSS');
    EXECUTE format(template, 'public', 1);
    usual := (kilobytes('VmHWM') - before) * 1024;
    EXECUTE format(template, 'large', 10);
    tenfold := (kilobytes('VmHWM') - before) * 1024;
    CALL report(name || ': memory', NULL, round(tenfold / usual, 2),
                pg_size_pretty(tenfold) || ', against ' || pg_size_pretty(usual));
END $$;

\connect
CALL compare_memory('bf_agg with a capacity');
\connect
CALL compare_memory('bf_agg without');
\connect
CALL compare_memory('Probing a stored filter');
