-- After a procedure's COMMIT, the CHECK of a loop variable's domain runs with no snapshot.
SELECT bf_table_add(bf_table_create('banned', 100, 1e-6), 'root');
SELECT bf_table_create('used', 100, 1e-6);
SELECT bf_table_add_all(bf_table_create_counting('counted', 100, 1e-6), ARRAY['a', 'b']);
SELECT bf_table_add(bf_table_create_expiring('recent', 100, '1 day', 1e-6), 'root');

-- Each check is passed by every name but root.  Any statement after the COMMIT would take a snapshot.
\set ECHO none
SELECT format('CREATE DOMAIN checked AS text CHECK (%s)', condition),
       $$DO 'DECLARE name checked; BEGIN FOREACH name IN ARRAY ARRAY[''a'', ''b'', ''root''] LOOP
             RAISE NOTICE ''% passed'', name; COMMIT; END LOOP; END'$$,
       'DROP DOMAIN checked'
FROM unnest(ARRAY[
    $$NOT bf_table_contains('banned', VALUE)$$,
    $$NOT (bf_table_contains_each('banned', ARRAY[VALUE]))[1]$$,
    $$NOT bf_table_snapshot('banned') @> VALUE$$,
    $$(bf_table_info('banned')).layers = 1 AND VALUE <> 'root'$$,
    $$bf_table_add('banned', VALUE)$$,
    $$bf_table_clear('used') IS NOT NULL AND VALUE <> 'root'$$,
    $$bf_table_set_key_type('used', 'text') IS NOT NULL AND VALUE <> 'root'$$,
    $$bf_table_count('counted', VALUE) = 1$$,
    $$bf_table_remove('counted', VALUE)$$,
    $$bf_table_expire('recent') = 0 AND NOT bf_table_contains('recent', VALUE)$$,
    $$VALUE IS NULL OR VALUE <> 'root' AND bf_table_create('pg_temp.made_' || VALUE, 10) IS NOT NULL$$
]) condition \gexec
\set ECHO all

SELECT bf_table_contains_each('banned', ARRAY['a', 'b', 'c']) AS added;
DROP TABLE banned, used, counted, recent;
