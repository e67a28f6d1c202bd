-- Other systems' schemes, each with a filter of dim.name.
CREATE TABLE by_scheme AS
SELECT scheme, bf_agg(name, 1e6, 0.01, scheme) AS filter
FROM dim, unnest(ARRAY['go', 'subms', 'redis', 'parquet', 'guava', 'spark']) scheme GROUP BY scheme;

DO $$
DECLARE
    scheme text;
BEGIN
    FOREACH scheme IN ARRAY (SELECT array_agg(s.scheme ORDER BY s.scheme) FROM by_scheme s) LOOP
        CALL compare(scheme || ': build, against count', '<= 2.3',
                     format('SELECT bf_agg(name, 1e6, 0.01, %L) FROM dim', scheme),
                     'SELECT count(name) FROM dim');
        CALL compare(scheme || ': probe, against scan', '<= 0.8',
                     format('SELECT count(*) FROM fact WHERE bf_contains(
                                 (SELECT filter FROM by_scheme WHERE scheme = %L), name)', scheme),
                     query('text scan'));
    END LOOP;
END $$;
