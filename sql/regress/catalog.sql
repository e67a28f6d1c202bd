-- What the extension declares.
SELECT name AS lacks_a_comment FROM members
WHERE NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid) = (classid, objid))
  AND name NOT LIKE 'type %[]';

SELECT provolatile, proparallel,
       CASE WHEN count(*) < 20 THEN string_agg(proname, ', ' ORDER BY proname) ELSE 'all others' END AS functions
FROM members JOIN pg_proc ON oid = objid AND classid = 'pg_proc'::regclass GROUP BY 1, 2 ORDER BY 1, 2;

SELECT typstorage, typlen FROM pg_type WHERE typname = 'bloomfilter';

-- It moves to any schema, and works there with no search_path.
BEGIN;
CREATE SCHEMA "Else where";
ALTER EXTENSION bloomfilter SET SCHEMA "Else where";
SET LOCAL search_path = '';
SELECT "Else where".bf_agg(i) OPERATOR("Else where".@>) 1 AS found FROM pg_catalog.generate_series(1, 3) i;
ROLLBACK;
