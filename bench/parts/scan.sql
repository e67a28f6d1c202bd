-- Probing and building a page at a time, and hand-written prefilters.
CALL store_filters();

\set probe 'SELECT count(*) FROM fact WHERE bf_contains((SELECT %I FROM stored), %I)'
CALL compare('Probe a 1.2 MB filter, against scan', '<= 0.55',
             format(:'probe', 'numbers', 'k'), query('scan'));
CALL compare('The same with text keys', '<= 0.55',
             format(:'probe', 'names', 'name'), query('text scan'));
CALL compare('Probe a full 12 MB filter, against scan', '<= 0.7',
             format(:'probe', 'large', 'k'), query('scan'));
CALL compare('The 1.2 MB filter from a joined table, against scan', '<= 0.6',
             'SELECT count(*) FROM fact, stored WHERE bf_contains(numbers, k)', query('scan'));

-- Snapshots of filter tables that hold dim's keys, with a secret and without.
CREATE PROCEDURE compare_secret(work text, key name) LANGUAGE plpgsql AS $$
DECLARE
    probe text := 'SELECT count(*) FROM fact WHERE bf_contains((SELECT %I FROM snapshots), %I)';
BEGIN
    PERFORM bf_table_create('with_secret', 1.2e6), bf_table_set_secret(bf_table_create('without', 1.2e6), NULL);
    EXECUTE format($q$SELECT bf_table_add_all('with_secret', array_agg(%1$I)), bf_table_add_all('without', array_agg(%1$I))
                      FROM dim$q$, key);
    CREATE TABLE snapshots AS SELECT bf_table_snapshot('with_secret') AS secret, bf_table_snapshot('without') AS public;
    CALL compare(work, '<= 1.5', format(probe, 'secret', key), format(probe, 'public', key));
    DROP TABLE with_secret, without, snapshots;
END $$;
CALL compare_secret('Probe a snapshot with a secret, against the public hash', 'k');
CALL compare_secret('The same with text keys', 'name');

CREATE TABLE pairs AS SELECT bf_agg(ROW(k, amount)) AS filter FROM fact WHERE amount % 100 = 0;
CALL compare('Probe with a key of two columns, against scan', '<= 1',
             'SELECT count(*) FROM fact WHERE (SELECT filter FROM pairs) @> ROW(k, amount)', query('scan'));

CALL compare('bf_agg(k, 5e6), against count', '<= 0.7',
             'SELECT bf_agg(k, 5e6) FROM fact', 'SELECT count(k) FROM fact');
CALL compare('bf_agg(name, 5e6), against count', '<= 0.8',
             'SELECT bf_agg(name, 5e6) FROM fact', 'SELECT count(name) FROM fact');
CALL compare('bf_agg(k), sized automatically, against count', '<= 1.1',
             'SELECT bf_agg(k) FROM fact', 'SELECT count(k) FROM fact');

CREATE TABLE saturated AS SELECT bf_agg(k, 1e6) AS filter FROM fact;
\set pass_all 'SELECT count(*) FROM fact WHERE bf_contains((SELECT filter FROM saturated), k)'
CALL compare('A filter that passes every row, against the node off', '<= 1',
             :'pass_all', 'SET LOCAL bloomfilter.enable_scan = off; ' || :'pass_all');

CALL compare('Prefiltered join, times faster than the join', '>= 3.5',
             query('prefiltered join'), query('join'));
