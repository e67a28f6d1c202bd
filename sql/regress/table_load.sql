-- A filter table from a snapshot has the same answers, and goes on growing within its rate.
CREATE FUNCTION reloaded(capacity int, growth int, keys int, OUT layers int, OUT same_answers bool,
                         OUT same_snapshot bool, OUT keeps_keys bool, OUT keeps_rate bool)
LANGUAGE plpgsql AS $$
DECLARE
    original regclass := bf_table_create('original', capacity, 0.01, growth);
    probes int[] := ARRAY(SELECT generate_series(1, 3 * keys + 1000));
    copy regclass;
BEGIN
    PERFORM bf_table_set_secret(original, 'sixteen bytes...');
    PERFORM bf_table_add_all(original, probes[:keys]);
    copy := bf_table_load('copy', bf_table_snapshot(original));
    layers := (bf_table_info(copy)).layers;
    same_answers := bf_table_contains_each(copy, probes) = bf_table_contains_each(original, probes);
    same_snapshot := bf_table_snapshot(copy) = bf_table_snapshot(original);
    PERFORM bf_table_add_all(copy, probes[keys + 1:]);
    keeps_keys := true = ALL (bf_table_contains_each(copy, probes));
    keeps_rate := (bf_table_info(copy)).estimated_fpp < 0.01;
    DROP TABLE original, copy;
END $$;
SELECT * FROM (VALUES (1e4, 2, 0), (1e4, 2, 5000), (1e4, 2, 11000), (100, 2, 9000), (100, 5, 9000),
                      (1e5, 0, 9000)) v (capacity, growth, keys),
              reloaded(capacity::int, growth, keys);
DROP FUNCTION reloaded;

-- A snapshot that has gained keys can be loaded, until it grows a layer of its own.
SELECT bf_table_set_secret(bf_table_create('original', 1e4), 'sixteen bytes...');
SELECT cardinality(bf_table_add_all('original', ARRAY(SELECT generate_series(1, 5000))));
SELECT bf_table_load('copy', bf_add_all(bf_table_snapshot('original'), ARRAY(SELECT generate_series(5001, 9000))));
SELECT bool_and(bf_table_contains('copy', i)) AS found FROM generate_series(1, 9000) i;

-- The kind of key comes with it, and other values are refused.
CALL errors($$bf_table_add('copy', 'text')$$, $$bf_table_load('copy', bf_table_snapshot('original'))$$,
            $$bf_table_load('other', bf_create(1e4))$$);
SELECT bf_table_create_counting('counting', 100);
SELECT outcome(format($$bf_table_load('other', %s)$$, value))
FROM unnest(ARRAY[$$bf_table_snapshot('counting')$$, $$bf_create(100, 0.01, 'redis')$$,
                  '(SELECT bf_agg(1) WHERE false)', '(SELECT bf_agg(1))',
                  $$bf_add_all(bf_table_snapshot('copy'), ARRAY(SELECT generate_series(1, 20000)))$$]) value;
DROP TABLE original, copy, counting;
