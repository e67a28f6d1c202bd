-- All that a program could depend on, one line for each thing.
SELECT line FROM (
    SELECT format('%s %s(%s) returns %s; %s', CASE prokind WHEN 'a' THEN 'aggregate' ELSE 'function' END,
                  proname, pg_get_function_arguments(p.oid), pg_get_function_result(p.oid),
                  concat_ws(', ', 'volatility ' || provolatile::text, 'parallel ' || proparallel::text,
                            CASE WHEN proisstrict THEN 'strict' END))
    FROM pg_proc p JOIN pg_depend ON (classid, objid) = ('pg_proc'::regclass, p.oid)
    WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'bloomfilter')
    UNION ALL
    SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
    WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'bloomfilter')
      AND classid <> 'pg_proc'::regclass AND deptype = 'e' AND pg_describe_object(classid, objid, 0) !~ '\[\]$'
    UNION ALL
    SELECT format('setting %s, %s', name, vartype) FROM pg_settings WHERE name LIKE 'bloomfilter.%'
) lines (line) ORDER BY line COLLATE "C"
