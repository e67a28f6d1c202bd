-- Ten times the data, against the usual size.  Work that grows with the data gives 10.
CREATE SCHEMA large;
SET search_path = large, public;
CALL make_data(10);
VACUUM (FREEZE, ANALYZE) fact, dim;
CALL store_filters(10);
RESET search_path;
CALL store_filters();
CHECKPOINT;

-- Called at the end of a select list, while the query still holds everything.
CREATE FUNCTION memory_now() RETURNS numeric VOLATILE
RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts);

DO $$
DECLARE
    work text;
    query text;
    memory numeric[];
    used numeric;
    before numeric;
BEGIN
    FOR work, query IN VALUES
        ('count(k), for comparison', 'SELECT memory_now(), count(k) FROM %1$I.fact'),
        ('bf_agg with a capacity', 'SELECT memory_now(), bf_agg(k, 5e6 * %2$s) IS NULL FROM %1$I.fact'),
        ('bf_agg without', 'SELECT memory_now(), bf_agg(k) IS NULL FROM %1$I.fact'),
        ('Probing a stored filter', 'SELECT memory_now(), count(*) FROM %1$I.fact
                                     WHERE bf_contains((SELECT numbers FROM %1$I.stored), k)'),
        ('Loading a filter table', $q$SELECT memory_now(), bf_table_add_all(bf_table_create('pg_temp.t' ||
                                          txid_current(), 1e6 * %2$s), array_agg(k)) IS NULL FROM %1$I.dim$q$)
    LOOP
        CALL compare(work || ': time', NULL, format(query, 'large', 10), format(query, 'public', 1));

        -- The first holds nothing, and the last has freed its own memory by the end.
        CONTINUE WHEN work ~ '^(count|Loading)';

        memory := '{}';
        FOR scale IN REVERSE 10..1 BY 9 LOOP
            COMMIT;
            before := memory_now();
            EXECUTE format(query, CASE scale WHEN 1 THEN 'public' ELSE 'large' END, scale) INTO used;
            memory := memory || (used - before);
        END LOOP;
        CALL report(work || ': memory', NULL, round(memory[1] / memory[2], 2),
                    pg_size_pretty(memory[1]) || ', against ' || pg_size_pretty(memory[2]));
    END LOOP;
END $$;
