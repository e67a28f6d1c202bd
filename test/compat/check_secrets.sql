-- What releases have stored from 1.3 on: format version 3, and more ways to follow a column.
SELECT bf_table_load('fixture_loaded', grown) AS ignored FROM fixture_snapshots \gset
SELECT 'secrets' AS fixture,
       get_byte(counting::bytea, 4) = 3 AND get_byte(grown::bytea, 4) = 3
       AND (SELECT bool_and(bf_count(counting, 'mot ' || n) = n) FROM generate_series(1, 20) n)
       AND (SELECT bool_and(grown @> i AND bf_table_contains('fixture_loaded', i)) FROM generate_series(1, 1200) i) AS holds
FROM fixture_snapshots;

SELECT bf_table_set_secret(bf_table_create_counting('fixture_today', 1000, 1e-6), 'sixteen bytes...') AS ignored \gset
SELECT bf_table_add_all('fixture_today', ARRAY[1, 2, 3]) AS ignored \gset
INSERT INTO fixture_child VALUES (3);
ALTER TABLE fixture_disabled ENABLE TRIGGER ALL;
SELECT 'catching up' AS fixture,
       bf_table_snapshot('fixture_family') = bf_table_snapshot('fixture_today') AND bf_table_contains('fixture_behind', 1) AS holds;
DROP TABLE fixture_loaded, fixture_today;
