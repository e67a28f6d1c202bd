-- A filter table that followed a column when it was dumped, from 1.2 on, still does.
CREATE TEMP VIEW agreement AS
SELECT bf_table_snapshot('fixture_follower') = bf_agg(word, 1000, 1e-6, 'counting') AS exact FROM fixture_source;

DELETE FROM fixture_source WHERE word LIKE 'mot 1%';
INSERT INTO fixture_source VALUES ('nouveau');
SELECT exact AS after_writes FROM agreement \gset
TRUNCATE fixture_source;
INSERT INTO fixture_source VALUES ('seul');
SELECT 'following' AS fixture, :'after_writes' AND exact AS holds FROM agreement;
DROP VIEW agreement;
