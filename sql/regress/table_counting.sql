-- Counting filter tables: every add counts, and a removal takes one copy away.
\pset null NULL

-- With the public hash, a table can be compared with a value.
SELECT bf_table_set_secret(bf_table_create_counting('names', 1000, 1e-6), NULL);
SELECT bf_table_count('names', 1) AS count_before, bf_table_remove('names', 1) AS remove_before,
       (bf_table_info('names')).key_kind;
SELECT bf_table_add_all('names', ARRAY['a', 'b', 'a', NULL, 'a ']), bf_table_add('names', 'b');
SELECT key, bf_table_count('names', key), bf_table_contains('names', key) FROM unnest(ARRAY['a', 'b', 'c', NULL]) key;
SELECT bf_table_remove_all('names', '[2:3][1:3]={{b,c,b},{NULL,b,a}}'::text[]), bf_table_remove('names', 'a'),
       bf_table_remove('names', NULL::text) AS null_key, bf_table_remove_all('names', '{}'::text[]) AS no_keys;
SELECT bf_table_count('names', 'a') AS a, bf_table_contains('names', 'b') AS b;
SELECT scheme, key_kind, capacity, fpp, growth, layers, hashes, estimated_count, estimated_fpp,
       bytes = (SELECT sum(length(data)) FROM names) AS bytes_of_rows
FROM bf_table_info('names');

SELECT bf_table_create('plain', 10);
CALL errors($$bf_table_remove('names', 1)$$, $$bf_table_remove(to_regclass('typo'), 1)$$,
            $$bf_table_expire('names')$$, $$bf_table_remove_all('plain', '{}'::int[])$$,
            $$bf_table_count('plain', 1)$$, $$bf_table_create_counting('t', -1)$$,
            $$bf_table_create_counting('t', 10, 1)$$, $$bf_table_create_counting('t', 1e9, 1e-15)$$);

-- Removing a key that is absent writes nothing, and a removal can be undone.
BEGIN;
SELECT bf_table_remove('names', 'c'), pg_current_xact_id_if_assigned() AS xid;
SELECT bf_table_remove('names', 'a');
ROLLBACK;
BEGIN READ ONLY;
SELECT bf_table_count('names', 'a') AS kept, outcome($$bf_table_remove('names', 'c')$$) AS remove;
COMMIT;

-- A cleared table still counts, and takes any kind of key.
SELECT bf_table_clear('names');
SELECT bf_table_snapshot('names') = bf_create(1000, 1e-6, 'counting', 0) AS as_new;
SELECT bf_table_add_all('names', ARRAY[ROW(1, 'a'::text), ROW(1, 'a'::text)]);
SELECT bf_table_count('names', ROW(1.0, 'a'::text)),
       bf_table_snapshot('names') = (SELECT bf_agg(ROW(1, 'a'::text), 1000, 1e-6, 'counting')
                                     FROM generate_series(1, 2)) AS equals_value;

-- Of two keys with one fingerprint, removing one leaves the other.  But a removal of a key that
-- was never added takes the other's copy.
SELECT bf_table_set_secret(bf_table_create_counting('short', 1, 0.5), 'sixteen bytes...');
SELECT bf_table_add('short', 0);
SELECT min(i) AS twin FROM generate_series(1, 100) i WHERE bf_table_contains('short', i) \gset
SELECT bf_table_add('short', :twin) AS new, bf_table_remove('short', :twin) AS removed;
SELECT bf_table_contains('short', 0) AS other_remains;
SELECT bf_table_remove('short', :twin) AS removed;
SELECT bf_table_contains('short', 0) AS other_remains;

-- Against an exact model, with fingerprints so short that most keys share theirs.
SELECT bf_table_set_secret(bf_table_create_counting('t', 600, 0.5), NULL), setseed(0.13);
CREATE TEMP TABLE held (k int);
DO $$
DECLARE
    keys int[];
BEGIN
    FOR step IN 1..200 LOOP
        IF random() < 0.55 THEN
            keys := ARRAY(SELECT (random() ^ 2 * 2000)::int FROM generate_series(0, (random() ^ 3 * 200)::int));
            INSERT INTO held SELECT unnest(keys);
            PERFORM bf_table_add_all('t', keys);
        ELSE
            WITH gone AS (DELETE FROM held WHERE random() < 0.05 RETURNING k) SELECT array_agg(k) INTO keys FROM gone;
            ASSERT true = ALL (coalesce(bf_table_remove_all('t', keys), '{}'));
        END IF;
        ASSERT NOT EXISTS (TABLE held) OR
               bf_table_snapshot('t') = (SELECT bf_agg(k, 600, 0.5, 'counting') FROM held);
    END LOOP;
END $$;
SELECT count(*) > 300 AS many_keys, bool_and(bf_table_count('t', k) >= copies) AS none_too_low,
       bool_or(bf_table_count('t', k) > copies) AS some_collide
FROM (SELECT k, count(*) AS copies FROM held GROUP BY k) s;
SELECT true = ALL (bf_table_remove_all('t', array_agg(k))) AS all_removed FROM held;
SELECT estimated_count, estimated_fpp FROM bf_table_info('t');

-- The rate is met at capacity, and the estimates are truthful below and above it.
CREATE FUNCTION pg_temp.filled(keys int, OUT met bool, OUT truthful bool, OUT as_snapshot bool)
LANGUAGE plpgsql AS $$
DECLARE
    rate float8;
BEGIN
    PERFORM bf_table_set_secret(bf_table_create_counting('rated', 10000), 'sixteen bytes...');
    PERFORM bf_table_add_all('rated', ARRAY(SELECT generate_series(1, keys)));
    rate := (SELECT avg(passed::int)
             FROM unnest(bf_table_contains_each('rated', ARRAY(SELECT generate_series(-100000, -1)))) passed);
    SELECT rate <= 0.01 + tolerance(0.01, 1e5),
           abs(rate - t.estimated_fpp) <= tolerance(rate, 1e5) AND abs(t.estimated_count / keys - 1) < 0.01,
           (t.estimated_count, t.estimated_fpp) = (v.estimated_count, v.estimated_fpp)
    INTO met, truthful, as_snapshot FROM bf_table_info('rated') t, bf_info(bf_table_snapshot('rated')) v;
    DROP TABLE rated;
END $$;
SELECT keys, result.* FROM unnest(ARRAY[2000, 10000, 100000]) keys, pg_temp.filled(keys) result;

-- A key that is added a million times costs a few bytes.
SELECT bf_table_add(bf_table_create_counting('hot', 1000), 1);
SELECT bytes AS before FROM bf_table_info('hot') \gset
SELECT false = ALL (bf_table_add_all('hot', array_fill(1, ARRAY[1000000]))) AS none_new;
SELECT bf_table_count('hot', 1), bytes - :before AS more_bytes FROM bf_table_info('hot');

-- A row that is given 10,000 times its share of keys is toasted, and loses none.
SELECT bf_table_set_secret(bf_table_create_counting('overfull', 5, 1e-12), NULL);
SELECT true = ALL (bf_table_add_all('overfull', array_agg(i))) AS all_new
FROM generate_series(1, 50000) i;
SELECT count(*) FILTER (WHERE length(data) > 100000) AS long_rows FROM overfull;
SELECT bool_and(bf_table_remove('overfull', i) AND bf_table_add('overfull', -i)) AS swapped FROM generate_series(1, 5) i;
SELECT bf_table_snapshot('overfull') = bf_agg(CASE WHEN i <= 5 THEN -i ELSE i END, 5, 1e-12, 'counting') AS equals_value
FROM generate_series(1, 50000) i;

-- Rows are made on first use, so a huge table is immediate, and so is its snapshot.
SELECT bf_table_add(bf_table_create_counting('huge', 1e13), 1);
SELECT bytes < 100 AS takes_no_room, bf_table_snapshot('huge') @> 1 AS in_snapshot FROM bf_table_info('huge');

DROP TABLE names, plain, short, t, hot, overfull, huge;
