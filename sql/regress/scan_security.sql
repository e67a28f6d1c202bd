-- A row that is hidden from a user reaches no function, error message or estimate.
CREATE ROLE regress_bf_user;
CREATE TABLE secrets AS SELECT i AS k, i % 2 = 0 AS visible FROM generate_series(1, 50) i;
CREATE VIEW barrier WITH (security_barrier) AS SELECT k FROM secrets WHERE visible;
CREATE VIEW branches WITH (security_barrier) AS
SELECT k FROM secrets WHERE visible UNION ALL SELECT -k FROM secrets WHERE visible;
CREATE TABLE hidden AS SELECT CASE WHEN i <= 900 THEN 7 ELSE i END AS k FROM generate_series(1, 1000) i;
CREATE TABLE one AS SELECT bf_agg(i, 1000, 1e-6) AS f FROM generate_series(1, 10) i;
ALTER TABLE secrets ENABLE ROW LEVEL SECURITY;
ALTER TABLE hidden ENABLE ROW LEVEL SECURITY;
CREATE POLICY only_visible ON secrets USING (visible);
CREATE POLICY only_rare ON hidden USING (k > 900);
GRANT SELECT, UPDATE ON secrets, barrier, branches, hidden, one TO regress_bf_user;
ANALYZE secrets, hidden, one;

CREATE FUNCTION leak(k int) RETURNS bool STABLE COST 0.0001 LANGUAGE plpgsql AS $$
BEGIN
    ASSERT k % 2 = 0, 'saw the hidden row ' || k;
    RETURN true;
END $$;

SET ROLE regress_bf_user;
SELECT source, result.*
FROM unnest(ARRAY['secrets', 'barrier', 'one, secrets', 'one, barrier']) source,
     on_and_off(format('SELECT k FROM %s WHERE %s @> k AND leak(k)', source,
                       CASE WHEN source ~ 'one' THEN 'f' ELSE '(SELECT f FROM one)' END)) result;
SELECT plan_has('SELECT k FROM branches WHERE b(2) @> k', 'BloomScan') AS branches_batched;
SELECT analyzed('SELECT * FROM hidden WHERE b(7) @> k') -> 'Plan Rows' =
       analyzed('SELECT * FROM hidden WHERE b(8) @> k') -> 'Plan Rows' AS statistics_stay_hidden;
RESET ROLE;

-- A policy's own filter holds nothing back, so it is batched.
ALTER POLICY only_visible ON secrets USING ((SELECT f FROM one) @> k AND visible);
SET ROLE regress_bf_user;
SELECT * FROM on_and_off('SELECT k FROM secrets WHERE leak(k)');
-- EXPLAIN does not tell how many hidden rows meet a condition.
SELECT analyzed('SELECT FROM secrets WHERE k > 10') -> 'Rows Removed by Filter' IS NOT DISTINCT FROM
       analyzed('SELECT FROM secrets WHERE k > 30') -> 'Rows Removed by Filter' AS counts_stay_hidden;
BEGIN;
DECLARE c CURSOR FOR SELECT k FROM secrets FOR UPDATE;
FETCH c;
UPDATE secrets SET k = 4 WHERE CURRENT OF c RETURNING k;
ROLLBACK;
RESET ROLE;

-- Batching does not get round the rights on the function.
REVOKE EXECUTE ON FUNCTION bf_contains FROM PUBLIC;
SET ROLE regress_bf_user;
SELECT outcome('SELECT k FROM secrets');
RESET ROLE;
GRANT EXECUTE ON FUNCTION bf_contains TO PUBLIC;

DROP VIEW barrier, branches;
DROP TABLE secrets, hidden, one;
DROP FUNCTION leak;
DROP ROLE regress_bf_user;
