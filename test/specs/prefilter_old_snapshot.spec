# A snapshot that is older than a constraint sees rows that break it, so a join must not skip by that constraint.

setup
{
	CREATE TABLE ranged (k int) PARTITION BY RANGE (k);
	CREATE TABLE ranged_low PARTITION OF ranged FOR VALUES FROM (0) TO (10);
	CREATE TABLE ranged_other PARTITION OF ranged DEFAULT;
	CREATE TABLE loose (k int);
	CREATE TABLE parent (k int);
	CREATE TABLE child () INHERITS (parent);
	CREATE TABLE keys AS SELECT 15 AS k;
	INSERT INTO ranged VALUES (5), (15);
	INSERT INTO loose VALUES (15), (25);
	INSERT INTO child VALUES (5), (15);
	ALTER TABLE child ADD CONSTRAINT later CHECK (k < 10) NOT VALID;
}
teardown { DROP TABLE IF EXISTS ranged, loose, parent, child, keys; }

session reader
setup
{
	SELECT bf_prefilter_joins();
	SET bloomfilter.debug_all_filters = on;
	SET enable_nestloop = off;
}
step start { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM keys; }
step join_ranged { SELECT count(ranged) FROM keys LEFT JOIN ranged USING (k); }
step join_parent { SELECT count(parent) FROM keys LEFT JOIN parent USING (k); }
step end { COMMIT; }

session writer
step validate { DELETE FROM child WHERE k = 15; ALTER TABLE child VALIDATE CONSTRAINT later; }
step attach { DELETE FROM loose WHERE k = 15; ALTER TABLE ranged ATTACH PARTITION loose FOR VALUES FROM (20) TO (30); }
step narrow_default { DELETE FROM ranged WHERE k = 15; CREATE TABLE ranged_middle PARTITION OF ranged FOR VALUES FROM (10) TO (20); }

permutation start validate join_parent end
permutation start attach join_ranged end
permutation start narrow_default join_ranged end
